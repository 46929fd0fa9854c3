"""Finding patterns and their thresholds in training images.

The probe all but memorises its training images, so their scores would make every pattern look like a
perfect copy of the label. Each training image is therefore scored by a probe that never saw its
patient, and thresholds, concepts and their counts all come from those scores.
"""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from pellucid.evaluation.splits import stratified_sample
from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.selection import choose_attributes
from pellucid.methods.lattice.patterns import Patterns, Sorter, apply
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.lattice.sight import Floats, Sight
from pellucid.methods.protocol import Task

_RIDGE = 0.3  # per channel, on standardised features
_CROSS_FITS = 12
_SAMPLED_CASES = 400
_SAMPLED_POSITIONS = 4000
_BLANK_SHARE = 0.02  # of the training positions: those most like a blank picture
_COMPONENTS = 32
_ROUNDS = 10
_LEVELS = 22
_RAREST = 0.06  # share of the cases that a pattern must be present in, or half of its class if that is less


def fit_patterns(sight: Sight, task: Task, patients: Indices, settings: Settings) -> tuple[Patterns, Flags]:
    """The patterns, and the training cases' attributes."""
    pooled, labels, classes = sight.pooled(task.cases), task.labels, len(task.classes)
    mean, spread = pooled.mean(axis=0), pooled.std(axis=0)
    spread = np.maximum(spread, 0.05 * spread.mean() or 1)
    folds = _cross_fit_folds(labels, patients)
    probes = _unstandardised(_probes((pooled - mean) / spread, labels, classes, folds), mean, spread)

    sample, sample_labels = _sample(sight, task)
    standard, evidence = (sample - mean) / spread, apply(probes[-1], sample)
    nothing = (sight.blank - mean) / spread
    blank = np.append(nothing, -np.quantile(standard @ nothing, 1 - _BLANK_SHARE))[None]
    # More candidates than attributes would fit no better, and each fold would keep different ones.
    per_class = -(-settings.attributes // classes)
    found = [_cluster(standard[_typical(evidence, sample_labels, k)], per_class) for k in range(classes)]
    owners = np.repeat(np.arange(classes), [len(centres) for centres in found])
    blank, centres = (_unstandardised(linear, mean, spread) for linear in (blank, np.concatenate(found)))
    *cross_fitted, sorter = (Sorter(probe, blank, centres, owners) for probe in probes)

    pairs = zip(folds, sight.regions(task.cases), strict=True)
    scores = np.array([cross_fitted[fold].scores(regions) for fold, regions in pairs])
    chosen, thresholds = _choose(scores, owners, labels, settings)
    return Patterns(sorter, chosen, thresholds), scores[:, chosen] > thresholds


def _cross_fit_folds(labels: Indices, patients: Indices) -> Indices:
    """Whole patients, dealt out class by class. A class of under three patients is dealt case by case."""
    units = patients.copy()
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if len(np.unique(patients[own])) < 3:
            units[own] = patients.max() + 1 + own
    _, first, units = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(labels[first], kind="stable"))[units] % _CROSS_FITS


def _probes(standard: Floats, labels: Indices, classes: int, folds: Indices) -> NDArray[np.float64]:
    """Ridge regressions onto the classes: one without each fold, and last one on all the cases."""
    cases, channels = standard.shape
    inputs = np.column_stack([standard, np.full(cases, channels**0.5, np.float32)])
    # Fewer cases than channels span a small space, in which the same problem is solved faster.
    basis = np.linalg.qr(inputs.T)[0] if cases < channels else np.eye(channels + 1, dtype=np.float32)
    sizes = np.bincount(labels, minlength=classes)
    # Otherwise no position would ever favour a rare class.
    root = (cases / classes / sizes[labels, None]) ** 0.5
    reduced, targets = inputs @ basis * root, (np.eye(classes)[labels] - 1 / classes) * root
    gram = reduced.T @ reduced + _RIDGE * channels * np.eye(basis.shape[1])
    moment = reduced.T @ targets
    solutions = []
    for fold in range(folds.max() + 2):
        out, wanted = reduced[folds == fold], targets[folds == fold]
        factor = scipy.linalg.cho_factor(gram - out.T @ out, check_finite=False)
        solutions.append(scipy.linalg.cho_solve(factor, moment - out.T @ wanted, check_finite=False).T)
    probes = np.array(solutions) @ basis.T
    probes[..., -1] *= channels**0.5
    return probes


