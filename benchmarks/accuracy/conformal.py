"""Whether conformal sets cover held-out EBHI patients as often as asked, by class, over ten sets of folds."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.evaluation.groups import equal_weights


def run() -> Iterator[Figure]:
    cases = imported("ebhi/manifest.csv")
    for level in (90, 97):
        done = study("lattice", cases, coverage=level / 100, repeats=10)
        outcome = done.outcome
        for name, estimate in outcome.class_coverage.items():
            rows = [each for each in done.predictions if each.label == name]
            weights = equal_weights(np.array([each.group for each in rows]))
            by_patient = np.average([name in each.plausible for each in rows], weights=weights)
            title = f"Lattice, {level}% sets: {name} images covered, %"
            detail = f"{by_patient:.1%} with patients weighed equally"
            yield Figure(title, 100 * estimate.value, level - 3, level + 3, detail)
        referred, _, unreferred = (each.value for each in outcome.referral.values())
        detail = f"accuracy {outcome.metrics['accuracy'].value:.1%} on all, {unreferred:.1%} on the rest"
        yield Figure(f"Lattice, {level}% sets: referred, %", 100 * referred, detail=detail)
