"""The diagnosis from words: a linear score, so that each concept's share of it is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

Matrix = NDArray[np.float64]

_LOGISTIC_COST, _SVM_COST = 4.0, 1.0
_NEVER = -30.0  # the score of a class that training lacked


@dataclass(frozen=True)
class Scorecard:
    """Inputs are measured from their training means, so an unknown one adds nothing to any score."""

    means: Matrix  # (inputs,)
    scales: Matrix  # (inputs,) what each was divided by for the fit
    weights: Matrix  # (inputs, classes)
    baseline: Matrix  # (classes,)

    @classmethod
    def fit(
        cls,
        inputs: Matrix,
        is_number: NDArray[np.bool_],
        labels: NDArray[np.intp],
        classes: int,
        classifier: Literal["logistic", "svm"],
        ladders: Sequence[Sequence[int]] = (),
    ) -> "Scorecard":
        """Words keep their scale of 0 to 1, so that a rare one is held near no effect.

        A ladder is the inputs of one concept, from its least suspicious word to its most. In a logistic fit
        to two classes their weights keep that order.
        """
        known = np.ma.masked_invalid(inputs)
        means, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scales = np.where(is_number & (spreads > 0), spreads, 1)
        centred, seen = np.nan_to_num(inputs - means) / scales, np.unique(labels)
        if classifier == "logistic" and len(seen) == 2:
            # Which class the suspicious words speak for is for the data to say.
            fits = [_ordered_logistic(centred, labels == seen[1], ladders, sign) for sign in (1, -1)]
            fitted = min(fits, key=lambda fit: fit[0])[1][:, None]
        else:
            model = (
                LogisticRegression(C=_LOGISTIC_COST, max_iter=500)
                if classifier == "logistic"
                else LinearSVC(C=_SVM_COST, dual=False, intercept_scaling=10)
            ).fit(centred, labels)
            fitted = np.vstack([model.coef_.T, model.intercept_])
        fitted = fitted * np.array([-0.5, 0.5]) if len(seen) == 2 else fitted
        weights, baseline = np.zeros((inputs.shape[1], classes)), np.full(classes, _NEVER)
        weights[:, seen], baseline[seen] = fitted[:-1] / scales[:, None], fitted[-1]
        return cls(means, scales, weights, baseline)

    def contributions(self, inputs: Matrix) -> Matrix:
        """(cases, inputs, classes)"""
        return np.nan_to_num(inputs - self.means)[:, :, None] * self.weights

    def scores(self, inputs: Matrix) -> Matrix:
        return self.baseline + np.nan_to_num(inputs - self.means) @ self.weights


def _ordered_logistic(
    inputs: Matrix, outcomes: NDArray[np.bool_], ladders: Sequence[Sequence[int]], sign: int
) -> tuple[float, Matrix]:
    """The penalised loss, and the weights with the intercept last.

    Each weight on a ladder is the one below it plus a step of the given sign, which makes the order a bound.
    """
    design = np.column_stack([inputs, np.ones(len(inputs))])
    sums, lowest = np.eye(design.shape[1]), np.full(design.shape[1], -np.inf)
    for ladder in ladders:
        sums[np.ix_(ladder, ladder)] = sign * np.tri(len(ladder))
        lowest[ladder[1:]] = 0
    penalty = np.append(np.full(inputs.shape[1], 1 / _LOGISTIC_COST), 0)

    def loss(steps: Matrix) -> tuple[float, Matrix]:
        weights = sums @ steps
        scores = design @ weights
        value = np.logaddexp(0, scores).sum() - scores[outcomes].sum() + penalty @ weights**2 / 2
        return value, (design.T @ (expit(scores) - outcomes) + penalty * weights) @ sums

    best = minimize(loss, np.zeros(len(sums)), jac=True, method="L-BFGS-B", bounds=Bounds(lowest, np.inf))
    return best.fun, sums @ best.x
