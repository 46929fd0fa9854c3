"""The FCA paper's Table 2 on Warwick-QU, with each figure's patient-wise counterpart.

The networks are frozen ImageNet ones: the paper's pretraining on BreakHis is not repeated.
"""

import os
from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.methods.lattice.stored import Findings

PUBLISHED = {"inception_v3": 95.23, "vgg16": 80.95, "resnet50": 69.04}
SPLITS = {"image": {"split": "image", "test_size": 0.25, "repeats": 10}, "patient": {"repeats": 4}}


def figures(backbone: str, extractor: str) -> Iterator[Figure]:
    for split, protocol in SPLITS.items():
        given = {"preset": "paper", "backbone": backbone, "extractor": extractor, "calibrate": False}
        found = study("lattice", imported("warwick-qu"), **given, **protocol)
        percent = {name: 100 * (estimate.value or 0) for name, estimate in found.outcome.metrics.items()}
        detail = (
            f"sensitivity {percent['sensitivity']:.0f}, specificity {percent['specificity']:.0f}; "
            f"probe {100 * found.outcome.reference_metrics['accuracy'].value:.1f}; "
            f"redundancy {Findings.from_document(found.findings).redundancy:.2f}"
        )
        published = PUBLISHED[backbone] if (split, extractor) == ("image", "dense") else None
        yield Figure(
            f"{backbone}, {extractor}, by {split}: accuracy, %", percent["accuracy"], published, detail=detail
        )


def run() -> Iterator[Figure]:
    for extractor in ("dense", "lda", "pca"):
        yield from figures("inception_v3", extractor)
    if os.environ.get("PELLUCID_FULL"):
        for backbone in ("vgg16", "resnet50"):
            yield from figures(backbone, "dense")
