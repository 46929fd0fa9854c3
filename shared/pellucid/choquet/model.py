"""A fitted Choquet classifier. It needs only NumPy, so pages can evaluate a stored one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from pellucid.choquet.capacity import Capacity, Floats, Indices, SetFunction, TwoAdditiveCapacity
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.degrees import NEUTRAL, Discriminant, logistic
from pellucid.documents import Document


@dataclass(frozen=True)
class Link:
    """A class's log odds are `gain` × (its score − 0.5) + its offset."""

    gain: float
    offsets: Sequence[float]  # one for each scored class


@dataclass(frozen=True)
class ChoquetModel:
    """A class's score is the Choquet integral of the criteria's degrees for that class.

    With two classes that holds for the positive one, and the other's score is the complement: the integral
    of its own degrees under the dual capacity. `values` always has all columns of the training table.
    """

    criteria: Sequence[Criterion]
    discriminants: Sequence[Discriminant]
    capacity: SetFunction
    link: Link | None  # without one, the largest score wins, as in the paper
    positive: int

    @property
    def cut_off(self) -> float | None:
        """With two classes, the positive class's score from which it is predicted, if the score decides."""
        if len(self.discriminants[0].offsets) > 2 or (self.link and not self.link.gain):
            return None
        return NEUTRAL - self.link.offsets[0] / self.link.gain if self.link else NEUTRAL

    def degrees(self, values: ArrayLike) -> Floats:
        """(cases, classes, criteria), from 0 to 1."""
        table = np.asarray(values, dtype=np.float64)
        pairs = zip(self.criteria, self.discriminants, strict=True)
        return np.stack([one.degrees(table[:, list(criterion.columns)]) for criterion, one in pairs], axis=-1)

    def weights(self, values: ArrayLike) -> Floats:
        """(cases, classes, criteria) share of each criterion in each score. Shares sum to 1."""
        return self._weights(self.degrees(values))

    def contributions(self, values: ArrayLike) -> Floats:
        """(cases, classes, criteria) degrees times their weights, which sum to `scores`."""
        degrees = self.degrees(values)
        return degrees * self._weights(degrees)

    def scores(self, values: ArrayLike) -> Floats:
        """(cases, classes) global confidence degrees (eq. 13)."""
        return self.contributions(values).sum(axis=-1)

    def probabilities(self, values: ArrayLike) -> Floats:
        """(cases, classes), as if all classes were equally common."""
        scores = self.scores(values).T
        scored = scores[[self.positive]] if len(scores) == 2 else scores
        if self.link:
            scored = logistic(self.link.gain * (scored - NEUTRAL) + np.array(self.link.offsets)[:, None])
        return class_shares(scored, self.positive)

    def predict(self, values: ArrayLike) -> Indices:
        return most_likely(self.probabilities(values), self.positive)

    def _weights(self, degrees: Floats) -> Floats:
        if degrees.shape[1] == 2:
            return np.repeat(self.capacity.weights(degrees[:, self.positive])[:, None], 2, axis=1)
        return self.capacity.weights(degrees.reshape(-1, self.capacity.n)).reshape(degrees.shape)

    def to_document(self) -> Document:
        arrays = {
            f"{index}.{name}": array
            for index, discriminant in enumerate(self.discriminants)
            for name, array in vars(discriminant).items()
        }
        if isinstance(self.capacity, Capacity):
            arrays["capacity"] = self.capacity.values
        else:
            arrays |= {"shapley": self.capacity.shapley(), "interactions": self.capacity.interactions()}
        criteria = [asdict(one) | {"columns": list(map(int, one.columns))} for one in self.criteria]
        link = asdict(self.link) if self.link else None
        return Document({"criteria": criteria, "link": link, "positive": self.positive}, arrays)

    @classmethod
    def from_document(cls, document: Document) -> "ChoquetModel":
        data, arrays = document.data, document.arrays
        criteria = [Criterion(**one) for one in data["criteria"]]
        discriminants = [
            Discriminant(*(arrays[f"{index}.{field.name}"] for field in fields(Discriminant)))
            for index in range(len(criteria))
        ]
        capacity = (
            Capacity(arrays["capacity"])
            if "capacity" in arrays
            else TwoAdditiveCapacity(arrays["shapley"], arrays["interactions"])
        )
        return cls(criteria, discriminants, capacity, data["link"] and Link(**data["link"]), data["positive"])


def class_shares(scored: Floats, positive: int) -> Floats:
    """(cases, classes) summing to 1, from (scored classes, cases) between 0 and 1."""
    if len(scored) == 1:
        scored = np.concatenate([1 - scored, scored] if positive else [scored, 1 - scored])
    scored = np.maximum(scored, 1e-12)
    return (scored / scored.sum(axis=0)).T


def most_likely(probabilities: Floats, positive: int) -> Indices:
    """A tie goes to the positive class, as lesion L4 of the paper's Table 1 does."""
    tied = probabilities[:, positive] >= probabilities.max(axis=1)
    return np.where(tied, positive, probabilities.argmax(axis=1))
