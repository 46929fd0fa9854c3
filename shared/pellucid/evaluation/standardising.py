"""Columns brought to mean 0 and spread 1 by the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Floats


@dataclass(frozen=True)
class Standardiser:
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, rows: NDArray[Any], floor: float = 0.0) -> "Standardiser":
        """No spread counts as less than `floor` times the median one."""
        known = np.isfinite(rows)
        count = np.maximum(known.sum(axis=0), 1)
        mean = rows.sum(axis=0, where=known, dtype=float) / count
        spread = np.sqrt(np.square(rows - mean).sum(axis=0, where=known) / count)
        varies = spread > 1e-9 * np.abs(mean)
        typical = float(np.median(spread[varies])) if varies.any() else 1.0
        return cls(mean, np.where(varies, np.maximum(spread, floor * typical), typical))

    def __call__(self, rows: NDArray[Any]) -> Floats:
        """A missing value becomes the mean."""
        return np.nan_to_num((rows - self.mean) / self.spread, copy=False, posinf=0, neginf=0)
