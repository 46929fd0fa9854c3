"""Bringing measurements of any unit and skew to one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.choquet.capacity import Floats, Indices
from pellucid.choquet.criteria import Criterion


@dataclass(frozen=True)
class Scaling:
    """Some criteria as finite standard scores, scaled so that a vector counts as much as a single number."""

    columns: Indices
    centre: Floats
    spread: Floats
    shares: Floats

    @classmethod
    def fit(cls, table: Floats, criteria: Sequence[Criterion]) -> "Scaling":
        columns = np.concatenate([criterion.columns for criterion in criteria])
        widths = np.array([len(criterion.columns) for criterion in criteria])
        return cls(columns, *location(table[:, columns]), np.repeat(widths**-0.5, widths))

    def __call__(self, table: Floats) -> Floats:
        return np.nan_to_num(tamed(table[:, self.columns], self.centre, self.spread)) * self.shares


def tamed(values: Floats, centre: Floats, spread: Floats) -> Floats:
    """Standard scores, linear near the centre and logarithmic far out, so that outliers do not rule."""
    return np.arcsinh((values - centre) / spread)


def location(values: Floats) -> tuple[Floats, Floats]:
    """Each column's median, and the mean distance from it. NaN is skipped."""
    counts = np.isfinite(values).sum(axis=0)
    middle = np.maximum([(counts - 1) // 2, counts // 2], 0)
    centre = np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), middle, axis=0).mean(axis=0))
    spread = np.nansum(np.abs(values - centre), axis=0) / np.maximum(counts, 1)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.maximum(np.abs(centre), 1))
