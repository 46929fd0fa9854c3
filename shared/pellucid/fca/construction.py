"""Which algorithm builds which context's lattice. All of them give the same concepts in the same order."""

import math

import numpy as np
from numpy.typing import NDArray

from pellucid.fca import close_by_one, extents, superset_transform
from pellucid.fca.bitsets import Flags, Words, ascending, columns_of, distinct, pack, unpack

_FIRST_TRIAL = 128  # attributes


def closed_sets(table: Flags, min_support: int, limit: int) -> tuple[Words, NDArray[np.int32]] | None:
    """Intents in ascending order with their supports, or None if there are more than `limit`."""
    if _is_narrow(table):
        intents, supports = superset_transform.closed_sets(pack(table), table.shape[1], min_support)
    elif _is_flat(table, min_support):
        if (dual := closed_sets(table.T, 0, limit + 1)) is None:
            return None
        intents = extents.derived(dual[0], columns_of(table.T))
        supports = np.bitwise_count(dual[0]).sum(axis=1, dtype=np.int32)
        order = ascending(intents)
        order = order[supports[order] >= min_support]
        intents, supports = intents[order], supports[order]
    elif _has_too_large_a_part(table, min_support, limit):
        return None
    else:
        intents, supports = close_by_one.closed_sets(table, min_support, limit)
    return (intents, supports) if len(supports) <= limit else None


def covers(table: Flags, intents: Words, min_support: int) -> NDArray[np.int32]:
    if _is_narrow(table):
        return superset_transform.covers(pack(table), table.shape[1], intents)
    if _is_flat(table, min_support):
        return _covers_of_dual(table, intents)
    rows, _ = distinct(pack(table))
    columns = columns_of(unpack(rows, table.shape[1]))
    return extents.covers(intents, rows, columns, close_by_one.known_width(rows))


def workable_support(table: Flags, size: int) -> tuple[int, int]:
    """A low minimum support that leaves at most `size` concepts, and how many it leaves."""
    too_low, support, count = 0, len(table), 1
    while support > max(too_low + 1, too_low * 9 // 8):
        trial = max(math.isqrt(too_low * support), too_low + 1)
        if found := closed_sets(table, trial, size):
            support, count = trial, len(found[1])
        else:
            too_low = trial
    return support, count


def _is_narrow(table: Flags) -> bool:
    """Whether a table over all attribute sets is cheaper than a search."""
    objects, attributes = table.shape
    return attributes <= 16 or (attributes <= 22 and 2**attributes <= 1024 * objects)


def _is_flat(table: Flags, min_support: int) -> bool:
    """Whether to work on the transposed context, whose lattice is this one upside down.

    That search cannot prune by support, so icebergs do without it.
    """
    objects, attributes = table.shape
    return attributes > max(64, 2 * objects) and min_support <= 1


def _has_too_large_a_part(table: Flags, min_support: int, limit: int) -> bool:
    """Some attributes never have more concepts than all do, and are much quicker to search."""
    commonest = np.argsort(-table.sum(axis=0), kind="stable")
    size = _FIRST_TRIAL
    while 2 * size <= len(commonest):
        if len(close_by_one.closed_sets(table[:, commonest[:size]], min_support, limit)[1]) > limit:
            return True
        size *= 4
    return False


def _covers_of_dual(table: Flags, intents: Words) -> NDArray[np.int32]:
    objects = extents.derived(intents, columns_of(table))
    order = ascending(objects)
    pairs = order[covers(table.T, objects[order], 0)[:, ::-1]].astype(np.int32)
    return pairs[np.lexsort(pairs.T)]
