"""One look for every figure."""

import html
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from pellucid.evaluation.classes import Severity, severities

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_POSITIVE = "#D55E00"
_OTHERS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#F0E442", "#555555")
_USUAL = dict(zip((Severity.BENIGN, Severity.ATYPICAL, Severity.NORMAL), _OTHERS, strict=False))
NEUTRAL = "#8A8F98"
ACCENT = "#0F6E84"


def class_colours(classes: Sequence[str], positive: str) -> dict[str, str]:
    """The positive class is vermilion, and a usual class has its colour whichever others there are."""
    usual, levels = dict(_USUAL), severities(classes)
    known = {name: _POSITIVE if name == positive else usual.pop(levels[name], "") for name in classes}
    others = cycle(colour for colour in _OTHERS if colour not in known.values())
    return {name: colour or next(others) for name, colour in known.items()}


def plain(text: str) -> str:
    """Users' text as Plotly must be given it, so that it reads no tags, templates or TeX in it."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def new_figure(*traces: Any, height: int = 360, **layout: Any) -> go.Figure:
    defaults = {
        "template": "none",
        "height": height,
        "margin": {"l": 60, "r": 20, "t": 30, "b": 50},
        "font": {"family": "system-ui, sans-serif", "size": 13},
    }
    return go.Figure(traces, defaults | layout)
