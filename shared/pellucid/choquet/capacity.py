"""Capacities (fuzzy measures): a weight for every set of criteria.

Grabisch and Labreuche, "A decade of application of the Choquet and Sugeno integrals in multi-criteria
decision aid" (2010), has the definitions.
"""

from abc import ABC, abstractmethod
from functools import cache
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pellucid.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class SetFunction(ABC):
    """What full and 2-additive capacities have in common."""

    n: int
    """The number of criteria."""

    @abstractmethod
    def shapley(self) -> Floats:
        """(n,) mean gain from adding each criterion to a set (eq. 17)."""

    @abstractmethod
    def interactions(self) -> Floats:
        """(n, n) Murofushi-Soneda indices (eq. 18): above 0 for synergy, below 0 for redundancy."""

    @abstractmethod
    def is_monotone(self, tolerance: float = 1e-12) -> bool:
        """Whether adding a criterion never lowers a set's weight."""

    @abstractmethod
    def _gains(self, order: Indices) -> Floats:
        """What each criterion adds as it joins those before it in its row of `order`."""

    def integral(self, rows: ArrayLike) -> Floats:
        """The Choquet integral (eq. 14) of each row of n degrees."""
        degrees = self._checked(rows)
        order = np.argsort(-degrees, axis=1)
        return (np.take_along_axis(degrees, order, axis=1) * self._gains(order)).sum(axis=1)

    def weights(self, rows: ArrayLike) -> Floats:
        """(rows, n) weight that each criterion gets in each row: the integral is their weighted sum.

        Criteria with equal degrees get the mean of their gains on joining first and last.
        """
        degrees = self._checked(rows)
        weights = np.zeros_like(degrees)
        for order in (
            np.argsort(-degrees, axis=1, kind="stable"),
            np.argsort(degrees, axis=1, kind="stable")[:, ::-1],
        ):
            weights += np.take_along_axis(self._gains(order), np.argsort(order, axis=1), axis=1) / 2
        return weights

    def _checked(self, rows: ArrayLike) -> Floats:
        degrees = np.atleast_2d(np.asarray(rows, dtype=np.float64))
        if degrees.ndim != 2 or degrees.shape[1] != self.n:
            raise InputError(f"The degrees have shape {degrees.shape}. Give rows of {self.n} numbers each.")
        if not np.isfinite(degrees).all():
            raise InputError("A degree is missing or infinite. Give every criterion a finite degree.")
        return degrees


