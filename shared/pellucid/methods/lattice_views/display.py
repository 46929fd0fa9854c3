"""One model's labelled lattice, with the names and words in which it is shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid import wording
from pellucid.documents import Document
from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.decision import Decider
from pellucid.fca.lattice import Lattice
from pellucid.fca.scaling import ScaledAttribute, Scaling
from pellucid.methods.protocol import Task


def lattice_document(decider: Decider, task: Task, scaling: Scaling | None = None) -> Document:
    """A decider whose objects are the task's cases, with all that `LatticeDisplay.load` needs."""
    document = decider.to_document()
    data = {
        "objects": [case.key for case in task.cases],
        "patient_ids": [case.patient for case in task.cases],
        "classes": task.classes,
        "positive": task.classes[task.positive],
        "scaling": None if scaling is None else scaling.to_json(),
    }
    return Document({**document.data, **data}, {**document.arrays, "labels": task.labels})


@dataclass(frozen=True, eq=False)
class LatticeDisplay:
    decider: Decider
    names: Sequence[str]  # of the attributes
    classes: Sequence[str]
    positive: str
    keys: Sequence[str]  # of the training cases, as are `labels` and `patients`
    labels: Indices
    patients: Sequence[str | None]
    scaling: Scaling | None = None  # of the last attributes

    @classmethod
    def load(cls, document: Document, names: Mapping[str, str] | None = None) -> "LatticeDisplay":
        """From `lattice_document`. `names` replace the context's own attribute names."""
        data = document.data
        return cls(
            Decider.from_document(document),
            [(names or {}).get(name, name) for name in data["attributes"]],
            data["classes"],
            data["positive"],
            data["objects"],
            document.arrays["labels"],
            data["patient_ids"],
            None if data["scaling"] is None else Scaling.from_json(data["scaling"]),
        )

    @property
    def lattice(self) -> Lattice:
        return self.decider.lattice

    @property
    def has_patients(self) -> bool:
        return any(self.patients)

    @property
    def families(self) -> list[object]:
        """Equal for attributes that were scaled from one column."""
        return [scaled.column if (scaled := self.scaled(at)) else at for at in range(len(self.names))]

    def scaled(self, attribute: int) -> ScaledAttribute | None:
        place = attribute - self._first_scaled
        return self.scaling.attributes[place] if self.scaling and place >= 0 else None

    def switched(self, row: Flags, attribute: int) -> Flags:
        result, first = row.copy(), self._first_scaled
        if self.scaling and attribute >= first:
            result[first:] = self.scaling.switched(row[first:], attribute - first)
        else:
            result[attribute] = not row[attribute]
        return result

    def essential(self, attributes: Iterable[int]) -> list[int]:
        """Without those that go without saying, as "age ≥ 25" does beside "age ≥ 50"."""
        scaled = {int(attribute): self.scaled(attribute) for attribute in attributes}
        return [
            at for at, own in scaled.items() if not any(_says_more(other, own) for other in scaled.values())
        ]

    def listed(self, attributes: Iterable[int], empty: str = "no attribute") -> str:
        return joined([self.names[attribute] for attribute in self.essential(attributes)]) or empty

    def quoted(self, attributes: Iterable[int]) -> str:
        """As things in a sentence, where a name that is a clause needs quotation marks."""
        chosen = self.essential(attributes)
        return joined([f"“{self.names[at]}”" if self._is_clause(at) else self.names[at] for at in chosen])

    def stated(self, attributes: Iterable[int]) -> str:
        """As a clause: "crowded glands and dark nuclei are present and age ≥ 50"."""
        chosen = self.essential(attributes)
        clauses = [self.names[at] for at in chosen if self._is_clause(at)]
        if things := [self.names[at] for at in chosen if not self._is_clause(at)]:
            clauses.insert(0, f"{joined(things)} {'is' if len(things) == 1 else 'are'} present")
        return joined(clauses)

    def verdict(self, concept: int) -> str:
        verdict = self.decider.verdicts[concept]
        return self.classes[verdict] if verdict >= 0 else "no class"

    def agreeing(self, concept: int) -> int:
        verdict = self.decider.verdicts[concept]
        return int(self.decider.counts[concept, verdict]) if verdict >= 0 else 0

    def patients_in(self, concept: int) -> int | None:
        """A case without a patient id counts as a patient of its own."""
        if not self.has_patients:
            return None
        return len({self.patients[row] or int(row) for row in self.lattice.extent(concept)})

    def tally(self, concept: int) -> str:
        return f"{self.verdict(concept)} ({self.agreeing(concept):,} of {self.lattice.supports[concept]:,})"

    @property
    def class_sizes(self) -> list[int]:
        return np.bincount(self.labels, minlength=len(self.classes)).tolist()

    @property
    def _first_scaled(self) -> int:
        return len(self.names) - (len(self.scaling.attributes) if self.scaling else 0)

    def _is_clause(self, attribute: int) -> bool:
        scaled = self.scaled(attribute)
        return scaled is not None and f" {scaled.relation} " in self.names[attribute]


def joined(words: Sequence[str]) -> str:
    """All of them, since a reason cannot leave one out."""
    return wording.listed(words, len(words))


def share(part: int, whole: int) -> str:
    """Only all rounds to 100%, and only none to 0%."""
    if not whole:
        return "none"
    return f"{np.clip(round(100 * part / whole), int(part > 0), 99 + (part == whole))}%"


def _says_more(one: ScaledAttribute | None, other: ScaledAttribute | None) -> bool:
    if not one or not other or (one.column, one.relation) != (other.column, other.relation):
        return False
    if one.relation == "is" or one.value == other.value:
        return False
    return (float(one.value) > float(other.value)) == (one.relation == "≥")
