"""Dice of `segment` against readers' masks, beside an ellipse that ignores the pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import Figure
from benchmarks.studies import imported
from pellucid.cases import Box, CaseSet
from pellucid.data import synthetic
from pellucid.lesions import segment
from pellucid.lesions.boxes import Mask, loose_box
from pellucid.pixels import MemoryPixels, Pixels

LOOSE = 0.3


@dataclass(frozen=True)
class Lesion:
    label: str
    image: Pixels
    mask: Mask


def lesions_of(cases: CaseSet) -> list[Lesion]:
    return [
        Lesion(str(case.label), cases.pixels.get(picture.pixels), cases.pixels.get(picture.mask))
        for case in cases
        for picture in case.pictures
        if picture.mask
    ]


def read_lesions(name: str) -> list[Lesion]:
    return lesions_of(imported(name))


def dice(first: Mask, second: Mask) -> float:
    return 2 * np.count_nonzero(first & second) / (np.count_nonzero(first) + np.count_nonzero(second))


def ellipse(shape: tuple[int, ...], box: Box, share: float) -> Mask:
    top, left, bottom, right = box
    rows = (2 * np.arange(shape[0]) + 1 - top - bottom) / (bottom - top)
    columns = (2 * np.arange(shape[1]) + 1 - left - right) / (right - left)
    return np.add.outer(rows**2, columns**2) <= share**2


def figures(
    name: str, lesions: list[Lesion], slack: float, draws: int, target: float | None = None
) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    scores = []
    for lesion in lesions * draws:
        box = loose_box(lesion.mask, slack, rng)
        oval = ellipse(lesion.mask.shape, box, 1 / (1 + slack))
        scores.append((dice(segment(lesion.image, box), lesion.mask), dice(oval, lesion.mask)))
    ours, ovals = np.array(scores).T
    labels = np.array([lesion.label for lesion in lesions] * draws)
    title = f"{name}, Dice from {'loose' if slack else 'tight'} boxes"
    yield Figure(title, ours.mean(), target, detail=f"ellipse {ovals.mean():.3f}; {len(ours)} boxes")
    for label in np.unique(labels) if len(set(labels)) > 1 else ():
        members = labels == label
        yield Figure(f"{title}, {label}", ours[members].mean(), detail=f"ellipse {ovals[members].mean():.3f}")


def run() -> Iterator[Figure]:
    drawn = lesions_of(synthetic.lesions(MemoryPixels(), patients=30, seed=1))
    yield from figures("Synthetic bright masses", drawn, LOOSE, 1)
    breast = read_lesions("breast-usg")
    yield from figures("BrEaST", breast, LOOSE, 3, target=0.85)
    yield from figures("BrEaST", breast, 0, 1)
    yield from figures("CDD-CESM regions", read_lesions("cdd-cesm/manifest.csv"), LOOSE, 3)
