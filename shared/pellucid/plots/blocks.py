"""Content that the dashboard and the HTML reports both draw. Every string is plain text, never markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "finding", "caption", "note", "warning"] = "plain"


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Stats:
    """Headline figures, side by side."""

    items: Sequence[Stat]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Chart:
    """Plotly reads tags in its strings, so pass users' text through `style.plain` first."""

    figure: "Figure"


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[np.uint8]
    caption: str = ""


@dataclass(frozen=True)
class Gallery:
    photos: Sequence[Photo]
    title: str = ""
    per_row: int = 6


Block = Text | Stats | Table | Chart | Gallery


@dataclass(frozen=True)
class Section:
    """`blocks` is called only when the section is shown, so a page pays for what is on screen."""

    title: str
    blocks: Callable[[], Sequence[Block]]
