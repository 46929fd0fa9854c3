"""Confidence degrees: how strongly each criterion, taken alone, speaks for each class.

The paper leaves this step open. Here each criterion gets a linear discriminant with equal priors.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.choquet.capacity import Floats, Indices
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.sample import Sample
from pellucid.choquet.scaling import location, tamed

NEUTRAL = 0.5
"""The degree of a criterion that says nothing, as a missing one does."""

_UNIT = 1.5  # times the usual size of the log odds, so that few degrees saturate at 0 or 1
_LEAST_UNIT = 0.01
_COMPONENTS = 40
_SCALAR_SHRINKAGE = 0.02
_BEND_EVIDENCE = 3.0  # in summed log loss, beyond what trying many criteria would give by chance
_VECTOR_SHRINKAGES = (0.02, 0.15, 0.5, 0.9)
_TRUSTS = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0])
_BATCH_VALUES = 2**20


@dataclass(frozen=True)
class Discriminant:
    """One criterion's classifier."""

    centre: Floats  # (width,)
    spread: Floats  # (width,)
    slopes: Floats  # (width, classes); a single number has a second row, for its square
    offsets: Floats  # (classes,)
    unit: Floats  # (1,) the log odds that make one logit of a degree

    def degrees(self, values: Floats) -> Floats:
        """(cases, classes) from (cases, width). A case with no value at all is neutral."""
        standard = np.nan_to_num(tamed(values, self.centre, self.spread))
        terms = np.hstack([standard, standard**2]) if len(self.centre) == 1 else standard
        scores = terms @ self.slopes + self.offsets
        return logistic(_log_odds(scores.T) * np.isfinite(values).any(axis=1) / self.unit).T


@dataclass(frozen=True)
class CrossFitted:
    """Every criterion's classifier, and degrees for the training cases from folds that left them out."""

    discriminants: list[Discriminant]
    degrees: Floats  # (criteria, classes, cases)
    information: Floats  # (criteria,) how far the held-out log loss lies below that of guessing
    strength: Floats  # (criteria,) how far its own log odds reach, from 0 to 0.5


