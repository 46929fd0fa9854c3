"""Distance to the training cases: finds similar ones, and input unlike them all."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.evaluation.groups import Rows, equal_weights
from pellucid.evaluation.standardising import Standardiser

Distances = NDArray[np.float32]

_FAMILIAR = 0.98  # of the training cases, each measured against other groups only
_BATCH = 1024


@dataclass(frozen=True)
class Neighbours:
    standardise: Standardiser
    points: NDArray[np.float32]
    groups: Rows
    limit: float  # a case whose nearest neighbour is further away is unfamiliar

    @classmethod
    def fit(cls, embedding: NDArray[Any], groups: Rows) -> "Neighbours":
        standardise = Standardiser.fit(embedding)
        points = _points(standardise, embedding)
        distances = _distances(points, points)
        distances[groups[:, None] == groups] = np.inf
        limit = np.quantile(
            distances.min(axis=1), _FAMILIAR, weights=equal_weights(groups), method="inverted_cdf"
        )
        return cls(standardise, points, groups, 1.01 * float(limit) + 0.01)

    def query(self, embedding: NDArray[Any], similar: int = 0) -> tuple[NDArray[np.bool_], list[Rows]]:
        """Which rows are unfamiliar, and for each the nearest points of up to `similar` different groups."""
        unfamiliar, nearest = [], []
        for start in range(0, len(embedding), _BATCH):
            distances = _distances(_points(self.standardise, embedding[start : start + _BATCH]), self.points)
            unfamiliar.append(distances.min(axis=1) > self.limit)
            for order in distances.argsort(axis=1, kind="stable") if similar else ():
                firsts = np.unique(self.groups[order], return_index=True)[1]
                nearest.append(order[np.sort(firsts)[:similar]])
        return np.concatenate(unfamiliar), nearest


def _points(standardise: Standardiser, embedding: NDArray[Any]) -> NDArray[np.float32]:
    # Rounded as they are stored, so that a loaded model measures the same distances.
    return standardise(embedding).clip(-1e4, 1e4).astype(np.float16).astype(np.float32)


def _distances(rows: NDArray[np.float32], points: NDArray[np.float32]) -> Distances:
    """Root mean square differences."""
    squares = np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", points, points)
    return np.sqrt(np.maximum(squares - 2 * rows @ points.T, 0) / max(rows.shape[1], 1))
