"""The Grad-CAM paper's Table 2, on EBHI in place of BRACS.

Sized for a CPU: frozen trunks, their last layer in one plain view, and one hold-out of patients. With
PELLUCID_FULL=1 each network trains by the paper's preset, which wants a GPU.
"""

import os
from collections.abc import Iterator

from benchmarks.accuracy.cnn import in_points
from benchmarks.harness import Figure
from benchmarks.studies import imported, study
from pellucid.errors import InputError

_ON_BRACS = {"efficientnet": 67.4, "resnet50": 71.6, "vgg16": 72.7, "vgg19": 73.1, "mobilenet": 73.1}
_PLAIN = {"flip": False, "rotation": 0, "zoom": 0, "brightness": 0, "stain_jitter": 0, "test_views": 1}


def run() -> Iterator[Figure]:
    cases, full = imported("ebhi/manifest.csv"), bool(os.environ.get("PELLUCID_FULL"))
    given = {"preset": "paper"} if full else _PLAIN | {"layer": "last", "test_size": 0.3}
    for backbone in *_ON_BRACS, "mobilenet_v2", "inception_v3", *(["standard_cnn"] if full else ["dinov2"]):
        try:
            outcome = study("cnn", cases, backbone=backbone, **given).outcome
        except InputError as error:
            yield Figure(f"{backbone}: not run", float("nan"), detail=str(error).partition(" from ")[0])
            continue
        published = f"the paper has {_ON_BRACS[backbone]} on BRACS" if backbone in _ON_BRACS else ""
        name = f"{backbone}, {'preset' if full else 'frozen'}: accuracy, %"
        yield in_points(name, outcome.metrics["accuracy"], detail=published)
