"""Training cases in an order, and with folds, that depend only on their content."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pellucid.choquet.capacity import Floats, Indices
from pellucid.errors import InputError

_FOLDS = 5


class Sample:
    """Sorting the rows first makes all that is learned from them independent of their order.

    `values` is (cases, columns) with NaN where missing, and `labels` and `positive` count classes from 0.
    Cases with equal `groups`, such as a patient's, are always held out together.
    """

    def __init__(
        self,
        values: ArrayLike,
        labels: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        classes: int | None = None,
        positive: int = 1,
        seed: int = 0,
    ) -> None:
        table = np.asarray(values, dtype=np.float64)
        table = np.where(np.isfinite(table), table, np.nan)
        given = np.asarray(labels, dtype=np.intp)
        if len(np.unique(given)) < 2:
            raise InputError("The training cases have only 1 class. Add cases of another class.")
        owners = np.arange(len(table)) if groups is None else np.unique(groups, return_inverse=True)[1]
        if owners.shape != given.shape:
            raise InputError(
                f"There are {owners.size} groups for {len(given)} cases. Give one for each case."
            )

        rows = np.ascontiguousarray(np.column_stack([given, table]))
        content = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1]
        owners = _ranked_by_content(owners, content)
        order = np.lexsort((content, owners))
        self.values: Floats = table[order]
        self.labels: Indices = given[order]
        self.groups: Indices = owners[order]
        self.classes = classes or int(given.max()) + 1
        self.positive = positive
        self.seed = seed

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def fold_rows(self) -> list[Indices]:
        """The rows that each fold holds out. Groups are dealt out class by class."""
        first_rows = np.unique(self.groups, return_index=True)[1]
        shuffled = np.random.default_rng(self.seed).permutation(len(first_rows))
        folds = np.argsort(np.lexsort((shuffled, self.labels[first_rows])))[self.groups] % _FOLDS
        return [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]

    @cached_property
    def scored(self) -> list[int]:
        """The classes whose degrees are integrated. With two, the other's score is the complement."""
        return [self.positive] if self.classes == 2 else list(range(self.classes))

    @cached_property
    def targets(self) -> Floats:
        """(scored classes, cases): 1 where the case is of the class."""
        return np.equal.outer(self.scored, self.labels).astype(np.float64)

    @cached_property
    def case_weights(self) -> Floats:
        """Weights, with mean 1, under which every class counts the same."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return weights / weights.mean()

    @cached_property
    def balance(self) -> Floats:
        """Weights of `targets`, under which a class counts as much as all others together."""
        return self.case_weights * np.where(self.targets, 1, 1 / (self.classes - 1))


def _ranked_by_content(owners: Indices, content: Indices) -> Indices:
    """Number the groups by what they hold, since their names and their order mean nothing."""
    held: list[list[int]] = [[] for _ in range(owners.max() + 1)]
    for owner, row in sorted(zip(owners.tolist(), content.tolist(), strict=True)):
        held[owner].append(row)
    return np.argsort(sorted(range(len(held)), key=held.__getitem__))[owners]
