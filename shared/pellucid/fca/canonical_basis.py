"""The Duquenne-Guigues basis, by Close-by-One over intents and pseudo-intents.

The search is that of LinCbO (Janostik, Konecny and Krajča 2021). In place of its counters, each failed
branch leaves a witness that lets the branches after it skip the same failure.
"""

import numpy as np
from numba import njit

from pellucid.fca.bitsets import Flags, Words, columns_of, pack, unpack
from pellucid.fca.intrinsics import bit_count, lowest_bit

_ONE, _NONE = np.uint64(1), np.uint64(0)


def pseudo_intents(table: Flags, min_support: int, limit: int) -> tuple[Flags, Flags, list[int]]:
    """Premises, their closures and their supports. It gives up once it has more than `limit`."""
    order = np.argsort(table.sum(axis=0), kind="stable")
    ordered = table[:, order]
    everything = pack(np.ones((1, len(order)), bool))[0]
    found = _search(pack(ordered), columns_of(ordered), everything, min_support, limit)
    premises, closures = (
        unpack(words, len(order))[:, np.argsort(order)] for words in np.hsplit(found[:, :-1], 2)
    )
    return premises, closures, found[:, -1].tolist()


@njit(cache=True, nogil=True)
def _search(rows: Words, columns: Words, everything: Words, min_support: int, limit: int) -> Words:
    """One row per implication: its premise, its closure, its support."""
    attributes, width, blocks = len(columns) - 1, len(everything), columns.shape[1]
    found = np.empty((limit + 1, 2 * width + 1), np.uint64)
    levels = min(attributes, len(rows)) + 3
    intents, extents = np.zeros((levels, width), np.uint64), np.empty((levels, blocks), np.uint64)
    # At each depth: the attribute that led there, the next to try, and for each attribute an earlier
    # one that it is known to imply.
    floors, upcoming = np.full(levels, -1), np.full(levels, attributes - 1)
    witnesses = np.full((levels, attributes), -1, np.int32)
    premise, closure = np.zeros(width, np.uint64), np.empty(width, np.uint64)
    count = depth = 0
    for block in range(blocks):
        extents[0, block] = columns[attributes, block]
    _close(rows, extents[0], everything, premise, intents[0])
    if _first_gain(intents[0], premise) >= 0:
        _record(found[0], premise, intents[0], len(rows))
        count = 1
    while depth >= 0 and count <= limit:
        added = upcoming[depth]
        if added <= floors[depth]:
            depth -= 1
            continue
        upcoming[depth] -= 1
        witness = witnesses[depth, added]
        if _has(intents, depth, added) or (witness >= 0 and not _has(intents, depth, witness)):
            continue
        support = 0
        for block in range(blocks):
            extents[depth + 1, block] = extents[depth, block] & columns[added, block]
            support += bit_count(extents[depth + 1, block])
        if support < min_support:
            continue
        intent = intents[depth]
        for word in range(width):
            premise[word] = intent[word]
        premise[added >> 6] |= _ONE << np.uint64(added & 63)
        _close(rows, extents[depth + 1], everything, premise, closure)
        if _saturate(found, count, premise, closure, intent, added):
            _record(found[count], premise, closure, support)
            count += 1
        # Only what the implications so far derive may serve as a witness.
        gained = _first_gain(premise, intent)
        gained = gained if gained < added else _first_gain(closure, intent)
        if gained < added:
            witnesses[depth, added] = gained
            continue
        depth += 1
        floors[depth], upcoming[depth] = added, attributes - 1
        for word in range(width):
            intents[depth, word] = closure[word]
        for attribute in range(added + 1, attributes):
            witnesses[depth, attribute] = witnesses[depth - 1, attribute]
    return found[:count]


@njit(cache=True, nogil=True)
def _saturate(found: Words, count: int, premise: Words, closure: Words, parent: Words, added: int) -> bool:
    """Apply the implications so far to `premise`, and say whether that gives this branch a pseudo-intent."""
    width = len(premise)
    rule = idle = 0
    if _first_gain(closure, premise) < 0:
        return False
    while idle < count:
        rule = rule - 1 if rule else count - 1
        idle += 1
        lacking = _NONE
        for word in range(width):
            lacking |= found[rule, word] & ~premise[word]
        if lacking:
            continue
        for word in range(width):
            if found[rule, width + word] & ~premise[word]:
                premise[word] |= found[rule, width + word]
                idle = 0
        if idle == 0 and (_first_gain(premise, parent) < added or _first_gain(closure, premise) < 0):
            return False
    return True


@njit(cache=True, nogil=True)
def _close(rows: Words, extent: Words, everything: Words, shared: Words, closure: Words) -> None:
    """Intersect the extent's rows, stopping early at `shared`, which all of them are known to have."""
    for word in range(len(closure)):
        closure[word] = everything[word]
    for block in range(len(extent)):
        members = extent[block]
        while members:
            row = 64 * block + lowest_bit(members)
            members &= members - _ONE
            surplus = _NONE
            for word in range(len(closure)):
                closure[word] &= rows[row, word]
                surplus |= closure[word] ^ shared[word]
            if not surplus:
                return


@njit(cache=True, nogil=True)
def _first_gain(larger: Words, smaller: Words) -> int:
    for word in range(len(larger)):
        if larger[word] & ~smaller[word]:
            return 64 * word + lowest_bit(larger[word] & ~smaller[word])
    return -1


@njit(cache=True, inline="always")
def _has(sets: Words, which: int, member: int) -> bool:
    return sets[which, member >> 6] >> np.uint64(member & 63) & _ONE != 0


@njit(cache=True, nogil=True)
def _record(row: Words, premise: Words, closure: Words, support: int) -> None:
    for word in range(len(premise)):
        row[word], row[len(premise) + word] = premise[word], closure[word]
    row[-1] = support
