"""Turning users' files into cases. Names load on first use, so that importing the options stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pellucid.data.draft import Draft, Skipped
    from pellucid.data.editing import conform
    from pellucid.data.images import read_image, read_mask
    from pellucid.data.importing import read_dataset
    from pellucid.data.options import ImportOptions
    from pellucid.data.values import fold_label, parse_box, parse_value

__all__ = [
    "Draft",
    "ImportOptions",
    "Skipped",
    "conform",
    "fold_label",
    "parse_box",
    "parse_value",
    "read_dataset",
    "read_image",
    "read_mask",
]

_HOMES = {
    "draft": ("Draft", "Skipped"),
    "editing": ("conform",),
    "images": ("read_image", "read_mask"),
    "importing": ("read_dataset",),
    "options": ("ImportOptions",),
    "values": ("fold_label", "parse_box", "parse_value"),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
