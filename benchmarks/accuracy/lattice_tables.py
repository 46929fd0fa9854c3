"""The lattice on feature tables, against logistic regression on all their columns."""

from collections.abc import Iterator

from sklearn.datasets import load_breast_cancer

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.cases import Case, CaseSet, Column
from pellucid.pixels import MemoryPixels


def wisconsin() -> CaseSet:
    data = load_breast_cancer()
    names, classes = data.feature_names.tolist(), data.target_names.tolist()
    cases = [
        Case(str(row), classes[label], values=dict(zip(names, values, strict=True)))
        for row, (values, label) in enumerate(zip(data.data.tolist(), data.target, strict=True))
    ]
    return CaseSet(cases, [Column(name, "feature", True) for name in names], MemoryPixels())


def figure(name: str, cases: CaseSet) -> Figure:
    outcome = study("lattice", cases, repeats=3, calibrate=False).outcome
    own, rival = outcome.metrics, outcome.reference_metrics
    detail = f"logistic {100 * rival['accuracy'].value:.1f}; "
    detail += f"AUC {own['auc'].value:.3f}, logistic {rival['auc'].value:.3f}"
    return Figure(f"{name}: accuracy, %", 100 * own["accuracy"].value, detail=detail)


def run() -> Iterator[Figure]:
    yield figure("WDBC", wisconsin())
    yield figure("CBIS-DDSM words", imported("tables/mass_case_description_train_set.csv"))
    yield figure("Fusco 2022", imported("tables/fusco2022.csv"))
    yield figure("WORC Lipo", imported("tables/worc-lipo.csv"))
