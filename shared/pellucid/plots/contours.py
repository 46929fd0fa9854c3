"""A lesion's outline on its image."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from plotly.utils import image_array_to_data_uri

from pellucid.cases import Box
from pellucid.plots.style import new_figure

OUTLINE_COLOUR = "#F0E442"
BOX_COLOUR = "#56B4E9"
_SIDE = 640


def outlined(
    preview: NDArray[np.uint8], shape: tuple[int, int], curve: NDArray[np.floating], box: Box | None = None
) -> NDArray[np.uint8]:
    """The lesion and its neighbourhood, enlarged.

    `curve` is (row, column) points in the full image, which has `shape`; a NaN row ends each part.
    """
    low, high = np.nanmin(curve, axis=0), np.nanmax(curve, axis=0)
    reach = 1.1 * (high - low).max() + 8
    start = np.maximum((low + high) / 2 - reach * np.array([0.75, 1]), 0)
    end = np.minimum((low + high) / 2 + reach * np.array([0.75, 1]), shape)
    zoom = _SIDE / (end - start).max()
    (top, left), (bottom, right) = np.array([start, end]) / shape * preview.shape[:2]
    height, width = np.rint((end - start) * zoom).astype(int).tolist()
    image = Image.fromarray(preview).convert("RGB")
    image = image.resize((width, height), Image.Resampling.BICUBIC, (left, top, right, bottom))
    pen = ImageDraw.Draw(image)
    if box:
        corners = (np.reshape(box, (2, 2)) - start) * zoom
        pen.rectangle(corners[:, ::-1].ravel().tolist(), outline=BOX_COLOUR, width=2)
    points = ((curve + 0.5 - start) * zoom)[:, ::-1]
    for part in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
        pen.line(part[np.isfinite(part[:, 0])].ravel().tolist(), OUTLINE_COLOUR, width=2, joint="curve")
    return np.array(image)


def drawing_figure(
    shown: NDArray[np.uint8],
    shape: tuple[int, ...],
    tool: Literal["select", "lasso"],
    curves: Sequence[NDArray[np.floating]] = (),
    box: Box | None = None,
) -> go.Figure:
    """An image to drag on. `shown` may be reduced; the axes count pixels of the full image's `shape`."""
    down, across = shape[0] / shown.shape[0], shape[1] / shown.shape[1]
    source = image_array_to_data_uri(shown, backend="pil", compression=1)
    image = go.Image(source=source, x0=across / 2, y0=down / 2, dx=across, dy=down, hoverinfo="skip")
    lines = [(curve + 0.5, OUTLINE_COLOUR) for curve in curves]
    if box:
        lines.append((np.array(box)[[[0, 1], [0, 3], [2, 3], [2, 1], [0, 1]]], BOX_COLOUR))
    traces = [
        go.Scatter(x=points[:, 1], y=points[:, 0], mode="lines", line_color=colour, hoverinfo="skip")
        for points, colour in lines
    ]
    hidden = {"visible": False, "constrain": "domain"}
    return new_figure(
        image,
        *traces,
        height=560,
        dragmode=tool,
        selectdirection="d",
        newselection={"line": {"color": BOX_COLOUR, "width": 2}},
        showlegend=False,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis=hidden | {"range": [0, shape[1]]},
        yaxis=hidden | {"range": [shape[0], 0]},
    )
