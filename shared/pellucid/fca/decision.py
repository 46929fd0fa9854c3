"""How a labelled concept lattice diagnoses a row of attributes. Needs NumPy alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags, Indices, Words, pack
from pellucid.fca.lattice import Lattice
from pellucid.fca.rules import Rule
from pellucid.fca.scaling import Scaling

DecisionRule = Literal["holding", "nearest"]

_PAIRS_AT_ONCE = 2**21
_FLIP_ROWS = 2**16
_FLIP_PAIRS = 2**26


@dataclass(frozen=True)
class Decisions:
    """One entry per row."""

    predicted: Indices
    concepts: Indices  # the concept whose class the row took
    holds: Flags  # whether the row has all of that concept's attributes
    scores: NDArray[np.float64]  # (rows, classes), largest at the predicted class


@dataclass(frozen=True)
class Flip:
    """Switching these attributes gives `row`, which is diagnosed otherwise."""

    switches: tuple[int, ...]
    row: Flags
    predicted: int
    concept: int


@dataclass(frozen=True, eq=False)
class Decider:
    """Made by `decision_fitting.fit_decider`. Only the concepts in `order` ever decide.

    "nearest" is the paper's rule: the intent at the least Hamming distance decides, and among equally
    near ones the earliest in `order`. Under "holding" the earliest concept that is true of the row
    decides. If none is, the one that the row lacks fewest attributes for does.
    """

    lattice: Lattice
    rule: DecisionRule
    counts: NDArray[np.int64]  # (concepts, classes)
    patients: NDArray[np.int64]  # (concepts,) distinct groups in each extent
    verdicts: Indices  # (concepts,) the majority class, or -1 for an empty extent
    order: Indices
    weights: NDArray[np.float64]  # (attributes + 1, classes) log-odds for "holding"; the last row is constant
    rules: tuple[Rule, ...]

    def decide(self, rows: ArrayLike) -> Decisions:
        table = np.atleast_2d(np.asarray(rows, bool))
        attributes = len(self.lattice.context.attributes)
        if table.shape[1] != attributes:
            raise InputError(f"A row has {table.shape[1]} attributes. Give one with all {attributes}.")
        words, leaning = pack(table), self._leaning(table)
        concepts = np.zeros(len(table), np.intp)
        step = max(1, _PAIRS_AT_ONCE // len(self.order))
        for start in range(0, len(table), step):
            part = slice(start, start + step)
            concepts[part] = self.order[self._places(words[part], leaning[part])]
        predicted = self.verdicts[concepts]
        holds = np.count_nonzero(self.lattice.intent_words[concepts] & ~words, axis=1) == 0
        if self.rule == "nearest":
            leaning = self.counts[concepts].astype(np.float64) + 0.5
        return Decisions(predicted, concepts, holds, _led_by(leaning, predicted))

    def smallest_flip(self, row: Flags, scaling: Scaling | None = None) -> Flip | None:
        """The fewest switches that change the diagnosis; of several, those that change it most firmly.

        With a `scaling` of the last attributes, each of its columns moves at most once and stays
        consistent. The search is exhaustive up to 65,536 rows. None means that it found nothing.
        """
        row = np.asarray(row, bool)
        before = self.decide(row).predicted[0]
        changes, columns = _single_switches(row, scaling)
        switches = np.arange(len(row))[:, None]
        budget = min(_FLIP_ROWS, max(_FLIP_PAIRS // len(self.order), len(row)))
        while 0 < len(switches) <= budget:
            budget -= len(switches)
            rows = row ^ changes[switches].any(axis=1)
            after = self.decide(rows)
            if (flipped := np.flatnonzero(after.predicted != before)).size:
                best = flipped[np.lexsort((after.scores[flipped, before], ~after.holds[flipped]))[0]]
                chosen = tuple(switches[best].tolist())
                return Flip(chosen, rows[best], int(after.predicted[best]), int(after.concepts[best]))
            shorter, added = np.nonzero(columns > columns[switches[:, -1:]])
            switches = np.column_stack([switches[shorter], added])
        return None

    def to_document(self) -> Document:
        """The lattice's own document, with more entries."""
        lattice = self.lattice.to_document()
        data = {"rule": self.rule, "rules": [rule.to_json() for rule in self.rules]}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return Document({**lattice.data, **data}, {**lattice.arrays, **arrays})

    @classmethod
    def from_document(cls, document: Document) -> "Decider":
        return cls(
            lattice=Lattice.from_document(document),
            rule=document.data["rule"],
            rules=tuple(map(Rule.from_json, document.data["rules"])),
            **{name: document.arrays[name] for name in _ARRAYS},
        )

    @cached_property
    def _intents(self) -> Words:
        return self.lattice.intent_words[self.order]

    def _leaning(self, table: Flags) -> NDArray[np.float64]:
        return probabilities(table, self.weights)

    def _places(self, words: Words, leaning: NDArray[np.float64]) -> Indices:
        """For each row, where in `order` its deciding concept stands."""
        if self.rule == "nearest":
            return np.bitwise_count(words[:, None] ^ self._intents).sum(axis=2).argmin(axis=1)
        lacking = np.bitwise_count(~words[:, None] & self._intents).sum(axis=2)
        # Among equally near concepts that do not hold, the class that the row leans to goes first.
        tie_break = leaning[:, self.verdicts[self.order]] / 2
        return np.where(lacking == 0, 0, lacking - tie_break).argmin(axis=1)


_ARRAYS = ("counts", "patients", "verdicts", "order", "weights")


def probabilities(table: Flags, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """(rows, classes) under a logistic model of the attributes."""
    logits = table @ weights[:-1] + weights[-1]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _led_by(leaning: NDArray[np.float64], predicted: Indices) -> NDArray[np.float64]:
    """Scores in which the predicted class leads. Where the leaning disagrees, it leads only just."""
    rows = np.arange(len(leaning))
    scores = leaning.copy()
    scores[rows, predicted] = 0
    scores[rows, predicted] = np.maximum(leaning[rows, predicted], scores.max(axis=1) * 1.01)
    return scores / scores.sum(axis=1, keepdims=True)


def _single_switches(row: Flags, scaling: Scaling | None) -> tuple[Flags, Indices]:
    """What switching each attribute changes, and a number that the attributes of one column share."""
    changes, columns = np.eye(len(row), dtype=bool), np.arange(len(row))
    if scaling is not None:
        first = len(row) - len(scaling.attributes)
        names = [attribute.column for attribute in scaling.attributes]
        for place, name in enumerate(names):
            changes[first + place, first:] = scaling.switched(row[first:], place) ^ row[first:]
            columns[first + place] = first + names.index(name)
    return changes, columns
