"""95% intervals and paired tests, with groups as the unit.

A Bayesian bootstrap (Rubin 1981) reweights whole groups. Like any bootstrap it cannot imagine a patient
worse than those it saw, which is why plain ones cover too seldom on a few patients. So every draw adds one
imaginary patient: all wrong in half of the draws and all right in the others. With one case a patient this
is exactly the mid-p binomial interval, and the paired test is the mid-p McNemar test.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats, Rows, compact
from pellucid.evaluation.metrics import Ratios, Scored

_DRAWS = 4000
_BLOCKS = 400  # more groups than this are pooled at random, which keeps the variance and caps the cost
_TAILS = (0.025, 0.975)


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


class Bootstrap:
    """Draws for one set of predictions. Rows of the same group share a weight, across repeats too."""

    def __init__(self, scored: Scored) -> None:
        self._repeats = scored.each_repeat()
        self._groups = compact(scored.groups)
        self.units = int(self._groups.max()) + 1
        self._blocks = np.random.default_rng(0).permutation(self.units)[self._groups] % _BLOCKS
        self._weights = _exponentials()[: min(self.units, _BLOCKS)]
        self._imaginary_weight = _exponentials()[-1]
        self._imaginary_right = np.arange(_DRAWS) % 2 == 0

    def interval(self, metric: Ratios) -> Interval | None:
        """The metric's mean over the repeats that define it, or None if none does."""
        value = self._value(metric)
        if value is None:
            return None
        low, high = np.quantile(self._draws(metric, value, favoured=True), _TAILS)
        return Interval(
            value, max(0.0, min(low, value)), min(max(high, value), 1 if metric.bounded else np.inf)
        )

    def difference(self, first: Ratios, second: Ratios) -> tuple[Interval, float] | None:
        """First minus second on the same rows, with the two-sided p-value for no difference."""
        one, other = self._value(first), self._value(second)
        if one is None or other is None:
            return None
        draws = self._draws(first, one, favoured=True) - self._draws(second, other, favoured=False)
        low, high = np.quantile(draws, _TAILS)
        tail = min((draws <= 0).sum(), (draws >= 0).sum())
        gap = one - other
        return Interval(gap, min(float(low), gap), max(float(high), gap)), min(
            1.0, 2 * (int(tail) + 1) / (_DRAWS + 1)
        )

    def _value(self, metric: Ratios) -> float | None:
        values = [value for rows in self._repeats if (value := metric.value(rows)) is not None]
        return float(np.mean(values)) if values else None

    def _draws(self, metric: Ratios, value: float, favoured: bool) -> Floats:
        terms = _sums(np.hstack([metric.hits, metric.chances]), self._blocks)
        hits, chances = np.split(terms.T.astype(np.float32) @ self._weights, 2)
        sizes = _sums(metric.chances, self._groups)
        # The imaginary patient takes turns among the metric's columns, and has the root mean square size,
        # so that it sways a draw as much as a real one does on average.
        draw = np.arange(_DRAWS)
        column = draw // 2 % sizes.shape[1]
        typical = np.sqrt(np.square(sizes).sum(axis=0) / np.count_nonzero(sizes, axis=0))
        size = self._imaginary_weight * typical[column]
        ceiling = 1.0 if metric.bounded else (_sums(metric.hits, self._groups) / sizes).max()
        hits[column, draw] += size * ceiling * (self._imaginary_right == favoured)
        chances[column, draw] += size
        pooled = (metric.hits.sum(axis=0) / metric.chances.sum(axis=0)).mean()
        return value + metric.gain * ((hits / chances).mean(axis=0, dtype=float) - pooled)


@cache
def _exponentials() -> NDArray[np.float32]:
    """(blocks + 1, draws) weights. They are the same for every run, so that a figure never changes."""
    return np.random.default_rng(0).standard_exponential((_BLOCKS + 1, _DRAWS), np.float32)


def _sums(terms: Floats, groups: Rows) -> Floats:
    return np.column_stack([np.bincount(groups, column) for column in terms.T])
