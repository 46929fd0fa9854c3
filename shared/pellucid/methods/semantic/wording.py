"""What is said of some cases, concept by concept, and the forms in which classifiers read it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.fca.scaling import ScaledAttribute, Scaling
from pellucid.methods.semantic.records import UNKNOWN, Entries
from pellucid.methods.semantic.vocabulary import Concept

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Wording:
    """One concept, for each case."""

    concept: Concept
    confidences: Matrix  # (cases, words); a row sums to 1, or is NaN where the word is unknown
    numbers: Matrix  # NaN unless the concept is a number and that is known

    @classmethod
    def stated(cls, concept: Concept, entries: Entries) -> "Wording":
        return cls(concept, _certain(entries.words, len(concept.words)), entries.numbers)

    @classmethod
    def annotated(cls, concept: Concept, confidences: Matrix) -> "Wording":
        return cls(concept, confidences, np.full(len(confidences), np.nan))

    @property
    def words(self) -> NDArray[np.intp]:
        return np.where(np.isnan(self.confidences[:, 0]), UNKNOWN, self.confidences.argmax(axis=1))

    def overruled(self, entries: Entries) -> "Wording":
        """With the stated word in place of this one, wherever there is one."""
        where = entries.words != UNKNOWN
        stated = _certain(entries.words, len(self.concept.words))
        return Wording(self.concept, np.where(where[:, None], stated, self.confidences), self.numbers)


@dataclass(frozen=True)
class Encoding:
    """How words become a scorecard's inputs."""

    confident: bool  # each word by its confidence, and not only the likeliest
    numbers: bool  # a number itself, and not its band

    def inputs(self, wordings: Sequence[Wording]) -> Matrix:
        columns = []
        for wording in wordings:
            count = len(wording.concept.words)
            if self.numbers and wording.concept.cuts:
                columns.append(_numbers(wording)[:, None])
            else:
                columns.append(wording.confidences if self.confident else _certain(wording.words, count))
        return np.hstack(columns)

    def layout(self, concepts: Sequence[Concept]) -> list[tuple[int, str | None]]:
        """For each input, its concept's place and its word, or None for the number."""
        return [
            (place, word)
            for place, concept in enumerate(concepts)
            for word in ([None] if self.numbers and concept.cuts else list(concept.words))
        ]


def word_scaling(wordings: Sequence[Wording]) -> Scaling:
    """An attribute for each word in use and each side of a cut, where they tell cases apart."""
    attributes = []
    for wording in wordings:
        concept, used = wording.concept, np.setdiff1d(wording.words, UNKNOWN)
        if not concept.cuts and len(used) > 1:
            attributes += [ScaledAttribute(concept.name, "is", concept.word(word)) for word in used]
        for cut in concept.cuts[used.min() : used.max()] if len(used) else ():
            attributes += [ScaledAttribute(concept.name, "≥", cut), ScaledAttribute(concept.name, "<", cut)]
    return Scaling(tuple(attributes))


def word_rows(scaling: Scaling, wordings: Sequence[Wording]) -> NDArray[np.bool_]:
    """(cases, attributes), from each concept's likeliest word."""
    columns = {
        each.concept.name: _numbers(each)
        if each.concept.cuts
        else np.array([*each.concept.words, ""])[each.words]
        for each in wordings
    }
    return scaling.apply(columns)


def _certain(words: NDArray[np.intp], count: int) -> Matrix:
    return np.vstack([np.eye(count), np.full(count, np.nan)])[words]


def _numbers(wording: Wording) -> Matrix:
    """Where only the band was stated, its middle; for an open band, a little past its cut."""
    cuts = np.array(wording.concept.cuts)
    reach = np.ptp(cuts) / max(len(cuts) - 1, 1) / 4 or 0.5
    middles = np.array([cuts[0] - reach, *(cuts[1:] + cuts[:-1]) / 2, cuts[-1] + reach, np.nan])
    return np.where(np.isnan(wording.numbers), middles[wording.words], wording.numbers)
