"""What a network learns from, and in what order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Balance = Literal["weights", "oversample", "none"]


class Feed(Protocol):
    """A network's inputs. View 0 of a case is plain, and the others are augmented."""

    views: int

    def read(self, wanted: Iterable[tuple[int, int]]) -> Iterator[NDArray[Any]]:
        """For each (row, view), an array with one entry per tile, or one already pooled."""


@dataclass(frozen=True)
class Lessons:
    """Each member of a head learns from some rows and is validated on others."""

    labels: NDArray[np.intp]
    learns: NDArray[np.bool_]  # (rows, members)
    validates: NDArray[np.bool_]
    balance: Balance

    @classmethod
    def from_splits(
        cls,
        labels: NDArray[np.intp],
        splits: Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]],
        balance: Balance,
    ) -> "Lessons":
        """With no split, one member learns from every row and nothing validates it."""
        rows = np.arange(len(labels))
        masks = [(np.isin(rows, train), np.isin(rows, held)) for train, held in splits] or [
            (rows >= 0, rows < 0)
        ]
        learns, validates = (np.column_stack(each) for each in zip(*masks, strict=True))
        return cls(labels, learns, validates, balance)

    def order(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """One epoch's rows. Oversampling repeats the rarer classes until all are as large as the largest."""
        rows = rng.permutation(np.flatnonzero(self.learns.any(axis=1)))
        if self.balance != "oversample":
            return rows
        members = [rows[self.labels[rows] == label] for label in np.unique(self.labels[rows])]
        return rng.permutation(np.concatenate([np.resize(each, max(map(len, members))) for each in members]))

    def learning_weights(self) -> NDArray[np.float32]:
        return self._weights(self.learns, self.balance == "weights")

    def validation_weights(self) -> NDArray[np.float32]:
        return self._weights(self.validates, self.balance != "none")

    def _weights(self, used: NDArray[np.bool_], balanced: bool) -> NDArray[np.float32]:
        """(rows, members) weights, whose sum over the members averages 1 over the rows in use."""
        weights = used.astype(np.float32)
        if balanced:
            weights /= np.maximum(np.bincount(self.labels, weights.sum(axis=1)), 1)[self.labels, None]
        return weights * np.float32(used.any(axis=1).sum() / (weights.sum() or 1))
