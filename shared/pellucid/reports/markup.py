"""Elements as HTML. The templates escape every string, so this is the one place where text meets markup."""

import base64
import io
from collections.abc import Iterable
from importlib.resources import files

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from pellucid.plots.blocks import Cell, Chart
from pellucid.reports.elements import Element, Phrase

STYLE = (files("pellucid.reports") / "templates" / "elements.css").read_text("utf-8")
_PAGE_PIXELS = 1500  # a page's width on a dense screen


def elements_html(elements: Iterable[Element]) -> str:
    """Charts among them need Plotly's script on the page."""
    return templates.get_template("elements.html").module.flow(elements)  # type: ignore[attr-defined]


def _picture_address(pixels: NDArray[np.uint8], per_row: int) -> str:
    picture, content = Image.fromarray(pixels).convert("RGB"), io.BytesIO()
    picture.thumbnail((_PAGE_PIXELS // per_row,) * 2)
    picture.save(content, "JPEG", quality=85, subsampling="4:4:4" if per_row < 5 else "4:2:0")
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()


def _chart_html(chart: Chart) -> str:
    return chart.figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return "–"
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


templates = Environment(
    loader=PackageLoader("pellucid.reports"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "kind": lambda element: type(element).__name__,
    "picture_address": _picture_address,
    "chart_html": _chart_html,
    "cell_text": _cell_text,
}
templates.tests |= {"phrase": lambda cell: isinstance(cell, Phrase)}
