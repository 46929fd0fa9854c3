"""AUC of the `semantic` method by patient, and its annotators' agreement with readers."""

from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.methods.semantic.findings import WordFindings
from pellucid.study import Study

REPEATS = 3
TABLES = {
    "CBIS-DDSM training table": "tables/mass_case_description_train_set.csv",
    "CDD-CESM workbook": "cdd-cesm/Radiology manual annotations.xlsx",
}


def auc(name: str, found: Study, at_least: float | None = None) -> Figure:
    estimate, reference = found.outcome.metrics["auc"], found.outcome.reference_metrics["auc"]
    detail = (
        f"95% interval {estimate.low:.3f} to {estimate.high:.3f}; {found.outcome.cases} cases; "
        f"logistic regression on the inputs {reference.value:.3f}"
    )
    return Figure(f"{name}: AUC", estimate.value or 0.0, at_least, detail=detail)


def agreements(name: str, found: Study) -> Iterator[Figure]:
    for each in WordFindings.read(found.findings).annotators:
        if chosen := each.chosen:
            detail = f"commonest word {chosen.commonest:.2f}; kappa {chosen.kappa:.2f}; AUC {chosen.auc:.2f}"
            yield Figure(f"{name}: agreement with readers on {each.concept}", chosen.share, detail=detail)


def run() -> Iterator[Figure]:
    def breast(**settings: Any) -> Study:
        return study("semantic", imported("breast-usg"), repeats=REPEATS, **settings)

    annotated = breast()
    yield auc("BrEaST, from image, mask and age", annotated, 0.88)
    yield from agreements("BrEaST", annotated)
    yield auc("BrEaST, words=reader", breast(words="reader"), 0.91)
    yield auc("BrEaST, from loose boxes", breast(contours="boxes"))
    yield auc("BrEaST, the paper's vocabulary", breast(concepts="paper"))
    yield auc("BrEaST, the paper's vocabulary, words=reader", breast(concepts="paper", words="reader"))
    yield auc("BrEaST, with Choquet selection of descriptors", breast(selection="held-out"))
    yield auc("BrEaST, preset=paper", breast(preset="paper"))
    for name, path in TABLES.items():
        yield auc(f"{name}, words=reader", study("semantic", imported(path), words="reader", repeats=REPEATS))
