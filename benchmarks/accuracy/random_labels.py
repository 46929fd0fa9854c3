"""With labels drawn at random for each patient, an honest study finds nothing, and a leaky one does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.cases import CaseSet
from pellucid.evaluation.groups import number

DRAWS = 20
PATIENTS = 100


def some_patients(cases: CaseSet, per_patient: int) -> CaseSet:
    rows = defaultdict(list)
    for row, case in enumerate(cases):
        rows[case.patient or case.key].append(row)
    enough = [each[:per_patient] for each in rows.values() if len(each) >= per_patient]
    return cases.take(row for each in enough[:PATIENTS] for row in each)


def relabelled(cases: CaseSet, draw: int) -> CaseSet:
    patients = number(case.patient for case in cases)
    labels = np.random.default_rng(draw).choice(["benign", "malignant"], patients.max() + 1)[patients]
    return replace(
        cases, cases=[replace(c, label=str(label)) for c, label in zip(cases, labels, strict=True)]
    )


def selected_on_all_cases(cases: CaseSet) -> CaseSet:
    """The classic leak: keep the columns that best fit the labels, and only then cross-validate."""
    table = np.array([[case.values.get(column.name, 0) for column in cases.features] for case in cases])
    malignant = np.array([case.label == "malignant" for case in cases])
    ranks = table.argsort(axis=0).argsort(axis=0)
    gaps = np.abs(ranks[malignant].mean(axis=0) - ranks[~malignant].mean(axis=0))
    features = cases.features
    return replace(cases, columns=[features[column] for column in np.argsort(-gaps)[:10]])


def mean_auc(
    method: str, cases: CaseSet, leak: Callable[[CaseSet], CaseSet] = lambda cases: cases, **settings: Any
) -> tuple[float, str]:
    areas = [
        study(method, leak(relabelled(cases, draw)), **settings).outcome.metrics["auc"].value
        for draw in range(DRAWS)
    ]
    error = np.std(areas, ddof=1) / np.sqrt(DRAWS)
    patients = number(case.patient for case in cases).max() + 1
    return float(np.mean(areas)), f"standard error {error:.3f}; {len(cases)} cases of {patients} patients"


def radiomics() -> CaseSet:
    return imported("tables/worc-lipo.csv", label="Target")


def trials() -> dict[str, tuple[str, CaseSet]]:
    slides, lesions = some_patients(imported("ebhi/manifest.csv"), 2), imported("breast-usg")
    lesions = some_patients(replace(lesions, cases=[case for case in lesions if case.label != "normal"]), 1)
    table = radiomics()
    return {
        "choquet": ("every tenth column of WORC-Lipo", replace(table, columns=table.features[::10])),
        "semantic": ("BrEaST", lesions),
        "lattice": ("EBHI", slides),
        "cnn": ("EBHI", slides),
    }


def run() -> Iterator[Figure]:
    sets = trials()
    for method, (source, cases) in sets.items():
        area, detail = mean_auc(method, cases)
        yield Figure(f"{method} on {source}, default settings: mean AUC", area, 0.45, 0.55, detail)
    area, detail = mean_auc("choquet", radiomics(), selected_on_all_cases, calibrate=False)
    yield Figure(
        "Leaky control, 10 of 1,015 columns chosen on all cases: mean AUC", area, at_least=0.55, detail=detail
    )
    area, detail = mean_auc("lattice", sets["lattice"][1], split="image", calibrate=False)
    yield Figure("Lattice split by image, two images a patient: mean AUC", area, detail=detail)
