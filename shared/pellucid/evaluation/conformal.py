"""Conformal cut-offs for each class, with groups as the unit (hierarchical: Lee, Barber and Willett 2023)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows, equal_weights


@dataclass(frozen=True)
class Cutoff:
    """A new patient's case of the class scores at least `value`, as often as was asked for."""

    value: float
    guaranteed: bool  # False with too few groups: the value is then the lowest score seen


def groups_needed(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def cutoff(scores: Floats, groups: Rows, coverage: float) -> Cutoff:
    """`scores` are those that one class's cases got for it, out of sample.

    Each group weighs the same, and so does one more that stands for the new patient, who may score anything.
    """
    if not len(scores):
        return Cutoff(0.0, False)
    order = np.argsort(-scores)
    count = len(np.unique(groups))
    covered = np.cumsum(equal_weights(groups)[order]) / (count + 1)
    last = min(int(covered.searchsorted(coverage - 1e-9)), len(scores) - 1)
    return Cutoff(float(scores[order[last]]), count >= groups_needed(coverage))


def class_cutoffs(probabilities: Floats, labels: Rows, groups: Rows, coverage: float) -> list[Cutoff]:
    return [
        cutoff(probabilities[labels == label, label], groups[labels == label], coverage)
        for label in range(probabilities.shape[1])
    ]


def plausible(probabilities: Floats, cutoffs: list[Cutoff]) -> NDArray[np.bool_]:
    """(cases, classes): which classes cannot be ruled out."""
    return probabilities >= np.array([each.value for each in cutoffs])


def decide_at(probabilities: Floats, positive: int, threshold: float) -> Rows:
    """The positive class from the threshold up, and below it the likeliest of the others."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities).argmax(axis=1)
    return np.where(probabilities[:, positive] >= threshold, positive, others)
