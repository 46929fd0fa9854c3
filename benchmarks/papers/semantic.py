"""The Choquet paper's annotators (Figures 6 and 7) and its Tables 11 and 12, on BrEaST.

Its lesions are private, and from other modalities. With PELLUCID_FULL=1 the folds are repeated five times.
"""

import os
from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.methods.choquet.comparisons import Comparison
from pellucid.methods.semantic.findings import KIND_TITLES, WordFindings

_WORDS_ROW = {"KNN": 0.93, "ANN": 0.97, "SVM": 0.99, "Decision tree": 0.99}


def run() -> Iterator[Figure]:
    repeats = 5 if os.environ.get("PELLUCID_FULL") == "1" else 1
    cases = imported("breast-usg")
    found = study("semantic", cases, preset="paper", annotator="best", compare=True, repeats=repeats)
    for each in WordFindings.read(found.findings).annotators:
        for kind, title in KIND_TITLES.items():
            if agreement := each.by_kind[kind]:
                detail = f"AUC {agreement.auc:.2f}; commonest word {agreement.commonest:.2f}"
                yield Figure(f"BrEaST, {each.concept} annotator: {title}", agreement.share, detail=detail)
    for one in Comparison.model_validate(found.findings.data["comparison"]).classifiers:
        published = _WORDS_ROW.get(one.classifier) if one.inputs == "Words" else None
        detail = f"the paper reports {published:g} on its own lesions" if published else ""
        yield Figure(f"BrEaST, Table 12: {one.inputs}, {one.classifier}", one.accuracy, detail=detail)
