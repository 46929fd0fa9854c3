"""Choquet selection on planted criteria, on shuffled labels, and against other selectors on three tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks.harness import Figure, real_data
from benchmarks.studies import imported, study
from pellucid.cases import Case, CaseSet, Column
from pellucid.choquet import ChoquetSelector
from pellucid.methods.choquet.comparisons import CHOQUET, OWN, Comparison
from pellucid.pixels import MemoryPixels
from pellucid.study import Study

_DRAWS = 100
_SHUFFLES = 20


def run() -> Iterator[Figure]:
    yield from _planted(cases=58, shift=1.0)
    yield from _planted(cases=200, shift=0.7)
    for name, read, repeats in (("WDBC", wdbc, 2), ("Fusco 2022", fusco, 6), ("WORC-Lipo", worc_lipo, 4)):
        yield from _paired(name, quick_study(read(), repeats=repeats, compare=True))
    yield _shuffled(fusco())


def wdbc() -> CaseSet:
    """The Wisconsin diagnostic breast cancer table (Street, Wolberg and Mangasarian 1993)."""
    table = load_breast_cancer()
    names = table.feature_names.tolist()
    cases = [
        Case(str(row), str(table.target_names[label]), values=dict(zip(names, values, strict=True)))
        for row, (values, label) in enumerate(zip(table.data.tolist(), table.target, strict=True))
    ]
    return CaseSet(cases, [Column(name, "feature", True) for name in names], MemoryPixels())


def fusco() -> CaseSet:
    return imported("tables/fusco2022.csv", label="Target", groups=real_data("tables/fusco2022-groups.csv"))


def worc_lipo() -> CaseSet:
    return imported("tables/worc-lipo.csv", label="Target")


def quick_study(cases: CaseSet, **given: object) -> Study:
    """Calibration changes neither a decision nor a ranking within a fold."""
    return study("choquet", cases, calibrate=False, **given)


def _planted(cases: int, shift: float) -> Iterator[Figure]:
    """Synthetic: in 4 of 13 normal columns, the classes lie `shift` standard deviations apart."""
    labels, kept, found = np.arange(cases) % 2, [], []
    for seed in range(_DRAWS):
        rng = np.random.default_rng([cases, seed])
        values, informative = rng.normal(size=(cases, 13)), rng.choice(13, 4, replace=False)
        values[:, informative] += shift * labels[:, None]
        support = ChoquetSelector().fit(values, labels).get_support()
        kept.append(support.sum())
        found.append(support[informative].sum())
    name = f"4 planted among 13, {cases} cases, {shift:g} SD apart"
    yield Figure(f"{name}: criteria kept", float(np.mean(kept)), at_most=6, detail=f"mean of {_DRAWS} draws")
    yield Figure(f"{name}: planted ones found", float(np.mean(found)), at_least=3)


def _paired(name: str, found: Study) -> Iterator[Figure]:
    """Leads are in points of balanced accuracy, with one Bayes classifier judging every subset."""
    outcome = found.outcome
    for metric in ("auc", "balanced_accuracy"):
        own, reference = outcome.metrics[metric], outcome.reference_metrics[metric]
        detail = f"{own.low:.3f} to {own.high:.3f}; logistic regression on all columns {reference.value:.3f}"
        yield Figure(f"{name}: Choquet classifier, {metric.replace('_', ' ')}", own.value or 0, detail=detail)
    for one in Comparison.model_validate(found.findings.data["comparison"]).selectors:
        size = f"{one.size:.1f} criteria"
        if one.inputs == CHOQUET:
            yield Figure(
                f"{name}: Bayes on the Choquet subset, balanced accuracy", one.balanced_accuracy, detail=size
            )
        elif one.inputs != OWN and (lead := one.lead):
            value, low, high = (-100 * (bound or 0) for bound in (lead.value, lead.high, lead.low))
            rival = one.inputs.replace("All features", "all screened features")
            detail = f"{low:+.1f} to {high:+.1f}; it scores {one.balanced_accuracy:.3f} with {size}"
            yield Figure(
                f"{name}: Choquet subset's lead over {rival}, points", value, at_least=0, detail=detail
            )


def _shuffled(cases: CaseSet) -> Figure:
    aucs = []
    for seed in range(_SHUFFLES):
        donors = np.random.default_rng(seed).permutation(len(cases))
        relabelled = [
            replace(case, label=cases[donor].label) for case, donor in zip(cases, donors, strict=True)
        ]
        aucs.append(
            quick_study(replace(cases, cases=relabelled), seed=seed).outcome.metrics["auc"].value or 0
        )
    detail = f"mean of {_SHUFFLES} shuffles, standard error {np.std(aucs) / np.sqrt(_SHUFFLES):.3f}"
    return Figure("Fusco 2022 with shuffled labels: AUC", float(np.mean(aucs)), 0.44, 0.56, detail)
