"""Which cases are copies of one another."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from pellucid.cases import CaseSet
from pellucid.evaluation.groups import join


@dataclass(frozen=True)
class Copies:
    """Sets of two or more rows. Each exact set lies within a near one."""

    exact: list[list[int]]
    near: list[list[int]]


def find_copies(cases: CaseSet) -> Copies:
    rows_by_content = defaultdict(list)
    for row, case in enumerate(cases):
        for digest in {picture.pixels for picture in case.pictures}:
            rows_by_content[digest].append(row)
    same = [rows for rows in rows_by_content.values() if len(rows) > 1]
    return Copies(_merged(same, len(cases)), _merged(same, len(cases)))


def _merged(linked: list[list[int]], size: int) -> list[list[int]]:
    groups = join(np.arange(size), linked)
    sets = defaultdict(list)
    for row in np.flatnonzero(np.bincount(groups)[groups] > 1).tolist():
        sets[groups[row]].append(row)
    return list(sets.values())