def _unstandardised(linear: NDArray[np.floating], mean: Floats, spread: Floats) -> Floats:
    weights = linear[..., :-1] / spread
    return np.concatenate([weights, linear[..., -1:] - weights @ mean[:, None]], axis=-1, dtype=np.float32)


def _sample(sight: Sight, task: Task) -> tuple[Floats, Indices]:
    """Positions from across the training images, with their images' labels."""
    random = np.random.default_rng(task.seed)
    rows = stratified_sample(task.labels, _SAMPLED_CASES, random)
    each = _SAMPLED_POSITIONS // len(rows)
    taken = [
        regions[random.integers(len(regions), size=each)] for regions in sight.regions(task.cases.take(rows))
    ]
    return np.concatenate(taken), np.repeat(task.labels[rows], each)


def _typical(evidence: Floats, labels: Indices, label: int) -> Indices:
    """The positions of a class's images that favour it, or the better half if fewer do."""
    own = np.flatnonzero(labels == label)
    if not len(own):
        return np.arange(len(labels))
    lead = evidence[own, label] - np.delete(evidence[own], label, axis=1).max(axis=1)
    return own[lead >= min(0, np.median(lead))]


def _cluster(points: Floats, count: int) -> Floats:
    """Spherical k-means about the points' mean, as linear functions that are largest at their own cluster.

    It starts by halving the most scattered cluster along its main axis, again and again. Unlike a random
    start, that finds much the same clusters in every fold.
    """
    mean = points.mean(axis=0)
    centred = points - mean
    axes = _main_axes(centred, _COMPONENTS)
    directions = _unit(centred @ axes)
    clusters = [directions]
    while len(clusters) < count:
        widest = int(
            np.argmax([len(each) - np.square(each.sum(axis=0)).sum() / len(each) for each in clusters])
        )
        offsets = clusters[widest] - clusters[widest].mean(axis=0)
        side = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1] > 0
        if side.all() or not side.any():
            break
        clusters[widest : widest + 1] = clusters[widest][side], clusters[widest][~side]
    centres = _unit(np.array([each.mean(axis=0) for each in clusters]))
    for _ in range(_ROUNDS):
        members = np.eye(len(centres), dtype=np.float32)[(directions @ centres.T).argmax(axis=1)]
        centres = _unit(members.T @ directions)
    weights = centres @ axes.T
    return np.column_stack([weights, -weights @ mean])


def _main_axes(centred: Floats, count: int) -> Floats:
    """(channels, count): nearly the span of the first principal components, by subspace iteration."""
    axes = centred[:: max(1, len(centred) // count)][:count].T
    for _ in range(3):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))


def _choose(scores: Floats, owners: Indices, labels: Indices, settings: Settings) -> tuple[Indices, Floats]:
    """Patterns and thresholds together, since raising a threshold makes a pattern less like the others."""
    shares = np.bincount(labels, minlength=owners.max() + 1) / len(labels)
    candidates, thresholds = [], []
    for candidate, share in enumerate(shares[owners]):
        values = np.unique(scores[:, candidate])
        present = np.linspace(min(_RAREST, share / 2), min(1.4 * share, 1 - _RAREST), _LEVELS)
        above = np.searchsorted(values, np.quantile(scores[:, candidate], 1 - present), "right")
        above = np.unique(above[above < len(values)])
        thresholds += ((values[above - 1] + values[above]) / 2).tolist()
        candidates += [candidate] * len(above)
    sources, cuts = np.array(candidates, np.intp), np.array(thresholds, np.float32)
    table = scores[:, sources] > cuts
    chosen = choose_attributes(
        table, owners[sources], sources, labels, settings.attributes, settings.max_correlation
    )
    chosen = chosen[np.lexsort((-table[:, chosen].sum(axis=0), owners[sources[chosen]]))]
    return sources[chosen], cuts[chosen]
