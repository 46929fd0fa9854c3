"""The Choquet paper's Tables 4 and 12, as published and by our defaults.

Its lesions are private. Fusco 2022 has its two modalities at its sample size, and 58 cases of WDBC have its
class counts. With PELLUCID_FULL=1, one patient is left out at a time, as in the paper.
"""

import os
from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy.choquet import fusco, quick_study, wdbc
from benchmarks.harness import Figure
from pellucid.cases import CaseSet
from pellucid.methods.choquet.comparisons import ALL, CHOQUET, SELECTED, Comparison

_TABLE_4 = {"SFS": 0.92, "SFFS": 0.93, "SBS": 0.89, "SFBS": 0.86, CHOQUET: 0.99}
_TABLE_12 = {
    ALL: {"KNN": 0.93, "ANN": 0.90, "SVM": 0.93, "Decision tree": 0.87},
    SELECTED: {"KNN": 0.93, "ANN": 0.967, "SVM": 0.99, "Decision tree": 0.93},
}


def run() -> Iterator[Figure]:
    protocol = {"leave_one_out": True} if os.environ.get("PELLUCID_FULL") == "1" else {"repeats": 2}
    for name, read in (("WDBC, 58 cases", _wdbc_58), ("Fusco 2022", fusco)):
        for preset in ("paper", "default"):
            found = quick_study(read(), preset=preset, compare=True, **protocol)
            comparison = Comparison.model_validate(found.findings.data["comparison"])
            for one in comparison.selectors:
                detail = f"{one.size:.1f} criteria{_published(_TABLE_4.get(one.inputs))}"
                yield Figure(f"{name}, {preset}, Table 4: {one.inputs}", one.accuracy, detail=detail)
            for one in comparison.classifiers:
                detail = f"{one.size:.1f} criteria{_published(_TABLE_12[one.inputs].get(one.classifier))}"
                title = f"{name}, {preset}, Table 12: {one.inputs}, {one.classifier}"
                yield Figure(title, one.accuracy, detail=detail)


def _wdbc_58() -> CaseSet:
    cases, rng = wdbc(), np.random.default_rng(0)
    labels = np.array([case.label for case in cases])
    counts = {"benign": 14, "malignant": 44}
    return cases.take(
        row
        for label, count in counts.items()
        for row in rng.choice(np.flatnonzero(labels == label), count, False)
    )


def _published(accuracy: float | None) -> str:
    return f"; the paper reports {accuracy:g} on its own lesions" if accuracy else ""