def cross_fit(sample: Sample, criteria: Sequence[Criterion], commensurate: bool = False) -> CrossFitted:
    """A degree is the criterion's own probability, unless all are made `commensurate`, with one spread.

    A weak criterion's probabilities stay near 0.5, so a likelihood fit may give it a large weight to little
    effect. With one spread, a weight is an influence, and Shapley values can be compared.
    """
    centre, spread = location(sample.values)
    standard = tamed(sample.values, centre, spread).T
    known = np.isfinite(standard)
    standard = np.where(known, standard, 0)
    odds = np.empty((len(criteria), sample.classes, len(sample)))
    found: dict[int, tuple[Floats, Floats, Floats, Floats]] = {}

    scalars = [index for index, criterion in enumerate(criteria) if len(criterion.columns) == 1]
    batch = max(1, _BATCH_VALUES // (len(sample) * sample.classes))
    for start in range(0, len(scalars), batch):
        chosen = scalars[start : start + batch]
        columns = [criteria[index].columns[0] for index in chosen]
        odds[chosen], slopes, offsets = _fit_scalars(standard[columns], known[columns], sample, len(criteria))
        for place, (index, column) in enumerate(zip(chosen, columns, strict=True)):
            one = slice(column, column + 1)
            found[index] = (centre[one], spread[one], slopes[place], offsets[place])

    for index, criterion in enumerate(criteria):
        if index not in found:
            columns = list(criterion.columns)
            odds[index], slopes, offsets = _fit_vector(
                standard[columns], known[columns].sum(axis=0) > 0, sample
            )
            found[index] = (centre[columns], spread[columns], slopes, offsets)

    information = np.log(2) - _log_loss(odds, sample)
    heard = np.maximum(np.count_nonzero(odds, axis=(1, 2)), 1)
    sizes = np.sqrt((odds**2).sum(axis=(1, 2)) / heard)
    units = (_UNIT * sizes + _LEAST_UNIT if commensurate else np.ones(len(criteria)))[:, None]
    discriminants = [Discriminant(*found[index], unit) for index, unit in enumerate(units)]
    return CrossFitted(discriminants, logistic(odds / units[..., None]), information, np.tanh(sizes / 4) / 2)


def logistic(log_odds: Floats) -> Floats:
    return NEUTRAL + np.tanh(log_odds / 2) / 2


def _fit_scalars(
    values: Floats, known: NDArray[np.bool_], sample: Sample, tried: int
) -> tuple[Floats, Floats, Floats]:
    """A number may be abnormal at both ends, so its square joins it where that is clearly better."""
    scores, slopes, offsets = _discriminate(values[:, None], known, sample, _SCALAR_SHRINKAGE)
    odds, slopes = _log_odds(scores) * known[:, None], np.pad(slopes, ((0, 0), (0, 1), (0, 0)))
    with_squares = np.stack([values, values**2], axis=1)
    scores, bent_slopes, bent_offsets = _discriminate(with_squares, known, sample, _SCALAR_SHRINKAGE)
    bent_odds = _log_odds(scores) * known[:, None]
    gain = (_log_loss(odds, sample) - _log_loss(bent_odds, sample)) * len(sample)
    bent = gain > _BEND_EVIDENCE + np.log(tried)
    odds[bent], slopes[bent], offsets[bent] = bent_odds[bent], bent_slopes[bent], bent_offsets[bent]
    return odds, slopes, offsets


def _fit_vector(values: Floats, known: NDArray[np.bool_], sample: Sample) -> tuple[Floats, Floats, Floats]:
    """A wide discriminant is overconfident, so held-out loss picks its shrinkage and how far to trust it."""
    axes = _principal_axes(values, known)
    reduced = np.tile(axes.T @ values, (len(_VECTOR_SHRINKAGES), 1, 1))
    shrinkage = np.reshape(_VECTOR_SHRINKAGES, (-1, 1, 1, 1))
    scores, slopes, offsets = _discriminate(reduced, known[None], sample, shrinkage)
    odds = _log_odds(scores * _TRUSTS[:, None, None, None]) * known
    losses = _log_loss(odds, sample)
    trust, best = np.unravel_index(losses.argmin(), losses.shape)
    return odds[trust, best], axes @ slopes[best] * _TRUSTS[trust], offsets[best] * _TRUSTS[trust]


def _principal_axes(values: Floats, known: NDArray[np.bool_]) -> Floats:
    """(width, components). Labels play no part."""
    if len(values) <= _COMPONENTS:
        return np.eye(len(values))
    centred = (values - values.sum(axis=1, keepdims=True) / max(known.sum(), 1)) * known
    if len(values) <= values.shape[1]:
        return np.linalg.eigh(centred @ centred.T)[1][:, -_COMPONENTS:]
    variances, scores = np.linalg.eigh(centred.T @ centred)
    return (centred @ scores[:, -_COMPONENTS:]) / np.sqrt(np.maximum(variances[-_COMPONENTS:], 1e-9))


def _discriminate(
    values: Floats, known: NDArray[np.bool_], sample: Sample, shrinkage: float | Floats
) -> tuple[Floats, Floats, Floats]:
    """Fit a batch of discriminants on (batch, width, cases), which is 0 where unknown, for all folds at once.

    Returns held-out scores (batch, classes, cases), then the slopes and offsets fitted on all cases.
    """
    batch, width, _ = values.shape
    held_out: list[Indices] = [*sample.fold_rows, np.empty(0, np.intp)]
    members = np.eye(sample.classes)[sample.labels]

    def without_each_fold(parts: list[Floats]) -> Floats:
        stacked = np.stack(parts, axis=1)
        return stacked.sum(axis=1, keepdims=True) - stacked

    pieces = [values[..., rows] for rows in held_out]
    counts = without_each_fold([known[:, rows] @ members[rows] for rows in held_out])[:, :, None]
    sums = without_each_fold([piece @ members[rows] for piece, rows in zip(pieces, held_out, strict=True)])
    squares = without_each_fold([piece @ piece.mT for piece in pieces])

    total = np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    overall = sums.sum(axis=-1, keepdims=True) / total
    # One imagined case at the overall mean keeps a class with few or no cases near neutral.
    means = (sums + overall) / (counts + 1)
    within = (squares - means @ sums.mT - sums @ means.mT + (means * counts) @ means.mT) / total
    variance = np.trace(squares / total - overall @ overall.mT, axis1=-2, axis2=-1)[..., None, None] / width
    covariance = (1 - shrinkage) * within + (shrinkage * variance + 1e-9) * np.eye(width)
    middle = means.mean(axis=-1, keepdims=True)
    slopes = (means - middle) / covariance if width == 1 else np.linalg.solve(covariance, means - middle)
    offsets = -(slopes * (means + middle)).sum(axis=-2) / 2

    scores = np.empty((batch, sample.classes, len(sample)))
    for fold, rows in enumerate(sample.fold_rows):
        scores[..., rows] = slopes[:, fold].mT @ pieces[fold] + offsets[:, fold, :, None]
    return scores, slopes[:, -1], offsets[:, -1]


def _log_odds(scores: Floats) -> Floats:
    """Each class against the mean likelihood of the others, for (..., classes, cases)."""
    classes = scores.shape[-2]
    if classes == 2:
        return scores - scores[..., ::-1, :]
    likelihoods = np.exp(np.maximum(scores - scores.max(axis=-2, keepdims=True), -30))
    return np.log(likelihoods / ((1 - np.eye(classes)) @ likelihoods) * (classes - 1))


def _log_loss(odds: Floats, sample: Sample) -> Floats:
    margins = odds[..., sample.scored, :] * (2 * sample.targets - 1)
    return (np.logaddexp(0, -margins) * sample.balance).sum(axis=(-2, -1)) / sample.balance.sum()
