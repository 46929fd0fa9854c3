"""The readings of a labelled lattice in section 4 of the lattice classifier's paper.

The paper reads them off its diagram by eye. Here each has a definition, on training counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.lattice import Lattice

PREDOMINANCE = 2
"""A predominant attribute is at least this many times as common in its class as in any other."""
TOGETHER = 1 / 3
"""Co-occurring attributes are both present in at least this share of the cases that have either."""
CORRELATION = 0.2
"""They are also this correlated over all cases, which two near-universal attributes are not."""
FEWEST_CASES = 3
"""No reading rests on fewer cases, seen or, for attributes that exclude each other, expected."""


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    together: int
    either: int
    expected: float  # cases with both, were the two independent


@dataclass(frozen=True)
class Leaning:
    """How common an attribute is in each class. With no predominant class it is ambiguous."""

    attribute: int
    counts: tuple[int, ...]
    predominant: int | None


@dataclass(frozen=True)
class Overturn:
    lower: int
    upper: int


def leanings(table: Flags, labels: Indices, classes: int) -> list[Leaning]:
    """The attributes that are common enough to judge, the most one-sided first."""
    members = labels == np.arange(classes)[:, None]
    counts = (members.astype(np.int64) @ table).T
    rates = counts / np.maximum(members.sum(axis=1), 1)
    first, second = np.sort(np.pad(rates, ((0, 0), (1, 0))))[:, [-1, -2]].T
    return [
        Leaning(
            attribute,
            tuple(counts[attribute].tolist()),
            int(rates[attribute].argmax()) if first[attribute] >= PREDOMINANCE * second[attribute] else None,
        )
        for attribute in np.argsort(second - first, kind="stable").tolist()
        if counts[attribute].sum() >= FEWEST_CASES
    ]


def co_occurring(table: Flags, members: Flags, families: Sequence[object] | None = None) -> list[Pair]:
    """Pairs that go together among the `members` of a class, the most correlated first.

    Attributes of one family, such as two cuts of one column, are never paired.
    """
    centred = table - table.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    correlations = (centred.T @ centred).round(9)
    found = [
        pair
        for pair in _pairs(table[members], families)
        if pair.together >= max(FEWEST_CASES, TOGETHER * pair.either)
        and correlations[pair.first, pair.second] >= CORRELATION
    ]
    return sorted(found, key=lambda pair: (-correlations[pair.first, pair.second], -pair.together))


def mutually_exclusive(rows: Flags, families: Sequence[object] | None = None) -> list[Pair]:
    """Pairs that are never together in these rows, the most surprising first."""
    found = [pair for pair in _pairs(rows, families) if not pair.together and pair.expected >= FEWEST_CASES]
    return sorted(found, key=lambda pair: -pair.expected)


def overturns(
    lattice: Lattice, counts: NDArray[np.integer], verdicts: Indices, most: int = 10
) -> list[Overturn]:
    """Subconcepts whose class is not their parent's, the clearest reversals first.

    Attributes that overturn many parents in the same way are given once, with the clearest.
    `verdicts` is -1 for a concept without a class. The top has no attributes to overturn and is left out.
    """
    lower, upper = lattice.covers.T
    new, old = verdicts[lower], verdicts[upper]
    kept = (new != old) & (new >= 0) & (old >= 0) & (upper > 0) & (lattice.supports[lower] >= FEWEST_CASES)
    lower, upper, new, old = lower[kept], upper[kept], new[kept], old[kept]
    counts = counts.astype(np.int64)
    margins = np.minimum(counts[lower, new] - counts[lower, old], counts[upper, old] - counts[upper, new])
    ranked = np.lexsort((upper, lower, -margins))
    ranked = ranked[margins[ranked] > 0]  # a tie has nothing to overturn
    added = lattice.intent_words[lower] & ~lattice.intent_words[upper]
    ways = np.column_stack([added, new.astype(np.uint64), old.astype(np.uint64)])[ranked]
    firsts = ranked[np.sort(np.unique(ways, axis=0, return_index=True)[1])]
    return [Overturn(int(lower[edge]), int(upper[edge])) for edge in firsts[:most]]


def _pairs(rows: Flags, families: Sequence[object] | None) -> list[Pair]:
    both = (rows.T.astype(float) @ rows).astype(int).tolist()
    common = np.flatnonzero(rows.sum(axis=0) >= FEWEST_CASES).tolist()
    return [
        Pair(a, b, both[a][b], both[a][a] + both[b][b] - both[a][b], both[a][a] * both[b][b] / len(rows))
        for a in common
        for b in common
        if a < b and (families is None or families[a] != families[b])
    ]
