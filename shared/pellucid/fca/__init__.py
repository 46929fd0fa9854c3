"""Formal concept analysis: contexts, concept lattices, and a classifier that reads its reasons off one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pellucid.fca.classifier import LatticeClassifier
    from pellucid.fca.context import Context
    from pellucid.fca.context_files import read_context, write_context
    from pellucid.fca.lattice import Lattice

__all__ = ["Context", "Lattice", "LatticeClassifier", "read_context", "write_context"]

_MODULES = {
    "Context": "context",
    "Lattice": "lattice",
    "LatticeClassifier": "classifier",
    "read_context": "context_files",
    "write_context": "context_files",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that looking at a stored lattice does not pay for scikit-learn.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
