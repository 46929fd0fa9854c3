"""Checks of a heatmap: that it shows what the network used, and where a reader marked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.pixels import Pixels, as_bytes
from pellucid.vision.geometry import resample

SHARES = (0.1, 0.2, 0.4)


@dataclass(frozen=True)
class Faithfulness:
    """How far a score falls when each of SHARES of the image is hidden, hottest part first."""

    own: Sequence[float]
    random: Sequence[float]

    @property
    def score(self) -> float:
        """Above 0, the map found what the network used better than a random map did."""
        return float(np.mean(self.own) - np.mean(self.random))


def faithfulness(
    image: Pixels,
    heat: NDArray[Any],
    score: Callable[[Iterable[Pixels]], Iterable[float]],
    rng: np.random.Generator,
    tries: int = 4,
) -> Faithfulness:
    """The deletion test of Petsiuk et al. 2018. Hidden pixels take the image's mean colour.

    A random map is this one moved at random, wrapping at the edges. It has the same shapes and edges,
    which disturb a network whatever they hide.
    """
    shown = as_bytes(image)
    fill = shown.mean(axis=(0, 1)).round().astype(np.uint8)
    ranks = np.argsort(-heat, axis=None, kind="stable").argsort().reshape(heat.shape) / heat.size
    shifts = [(0, 0), *(rng.integers(heat.shape).tolist() for _ in range(tries))]

    def edited() -> Iterator[Pixels]:
        yield shown
        for shift in shifts:
            for share in SHARES:
                copy = shown.copy()
                copy[resample(np.roll(ranks < share, shift, (0, 1)), *shown.shape[:2]) > 0.5] = fill
                yield copy

    whole, *hidden = score(edited())
    drops = whole - np.reshape(hidden, (len(shifts), len(SHARES)))
    return Faithfulness(drops[0].tolist(), drops[1:].mean(axis=0).tolist())


@dataclass(frozen=True)
class MaskAgreement:
    heat_inside: float  # share of the map's evidence
    area: float  # share of the image: what a random map would score on both
    peak_inside: bool  # the pointing game of Zhang et al. 2018


def mask_agreement(heat: NDArray[Any], mask: NDArray[np.bool_]) -> MaskAgreement | None:
    """None for a map with no positive evidence, or an empty mask."""
    if not (heat.sum() > 0 and mask.any()):
        return None
    inside = resample(mask, *heat.shape)
    peak_inside = bool(inside.flat[heat.argmax()] > 0.5)
    return MaskAgreement(float((heat * inside).sum() / heat.sum()), float(mask.mean()), peak_inside)


def likeness(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The correlation of two maps. A flat map is like no other."""
    if not (first.std() > 0 and second.std() > 0):
        return 0.0
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])
