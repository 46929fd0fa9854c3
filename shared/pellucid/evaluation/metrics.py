"""Metrics, each written as a mean of ratios of sums over cases, so that one interval serves them all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows


@dataclass(frozen=True)
class Ratios:
    """A metric: the mean, over columns, of `hits.sum(axis=0) / chances.sum(axis=0)`.

    Rows are cases. `gain` is 2 for AUC, where a pair's score appears once in each of its two columns.
    """

    hits: Floats
    chances: Floats
    gain: float = 1.0
    bounded: bool = True  # to 0..1

    def value(self, rows: Rows | slice = slice(None)) -> float | None:
        """None where a ratio has nothing to divide by."""
        chances = self.chances[rows].sum(axis=0)
        return (
            float((self.hits[rows].sum(axis=0) / chances).mean()) if chances.size and chances.all() else None
        )


@dataclass(frozen=True)
class Scored:
    """Predictions beside the truth. A case has one row in each repeat that held it out."""

    labels: Rows
    predicted: Rows
    probabilities: Floats
    groups: Rows
    repeats: Rows

    def take(self, rows: Rows | NDArray[np.bool_]) -> "Scored":
        return Scored(*(column[rows] for column in vars(self).values()))

    def each_repeat(self) -> list[Rows]:
        return [np.flatnonzero(self.repeats == repeat) for repeat in np.unique(self.repeats)]


def share(hits: NDArray[np.bool_], among: NDArray[np.bool_] | None = None) -> Ratios:
    """The share of the rows `among` that are hits. Both are (cases,) or (cases, columns)."""
    among = np.ones_like(hits) if among is None else among
    shape = len(hits), -1
    return Ratios((hits & among).reshape(shape).astype(float), among.reshape(shape).astype(float))


def class_metrics(scored: Scored, chosen: list[int]) -> dict[str, Ratios]:
    """Each chosen class against the rest, averaged over the chosen."""
    true, called = scored.labels[:, None] == chosen, scored.predicted[:, None] == chosen
    return {
        "sensitivity": share(called, true),
        "specificity": share(~called, ~true),
        "ppv": share(true, called),
        "npv": share(~true, ~called),
        "f1": Ratios(1.0 * (true & called), (1.0 * true + called) / 2),
        "auc": auc(scored, chosen),
    }


def all_metrics(scored: Scored, positive: int) -> dict[str, Ratios]:
    """With two classes, precision, recall, F1 and AUC are the positive class's; with more, class means."""
    labels, present = scored.labels, np.unique(scored.labels).tolist()
    of_positive = class_metrics(scored, [positive])
    overall = of_positive if scored.probabilities.shape[1] == 2 else class_metrics(scored, present)
    likelihood = scored.probabilities[np.arange(len(labels)), labels]
    surprise = -np.log(np.maximum(likelihood, np.finfo(float).eps))[:, None]
    return {
        "accuracy": share(scored.predicted == labels),
        "balanced_accuracy": share(scored.predicted[:, None] == present, labels[:, None] == present),
        **{name: of_positive[name] for name in ("sensitivity", "specificity", "ppv", "npv")},
        "precision": overall["ppv"],
        "recall": overall["sensitivity"],
        "f1": overall["f1"],
        "auc": overall["auc"],
        "loss": Ratios(surprise, np.ones_like(surprise), bounded=False),
    }


def auc(scored: Scored, chosen: list[int]) -> Ratios:
    """By placement values (DeLong et al. 1988): the share of the other side that each case outranks."""
    hits, chances = np.zeros((2, len(scored.labels), 2 * len(chosen)))
    for rows in scored.each_repeat():
        for index, label in enumerate(chosen):
            inside, outside = rows[scored.labels[rows] == label], rows[scored.labels[rows] != label]
            if len(inside) and len(outside):
                score = scored.probabilities[:, label]
                hits[inside, 2 * index] = _outranked(score[inside], score[outside])
                hits[outside, 2 * index + 1] = _outranked(-score[outside], -score[inside])
                chances[inside, 2 * index] = chances[outside, 2 * index + 1] = 1
    return Ratios(hits, chances, gain=2.0)


def _outranked(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    return (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / (2 * len(others))


def by_patient(scored: Scored, patients: Rows) -> Scored:
    """One row for each label that a patient has, in each repeat.

    Its prediction is the commonest among those cases, and its probabilities are their mean, which also
    settles a tied vote.
    """
    classes = scored.probabilities.shape[1]
    keys = (scored.repeats * (patients.max() + 1) + patients) * classes + scored.labels
    _, first, unit, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    votes, probabilities = np.zeros((2, len(first), classes))
    np.add.at(votes, (unit, scored.predicted), 1)
    np.add.at(probabilities, unit, scored.probabilities)
    probabilities /= sizes[:, None]
    predicted = (votes + probabilities / 2).argmax(axis=1)
    return Scored(scored.labels[first], predicted, probabilities, scored.groups[first], scored.repeats[first])


def confusion(scored: Scored) -> Rows:
    """Counts by true class (rows) and predicted class (columns), summed over repeats."""
    classes = scored.probabilities.shape[1]
    return np.bincount(scored.labels * classes + scored.predicted, minlength=classes**2).reshape(classes, -1)
