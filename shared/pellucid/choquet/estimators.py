"""The Choquet classifier and selector as scikit-learn estimators."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pellucid.choquet.capacity import Floats
from pellucid.choquet.criteria import MAX_TWO_ADDITIVE, Criterion
from pellucid.choquet.plan import CapacityKind, Plan, Procedure
from pellucid.choquet.sample import Sample
from pellucid.choquet.selection import select
from pellucid.errors import InputError


class _ChoquetEstimator(BaseEstimator):
    criteria: Sequence[Criterion] | None
    positive: Hashable
    seed: int

    def _fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, plan: Plan) -> Self:
        values, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        classes = self.classes_.tolist()
        if self.positive is not None and self.positive not in classes:
            raise InputError(f"positive={self.positive!r} is not a class. Choose from {classes}.")
        positive = len(classes) - 1 if self.positive is None else classes.index(self.positive)
        names = getattr(self, "feature_names_in_", [f"x{column}" for column in range(values.shape[1])])
        criteria = self.criteria or [Criterion(name, [column]) for column, name in enumerate(names)]
        sample = Sample(values, labels, groups, positive=positive, seed=self.seed)
        self.model_, self.selection_ = select(sample, criteria, plan)
        self.capacity_ = self.model_.capacity
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class ChoquetClassifier(ClassifierMixin, _ChoquetEstimator):
    """Classify by the Choquet integral of each criterion's confidence, with all classes weighted equally.

    Parameters
    ----------
    criteria : which columns count as one. By default, each column is a criterion. NaN is a missing value.
    capacity : `2-additive`, fitted by maximum likelihood, or `full`, learned by HLMS as in the paper.
    max_criteria : more criteria than this, or than 16 in a full capacity, are screened down first.
    positive : the class that wins ties. By default, the last.
    seed : fixes the folds on which confidences are cross-fitted.

    Attributes
    ----------
    capacity_ : the capacity over `model_.criteria`.
    model_ : a `ChoquetModel`, which explains cases and can be stored without pickle.
    """

    def __init__(
        self,
        criteria: Sequence[Criterion] | None = None,
        *,
        capacity: CapacityKind = "2-additive",
        max_criteria: int = MAX_TWO_ADDITIVE,
        positive: Hashable = None,
        seed: int = 0,
    ) -> None:
        self.criteria = criteria
        self.capacity = capacity
        self.max_criteria = max_criteria
        self.positive = positive
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with equal `groups`, such as a patient's, are held out together."""
        return self._fit(X, y, groups, Plan(self.capacity, "none", max_criteria=self.max_criteria))

    def predict_proba(self, X: ArrayLike) -> Floats:
        values = self._values(X)
        return self.model_.probabilities(values)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        values = self._values(X)
        return self.classes_[self.model_.predict(values)]

    def _values(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)


class ChoquetSelector(SelectorMixin, _ChoquetEstimator):
    """Discard, step by step, the criterion that weighs little and interacts least.

    Selection runs within each modality and family, then across modalities, then across families.
    It takes the parameters of `ChoquetClassifier`, and these.

    Parameters
    ----------
    procedure : `held-out` keeps the step with the best held-out loss. `paper` rates on the learning cases,
        and stops when the rate falls.
    keep : end with exactly this many criteria.
    across_families : whether a last stage pools the families, which the paper keeps apart.

    Attributes
    ----------
    selection_ : a `Selection`, with every step's criteria, indices and rate.
    model_, capacity_ : the Choquet classifier on the criteria kept, and its capacity.
    """

    def __init__(
        self,
        criteria: Sequence[Criterion] | None = None,
        *,
        capacity: CapacityKind = "2-additive",
        procedure: Procedure = "held-out",
        keep: int | None = None,
        max_criteria: int = MAX_TWO_ADDITIVE,
        across_families: bool = True,
        positive: Hashable = None,
        seed: int = 0,
    ) -> None:
        self.criteria = criteria
        self.capacity = capacity
        self.procedure = procedure
        self.keep = keep
        self.max_criteria = max_criteria
        self.across_families = across_families
        self.positive = positive
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with equal `groups`, such as a patient's, are held out together."""
        plan = Plan(self.capacity, self.procedure, self.keep, self.max_criteria, self.across_families)
        return self._fit(X, y, groups, plan)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        kept = [column for criterion in self.model_.criteria for column in criterion.columns]
        return np.isin(np.arange(self.n_features_in_), kept)
