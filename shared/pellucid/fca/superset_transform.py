"""Concepts of a narrow context, from one table over all 2**m attribute sets.

Yates's superset (zeta) transform, once with + and once with &, gives every set's support and closure
in m * 2**(m - 1) steps, however many objects there are.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pellucid.fca.bitsets import Words
from pellucid.fca.intrinsics import lowest_bit


@njit(cache=True, nogil=True)
def closed_sets(rows: Words, attributes: int, min_support: int) -> tuple[Words, NDArray[np.int32]]:
    """Intents in ascending order, and their supports."""
    closures, supports = _tables(rows, attributes)
    intents = np.empty(len(closures), np.uint64)
    found = 0
    for subset in range(len(closures)):
        support = supports[subset]
        intents[found] = subset
        supports[found] = support
        found += (closures[subset] == subset) & (support >= min_support)
    return intents[:found].copy().reshape(found, 1), supports[:found].copy()


@njit(cache=True, nogil=True)
def covers(rows: Words, attributes: int, intents: Words) -> NDArray[np.int32]:
    """(lower, upper) rows, by the neighbour test of Lindig, "Fast Concept Analysis" (2000)."""
    closures, concept_of = _tables(rows, attributes)
    concept_of[:] = -1
    for concept in range(len(intents)):
        concept_of[intents[concept, 0]] = concept
    pairs = np.empty((len(intents) * attributes + 1, 2), np.int32)
    found = 0
    for upper in range(len(intents)):
        intent = np.int64(intents[upper, 0])
        minimal = untried = (len(closures) - 1) & ~intent
        while untried:
            added = 1 << lowest_bit(untried)
            untried ^= added
            closure = closures[intent | added]
            is_cover = closure & minimal == added
            minimal ^= 0 if is_cover else added
            lower = concept_of[closure]
            pairs[found, 0], pairs[found, 1] = lower, upper
            found += is_cover & (lower >= 0)
    return pairs[:found]


@njit(cache=True, nogil=True)
def _tables(rows: Words, attributes: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    size = 1 << attributes
    closures = np.full(size, size - 1, np.int32)
    supports = np.zeros(size, np.int32)
    for row in rows[:, 0]:
        closures[row] = row
        supports[row] += 1
    for attribute in range(attributes):
        half = np.uint64(1 << attribute)
        for block in range(size >> (attribute + 1)):
            # Unsigned indices cannot wrap around, which lets the inner loop use vector instructions.
            start = np.uint64(block << (attribute + 1))
            for subset in range(start, start + half):
                closures[subset] &= closures[subset + half]
                supports[subset] += supports[subset + half]
    return closures, supports
