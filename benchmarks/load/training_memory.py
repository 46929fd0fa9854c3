"""Peak memory of a whole CNN study on 2,000 and on 20,000 synthetic images, each in a fresh process."""

import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure
from pellucid.cache import ArrayCache
from pellucid.cases import Case, CaseSet, Picture
from pellucid.methods import open_method, settings_class
from pellucid.methods.protocol import Workspace
from pellucid.pixels import Pixels
from pellucid.study import cross_validate

_SIDE = 224  # so that 20,000 images, if they were held, would take 3 GB
_SMALL = {"backbone": "test_resnet", "weights": "random", "image_size": 32, "layer": "last", "test_views": 1}


class _DrawnPixels:
    """Makes each image when it is read, as a store on disk would."""

    def put(self, pixels: Pixels) -> str:
        raise TypeError("The images are read-only")

    def get(self, digest: str) -> Pixels:
        coarse = np.random.default_rng(int(digest)).integers(
            0, 200 + 40 * (int(digest) % 2), (28, 28, 3), np.uint8
        )
        return coarse.repeat(_SIDE // 28, axis=0).repeat(_SIDE // 28, axis=1)


def _peak_gigabytes(count: int, training: str) -> float:
    cases = [
        Case(str(row), ("benign", "malignant")[row % 2], str(row // 10), (Picture(str(row), _SIDE, _SIDE),))
        for row in range(count)
    ]
    given = {"training": training, "epochs": 1, "cached_views": 1, "test_size": 0.2}
    settings = settings_class("cnn").parse(_SMALL | given)
    with tempfile.TemporaryDirectory() as folder:
        method = open_method("cnn", settings, Workspace(ArrayCache(Path(folder))))
        cross_validate(method, CaseSet(cases, [], _DrawnPixels()), settings)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def run() -> Iterator[Figure]:
    for training in "frozen", "full":
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            few, many = pool.map(_peak_gigabytes, (2_000, 20_000), (training, training))
        yield Figure(f"Peak memory, {training} training on 20,000 images, GB", many, at_most=4)
        yield Figure("  times that on 2,000", many / few, at_most=1.3, detail=f"{few:.2f} GB")
