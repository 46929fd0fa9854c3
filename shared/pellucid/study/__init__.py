"""The one path from a method and its cases to figures: splits, fitting, calibration, metrics and audit."""

from typing import TYPE_CHECKING, Any

from pellucid.study.records import Ancestry, Study, TrainedModel

if TYPE_CHECKING:
    from pellucid.study.training import cross_validate

__all__ = ["Ancestry", "Study", "TrainedModel", "cross_validate"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that pages and the command line do not pay for SciPy.
    if name == "cross_validate":
        from pellucid.study.training import cross_validate

        return cross_validate
    raise AttributeError(f"module 'pellucid.study' has no attribute {name!r}")
