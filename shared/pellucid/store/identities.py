"""Recognising, in any data set, the patients that a model was trained on or that are locked away."""

import hashlib
import json
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet

Marks = NDArray[np.uint64]
# Rows of words or scores coincide between people; rows with this many measurements do not.
_MEASUREMENTS_THAT_IDENTIFY = 4


class Identities:
    """Each case has marks: hashes of its patient within its cohort, of its images and of its measurements."""

    def __init__(self, cases: CaseSet, cohort: str) -> None:
        measured = [column.name for column in cases.features if column.numeric]
        pairs = [(row, mark) for row, case in enumerate(cases) for mark in _marks(case, cohort, measured)]
        self._rows = np.array([row for row, _ in pairs], np.intp)
        self._marks = np.frombuffer(b"".join(mark for _, mark in pairs), "<u8")
        numbers: dict[object, int] = {}
        people = (row if case.patient is None else case.patient for row, case in enumerate(cases))
        self._people = np.array([numbers.setdefault(person, len(numbers)) for person in people], np.intp)

    def marks(self, rows: NDArray[np.intp] | None = None) -> Marks:
        return np.unique(self._marks if rows is None else self._marks[np.isin(self._rows, rows)])

    def among(self, known: Marks) -> NDArray[np.bool_]:
        """Which cases belong to a patient who has one of the known marks."""
        return np.isin(self._people, self._people[self._rows[np.isin(self._marks, known)]])


def _marks(case: Case, cohort: str, measured: Sequence[str]) -> Iterator[bytes]:
    # Row numbers and file names repeat between files of one cohort, so a key alone is no identity.
    record = sorted(case.values.items())
    if case.patient is not None:
        yield _hash("patient", cohort, case.patient)
    elif not case.pictures:
        yield _hash("row", cohort, case.key, record)
    for picture in case.pictures:
        yield _hash("pixels", picture.pixels)
    numbers = [float(case.values[name]) for name in measured if name in case.values]
    if sum(not number.is_integer() for number in numbers) >= _MEASUREMENTS_THAT_IDENTIFY:
        yield _hash("measurements", sorted(numbers))


def _hash(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:8]
