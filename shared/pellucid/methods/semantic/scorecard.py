"""The diagnosis from words: a linear score, so that each concept's share of it is exact."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

Matrix = NDArray[np.float64]

_LOGISTIC_COST, _SVM_COST = 2.0, 1.0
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
    ) -> "Scorecard":
        """Words keep their scale of 0 to 1, so that a rare one is held near no effect."""
        known = np.ma.masked_invalid(inputs)
        means, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scales = np.where(is_number & (spreads > 0), spreads, 1)
        model = (
            LogisticRegression(C=_LOGISTIC_COST, max_iter=500)
            if classifier == "logistic"
            else LinearSVC(C=_SVM_COST, dual=False, intercept_scaling=10)
        )
        model.fit(np.nan_to_num(inputs - means) / scales, labels)
        halves = np.array([-0.5, 0.5]) if len(model.classes_) == 2 else 1
        weights, baseline = np.zeros((inputs.shape[1], classes)), np.full(classes, _NEVER)
        weights[:, model.classes_] = model.coef_.T / scales[:, None] * halves
        baseline[model.classes_] = model.intercept_ * halves
        return cls(means, scales, weights, baseline)

    def contributions(self, inputs: Matrix) -> Matrix:
        """(cases, inputs, classes)"""
        return np.nan_to_num(inputs - self.means)[:, :, None] * self.weights

    def scores(self, inputs: Matrix) -> Matrix:
        return self.baseline + np.nan_to_num(inputs - self.means) @ self.weights
