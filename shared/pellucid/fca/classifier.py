"""The lattice classifier as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags
from pellucid.fca.context import Context
from pellucid.fca.decision import DecisionRule, Decisions
from pellucid.fca.decision_fitting import fit_decider
from pellucid.fca.lattice import Lattice
from pellucid.fca.selection import choose_scaling


class LatticeClassifier(ClassifierMixin, BaseEstimator):
    """Gives each row the majority class of one concept of the training rows' lattice.

    A table of 0s and 1s is the formal context as it stands. Any other is scaled into at most
    `max_attributes` attributes such as "radius ≥ 14.2", where NaN is a missing value.

    `rule="nearest"` is the published rule, with ties going to the larger extent. The default departs
    from it, so that the deciding concept is true of the row: see `Decider`. `positive` is the class
    that wins a tied concept, and `n_rules` the length of `rules_`.

    >>> model = LatticeClassifier().fit([[1, 0]] * 3 + [[0, 1]] * 3, ["benign"] * 3 + ["malignant"] * 3)
    >>> model.predict([[0, 1]]).tolist(), model.lattice_.intent(model.decide([[0, 1]]).concepts[0]).tolist()
    (['malignant'], [1])
    """

    def __init__(
        self,
        rule: DecisionRule = "holding",
        min_support: int = 0,
        max_attributes: int = 16,
        max_correlation: float = 0.7,
        n_rules: int = 10,
        positive: Any = None,
    ) -> None:
        self.rule = rule
        self.min_support = min_support
        self.max_attributes = max_attributes
        self.max_correlation = max_correlation
        self.n_rules = n_rules
        self.positive = positive

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """With `groups`, such as patients, a concept seen in only one group is not used as a reason."""
        values, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        classes = self.classes_.tolist()
        if self.positive is not None and self.positive not in classes:
            raise InputError(f"No row has the positive class {self.positive!r}. Choose one of {classes}.")
        self.scaling_ = None
        names = list(self._columns(values))
        if not np.isin(values, (0, 1)).all():
            self.scaling_ = choose_scaling(
                self._columns(values), labels, self.max_attributes, self.max_correlation
            )
            names = self.scaling_.names
        self.lattice_ = Lattice.from_context(Context.of(self._context(values), None, names), self.min_support)
        positive = 0 if self.positive is None else classes.index(self.positive)
        self.decider_ = fit_decider(
            self.lattice_, labels, len(classes), groups, self.rule, positive, self.n_rules
        )
        self.rules_ = self.decider_.rules
        return self

    def attributes(self, X: ArrayLike) -> Flags:
        """Each row's attributes, in the order of `lattice_.context.attributes`."""
        check_is_fitted(self)
        return self._context(validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False))

    def decide(self, X: ArrayLike) -> Decisions:
        """Each row's class number and scores, with the concept that decided and whether it holds."""
        rows = self.attributes(X)
        return self.decider_.decide(rows)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        predicted = self.decide(X).predicted
        return self.classes_[predicted]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self.decide(X).scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _columns(self, values: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(values.shape[1])])
        return dict(zip(names, values.T, strict=True))

    def _context(self, values: NDArray[np.float64]) -> Flags:
        if self.scaling_ is not None:
            return self.scaling_.apply(self._columns(values))
        if not np.isin(values, (0, 1)).all():
            raise InputError(
                "The classifier was fitted on 0s and 1s, and these rows hold other values. Scale them alike."
            )
        return values == 1
