"""Capacities, the Choquet integral, and classification and feature selection with them."""

from typing import TYPE_CHECKING, Any

from pellucid.choquet.capacity import Capacity, TwoAdditiveCapacity
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.model import ChoquetModel
from pellucid.choquet.path import Selection, Stage, Step

if TYPE_CHECKING:
    from pellucid.choquet.estimators import ChoquetClassifier, ChoquetSelector

__all__ = [
    "Capacity",
    "ChoquetClassifier",
    "ChoquetModel",
    "ChoquetSelector",
    "Criterion",
    "Selection",
    "Stage",
    "Step",
    "TwoAdditiveCapacity",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a page can evaluate a stored capacity without scikit-learn.
    if name in ("ChoquetClassifier", "ChoquetSelector"):
        from pellucid.choquet import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
