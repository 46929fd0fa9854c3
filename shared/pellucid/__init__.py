"""An explainable cancer-image diagnosis workbench. For research; not a medical device."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pellucid.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `pellucid.fca` and `pellucid --help` do not pay for SQLAlchemy.
    if name == "Client":
        from pellucid.client import Client

        return Client
    raise AttributeError(f"module 'pellucid' has no attribute {name!r}")
