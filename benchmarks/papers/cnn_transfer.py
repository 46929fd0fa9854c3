"""The lattice paper's transfer experiment, with EBHI in place of BreakHis: pretrain, then move to Warwick-QU.

Sized for a CPU: the last block trains for 3 epochs on few views. PELLUCID_FULL=1 takes the defaults.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.accuracy.cnn import in_points
from benchmarks.harness import Figure
from benchmarks.studies import applied, continued, imported, study
from pellucid.study import Study


def run() -> Iterator[Figure]:
    brief = {} if os.environ.get("PELLUCID_FULL") else {"epochs": 3, "cached_views": 1, "test_views": 1}
    tuning: dict[str, Any] = {"training": "last_block", **brief}
    ebhi, warwick = imported("ebhi/manifest.csv"), imported("warwick-qu")
    ebhi = replace(ebhi, cases=[case for case in ebhi if case.label != "atypical"])  # Warwick-QU has none
    pretrained = study("cnn", ebhi, test_size=0.2, **tuning)
    yield _accuracy("EBHI, benign or malignant: last block tuned, one hold-out", pretrained)
    unchanged = applied("cnn", pretrained, warwick)
    unfamiliar = np.mean([each.unfamiliar for each in unchanged.predictions])
    yield _accuracy("Warwick-QU: the EBHI model as it is", unchanged, f"{unfamiliar:.0%} flagged unfamiliar")
    yield _accuracy("Warwick-QU: ImageNet network, new head", study("cnn", warwick))
    yield _accuracy("Warwick-QU: EBHI network, new head", continued("cnn", warwick, pretrained))
    yield _accuracy("Warwick-QU: EBHI network, lattice", continued("lattice", warwick, pretrained))
    tuned = continued("cnn", warwick, pretrained, **tuning)
    yield _accuracy("Warwick-QU: EBHI network, fine-tuned", tuned)
    yield _accuracy(
        "Warwick-QU: EBHI network, fine-tuned, lattice", continued("lattice", warwick, tuned, True)
    )


def _accuracy(name: str, found: Study, detail: str = "") -> Figure:
    metrics = found.outcome.metrics
    return in_points(f"{name}, %", metrics["accuracy"], detail=f"AUC {metrics['auc'].value:.3f} {detail}")
