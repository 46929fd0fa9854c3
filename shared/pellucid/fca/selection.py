"""Choosing a few distinct attributes among many candidates, since a lattice can double with each."""

import numpy as np
from numpy.typing import NDArray

from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.scaling import Columns, Scaling

_VOTE = 0.5
_PASSES = 2
_CUTS = 3


def choose_attributes(
    table: Flags,
    favours: Indices,
    sources: Indices,
    labels: Indices,
    count: int,
    max_correlation: float,
    allow_opposites: bool = False,
) -> Indices:
    """Up to `count` columns of `table`, no two from one source or correlated above `max_correlation`.

    Each attribute is a vote for the class that it `favours`. As in boosting, the next one chosen is that
    which most lowers the exponential loss of the votes so far, so it speaks for the cases that the others
    miss. Then each is put back in turn and chosen afresh.
    """
    truth = np.eye(max(labels.max(), favours.max(initial=0)) + 1)[labels]
    present = table.astype(np.float32)
    spread = present.std(axis=0)
    standard = (present - present.mean(axis=0)) / np.maximum(spread * len(table) ** 0.5, 1e-9)
    votes = np.zeros_like(truth)
    clashes: dict[int, Flags] = {}

    def add_best() -> None:
        is_free = np.logical_and.reduce([spread > 0, *(~clash for clash in clashes.values())])
        if not is_free.any():
            return
        odds = np.exp(_VOTE * votes)
        risk = truth / odds
        helped = risk * (odds.sum(axis=1, keepdims=True) - odds) * -np.expm1(-_VOTE)
        harmed = odds * (risk.sum(axis=1, keepdims=True) - risk) * np.expm1(_VOTE)
        gain = ((helped - harmed).T.astype(np.float32) @ present)[favours, np.arange(len(favours))]
        best = int(np.where(is_free, gain, -np.inf).argmax())
        correlation = standard[:, best] @ standard
        too_like = (correlation if allow_opposites else np.abs(correlation)) > max_correlation
        clashes[best] = too_like | (sources == sources[best])
        votes[:, favours[best]] += present[:, best]

    for _ in range(count):
        add_best()
    for _ in range(_PASSES * len(clashes)):
        oldest = next(iter(clashes))
        del clashes[oldest]
        votes[:, favours[oldest]] -= present[:, oldest]
        add_best()
    return np.array(sorted(clashes), np.intp)


def choose_scaling(
    columns: Columns, labels: Indices, count: int, max_correlation: float, cuts: int = _CUTS
) -> Scaling:
    """Scale the columns, and keep at most `count` attributes.

    "radius ≥ 14" and "radius < 14" may both stay, since each class needs reasons of its own.
    """
    scaling = Scaling.fit(columns, labels, cuts=cuts, min_count=max(1, len(labels) // 50))
    if len(scaling.attributes) <= count:
        return scaling
    table = scaling.apply(columns)
    chosen = choose_attributes(
        table, favoured(table, labels), np.arange(table.shape[1]), labels, count, max_correlation, True
    )
    return scaling.take(chosen)


def favoured(table: Flags, labels: Indices) -> Indices:
    """For each attribute, the class in which it is commonest."""
    members = np.eye(labels.max() + 1)[labels]
    return (table.T @ members / np.maximum(members.sum(axis=0), 1)).argmax(axis=1)


def correlations(first: NDArray[np.generic], second: NDArray[np.generic]) -> NDArray[np.float64]:
    """Pearson's r of each column of one table with each of another. A constant column has 0."""
    left, right = (table - table.mean(axis=0) for table in (first.astype(float), second.astype(float)))
    return left.T @ right / np.maximum(np.outer(*(np.linalg.norm(t, axis=0) for t in (left, right))), 1e-12)


def closest_correlations(table: Flags) -> NDArray[np.float64]:
    """Each attribute's largest absolute correlation with another. Their median is the redundancy."""
    return np.abs(correlations(table, table) * (1 - np.eye(table.shape[1]))).max(axis=1, initial=0)
