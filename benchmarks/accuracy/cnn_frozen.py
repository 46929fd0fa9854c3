"""Training above cached views against running the frozen trunk in every epoch: speed and accuracy.

Both read EfficientNet-B0's last layer in one view. Images are 112 pixels, or 224 with PELLUCID_FULL=1.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.harness import Figure
from benchmarks.plain_networks import (
    ebhi_files,
    plain_embedding,
    plain_frozen_training,
    plain_model,
    plain_transform,
    task_of,
)
from pellucid.cache import ArrayCache
from pellucid.cases import CaseSet
from pellucid.methods.cnn.method import Method
from pellucid.methods.cnn.model import CnnModel
from pellucid.methods.cnn.settings import Settings
from pellucid.methods.protocol import Workspace
from pellucid.vision.zoo import ZOO


@dataclass(frozen=True)
class Race:
    speed: Figure
    ours: CnnModel
    plain: Any


def race(files: list[Path], cases: CaseSet, size: int) -> Race:
    """Both start with their network loaded."""
    task, trunk = task_of(cases), plain_model(ZOO["efficientnet"])
    settings = Settings(image_size=size, layer="last", epochs=20, patience=0, test_views=1)
    with tempfile.TemporaryDirectory() as folder:
        method = Method(settings, Workspace(ArrayCache(Path(folder))))
        method.fit(task_of(cases.take(range(0, len(cases), len(cases) // 4))))
        method.workspace.cache.forget(case.pictures[0].pixels for case in cases)
        start = time.perf_counter()
        ours = method.fit(task)
        middle = time.perf_counter()
    head = plain_frozen_training(trunk, files, torch.from_numpy(task.labels), size, 20)
    our_time, plain_time = middle - start, time.perf_counter() - middle
    name = f"20 frozen epochs on {len(files)} images of {size} pixels, times the plain loop"
    speed = Figure(name, plain_time / our_time, 10, detail=f"{our_time:.3g} s against {plain_time:.3g} s")
    return Race(speed, ours, torch.nn.Sequential(trunk, head))


def run() -> Iterator[Figure]:
    size = 224 if os.environ.get("PELLUCID_FULL") else 112
    files, cases = ebhi_files()
    task = task_of(cases)
    held_out = np.concatenate([rows for _, rows in task.inner[:2]])
    taught = np.setdiff1d(np.arange(len(cases)), held_out)
    found = race([files[row] for row in taught], cases.take(taught), size)
    yield found.speed
    with tempfile.TemporaryDirectory() as folder:
        model = CnnModel.load(found.ours.save().parts, Workspace(ArrayCache(Path(folder))))
        ours = 100 * np.mean(model.predict(cases.take(held_out)).predicted == task.labels[held_out])
    scores = plain_embedding(
        found.plain, [files[row] for row in held_out], plain_transform(found.plain[0], size)
    )
    plain = 100 * np.mean(scores.argmax(dim=1).numpy() == task.labels[held_out])
    detail = f"{ours:.1f}% against {plain:.1f}% on {len(held_out)} images of other patients"
    yield Figure("Accuracy over the plain loop's, points", float(ours - plain), -1, detail=detail)
