"""Concepts of a context of any width, by Close-by-One (Kuznetsov 1993) on rows held as bit sets.

A branch adds only attributes after the one that began it, so rows that agree on those can be merged
into their intersection, as in LCM (Uno, Kiyomi and Arimura 2004). Here the rows are sorted once, last
attribute first. Rows that can merge are then neighbours at every depth, and merging needs no hashing.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pellucid.fca.bitsets import Flags, Words, ascending, distinct, pack
from pellucid.fca.intrinsics import lowest_bit

_ONE, _NONE, _ALL = np.uint64(1), np.uint64(0), ~np.uint64(0)


def closed_sets(table: Flags, min_support: int, limit: int) -> tuple[Words, NDArray[np.int32]]:
    """Intents in ascending order, and their supports. It gives up once it has more than `limit`."""
    # Rare attributes first: their branches are the large ones, and get the fewest rows.
    order = np.argsort(table.sum(axis=0), kind="stable")
    rows, weights = distinct(pack(table[:, order]))
    found = np.empty((0, rows.shape[1] + 1), np.uint64)
    if len(rows):
        found = _search(rows, weights, max(min_support, 1), limit, known_width(rows))
    intents, supports = found[:, :-1], found[:, -1].astype(np.int32)
    if len(found) > limit:
        return intents, supports
    intents = _reordered(found, order.astype(np.uint64))
    if min_support == 0 and not table.all(axis=1).any():
        intents = np.vstack([intents, pack(np.ones((1, len(order)), bool))])
        supports = np.append(supports, np.int32(0))
    ranks = ascending(intents)
    return intents.take(ranks, axis=0), supports[ranks]


def known_width(rows: Words) -> tuple[int, ...]:
    """A tuple's length is part of its type, so kernels for one or two words compile without word loops."""
    return (0,) * rows.shape[1] if rows.shape[1] <= 2 else ()


@njit(cache=True, nogil=True)
def _search(
    rows: Words, weights: NDArray[np.int64], min_support: int, limit: int, known: tuple[int, ...]
) -> Words:
    """One row per concept with objects: its intent, then its support."""
    width = len(known) or rows.shape[1]
    found = np.empty((1024, width + 1), np.uint64)
    # The merged rows of every concept on the current path, each followed by its weight.
    stack = np.empty((4 * len(rows), width + 1), np.uint64)
    levels = min(len(rows), 64 * width) + 2
    starts = np.zeros(levels + 1, np.int64)
    intents = np.empty((levels, width), np.uint64)
    untried = np.zeros((levels, width), np.uint64)
    intents[0] = _ALL
    for row in range(len(rows)):
        stack[row, width] = weights[row]
        for word in range(width):
            stack[row, word] = rows[row, word]
            intents[0, word] &= rows[row, word]
            untried[0, word] |= rows[row, word]
    if weights.sum() < min_support:
        return found[:0]
    for word in range(width):
        untried[0, word] &= ~intents[0, word]
        found[0, word] = intents[0, word]
    found[0, width] = weights.sum()
    starts[1] = len(rows)
    count, depth = 1, 0
    while depth >= 0 and count <= limit:
        if count == len(found):
            found = _doubled(found)
        if starts[depth + 1] + len(rows) > len(stack):
            stack = _doubled(stack)
        count, depth = _explore(stack, starts, intents, untried, found, count, depth, min_support, known)
    return found[:count]


@njit(cache=True, nogil=True)
def _explore(
    stack: Words,
    starts: NDArray[np.int64],
    intents: Words,
    untried: Words,
    found: Words,
    count: int,
    depth: int,
    min_support: int,
    known: tuple[int, ...],
) -> tuple[int, int]:
    """Go on with the depth-first search until it ends or an array needs to grow."""
    width = len(known) or intents.shape[1]
    while depth >= 0 and count < len(found) and starts[depth + 1] + starts[1] <= len(stack):
        at = 0
        while at < width and not untried[depth, at]:
            at += 1
        if at == width:
            depth -= 1
            continue
        added = _ONE << np.uint64(lowest_bit(untried[depth, at]))
        untried[depth, at] ^= added

        first = end = np.uint64(starts[depth + 1])
        support = _NONE
        for row in range(np.uint64(starts[depth]), first):
            support += stack[row, width] if stack[row, at] & added else _NONE
        if support < min_support:
            continue
        for row in range(np.uint64(starts[depth]), first):
            # Copying a short row costs less than a mispredicted branch.
            if len(known) or stack[row, at] & added:
                for word in range(width + 1):
                    stack[end, word] = stack[row, word]
                end += np.uint64(stack[row, at] & added != 0)

        skipped = open_words = _NONE
        for word in range(width):
            shared, seen = _ALL, _NONE
            for row in range(first, end):
                shared &= stack[row, word]
                seen |= stack[row, word]
            earlier = _earlier(word, at, added)
            skipped |= shared & ~intents[depth, word] & earlier
            if skipped:
                break
            found[count, word] = intents[depth + 1, word] = shared
            untried[depth + 1, word] = seen & ~shared & ~earlier
            open_words |= seen & ~shared & ~earlier
        if skipped:  # The closure gained an earlier attribute, whose own branch finds this concept.
            continue
        found[count, width] = support
        count += 1
        if not open_words:
            continue

        last = first
        for row in range(first + _ONE, end):
            differs = _NONE
            for word in range(width):
                differs |= (stack[row, word] ^ stack[last, word]) & ~_earlier(word, at, added)
            if differs:
                last += _ONE
                for word in range(width + 1):
                    stack[last, word] = stack[row, word]
            else:
                for word in range(width):
                    stack[last, word] &= stack[row, word]
                stack[last, width] += stack[row, width]
        depth += 1
        starts[depth + 1] = last + _ONE
    return count, depth


@njit(cache=True, inline="always")
def _earlier(word: int, at: int, added: np.uint64) -> np.uint64:
    """This word's attributes that come before the bit `added` of word `at`."""
    return _ALL if word < at else added - _ONE if word == at else _NONE


@njit(cache=True)
def _doubled(array: Words) -> Words:
    larger = np.empty((2 * len(array), array.shape[1]), np.uint64)
    target, source = larger.ravel(), array.ravel()
    for cell in range(len(source)):
        target[cell] = source[cell]
    return larger


@njit(cache=True, nogil=True)
def _reordered(found: Words, order: NDArray[np.uint64]) -> Words:
    """The intents with each attribute back at its place in the table."""
    intents = np.zeros((len(found), found.shape[1] - 1), np.uint64)
    for concept in range(len(found)):
        for word in range(intents.shape[1]):
            bits = found[concept, word]
            while bits:
                place = order[64 * word + lowest_bit(bits)]
                intents[concept, place >> np.uint64(6)] |= _ONE << (place & np.uint64(63))
                bits &= bits - _ONE
    return intents
