"""Grabisch's heuristic least mean squares, which learns a full capacity.

"A new algorithm for identifying fuzzy measures and its application to pattern recognition" (1995).
The published algorithm visits samples as they come. Here they are sorted and then shuffled by a seed, so
that the result does not depend on their order.
"""

import numba
import numpy as np
from numpy.typing import ArrayLike

from pellucid.choquet.capacity import Capacity, Floats, Indices
from pellucid.choquet.criteria import MAX_FULL
from pellucid.choquet.learning import Learned
from pellucid.choquet.model import most_likely
from pellucid.choquet.sample import Sample
from pellucid.errors import LimitError


def hlms(
    degrees: ArrayLike,
    targets: ArrayLike,
    start: Capacity,
    epochs: int = 30,
    rate: float = 0.1,
    seed: int = 0,
) -> Capacity:
    """Move `start` so that its integral of each row of `degrees` nears that row's target.

    The result is monotone if `start` is.
    """
    if start.n > MAX_FULL:
        raise LimitError(
            f"A full capacity takes at most {MAX_FULL} criteria, not {start.n}. Use a 2-additive one."
        )
    rows = np.column_stack([degrees, targets]).astype(np.float64)
    rows = rows[np.lexsort(rows.T)]
    order = np.argsort(-rows[:, :-1], axis=1, kind="stable")
    gaps = -np.diff(np.take_along_axis(rows, order, axis=1), axis=1, append=0)
    chains = np.cumsum(1 << order, axis=1)
    # In the order of their masks, sets come after all their subsets, as they would layer by layer.
    untouched = np.flatnonzero(np.bincount(chains.ravel())[1:] == 0) + 1
    visits = np.random.default_rng(seed).permuted(np.tile(np.arange(len(rows)), (epochs, 1)), axis=1)
    values = start.values.copy()
    _descend(values, chains, gaps, rows[:, -1].copy(), visits, untouched, rate)
    return Capacity(values)


@numba.njit(cache=True)
def _descend(
    values: Floats,
    chains: Indices,
    gaps: Floats,
    targets: Floats,
    visits: Indices,
    untouched: Indices,
    rate: float,
) -> None:
    n = chains.shape[1]
    for epoch in visits:
        for row in epoch:
            error = -targets[row]
            for j in range(n):
                error += gaps[row, j] * values[chains[row, j]]
            # Lowering starts at the small sets and raising at the large, so each move frees the next.
            for step in range(n - 1):
                j = step if error > 0 else n - 2 - step
                members = chains[row, j]
                floor, ceiling = _room(values, members, n)
                values[members] = min(max(values[members] - rate * error * gaps[row, j], floor), ceiling)
        for members in untouched:
            floor, ceiling = _room(values, members, n)
            values[members] = (floor + ceiling) / 2


@numba.njit(cache=True, inline="always")
def _room(values: Floats, members: int, n: int) -> tuple[float, float]:
    """The largest lower neighbour and the smallest upper one."""
    floor, ceiling = values[0], values[-1]
    for bit in range(n):
        neighbour = values[np.uint64(members ^ 1 << bit)]
        inside = members >> bit & 1
        floor = max(floor, neighbour if inside else -np.inf)
        ceiling = min(ceiling, np.inf if inside else neighbour)
    return floor, ceiling


class HlmsLearner:
    def __init__(self, degrees: Floats, sample: Sample) -> None:
        self._sample = sample
        self._degrees = degrees[:, sample.scored]
        self._right = np.array([most_likely(one.T, sample.positive) == sample.labels for one in degrees])

    def learn(self, members: Indices, held_out: bool) -> Learned:
        sample = self._sample
        everyone = np.arange(len(sample))
        capacity = self._fit(members, everyone)
        confidence = np.empty_like(sample.targets)
        for rows in sample.fold_rows if held_out else [everyone]:
            judge = self._fit(members, np.setdiff1d(everyone, rows)) if held_out else capacity
            confidence[:, rows] = judge.integral(self._rows(members, rows)).reshape(-1, len(rows))
        return Learned(capacity, None, confidence)

    def _fit(self, members: Indices, cases: Indices) -> Capacity:
        # Eq. 15: start from the mean weighted by each criterion's own recognition rate.
        recognised = self._right[members][:, cases].sum(axis=1) + 1e-9
        start = Capacity.additive(recognised / recognised.sum())
        targets = self._sample.targets[:, cases].ravel()
        return hlms(self._rows(members, cases), targets, start, seed=self._sample.seed)

    def _rows(self, members: Indices, cases: Indices) -> Floats:
        return self._degrees[members][..., cases].reshape(len(members), -1).T
