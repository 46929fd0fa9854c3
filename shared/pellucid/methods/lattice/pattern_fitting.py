"""Finding patterns and their thresholds in training images.

The probe all but memorises its training images, so their scores would make every pattern look like a
perfect copy of the label. Each training image is therefore scored by a probe that never saw its
patient, and thresholds, concepts and their counts all come from those scores.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from pellucid.evaluation.splits import stratified_sample
from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.selection import choose_attributes
from pellucid.methods.lattice.patterns import Patterns, Sorter, apply
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.lattice.sight import Floats, Sight, mean_and_spread
from pellucid.methods.protocol import Task

_RIDGE = 0.3  # per channel, on standardised features
_CROSS_FITS = 12
_SAMPLED_CASES = 1000
_SAMPLED_POSITIONS = 6000
_BLANK_SHARE = 0.02  # of the training positions: those most like a blank picture
_OVERALL = 0.4  # of an image's mean features, taken out so that patterns are parts of images, not stains
_COMPONENTS = 16
_ROUNDS = 10
_LEVELS = 22
_FAINTEST = 0.03  # share of a typical image's evidence that a pattern must give to count as present
_RAREST = 0.06  # share of the cases that a pattern must be present in, or half of its class if that is less


@dataclass(frozen=True, eq=False)
class Candidates:
    """Patterns that have no thresholds yet, with their scores in the training cases."""

    sorter: Sorter
    scores: Floats  # (cases, candidates), each from a probe that was not fitted on the case
    held_out_whole: bool  # nor on any other case of its group

    def choose(self, rows: Indices, labels: Indices, settings: Settings) -> tuple[Patterns, Flags]:
        """The patterns that some rows, which have these labels, ask for, and every row's attributes."""
        chosen, thresholds = _choose(self.scores[rows], self.sorter.owners, labels, settings)
        return Patterns(self.sorter, chosen, thresholds), self.scores[:, chosen] > thresholds


def find_candidates(sight: Sight, task: Task, patients: Indices, settings: Settings) -> Candidates:
    pooled, labels, classes = sight.pooled(task.cases), task.labels, len(task.classes)
    mean, spread = mean_and_spread(pooled)
    folds = _cross_fit_folds(labels, patients)
    probes = _unstandardised(_probes((pooled - mean) / spread, labels, classes, folds), mean, spread)

    *cross_fitted, sorter = _sorters(sight, task, pooled, probes, settings.attributes)

    pairs = zip(folds, sight.regions(task.cases), strict=True)
    scores = np.array([cross_fitted[fold].scores(regions) for fold, regions in pairs])
    return Candidates(sorter, scores, len(set(zip(task.groups, folds, strict=True))) == len(set(task.groups)))


def _sorters(sight: Sight, task: Task, pooled: Floats, probes: Floats, attributes: int) -> list[Sorter]:
    """One for each probe. All have the same patterns, which are found with the last."""
    mean, spread = mean_and_spread(pooled)
    sample, rows, places = _sample(sight, task)
    standard, evidence = (sample - mean) / spread, apply(probes[-1], sample)
    nothing = (sight.blank - mean) / spread
    blank = np.append(nothing, -np.quantile(standard @ nothing, 1 - _BLANK_SHARE))[None]

    standard -= (_OVERALL * (pooled - mean) / spread)[rows]
    # More candidates than attributes would fit no better, and each fold would keep different ones.
    classes, labels = len(task.classes), task.labels[rows]
    found = [
        _cluster(standard[_typical(evidence, labels, k)], -(-attributes // classes)) for k in range(classes)
    ]
    owners, centres = np.repeat(np.arange(classes), list(map(len, found))), np.concatenate(found)
    centres[:, -1] /= 1 - _OVERALL  # the sorter discounts the constant too
    blank, centres = _unstandardised(blank, mean, spread), _unstandardised(centres, mean, spread)
    shared = places @ np.concatenate([blank, centres])[:, :-1].T
    return [
        Sorter(probe, blank, centres, owners, np.hstack([places @ probe[:, :-1].T, shared]), _OVERALL)
        for probe in probes
    ]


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


def _sample(sight: Sight, task: Task) -> tuple[Floats, Indices, Floats]:
    """Positions from across the training images, their images' rows, and what each place in a tile adds.

    A transformer's features say where they are. Unless that is taken out, clusters are corners of images.
    """
    random = np.random.default_rng(task.seed)
    rows = stratified_sample(task.labels, _SAMPLED_CASES, random)
    architecture, each = sight.encoder.weights.architecture, _SAMPLED_POSITIONS // len(rows)
    places = np.zeros((math.prod(architecture.grid), architecture.channels), np.float32)
    taken, where, tiles = [], [], 0
    for regions in sight.regions(task.cases.take(rows)):
        for tile in regions.reshape(-1, *places.shape):
            places += tile
            tiles += 1
        where.append(random.integers(len(regions), size=each))
        taken.append(regions[where[-1]])
    places = (places - places.mean(axis=0)) / tiles
    sample = np.concatenate(taken) - places[np.concatenate(where) % len(places)]
    return sample, np.repeat(rows, each), places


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
    faintest = _FAINTEST * np.median(scores.sum(axis=1))
    candidates, thresholds = [], []
    for candidate, share in enumerate(shares[owners]):
        values = np.unique(scores[:, candidate])
        present = np.linspace(min(_RAREST, share / 2), min(1.4 * share, 1 - _RAREST), _LEVELS)
        above = np.searchsorted(values, np.quantile(scores[:, candidate], 1 - present), "right")
        above = above[above < len(values)]
        levels = np.unique(np.maximum((values[above - 1] + values[above]) / 2, faintest))
        thresholds += levels.tolist()
        candidates += [candidate] * len(levels)
    sources, cuts = np.array(candidates, np.intp), np.array(thresholds, np.float32)
    table = scores[:, sources] > cuts
    chosen = choose_attributes(
        table, owners[sources], sources, labels, settings.attributes, settings.max_correlation
    )
    chosen = chosen[np.lexsort((-table[:, chosen].sum(axis=0), owners[sources[chosen]]))]
    return sources[chosen], cuts[chosen]
