"""Fitting the paper's extractors: a dense head, principal components, or discriminants."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.utils.extmath import randomized_svd

from pellucid.fca.bitsets import Flags, Indices
from pellucid.methods.lattice.heads import Head, through
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.lattice.sight import Floats, Sight, mean_and_spread
from pellucid.methods.protocol import Task

_COMPONENTS = 256
_UPDATES = 120
_BATCH = 64
_DECAY = 1.0


def fit_head(sight: Sight, task: Task, settings: Settings) -> tuple[Head, Flags]:
    """The head, and the training cases' attributes."""
    pooled = sight.pooled(task.cases)
    mean, spread = mean_and_spread(pooled)
    standard = (pooled - mean) / spread
    # Everything is fitted on the principal components, which lose nothing of a small training set.
    count = settings.attributes if settings.extractor == "pca" else _COMPONENTS
    axes = randomized_svd(standard, min(count, *standard.shape), n_iter=2, random_state=0)[2]
    components = standard @ axes.T
    if settings.extractor == "dense":
        layers = _dense(components, task.labels, settings.attributes, task.seed)
    elif settings.extractor == "lda":
        layers = [_discriminants(components, task.labels)]
    else:
        layers = [np.eye(len(axes), len(axes) + 1)]
    first = layers[0][:, :-1] @ axes / spread
    layers[0] = np.column_stack([first, layers[0][:, -1] - first @ mean])

    features = through(layers, pooled)
    low, span = features.min(axis=0), np.ptp(features, axis=0)
    layers[-1][:, -1] -= low
    layers[-1] /= np.where(span > 0, span, np.inf)[:, None]
    layers = [layer.astype(np.float32) for layer in layers]
    thresholds = np.full(len(low), settings.feature_threshold, np.float32)
    table = through(layers, pooled) > thresholds
    return Head(settings.extractor, layers, thresholds), table


def _dense(components: Floats, labels: Indices, width: int, seed: int) -> list[Any]:
    """Layers of 128, 32 and `width` units, trained under a classifying layer that is then dropped."""
    scale = float(np.linalg.norm(components, axis=1).mean()) / components.shape[1] ** 0.5 or 1.0
    batch = min(_BATCH, len(labels))
    epochs = max(15, _UPDATES * batch // len(labels))
    network = MLPClassifier(
        (128, 32, width),
        alpha=_DECAY,
        batch_size=batch,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is fixed on purpose
        network.fit(components / scale, labels)
    weights = [network.coefs_[0] / scale, *network.coefs_[1:-1]]
    layers = [
        np.column_stack([each.T, bias]) for each, bias in zip(weights, network.intercepts_[:-1], strict=True)
    ]
    return [*layers, np.eye(width, width + 1)]


def _discriminants(components: Floats, labels: Indices) -> Any:
    """One feature for each class. With two classes' single axis alone, one would have no attribute."""
    means = np.array([components[labels == label].mean(axis=0) for label in np.unique(labels)])
    offsets = components - means[np.unique(labels, return_inverse=True)[1]]
    # Shrunk, since there are about as many components as cases.
    scatter = offsets.T @ offsets / len(labels) + components.var(axis=0).mean() * np.eye(offsets.shape[1])
    directions = np.linalg.solve(scatter, (means - means.mean(axis=0)).T).T
    return np.column_stack([directions, np.zeros(len(means))])
