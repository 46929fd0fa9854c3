"""Stratified splits that keep each group whole."""

from collections.abc import Iterator

import numpy as np

from pellucid.evaluation.groups import Floats, Rows, class_counts, compact

Split = tuple[Rows, Rows]
"""(training rows, held-out rows)."""

_MANY_GROUPS = 1000  # past this, any one group is too small to upset the balance
_PLACEMENTS = 160  # spent on several deals when groups are few, where one deal can be lopsided
_PATIENCE = 200


def deal(
    labels: Rows, groups: Rows, shares: Floats, rng: np.random.Generator, fixed: Rows | None = None
) -> Rows:
    """Give each row a fold, so that fold f holds about `shares[f]` of every class.

    `fixed` holds, for each row, the fold that its group must join, or -1 where the group is free.
    """
    groups = compact(groups)
    counts = class_counts(compact(labels), groups, len(np.unique(labels)))
    start = np.full(len(counts), -1)
    if fixed is not None:
        start[groups] = fixed
    if len(counts) > _MANY_GROUPS:
        return np.where(start < 0, _cut(counts, shares, rng), start)[groups]
    tries = [_fill(counts, shares, start, rng) for _ in range(max(1, _PLACEMENTS // len(counts)))]
    return min(tries, key=lambda folds: _flaws(counts, shares, folds))[groups]


def _cut(counts: Rows, shares: Floats, rng: np.random.Generator) -> Rows:
    """Shuffle the groups of each majority class, and cut the queue at the shares."""
    folds = np.empty(len(counts), np.intp)
    sizes, majority = counts.sum(axis=1), counts.argmax(axis=1)
    for label in np.unique(majority):
        queue = rng.permutation(np.flatnonzero(majority == label))
        middles = (np.cumsum(sizes[queue]) - sizes[queue] / 2) / sizes[queue].sum()
        folds[queue] = np.searchsorted(np.cumsum(shares)[:-1], middles)
    return folds


def _fill(counts: Rows, shares: Floats, start: Rows, rng: np.random.Generator) -> Rows:
    """Place groups, roughly the largest first, each where it adds least to the squared imbalance."""
    parts = counts / counts.sum(axis=0)
    # A faint extra class that all cases share evens out the folds' sizes where the classes leave a tie.
    parts = np.column_stack([parts, 0.3 * counts.sum(axis=1) / counts.sum()])
    folds = start.copy()
    load = np.zeros((len(shares), parts.shape[1]))
    np.add.at(load, folds[folds >= 0], parts[folds >= 0])
    # The noise is what makes repeats differ. It also breaks ties between folds.
    order = np.argsort(-parts.max(axis=1) * rng.lognormal(0, 0.6, len(parts)))
    jitter = 1 + 1e-9 * rng.random((len(parts), len(shares)))
    for group in order[start[order] < 0]:
        part = parts[group]
        folds[group] = np.argmin((2 * load + part) @ part / shares * jitter[group])
        load[folds[group]] += part
    return folds


def _flaws(counts: Rows, shares: Floats, folds: Rows) -> tuple[int, int, float]:
    """Worst first: empty folds, classes that a fold lacks, then the imbalance."""
    load = np.zeros((len(shares), counts.shape[1]))
    np.add.at(load, folds, counts / counts.sum(axis=0))
    imbalance = ((load - shares[:, None]) ** 2 / shares[:, None]).sum()
    return int((load.sum(axis=1) == 0).sum()), int((load == 0).sum()), float(imbalance)


def even(folds: int) -> Floats:
    return np.full(folds, 1 / folds)


def distinct_deals(labels: Rows, groups: Rows, shares: Floats, rng: np.random.Generator) -> Iterator[Rows]:
    """Deals that each make another partition. They end when no new one turns up."""
    seen: set[frozenset[tuple[float, bytes]]] = set()
    misses = 0
    while misses < _PATIENCE:
        folds = deal(labels, groups, shares, rng)
        partition = frozenset((share, np.packbits(folds == f).tobytes()) for f, share in enumerate(shares))
        if partition in seen:
            misses += 1
        else:
            seen.add(partition)
            misses = 0
            yield folds


def hold_out(folds: Rows, fold: int) -> Split:
    return np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def inner_splits(labels: Rows, groups: Rows, count: int, rng: np.random.Generator) -> list[Split]:
    """Up to `count` splits of a training set, each of which trains on every class.

    A group that alone holds a class is never validated on.
    """
    groups = compact(groups)
    present = class_counts(labels, groups, labels.max() + 1) > 0
    sole = present[:, present.sum(axis=0) == 1].sum(axis=1) > 0
    free = ~sole[groups]
    if not free.any():
        return []
    folds = np.full(len(labels), -1)
    folds[free] = deal(labels[free], groups[free], even(min(count, int((~sole).sum()))), rng)
    splits = [hold_out(folds, fold) for fold in np.unique(folds[free])]
    return [split for split in splits if len(np.unique(labels[split[0]])) == present.any(axis=0).sum()]


def stratified_sample(labels: Rows, size: int, rng: np.random.Generator) -> Rows:
    """At most `size` rows, in order, with the classes in proportion and none missing."""
    place = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels == label
        place[members] = rng.permutation(members.sum()) / members.sum()
    return np.sort(np.argsort(place, kind="stable")[:size])


def permute_by_group(labels: Rows, groups: Rows, rng: np.random.Generator) -> Rows:
    """Give each group another group's labels, stretched to its size, so that they stay as clustered."""
    groups = compact(groups)
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    order = np.lexsort((rng.random(len(groups)), groups))
    taker = groups[order]
    donor = rng.permutation(len(sizes))[taker]
    place = (np.arange(len(groups)) - starts[taker]) * sizes[donor] // sizes[taker]
    permuted = np.empty_like(labels)
    permuted[order] = labels[order][starts[donor] + place]
    return permuted
