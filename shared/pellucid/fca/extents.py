"""Kernels that visit the extent of every concept, found by intersecting the table's columns."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pellucid.fca.bitsets import Indices, Words
from pellucid.fca.intrinsics import bit_count, lowest_bit

_ONE, _ALL = np.uint64(1), ~np.uint64(0)


@njit(cache=True, nogil=True)
def derived(intents: Words, columns: Words) -> Words:
    """Every concept's extent."""
    objects = np.empty((len(intents), columns.shape[1]), np.uint64)
    for concept in range(len(intents)):
        _derive(intents, concept, columns, objects[concept])
    return objects


@njit(cache=True, nogil=True)
def counts_within(intents: Words, columns: Words, classes: Words) -> NDArray[np.int64]:
    """(concepts, classes): how many objects each extent shares with each set of objects."""
    counts = np.empty((len(intents), len(classes)), np.int64)
    extent = np.empty(columns.shape[1], np.uint64)
    for concept in range(len(intents)):
        _derive(intents, concept, columns, extent)
        for label in range(len(classes)):
            total = 0
            for word in range(len(extent)):
                total += bit_count(extent[word] & classes[label, word])
            counts[concept, label] = total
    return counts


@njit(cache=True, nogil=True)
def groups_within(intents: Words, columns: Words, groups: Indices) -> NDArray[np.int64]:
    """How many distinct groups each extent meets. Groups are numbered from 0, one number per object."""
    counts = np.zeros(len(intents), np.int64)
    extent = np.empty(columns.shape[1], np.uint64)
    last_met = np.full(len(groups), -1)
    for concept in range(len(intents)):
        _derive(intents, concept, columns, extent)
        for word in range(len(extent)):
            bits = extent[word]
            while bits:
                group = groups[64 * word + lowest_bit(bits)]
                counts[concept] += last_met[group] != concept
                last_met[group] = concept
                bits &= bits - _ONE
    return counts


@njit(cache=True, nogil=True)
def covers(intents: Words, rows: Words, columns: Words, known: tuple[int, ...]) -> NDArray[np.int32]:
    """(lower, upper) rows, by the neighbour test of Lindig, "Fast Concept Analysis" (2000).

    One pass over a concept's rows gives the closure of its intent with each further attribute.
    """
    width = len(known) or rows.shape[1]
    attributes = len(columns) - 1
    extent = np.empty(columns.shape[1], np.uint64)
    closures = np.full((attributes, width), _ALL)
    minimal, untried = np.empty(width, np.uint64), np.empty(width, np.uint64)
    has_empty_bottom = len(intents) > 1 and _is_empty(intents, len(intents) - 1, columns, extent)
    pairs = np.empty((8 * len(intents) + attributes, 2), np.int32)
    found = 0
    for upper in range(len(intents) - has_empty_bottom):
        if found + attributes > len(pairs):
            pairs = np.concatenate((pairs, np.empty_like(pairs)))
        _derive(intents, upper, columns, extent)
        for word in range(width):
            untried[word] = 0
        for block in range(len(extent)):
            members = extent[block]
            while members:
                row = 64 * block + lowest_bit(members)
                members &= members - _ONE
                for word in range(width):
                    bits = rows[row, word] & ~intents[upper, word]
                    untried[word] |= bits
                    while bits:
                        attribute = 64 * word + lowest_bit(bits)
                        bits &= bits - _ONE
                        for other in range(width):
                            closures[attribute, other] &= rows[row, other]
        is_atom = has_empty_bottom
        for word in range(width):
            minimal[word] = untried[word]
            is_atom &= untried[word] == 0
        if is_atom:
            pairs[found, 0], pairs[found, 1] = len(intents) - 1, upper
            found += 1
        for word in range(width):
            bits = untried[word]
            while bits:
                attribute = 64 * word + lowest_bit(bits)
                added = bits & ~(bits - _ONE)
                bits ^= added
                minimal[word] ^= added
                is_cover = True
                for other in range(width):
                    is_cover &= closures[attribute, other] & minimal[other] == 0
                if is_cover:
                    minimal[word] |= added
                    lower = _position(intents, closures, attribute, upper, width)
                    pairs[found, 0], pairs[found, 1] = lower, upper
                    found += lower >= 0
                for other in range(width):
                    closures[attribute, other] = _ALL
    return pairs[:found]


@njit(cache=True, inline="always")
def _derive(intents: Words, concept: int, columns: Words, extent: Words) -> None:
    """Write the concept's objects into `extent`. The last row of `columns` holds every object."""
    everything = len(columns) - 1
    for block in range(len(extent)):
        extent[block] = columns[everything, block]
    for word in range(intents.shape[1]):
        bits = intents[concept, word]
        while bits:
            attribute = 64 * word + lowest_bit(bits)
            bits &= bits - _ONE
            for block in range(len(extent)):
                extent[block] &= columns[attribute, block]


@njit(cache=True)
def _is_empty(intents: Words, concept: int, columns: Words, extent: Words) -> bool:
    _derive(intents, concept, columns, extent)
    return not extent.any()


@njit(cache=True, inline="always")
def _position(intents: Words, sets: Words, which: int, low: int, width: int) -> int:
    """Where a set stands among the ascending intents from `low` on, or -1."""
    span = len(intents) - low
    while span > 1:
        half = span >> 1
        is_after = False
        for word in range(width):
            own, other = intents[low + half, word], sets[which, word]
            is_after = (own > other) | ((own == other) & is_after)
        low += 0 if is_after else half
        span -= half
    is_there = True
    for word in range(width):
        is_there &= intents[low, word] == sets[which, word]
    return low if is_there else -1
