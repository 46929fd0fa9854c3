"""What each criterion contributed to one case's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from pellucid.choquet.capacity import Floats
from pellucid.choquet.degrees import NEUTRAL
from pellucid.choquet.model import ChoquetModel
from pellucid.documents import Document


@dataclass(frozen=True)
class Contribution:
    """The lists have one entry for each class."""

    criterion: str
    value: str  # as shown
    meaning: str
    missing: bool
    degrees: Sequence[float]
    weights: Sequence[float]

    def amount(self, label: int) -> float:
        """The amounts of all criteria sum to the class's score."""
        return self.weights[label] * self.degrees[label]

    def push(self, label: int) -> float:
        """The pushes of all criteria sum to the score less 0.5, where it lies when none says anything."""
        return self.weights[label] * (self.degrees[label] - NEUTRAL)


@dataclass(frozen=True)
class ChoquetEvidence:
    contributions: Sequence[Contribution]
    scores: Sequence[float]
    predicted: int  # the method's own decision
    cut_off: float | None  # with two classes, the positive class's score from which it is called

    @classmethod
    def of(
        cls,
        model: ChoquetModel,
        row: Floats,
        shown: Mapping[str, str] | None = None,
        meanings: Mapping[str, str] | None = None,
    ) -> "ChoquetEvidence":
        """`row` is the case's row of the table. `shown` has values to show in place of its numbers."""
        table = row[None]
        degrees, weights = model.degrees(table)[0], model.weights(table)[0]
        contributions = []
        for place, criterion in enumerate(model.criteria):
            values = row[list(criterion.columns)]
            contributions.append(
                Contribution(
                    criterion.name,
                    (shown or {}).get(criterion.name) or _as_text(values),
                    (meanings or {}).get(criterion.name, ""),
                    bool(np.isnan(values).all()),
                    degrees[:, place].tolist(),
                    weights[:, place].tolist(),
                )
            )
        return cls(
            contributions, model.scores(table)[0].tolist(), int(model.predict(table)[0]), model.cut_off
        )

    def to_document(self) -> Document:
        """Its only key is `choquet`, so it can be merged with other evidence."""
        return Document({"choquet": asdict(self)})

    @classmethod
    def read(cls, evidence: Document) -> "ChoquetEvidence":
        data = evidence.data["choquet"]
        return cls(**{**data, "contributions": [Contribution(**one) for one in data["contributions"]]})


def _as_text(values: Floats) -> str:
    if np.isnan(values).all():
        return "missing"
    if len(values) > 4:
        return f"{len(values)} numbers"
    return ", ".join("missing" if np.isnan(value) else f"{value:.4g}" for value in values)
