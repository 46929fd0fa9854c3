"""The reference that every run is measured against: logistic regression, regularised on inner splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows
from pellucid.evaluation.splits import Split
from pellucid.evaluation.standardising import Standardiser
from pellucid.logistic import fit_logistic, log_softmax

PENALTIES = tuple(10.0 ** np.arange(4, -3, -1))
"""1 / C in scikit-learn's multinomial objective, strongest first."""


@dataclass(frozen=True)
class Reference:
    standardise: Standardiser
    weights: Floats  # (inputs + 1, classes); the last row is the intercept
    penalty: float
    validation_rows: Rows
    validation_probabilities: Floats

    def probabilities(self, inputs: NDArray[Any]) -> Floats:
        return np.exp(log_softmax(self.standardise(inputs) @ self.weights[:-1] + self.weights[-1]))


def fit_reference(
    inputs: NDArray[Any],
    labels: Rows,
    classes: int,
    inner: Sequence[Split],
    penalties: Sequence[float] = PENALTIES,
) -> Reference:
    """Weaken the penalty for as long as the loss on the inner validation rows falls."""
    standardise = Standardiser.fit(inputs)
    design, axes = _principal_axes(standardise(inputs))
    design = np.column_stack([design, np.ones(len(design))]).astype(np.float32)
    targets = np.eye(classes)[labels]
    rows = np.concatenate([held for _, held in inner])
    paths = [_path(design[train], targets[train], penalties) for train, _ in inner]
    best_loss, best = np.inf, None
    for penalty, *fits in zip(penalties, *paths, strict=True):
        logs = log_softmax(
            np.vstack([design[held] @ fit for (_, held), fit in zip(inner, fits, strict=True)])
        )
        loss = -(logs * targets[rows]).sum() / len(rows)
        if best is not None and loss > best_loss + 1e-3:
            break
        if best is None or loss < best_loss:
            best_loss, best = loss, (penalty, np.mean(fits, axis=0), np.exp(logs))
    assert best is not None
    penalty, start, validation = best
    weights = fit_logistic(design, targets, penalty, start)
    return Reference(standardise, np.vstack([axes @ weights[:-1], weights[-1]]), penalty, rows, validation)


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The rows on their own principal axes, and those axes.

    The penalty does not see a rotation. This one leaves no more columns than rows, and uncorrelated ones.
    """
    wide = rows.shape[1] > len(rows)
    variances, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = variances > 1e-10 * variances.max(initial=0)
    vectors, lengths = vectors[:, kept], np.sqrt(variances[kept])
    return (vectors * lengths, rows.T @ (vectors / lengths)) if wide else (rows @ vectors, vectors)


def _path(design: NDArray[Any], targets: Floats, penalties: Sequence[float]) -> Iterator[Floats]:
    weights = np.zeros((design.shape[1], targets.shape[1]))
    for penalty in penalties:
        weights = fit_logistic(design, targets, penalty, weights)
        yield weights
