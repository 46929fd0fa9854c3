"""Groups: the cases that are held out together and that count as one observation."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Floats = NDArray[np.float64]


def number(names: Iterable[Hashable]) -> Rows:
    """Equal names get equal numbers, in order of first appearance. Each None gets its own."""
    numbers: dict[Hashable, int] = {}
    return np.array(
        [numbers.setdefault(object() if name is None else name, len(numbers)) for name in names], np.intp
    )


def compact(groups: Rows) -> Rows:
    """The same grouping, numbered from 0 without gaps."""
    return np.unique(groups, return_inverse=True)[1]


def join(groups: Rows, linked: Iterable[Sequence[int]]) -> Rows:
    """Merge the groups of the rows in each linked set, transitively."""
    leader = np.arange(groups.max(initial=-1) + 1)

    def find(group: int) -> int:
        while leader[group] != group:
            leader[group] = leader[leader[group]]
            group = leader[group]
        return group

    for rows in linked:
        roots = [find(groups[row]) for row in rows]
        leader[roots] = min(roots)
    while not np.array_equal(leader, leader[leader]):
        leader = leader[leader]
    return compact(leader[groups])


def widen(chosen: NDArray[np.bool_], groups: Rows) -> NDArray[np.bool_]:
    """Choose every row that shares a group with a chosen one."""
    return np.isin(groups, groups[chosen])


def equal_weights(groups: Rows) -> Floats:
    """Row weights that sum to 1 in each group."""
    return 1 / np.bincount(groups)[groups]


def class_counts(labels: Rows, groups: Rows, classes: int) -> Rows:
    """(groups, classes) counts of cases."""
    size = groups.max(initial=-1) + 1
    return np.bincount(groups * classes + labels, minlength=size * classes).reshape(size, classes)


def groups_per_class(labels: Rows, groups: Rows, classes: int) -> Rows:
    return np.count_nonzero(class_counts(labels, groups, classes), axis=0)
