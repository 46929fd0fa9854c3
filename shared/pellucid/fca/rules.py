"""A short list of if-then rules that sums up a labelled lattice, and how it fares on other cases."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.fca.bitsets import Flags, Indices, Words, pack
from pellucid.fca.lattice import Lattice

_PREMISES_TRIED = 2000
_ERROR_COST = 4.0  # a rule must be right in four cases for each that it gets wrong to gain anything
_COVERED_WEIGHT = 0.3


@dataclass(frozen=True)
class Rule:
    """If a case has the premise's attributes, it is of class `verdict`.

    The premise picks out exactly the training cases of `concept`, so that concept's counts are the rule's.
    """

    premise: tuple[int, ...]
    verdict: int
    concept: int

    def holds(self, rows: Flags) -> Flags:
        return np.asarray(rows[:, list(self.premise)].all(axis=1))

    def to_json(self) -> list[Any]:
        return list(astuple(self))

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> "Rule":
        premise, verdict, concept = data
        return cls(tuple(premise), verdict, concept)


@dataclass(frozen=True)
class RuleFigures:
    """Counts by true class. A case is covered if a rule holds for it, and the first that does speaks."""

    cases: tuple[int, ...]
    covered: tuple[int, ...]
    right: tuple[int, ...]

    @classmethod
    def measure(cls, rules: Sequence[Rule], rows: Flags, labels: Indices, classes: int) -> "RuleFigures":
        said = np.full(len(rows), -1)
        for rule in reversed(rules):
            said[rule.holds(rows)] = rule.verdict
        chosen = (labels, labels[said >= 0], labels[said == labels])
        return cls(*(tuple(np.bincount(part, minlength=classes).tolist()) for part in chosen))

    @classmethod
    def pooled(cls, folds: Iterable["RuleFigures"]) -> "RuleFigures":
        return cls.from_json(np.sum([fold.to_json() for fold in folds], axis=0).tolist())

    @property
    def coverage(self) -> tuple[float | None, ...]:
        return tuple(
            some / every if every else None for some, every in zip(self.covered, self.cases, strict=True)
        )

    @property
    def precision(self) -> float | None:
        return sum(self.right) / sum(self.covered) if any(self.covered) else None

    def to_json(self) -> list[Any]:
        return list(astuple(self))

    @classmethod
    def from_json(cls, data: Sequence[Sequence[int]]) -> "RuleFigures":
        return cls(*map(tuple, data))


def true_of(intents: Words, rows: Flags) -> Flags:
    """(intents, rows): whether the row has every attribute of the intent."""
    holds = np.ones((len(intents), len(rows)), bool)
    for intent_word, row_word in zip(intents.T, pack(rows).T, strict=True):
        holds &= (intent_word[:, None] & ~row_word) == 0
    return holds


def minimal_premise(lattice: Lattice, concept: int) -> tuple[int, ...]:
    """Attributes that have the concept's extent, none of which can be left out.

    It is a smallest such set, unless the intent is so long that 2,000 shorter sets fail first.
    """
    intent = lattice.intent(concept).tolist()
    table = lattice.context.table
    # Each attribute rules out some of the objects outside the extent, and a premise rules out all.
    outside = table[~table[:, intent].all(axis=1)]
    spared = {j: int.from_bytes(np.packbits(outside[:, j]).tobytes()) for j in intent}

    def is_enough(premise: Sequence[int]) -> bool:
        left = -1 if len(outside) else 0
        for attribute in premise:
            left &= spared[attribute]
        return not left

    by_size = (subset for size in range(len(intent) + 1) for subset in combinations(intent, size))
    for premise in islice(by_size, _PREMISES_TRIED):
        if is_enough(premise):
            return premise
    for attribute in reversed(intent.copy()):
        if is_enough([other for other in intent if other != attribute]):
            intent.remove(attribute)
    return tuple(intent)


def choose_rules(
    lattice: Lattice,
    candidates: Indices,
    verdicts: Indices,
    rows: Flags,
    counts: NDArray[np.float64],
    limit: int,
) -> tuple[Rule, ...]:
    """Up to `limit` of the candidate concepts as rules, the most confident first.

    `rows` are the distinct training rows and `counts` their cases by class. This is weighted covering
    (Lavrač et al., "Subgroup discovery with CN2-SD", 2004): a case counts for less each time that it is
    covered, so later rules turn to what earlier ones left. A rule must bring in an attribute or a case,
    and may not merely narrow one that is already chosen.
    """
    holds = true_of(lattice.intent_words[candidates], rows).astype(np.float32)
    classes, places = verdicts[candidates], np.arange(len(candidates))
    inside = holds @ counts
    right, sizes = inside[places, classes], np.maximum(counts.sum(axis=0), 1)
    confidence = (right + 1) / (inside.sum(axis=1) + 2)
    worth = counts / sizes
    chosen: dict[int, Rule] = {}
    used: set[int] = set()
    covered = np.zeros(len(rows), bool)
    is_open = np.ones(len(candidates), bool)
    while len(chosen) < limit and is_open.any():
        gain = (holds @ worth.astype(np.float32))[places, classes] * confidence**_ERROR_COST
        for best in np.argsort(-gain.round(6), kind="stable"):
            if not is_open[best]:
                continue
            is_open[best] = False
            premise, members = minimal_premise(lattice, candidates[best]), holds[best] > 0
            if (members & ~covered).any() or not used.issuperset(premise):
                chosen[best] = Rule(premise, int(classes[best]), int(candidates[best]))
                used.update(premise)
                covered |= members
                is_open &= holds[:, ~members].any(axis=1) | (classes != classes[best])
                worth[members, classes[best]] *= _COVERED_WEIGHT
                break
    return tuple(chosen[place] for place in sorted(chosen, key=lambda place: -confidence[place]))
