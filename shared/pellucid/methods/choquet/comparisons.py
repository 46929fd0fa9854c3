"""The paper's comparisons, as stored and shown."""

from collections.abc import Sequence

from pellucid.documents import Document
from pellucid.plots.blocks import Block, Section, Table, Text
from pellucid.results import Estimate, Result

CHOQUET = "Choquet selection"
ALL = "All features"
SELECTED = "Selected features"
OWN = "This run's own classifier"
CHOSEN = "Chosen in training"

_SPELLED_OUT = {
    "SFS": "Forward (SFS)",
    "SFFS": "Floating forward (SFFS)",
    "SBS": "Backward (SBS)",
    "SFBS": "Floating backward (SFBS)",
}


class Contender(Result):
    """One way to classify, judged on the run's held-out cases."""

    inputs: str
    classifier: str
    size: float  # mean number of criteria, or of columns where the inputs are not criteria
    accuracy: float
    balanced_accuracy: float
    lead: Estimate | None = None  # in balanced accuracy, over its table's first inputs


class Comparison(Result):
    selectors: tuple[Contender, ...]  # the paper's Table 4
    classifiers: tuple[Contender, ...]  # its Table 12

    def to_document(self) -> Document:
        """Its only key is `comparison`, so it can be merged with other findings."""
        return Document({"comparison": self.model_dump()})


def comparison_sections(findings: Document) -> list[Section]:
    """Empty unless the run made the comparisons."""
    if "comparison" not in findings.data:
        return []
    return [Section("Comparisons", lambda: _blocks(Comparison.model_validate(findings.data["comparison"])))]


def _blocks(comparison: Comparison) -> list[Block]:
    selectors, classifiers = comparison.selectors, comparison.classifiers
    return [
        Text(_verdict([one for one in selectors if one.inputs != OWN]), "finding"),
        Table(
            ["Selection", "Criteria kept", "Accuracy", "Balanced accuracy", "Points over Choquet selection"],
            [
                [_SPELLED_OUT.get(one.inputs, one.inputs), round(one.size, 1), *_cells(one)]
                for one in selectors
            ],
        ),
        Text(
            "Sequential selectors add or remove one criterion at a time, and floating ones may take a step "
            "back. All start from the same screened criteria and choose inside each training fold. Except in "
            "the last row, one Gaussian Bayes classifier then judges every subset on the held-out cases. "
            "Balanced accuracy is the mean of the shares of each class called correctly. Brackets give the "
            "95% interval of the paired difference: where it includes 0, the data do not show a difference.",
            "caption",
        ),
        Table(
            ["Inputs", "Classifier", "Accuracy", "Balanced accuracy", "Points over all features"],
            [[one.inputs, one.classifier, *_cells(one)] for one in classifiers],
        ),
        Text(
            "KNN asks the nearest training cases, ANN is a small neural network and SVM a linear support "
            f"vector machine. The best row of such a table is flattered by having been picked. “{CHOSEN}” is "
            "not: in each fold it uses the classifier that did best within the training cases.",
            "caption",
        ),
    ]


def _cells(one: Contender) -> list[str]:
    lead = ""
    if one.lead and one.lead.value is not None and one.lead.low is not None and one.lead.high is not None:
        lead = f"{100 * one.lead.value:+.1f} ({100 * one.lead.low:+.1f} to {100 * one.lead.high:+.1f})"
    return [f"{one.accuracy:.1%}", f"{one.balanced_accuracy:.1%}", lead]


def _verdict(others: Sequence[Contender]) -> str:
    better = [one.inputs for one in others if one.lead and (one.lead.low or 0) > 0]
    worse = [one.inputs for one in others if one.lead and (one.lead.high or 0) < 0]
    if not better and not worse:
        return "These cases show no clear difference between Choquet selection and the other ways to select."
    return " ".join(
        f"Clearly {word} than Choquet selection: {', '.join(names)}."
        for word, names in (("better", better), ("worse", worse))
        if names
    )
