"""What a `semantic` run found, as stored."""

from pellucid.documents import Document
from pellucid.results import Result

KIND_TITLES = {"svm": "SVM", "tree": "Decision tree", "knn": "Nearest neighbours", "bayes": "Naive Bayes"}


class Agreement(Result):
    """An annotator's words against the readers', on held-out cases."""

    cases: int
    share: float
    kappa: float | None  # Cohen's: 0 is chance, 1 is perfect
    auc: float | None  # of each word's confidence against the rest, weighted by the words' frequencies
    commonest: float  # the share that always saying the commonest word would get


class AnnotatorFindings(Result):
    concept: str
    kind: str  # in the final model
    stand_in: bool  # it learned the diagnosis, and is measured against that
    chosen: Agreement | None  # of the kind that each fold chose
    by_kind: dict[str, Agreement | None]


class WordWeight(Result):
    concept: str
    word: str | None  # None for a number
    effects: tuple[float, ...]  # on each class's score, against an unknown word; for a number, per unit
    cases: tuple[int, ...]  # training cases with the word, by class


class WordFindings(Result):
    annotators: tuple[AnnotatorFindings, ...]
    weights: tuple[WordWeight, ...]
    meanings: dict[str, str]  # of the concepts in use
    unknown: tuple[tuple[str, str, int], ...]  # column, entry, cases
    untaught: tuple[str, ...]  # concepts that readers used, but too little to train an annotator
    unread_columns: tuple[str, ...]

    @classmethod
    def read(cls, findings: Document) -> "WordFindings":
        return cls.model_validate(findings.data["words"])
