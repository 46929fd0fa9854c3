"""Embedding and Grad-CAM beside timm and pytorch-grad-cam. Networks are loaded; nothing else is cached."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from PIL import Image
from torch import nn

from benchmarks.harness import Figure, speed_up
from benchmarks.plain_networks import (
    PlainClassifier,
    ebhi_files,
    plain_embedding,
    plain_model,
    plain_transform,
)
from pellucid.cache import ArrayCache
from pellucid.cases import CaseSet
from pellucid.methods.imaging.encoder import Encoder
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.protocol import Workspace
from pellucid.vision.gradcam import class_activation_maps
from pellucid.vision.zoo import ZOO


def run() -> Iterator[Figure]:
    files, cases = ebhi_files(step=33)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(ArrayCache(Path(folder)))
        for backbone, rounds in ("efficientnet", 3), ("resnet50", 1), ("inception_v3", 1):
            encoder = Encoder.create(ImageSettings(backbone=backbone), workspace)
            yield _embedding(backbone, encoder, files, cases, rounds)
        yield from _heatmaps(encoder, files[0], cases.take([0]))


def _forget(encoder: Encoder, cases: CaseSet) -> None:
    encoder.workspace.cache.forget(case.pictures[0].pixels for case in cases)


def _embedding(backbone: str, encoder: Encoder, files: list[Path], cases: CaseSet, rounds: int) -> Figure:
    model = plain_model(ZOO[backbone])
    transform = plain_transform(model, encoder.framing.size)

    def ours() -> None:
        _forget(encoder, cases)
        encoder.pooled(cases)

    encoder.pooled(cases.take(range(8)))
    plain_embedding(model, files[:1], transform)
    name = f"Embedding {len(files)} files with {backbone}, times a plain timm loop"
    return speed_up(name, ours, lambda: plain_embedding(model, files, transform), 2, rounds)


def _heatmaps(encoder: Encoder, file: Path, case: CaseSet) -> Iterator[Figure]:
    """From the file to maps of the input's size, under the lattice paper's dense 128, 32, 16."""
    model, size = plain_model(ZOO["inception_v3"]), encoder.framing.size
    dense = nn.Sequential(nn.Linear(2048, 128), nn.ReLU(), nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 16))
    peer = PlainClassifier(model, torch.zeros(2048), torch.ones(2048), dense)

    def ours(count: int) -> None:
        _forget(encoder, case)
        maps = next(encoder.maps(case))
        for heat in class_activation_maps(
            maps.positions, lambda layer: dense(layer.mean(dim=0)), range(count)
        ):
            maps.layout.stitch(heat, size)

    def theirs(count: int) -> None:
        image = plain_transform(model, size)(Image.open(file))
        for target in range(count):
            peer.heatmap(image, target)

    ours(1)
    theirs(1)
    yield speed_up(
        "One Grad-CAM on Inception v3, times pytorch-grad-cam", lambda: ours(1), lambda: theirs(1), 3, 5
    )
    yield speed_up("16 attribute maps, times pytorch-grad-cam", lambda: ours(16), lambda: theirs(16), 20, 1)
