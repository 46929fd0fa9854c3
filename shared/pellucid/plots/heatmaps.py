"""Heatmaps over images, from violet (no evidence) to yellow (the most)."""

import base64
import io
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from PIL import Image, ImageColor
from plotly.colors import sequential

from pellucid.pixels import Pixels, as_bytes
from pellucid.plots.style import new_figure, plain
from pellucid.vision.geometry import resample

NO_EVIDENCE = "No positive evidence"

_STOPS = np.array([ImageColor.getrgb(colour) for colour in sequential.Viridis])
_MAP_SIDE = 96  # the browser smooths the map, and no feature map of one tile is finer
_OPACITIES = [step / 10 for step in range(11)]


def has_evidence(heat: NDArray[Any]) -> bool:
    return bool((heat > 0).any())


def heatmap_figure(
    image: Pixels, heat: NDArray[Any], label: str = "Evidence", opacity: float = 0.5, height: int = 480
) -> go.Figure:
    """The image under a map of any size that covers it, with a colour bar and an opacity slider.

    Only positive values show, as a share of the largest. `label` is plain text.
    """
    picture = _picture(image, 768)
    width, rows = picture.size
    hidden = {"visible": False, "constrain": "domain"}
    figure = new_figure(
        go.Image(source=_jpeg_address(picture), hoverinfo="skip"),
        height=height,
        width=int(np.clip((height - 100) * width / rows + 100, 480, 1000)),  # keeps the colour bar beside it
        margin={"l": 0, "r": 0, "t": 10, "b": 90},
        xaxis=hidden | {"range": [-0.5, width - 0.5]},
        yaxis=hidden | {"range": [rows - 0.5, -0.5], "scaleanchor": "x"},
    )
    if not has_evidence(heat):
        centre = {"x": 0.5, "y": 0.5, "xref": "paper", "yref": "paper"}
        return figure.add_annotation(
            text=NO_EVIDENCE, **centre, showarrow=False, bgcolor="white", borderpad=8, font={"color": "black"}
        )
    scale = min(1.0, _MAP_SIDE / max(heat.shape))
    share = _share(heat, max(1, round(heat.shape[0] * scale)), max(1, round(heat.shape[1] * scale)))
    across, down = width / share.shape[1], rows / share.shape[0]
    figure.add_heatmap(
        z=np.rint(share * 100).astype(np.uint8),
        x0=across / 2 - 0.5,
        dx=across,
        y0=down / 2 - 0.5,
        dy=down,
        zmin=0,
        zmax=100,
        zsmooth="best",
        colorscale="Viridis",
        opacity=opacity,
        colorbar={"title": {"text": plain(label), "side": "right"}, "ticksuffix": "%", "thickness": 14},
        hovertemplate="%{z:.0f}% of the strongest<extra></extra>",
    )
    steps = [{"label": f"{o:.0%}", "method": "restyle", "args": [{"opacity": o}, [1]]} for o in _OPACITIES]
    slider = {"steps": steps, "active": round(opacity * 10), "currentvalue": {"prefix": "Opacity: "}}
    return figure.update_layout(sliders=[slider | {"x": 0.1, "len": 0.8, "pad": {"t": 5}}])


def overlay(
    image: Pixels, heat: NDArray[Any], opacity: float = 0.5, max_side: int = 256
) -> NDArray[np.uint8]:
    """The same as plain RGB pixels, for galleries. With no positive evidence, the image alone."""
    picture = np.asarray(_picture(image, max_side))
    if not has_evidence(heat):
        return picture
    colours = _colours(_share(heat, picture.shape[0], picture.shape[1]))
    return np.rint((1 - opacity) * picture + opacity * colours).astype(np.uint8)


def colour_bar(label: str = "Evidence, as a share of each image's strongest") -> go.Figure:
    """The key to a gallery of overlays."""
    shares = np.arange(101, dtype=np.uint8)
    return new_figure(
        go.Heatmap(z=shares[None], colorscale="Viridis", showscale=False, hoverinfo="skip"),
        height=80,
        margin={"l": 20, "r": 20, "t": 5, "b": 55},
        xaxis={"title": {"text": plain(label)}, "ticksuffix": "%", "fixedrange": True, "domain": [0, 0.5]},
        yaxis={"visible": False, "fixedrange": True},
    )


def _picture(image: Pixels, max_side: int) -> Image.Image:
    picture = Image.fromarray(as_bytes(image)).convert("RGB")
    picture.thumbnail((max_side, max_side))
    return picture


def _jpeg_address(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()


def _share(heat: NDArray[Any], height: int, width: int) -> NDArray[np.float32]:
    share = resample(np.maximum(heat, 0) / heat.max(), height, width)
    return share / share.max()


def _colours(share: NDArray[np.float32]) -> NDArray[np.float64]:
    levels = np.linspace(0, 1, len(_STOPS))
    return np.stack([np.interp(share, levels, channel) for channel in _STOPS.T], axis=-1)
