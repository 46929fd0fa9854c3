"""The Grad-CAM paper's Table 2, on EBHI in place of BRACS.

Sized for a CPU: frozen trunks, their last layer in one plain view, and one hold-out of patients. With
PELLUCID_FULL=1 each network trains by the paper's preset, which wants a GPU.
"""

import os
from collections.abc import Iterator
from typing import Any

from benchmarks.accuracy.cnn import in_points
from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.cases import CaseSet
from pellucid.errors import InputError

TABLE_2 = {
    "standard_cnn": 67.4,
    "efficientnet": 67.4,
    "resnet50": 71.6,
    "vgg16": 72.7,
    "vgg19": 73.1,
    "mobilenet": 73.1,
}
_PLAIN = {"flip": False, "rotation": 0, "zoom": 0, "brightness": 0, "stain_jitter": 0, "test_views": 1}


def run() -> Iterator[Figure]:
    cases, full = imported("ebhi/manifest.csv"), bool(os.environ.get("PELLUCID_FULL"))
    given = {"preset": "paper"} if full else _PLAIN | {"layer": "last", "test_size": 0.3}
    for backbone in *TABLE_2, "mobilenet_v2", "inception_v3", "dinov2":
        if backbone != ("dinov2" if full else "standard_cnn"):  # no preset; nothing to freeze
            name = f"{backbone}, {'preset' if full else 'frozen'}"
            yield accuracy(name, cases, given | {"backbone": backbone}, TABLE_2.get(backbone))


def accuracy(name: str, cases: CaseSet, given: dict[str, Any], published: float | None) -> Figure:
    try:
        outcome = study("cnn", cases, **given).outcome
    except InputError as error:  # its weights could not be downloaded
        return Figure(f"{name}: not run", float("nan"), detail=str(error).partition(" from ")[0])
    detail = f"the paper has {published} on BRACS" if published else ""
    return in_points(f"{name}: accuracy, %", outcome.metrics["accuracy"], detail=detail)
