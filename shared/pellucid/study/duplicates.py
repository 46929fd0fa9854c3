"""Which cases are copies of one another."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from pellucid.cases import Case, CaseSet
from pellucid.data.fingerprints import near_duplicates
from pellucid.evaluation.groups import join

_TELLING = 5  # fractional measurements: rows of words and whole numbers match by chance all the time


@dataclass(frozen=True)
class Copies:
    """Sets of two or more rows. Each exact set lies within a near one."""

    exact: list[list[int]]
    near: list[list[int]]


def find_copies(cases: CaseSet, search: bool = True) -> Copies:
    """Without `search`, only exact copies: the search for near ones compares every pair of images."""
    measured = [column.name for column in cases.features if column.numeric]
    rows_by_content = defaultdict(list)
    for row, case in enumerate(cases):
        for content in _contents(case, measured):
            rows_by_content[content].append(row)
    same = [rows for rows in rows_by_content.values() if len(rows) > 1]
    pictures = [(row, picture) for row, case in enumerate(cases) for picture in case.pictures if search]
    pairs = near_duplicates([picture.fingerprint for _, picture in pictures])
    alike = [[pictures[i][0], pictures[j][0]] for i, j in pairs]
    return Copies(_merged(same, len(cases)), _merged(same + alike, len(cases)))


def _contents(case: Case, measured: list[str]) -> Iterable[Hashable]:
    if case.pictures:
        return {picture.pixels for picture in case.pictures}
    values = tuple(map(case.values.get, measured))
    fractions = {value for value in values if isinstance(value, float) and not value.is_integer()}
    return [values] if len(fractions) >= _TELLING else []


def _merged(linked: list[list[int]], size: int) -> list[list[int]]:
    groups = join(np.arange(size), linked)
    sets = defaultdict(list)
    for row in np.flatnonzero(np.bincount(groups)[groups] > 1).tolist():
        sets[groups[row]].append(row)
    return list(sets.values())
