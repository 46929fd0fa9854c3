"""What a run's selections found, as stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from pellucid.choquet.path import Selection, Step
from pellucid.documents import Document
from pellucid.methods.protocol import ChoquetIndex

FINAL_STAGE = "Classifier"


@dataclass(frozen=True)
class SelectionFindings:
    """The final model's selection, and how the folds' agree with it."""

    final: Selection
    sizes: Sequence[int]  # of each fold's subset
    times_kept: dict[str, int]

    @classmethod
    def read(cls, findings: Document) -> "SelectionFindings":
        data = findings.data["selection"]
        final = Selection.from_document(Document(data["final"], {"indices": findings.arrays["selection"]}))
        return cls(final, data["sizes"], data["times_kept"])


def selection_findings(folds: Sequence[Selection], final: Selection) -> Document:
    """Its only keys are `selection`, so it can be merged with other findings."""
    document = final.to_document()
    data = {
        "final": document.data,
        "sizes": [len(fold.kept) for fold in folds],
        "times_kept": Counter(fold.names[index] for fold in folds for index in fold.kept),
    }
    return Document({"selection": data}, {"selection": document.arrays["indices"]})


def stored_indices(selection: Selection, path: bool = True) -> list[ChoquetIndex]:
    """The classifier's indices, after those of every step if `path`. There, pairs at 0 are left out."""
    indices = [
        index
        for stage in (selection.stages if path else ())
        for number, step in enumerate(stage.steps)
        for index in _indices(selection.names, stage.name, number, step)
        if index.value or index.other is None
    ]
    return indices + list(_indices(selection.names, FINAL_STAGE, 0, selection.final))


def _indices(names: Sequence[str], stage: str, number: int, step: Step) -> Iterator[ChoquetIndex]:
    members, pairs = [names[index] for index in step.criteria], step.interactions.tolist()
    for name, value in zip(members, step.shapley.tolist(), strict=True):
        yield ChoquetIndex(stage, number, name, None, value)
    for first, second in combinations(range(len(members)), 2):
        yield ChoquetIndex(stage, number, members[first], members[second], pairs[first][second])
