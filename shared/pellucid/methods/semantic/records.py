"""The words that stand in cases' records, and those that a user gave for one case."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import GIVEN, CaseSet, Value
from pellucid.errors import InputError
from pellucid.methods.semantic.vocabulary import Concept, Vocabulary, tokens

UNKNOWN = -1


@dataclass(frozen=True)
class Entries:
    """One concept, for each case."""

    words: NDArray[np.intp]  # UNKNOWN where none is stated
    numbers: NDArray[np.float64]  # NaN unless the word came from a number
    given: NDArray[np.bool_]


def read_entries(vocabulary: Vocabulary, concept: Concept, cases: CaseSet, on_record: bool = True) -> Entries:
    """Given values win. Of several columns, such as one per modality, the most suspicious word counts."""
    columns = concept.columns_in(cases)
    interpret = cache(partial(vocabulary.interpret, concept))
    words, numbers = np.full(len(cases), UNKNOWN), np.full(len(cases), np.nan)
    was_given = np.zeros(len(cases), bool)
    for row, case in enumerate(cases):
        typed = _typed(vocabulary, concept, columns, case.values)
        was_given[row] = bool(typed)
        stated = typed or [case.values[name] for name in columns if on_record and name in case.values]
        for entry in stated:
            word = interpret(entry)
            if word is not None and word > words[row]:
                number = concept.number(entry)
                words[row], numbers[row] = word, np.nan if number is None else number
    return Entries(words, numbers, was_given)


def unknown_words(vocabulary: Vocabulary, cases: CaseSet) -> list[tuple[str, str, int]]:
    """(column, entry, cases) for the entries that no concept of their column understands."""
    readers: dict[str, list[Concept]] = {}
    for concept in vocabulary.concepts:
        for name in concept.columns_in(cases):
            readers.setdefault(name, []).append(concept)
    counts = Counter((name, case.values[name]) for case in cases for name in readers if name in case.values)
    return [
        (name, _written(entry), count)
        for (name, entry), count in counts.most_common()
        if not vocabulary.is_missing(entry)
        and all(vocabulary.interpret(concept, entry) is None for concept in readers[name])
    ]


def _typed(
    vocabulary: Vocabulary, concept: Concept, columns: list[str], values: Mapping[str, Value]
) -> list[Value]:
    """What the user gave for the concept: under its own name, or else under one of its columns'."""
    typed = {key.removeprefix(GIVEN): entry for key, entry in values.items() if key.startswith(GIVEN)}
    own = [name for name in typed if tokens(name) == tokens(concept.name)]
    entries = []
    for name in own or [name for name in typed if tokens(name) in map(tokens, columns)]:
        entry = typed[name]
        if vocabulary.is_missing(entry) or vocabulary.interpret(concept, entry) is not None:
            entries.append(entry)
        elif own or not any(_understands(vocabulary, other, entry) for other in vocabulary.concepts):
            number = "a number or " if concept.cuts else ""
            raise InputError(
                f"{name}={_written(entry)} is not a word for {concept.name}. "
                f"Give {number}one of {', '.join(concept.words)}, or unknown."
            )
    return entries


def _understands(vocabulary: Vocabulary, concept: Concept, entry: Value) -> bool:
    return not concept.cuts and vocabulary.interpret(concept, entry) is not None


def _written(entry: Value) -> str:
    return entry if isinstance(entry, str) else f"{entry:g}"
