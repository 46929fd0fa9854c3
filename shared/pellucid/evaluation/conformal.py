"""Conformal cut-offs for each class, with the number of patients as the sample size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows


@dataclass(frozen=True)
class Cutoff:
    """New patients' cases of the class score at least `value`, as often as was asked for."""

    value: float
    guaranteed: bool  # False with too few groups to reach that far into the tail


def groups_needed(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def cutoff(scores: Floats, groups: Rows, coverage: float) -> Cutoff:
    """`scores` are those that one class's cases got for it, out of sample.

    With one case a group, the j-th lowest of n scores misses j / (n + 1) of new cases, and the cut-off is
    interpolated between such ranks. With more, n stays the number of groups, and cases share out its ranks.
    """
    if not len(scores):
        return Cutoff(0.0, False)
    sizes = np.unique(groups, return_counts=True)[1]
    count = sizes.sum() ** 2 / np.square(sizes).sum()  # Kish: groups of unequal size are worth fewer
    ranks = (np.arange(len(scores)) + 0.5) * count / len(scores) + 0.5
    value = np.interp(1 - coverage, ranks / (count + 1), np.sort(scores))
    # A shade lower, so that rounding cannot put a case that ties with the cut-off outside it.
    return Cutoff(float(value) * (1 - 1e-9), len(sizes) >= groups_needed(coverage))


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
