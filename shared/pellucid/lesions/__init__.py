"""Outline a lesion and describe it. Arrays in, arrays out; rows and columns, never x and y."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pellucid.lesions.descriptors import describe
    from pellucid.lesions.segmentation import segment

__all__ = ["describe", "segment"]

_HOMES = {"describe": "descriptors", "segment": "segmentation"}


def __getattr__(name: str) -> Any:
    # Settings and pages import this package, and should not wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
