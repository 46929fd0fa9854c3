"""Intensional stability (Kuznetsov 2007): the share of a concept's subsets of objects that keep its intent.

A subset loses the intent when all its objects share one further attribute, that is, when it lies inside
the extent of a lower neighbour.
"""

import numpy as np

from pellucid.fca.bitsets import Flags

EXACT_UP_TO = 16
"""Stability is exact for a concept with at most this many lower neighbours, or distinct objects."""


def stability_bounds(rows: Flags) -> tuple[float, float]:
    """The stability of the concept whose objects are `rows`, as (at least, at most); equal when exact.

    The bounds are those of Buzmakov, Kuznetsov and Napoli (2014).

    >>> stability_bounds(np.array([[True, True], [True, False]]))
    (0.5, 0.5)
    """
    neighbours = _lower_neighbours(rows)
    kinds, repeats = np.unique(neighbours, axis=0, return_counts=True)
    if not neighbours.shape[1]:
        return 1.0, 1.0
    if min(kinds.shape) <= EXACT_UP_TO:
        exact = (_by_neighbours if kinds.shape[1] <= len(kinds) else _by_objects)(kinds, repeats)
        return exact, exact
    chances = np.exp2(neighbours.sum(axis=0) - float(len(rows)))
    return max(float(1 - chances.sum()), 2.0 ** -len(rows)), float(1 - chances.max())


def _lower_neighbours(rows: Flags) -> Flags:
    """(objects, neighbours): the columns that are not full and lie inside no other such column."""
    columns = np.unique(rows[:, ~rows.all(axis=0)], axis=1)
    overlaps = columns.T.astype(float) @ columns
    return columns[:, (overlaps == overlaps.diagonal()[:, None]).sum(axis=1) == 1]


def _by_neighbours(kinds: Flags, repeats: np.ndarray) -> float:
    """Inclusion and exclusion over the sets of neighbours that a subset of objects may lie in."""
    count = kinds.shape[1]
    inside = np.bincount(kinds @ (1 << np.arange(count)), repeats, 1 << count)
    for neighbour in range(count):
        halves = inside.reshape(-1, 2, 1 << neighbour)
        halves[:, 0] += halves[:, 1]
    signs = np.where(np.bitwise_count(np.arange(1 << count)) & 1, -1.0, 1.0)
    return float(np.clip(signs @ np.exp2(inside - inside[0]), 0, 1))


def _by_objects(kinds: Flags, repeats: np.ndarray) -> float:
    """The chance of each set of distinct objects being the one drawn, summed over those in no neighbour."""
    is_lost = np.zeros(1 << len(kinds), bool)
    is_lost[(1 << np.arange(len(kinds))) @ kinds] = True
    chances = np.ones(1)
    for kind, absent in enumerate(np.exp2(-repeats.astype(float))):
        halves = is_lost.reshape(-1, 2, 1 << kind)
        halves[:, 0] |= halves[:, 1]
        chances = np.concatenate([chances * absent, chances * (1 - absent)])
    return float(chances[~is_lost].sum())
