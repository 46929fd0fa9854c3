"""The lattice paper's Tables 2, 3, 5 and 6, which need BreakHis in PELLUCID_BREAKHIS, and want a GPU.

The paper does not say how it split BreakHis, so Table 5 takes the split of its Warwick-QU experiment.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.accuracy.cnn import in_points
from benchmarks.harness import Figure
from benchmarks.studies import applied, continued, downloaded, imported, study
from pellucid.cases import CaseSet
from pellucid.study import Study

PAPER: dict[str, Any] = {"preset": "paper", "calibrate": False, "test_size": 0.25}

# The lattice's accuracy, then the network's own.
_TABLES_2_AND_3 = {"resnet50": (69.04, 61.90), "vgg16": (80.95, 78.57), "inception_v3": (95.23, 80.95)}
_TABLE_5 = {"40X": (95.98, 94.49), "100X": (94.96, 94.72), "200X": (96.27, 95.04), "400X": (97.76, 88.19)}
_TABLE_6 = (81.21, 69.09)


def run() -> Iterator[Figure]:
    breakhis, warwick = downloaded("PELLUCID_BREAKHIS"), imported("warwick-qu")
    for backbone, published in _TABLES_2_AND_3.items():
        pretrained = study("cnn", breakhis, backbone=backbone, **PAPER)
        for split, cases in _both_ways(warwick):
            tuned = continued("cnn", cases, pretrained, backbone=backbone, **PAPER)
            yield from _with_lattice(f"Tables 2 and 3, {backbone}, by {split}", cases, tuned, published)
        if backbone == "inception_v3":
            for split, cases in _both_ways(warwick):
                lattice = continued("lattice", cases, pretrained, **PAPER)
                yield _beside(f"Table 6, by {split}: lattice", lattice, _TABLE_6[0])
            yield _beside("Table 6: network", applied("cnn", pretrained, warwick), _TABLE_6[1])
    for power, published in _TABLE_5.items():
        rows = [row for row, case in enumerate(breakhis) if case.values["magnification"] == power]
        for split, cases in _both_ways(breakhis.take(rows)):
            trained = study("cnn", cases, backbone="inception_v3", **PAPER)
            yield from _with_lattice(f"Table 5, {power}, by {split}", cases, trained, published)


def _both_ways(cases: CaseSet) -> list[tuple[str, CaseSet]]:
    """While ids are known, no run tests on a patient whom its network saw, as the paper does."""
    anonymous = replace(cases, cases=[replace(case, patient=None) for case in cases])
    return [("image", anonymous), ("patient", cases)]


def _with_lattice(
    name: str, cases: CaseSet, network: Study, published: tuple[float, float]
) -> Iterator[Figure]:
    yield _beside(f"{name}: lattice", continued("lattice", cases, network, True, **PAPER), published[0])
    yield _beside(f"{name}: network", network, published[1])


def _beside(name: str, found: Study, published: float) -> Figure:
    return in_points(f"{name}, %", found.outcome.metrics["accuracy"], detail=f"the paper has {published}")
