"""The default CNN by patient, beside the linear probe. PELLUCID_FULL=1 takes ten repeats."""

import os
from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.results import Estimate, Outcome


def run() -> Iterator[Figure]:
    repeats = 10 if os.environ.get("PELLUCID_FULL") else 3
    found = study("cnn", imported("ebhi/manifest.csv"), repeats=repeats)
    yield from _against_the_probe("EBHI", found.outcome, at_least=2)
    yield from _against_the_probe(
        "EBHI, six classes", study("cnn", imported("ebhi/manifest.csv", label="subtype")).outcome
    )
    found = study("cnn", imported("warwick-qu"), repeats=repeats)
    yield from _against_the_probe("Warwick-QU", found.outcome)
    check = found.findings.data["randomisation"]
    yield Figure("Warwick-QU: correlation with maps under a random head", check["head"], at_most=0.5)
    yield Figure("Warwick-QU: correlation with maps of a random network", check["everything"], at_most=0.5)
    for each in found.findings.data["masks"]:
        name = f"Warwick-QU: {each['label']} evidence inside the gland masks, %"
        yield Figure(name, 100 * each["heat_inside"], detail=f"by chance {each['area']:.0%}")


def in_points(name: str, estimate: Estimate, at_least: float | None = None, detail: str = "") -> Figure:
    value, low, high = (100 * (each or 0) for each in (estimate.value, estimate.low, estimate.high))
    return Figure(
        name, value, at_least, detail=f"95% interval {low:.1f} to {high:.1f}{detail and '; '}{detail}"
    )


def _against_the_probe(name: str, outcome: Outcome, at_least: float | None = None) -> Iterator[Figure]:
    yield in_points(f"{name}: accuracy, %", outcome.metrics["accuracy"], detail=outcome.protocol)
    yield in_points(f"{name}: balanced accuracy, %", outcome.metrics["balanced_accuracy"])
    yield in_points(f"{name}: linear probe, %", outcome.reference_metrics["accuracy"])
    yield in_points(f"{name}: points over the probe, paired", outcome.versus_reference["accuracy"], at_least)
