"""The papers' presets and fine-tuning, tried for two epochs on a few EBHI images.

It shows that each trains. So short a trial says nothing of accuracy. VGG-19 and MobileNet v1 start from
random weights, so that it needs no more downloads than the other benchmarks.
"""

import time
from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.plain_networks import task_of
from benchmarks.studies import imported, workspace
from pellucid.methods.cnn.method import Method
from pellucid.methods.cnn.settings import PRESETS, Settings

_UNTRAINED = ("vgg19", "mobilenet")


def run() -> Iterator[Figure]:
    cases = imported("ebhi/manifest.csv")
    task = task_of(cases.take(range(0, len(cases), 44)))
    trials = [(name, "full") for name in PRESETS] + [("vgg16", "last_block"), ("mobilenet_v2", "last_block")]
    for backbone, training in trials:
        given = {"preset": "paper", "backbone": backbone, "training": training, "epochs": 2, "batch_size": 8}
        settings = Settings.parse(given | ({"weights": "random"} if backbone in _UNTRAINED else {}))
        start = time.perf_counter()
        trained = Method(settings, workspace()).fit(task).training
        assert trained is not None
        first, second = trained.curves[-1].training
        detail = f"from {first:.3f}; {len(task.cases)} images, {time.perf_counter() - start:.0f} s"
        yield Figure(f"{backbone}, {training}: training loss in epoch 2", second, detail=detail)
