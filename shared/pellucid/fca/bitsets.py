"""Sets as rows of 64-bit words: member j is bit j % 64 of word j // 64."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Words = NDArray[np.uint64]
Indices = NDArray[np.intp]


def pack(flags: Flags) -> Words:
    """(sets, members) flags as (sets, words). There is always at least one word."""
    sets, members = flags.shape
    octets = np.zeros((sets, 8 * max(1, -(-members // 64))), np.uint8)
    octets[:, : -(-members // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view("<u8")


def unpack(words: Words, members: int) -> Flags:
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=members, bitorder="little").view(np.bool_)


def columns_of(table: Flags) -> Words:
    """Each attribute's objects, then all objects."""
    return pack(np.vstack([table.T, np.ones(len(table), bool)]))


def ascending(words: Words) -> Indices:
    """The order of sets read as binary numbers, in which each comes after all its subsets."""
    return np.argsort(words[:, 0]) if words.shape[1] == 1 else np.lexsort(words.T)


def distinct(words: Words) -> tuple[Words, NDArray[np.int64]]:
    """The distinct sets in ascending order, and how often each occurs."""
    ordered = words[ascending(words)]
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    starts = np.flatnonzero(is_first)
    return ordered[starts], np.diff(starts, append=len(ordered))
