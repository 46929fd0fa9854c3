"""What is stored of one case's explanation."""

from typing import Literal

from pellucid.documents import Document
from pellucid.results import Result

LATTICE_PART = "lattice"


class Statement(Result):
    """What is said of one concept."""

    concept: str
    meaning: str
    word: str | None  # None when unknown
    number: float | None
    source: Literal["annotator", "reader", "record", "you"]
    confidences: dict[str, float]  # the annotator's, by word, even where it was corrected; else empty
    on_record: str | None  # the reader's word, where an annotator's or a correction was used instead
    stand_in: bool
    contributions: tuple[float, ...]  # to each class's score
    choices: tuple[str, ...]
    numeric: bool

    @property
    def said(self) -> str:
        return (self.word or "unknown") if self.number is None else f"{self.number:g}"


class WordEvidence(Result):
    statements: tuple[Statement, ...]
    baseline: tuple[float, ...]  # each class's score when nothing is known
    scores: tuple[float, ...]  # the baseline plus every contribution
    row: tuple[bool, ...]  # the case's attributes in the lattice
    notes: tuple[str, ...]

    @classmethod
    def read(cls, evidence: Document) -> "WordEvidence":
        return cls.model_validate(evidence.data["words"])