class Capacity(SetFunction):
    """`values[mask]` is the weight of the set whose criteria are the bits of `mask`.

    Any finite set function is accepted, so games that are not normalised or monotone work too.

    >>> mu = Capacity([0, 0.2, 0.4, 1])
    >>> mu.shapley().round(6), mu.interactions()[0].round(6), mu.integral([[1, 0.5]])
    (array([0.4, 0.6]), array([0. , 0.4]), array([0.6]))
    """

    def __init__(self, values: ArrayLike) -> None:
        self.values: Floats = np.array(values, dtype=np.float64)
        self.n = self.values.size.bit_length() - 1
        if self.n < 1 or self.values.shape != (2**self.n,):
            raise InputError(
                f"A capacity cannot have values of shape {self.values.shape}. "
                "Give 2**n values for n criteria, indexed by bit mask."
            )
        if not np.isfinite(self.values).all():
            raise InputError("A capacity's value is missing or infinite. Give every set a finite weight.")

    @classmethod
    def additive(cls, weights: ArrayLike) -> "Capacity":
        """The capacity whose integral is the weighted sum."""
        values = np.zeros(1)
        for weight in np.asarray(weights, dtype=np.float64):
            values = np.concatenate([values, values + weight])
        return cls(values)

    @classmethod
    def from_mobius(cls, masses: ArrayLike) -> "Capacity":
        return cls(_subset_sums(cls(masses).values, sign=1))

    def mobius(self) -> Floats:
        """The mass of each set: a set's weight is the sum of its subsets' masses."""
        return _subset_sums(self.values, sign=-1)

    # Both indices are sums over all sets, with coefficients that depend only on a set's size and on
    # whether it holds the criteria in question. So they come from a few sums, with no transform.

    def shapley(self) -> Floats:
        without, inside = _coefficients(self.n, 1)
        return self._single_sums(inside + without) - self._by_size(without).sum()

    def interactions(self) -> Floats:
        neither, one, both = _coefficients(self.n, 2)
        singles = self._single_sums(one + neither)
        pairs = self._pair_sums(both + 2 * one + neither) + self._by_size(neither).sum()
        upper = np.triu(pairs - singles - singles[:, None], 1)
        return upper + upper.T

    def is_monotone(self, tolerance: float = 1e-12) -> bool:
        halves = (self.values.reshape(-1, 2, 1 << bit) for bit in range(self.n))
        return all((half[:, 1] >= half[:, 0] - tolerance).all() for half in halves)

    def _gains(self, order: Indices) -> Floats:
        return np.diff(self.values[np.cumsum(1 << order, axis=1)], axis=1, prepend=self.values[0])

    def _by_size(self, coefficients: Floats) -> Floats:
        """Weighted values, with the high bits of the mask along rows and the low bits along columns."""
        return (self.values * coefficients.take(_sizes(self.n))).reshape(-1, 1 << self.n // 2)

    def _single_sums(self, coefficients: Floats) -> Floats:
        table = self._by_size(coefficients)
        low, high = _bits(self.n // 2), _bits(self.n - self.n // 2)
        return np.concatenate([table.sum(axis=0) @ low, table.sum(axis=1) @ high])

    def _pair_sums(self, coefficients: Floats) -> Floats:
        table = self._by_size(coefficients)
        split = self.n // 2
        low, high = _bits(split), _bits(self.n - split)
        upper = np.zeros((self.n, self.n))
        upper[:split, :split] = low.T * table.sum(axis=0) @ low
        upper[:split, split:] = (table @ low).T @ high
        upper[split:, split:] = high.T * table.sum(axis=1) @ high
        return upper


class TwoAdditiveCapacity(SetFunction):
    """A capacity in which only pairs interact, so its two indices define it: n² numbers, not 2ⁿ."""

    def __init__(self, shapley: ArrayLike, interactions: ArrayLike) -> None:
        self._shapley = np.array(shapley, dtype=np.float64)
        self._interactions = np.array(interactions, dtype=np.float64)
        self.n = self._shapley.size
        pairs = self._interactions
        if pairs.shape != (self.n, self.n) or (pairs != pairs.T).any() or pairs.diagonal().any():
            raise InputError(
                f"The interactions do not fit {self.n} criteria. "
                f"Give a symmetric {self.n} × {self.n} table with a zero diagonal."
            )

    def shapley(self) -> Floats:
        return self._shapley.copy()

    def interactions(self) -> Floats:
        return self._interactions.copy()

    def is_monotone(self, tolerance: float = 1e-12) -> bool:
        return bool((self._shapley >= np.abs(self._interactions).sum(axis=1) / 2 - tolerance).all())

    def _gains(self, order: Indices) -> Floats:
        place = np.argsort(order, axis=1)
        gains = np.tile(self._shapley, (len(order), 1))
        for criterion in np.flatnonzero(self._interactions.any(axis=1)):
            gains[:, criterion] += np.sign(place[:, [criterion]] - place) @ self._interactions[criterion] / 2
        return np.take_along_axis(gains, order, axis=1)


def _subset_sums(values: Floats, sign: int) -> Floats:
    sums = values.copy()
    for bit in range(values.size.bit_length() - 1):
        halves = sums.reshape(-1, 2, 1 << bit)
        halves[:, 1] += sign * halves[:, 0]
    return sums


@cache
def _sizes(n: int) -> NDArray[np.uint8]:
    return np.bitwise_count(np.arange(1 << n))


@cache
def _bits(n: int) -> Floats:
    return (np.arange(1 << n)[:, None] >> np.arange(n) & 1).astype(np.float64)


@cache
def _coefficients(n: int, order: int) -> Floats:
    """[held, size]: the unsigned coefficient, in an index of `order` criteria, of a set that holds some."""
    table = np.zeros((order + 1, n + 1))
    for others in range(n - order + 1):
        for held in range(order + 1):
            table[held, others + held] = 1 / ((n - order + 1) * comb(n - order, others))
    return table
