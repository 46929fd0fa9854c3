"""The points of ROC, precision-recall and calibration curves, for one class against the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows


@dataclass(frozen=True)
class Sweep:
    """What calling the class from each threshold up would give, from the strictest threshold down."""

    thresholds: Floats
    sensitivity: Floats
    false_alarms: Floats  # 1 - specificity
    precision: Floats


def sweep(scores: Floats, inside: NDArray[np.bool_]) -> Sweep:
    """Needs cases both inside and outside the class."""
    lowered, level = np.unique(-scores, return_inverse=True)
    found, called = np.cumsum(np.bincount(level, inside)), np.cumsum(np.bincount(level))
    return Sweep(-lowered, found / inside.sum(), (called - found) / (~inside).sum(), found / called)


def reliability(scores: Floats, inside: NDArray[np.bool_], bins: int) -> tuple[Floats, Floats, Rows]:
    """For each occupied bin of equal width: the mean score, the share inside the class, and the count."""
    places = np.minimum(scores * bins, bins - 1).astype(int)
    _, level, counts = np.unique(places, return_inverse=True, return_counts=True)
    return np.bincount(level, scores) / counts, np.bincount(level, inside) / counts, counts
