"""What a researcher would write with timm, torchvision and pytorch-grad-cam, to measure against."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from pytorch_grad_cam import GradCAM, GradCAMPlusPlus
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import Tensor, nn
from torchvision import transforms

from benchmarks.harness import real_data
from pellucid import data
from pellucid.cases import Case, CaseSet, Picture
from pellucid.evaluation.splits import inner_splits
from pellucid.methods.protocol import Task
from pellucid.pixels import Pixels


class FilePixels:
    """Decodes a file at each read, as the plain loops must."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = {f"file{row}": file for row, file in enumerate(files)}

    def put(self, pixels: Pixels) -> str:
        raise TypeError("The files are read-only")

    def get(self, digest: str) -> Pixels:
        return data.read_image(self.files[digest])


def ebhi_files(step: int = 1) -> tuple[list[Path], CaseSet]:
    manifest = real_data("ebhi/manifest.csv")
    rows = [line.split(",") for line in manifest.read_text().splitlines()[1::step]]
    files = [manifest.parent / row[0] for row in rows]
    cases = [Case(*row[:3], (Picture(f"file{place}", 224, 224),)) for place, row in enumerate(rows)]
    return files, CaseSet(cases, [], FilePixels(files))


def task_of(cases: CaseSet) -> Task:
    classes, labels = np.unique([str(case.label) for case in cases], return_inverse=True)
    groups = np.unique([str(case.patient) for case in cases], return_inverse=True)[1]
    inner = inner_splits(labels, groups, 4, np.random.default_rng(0))
    return Task("benchmark", cases, labels, tuple(classes.tolist()), 0, groups, inner)


def plain_model(name: str, **options: Any) -> Any:
    return timm.create_model(name, pretrained=True, num_classes=0, **options).eval()


def plain_transform(model: Any, size: int, *changes: Any) -> transforms.Compose:
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    resize = transforms.Resize((size, size), transforms.InterpolationMode.BICUBIC)
    return transforms.Compose([resize, *changes, transforms.ToTensor(), normalise])


@torch.no_grad()
def plain_embedding(model: Any, files: Sequence[Path], transform: transforms.Compose) -> Tensor:
    """Eager, in batches of 32."""
    batches = (files[start : start + 32] for start in range(0, len(files), 32))
    return torch.cat(
        [model(torch.stack([transform(Image.open(f).convert("RGB")) for f in b])) for b in batches]
    )


def plain_frozen_training(
    model: Any, files: Sequence[Path], labels: Tensor, size: int, epochs: int
) -> nn.Module:
    """Every epoch augments each image and runs the frozen trunk on it."""
    torch.manual_seed(0)
    changes = [
        transforms.RandomHorizontalFlip(),
        transforms.RandomVerticalFlip(),
        transforms.RandomResizedCrop(size, (0.8, 1), (1, 1)),
        transforms.ColorJitter(brightness=0.1),
    ]
    transform = plain_transform(model, size, *changes)
    head = nn.Linear(model.num_features, int(labels.max()) + 1)
    optimiser = torch.optim.Adam(head.parameters(), 1e-3)
    for _ in range(epochs):
        for rows in torch.randperm(len(files)).split(32):
            features = plain_embedding(model, [files[row] for row in rows], transform)
            optimiser.zero_grad()
            nn.functional.cross_entropy(head(features), labels[rows]).backward()
            optimiser.step()
    return head


class PlainClassifier(nn.Module):
    """A timm model, a layer that standardises its last map, and `scores` of the pooled result."""

    def __init__(self, model: Any, centre: Tensor, spread: Tensor, scores: Any) -> None:
        super().__init__()
        self.model, self.centre, self.spread, self.scores = model, centre, spread, scores
        self.target = nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        features = self.model.forward_features(images)
        if features.ndim == 3:
            patches = features[:, self.model.num_prefix_tokens :]
            features = patches.unflatten(1, self.model.patch_embed.grid_size).permute(0, 3, 1, 2)
        maps = self.target((features - self.centre[:, None, None]) / self.spread[:, None, None])
        return self.scores(maps.mean(dim=(2, 3)))

    def heatmap(self, image: Tensor, target: int, variant: str = "grad-cam") -> NDArray[np.float32]:
        with (GradCAM if variant == "grad-cam" else GradCAMPlusPlus)(self, [self.target]) as cam:
            return cam(image[None], [ClassifierOutputTarget(target)])[0]


def plain_twin(model: Any, head: Any) -> PlainClassifier:
    """The plain model under one of our trained heads."""
    weight = head.output.weight.unflatten(0, (-1, head.classes)).mean(dim=0)
    weight = weight - weight.mean(dim=0)
    return PlainClassifier(model, head.centre, head.spread, lambda pooled: pooled @ weight.T)
