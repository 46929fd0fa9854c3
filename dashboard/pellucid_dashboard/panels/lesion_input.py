"""Marking a lesion on an image: drag a box and see the outline found in it, or trace the outline."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import streamlit as st
from PIL import Image, ImageDraw

from pellucid.cases import Box
from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.lesions.boxes import Mask, bounding_box, check_box
from pellucid.lesions.shape import outlines
from pellucid.methods.lesion_inputs.cautions import BOX_ON_MASK_RUN
from pellucid.methods.viewing import StoredRun
from pellucid.pixels import Pixels, as_bytes
from pellucid.plots.blocks import Text
from pellucid.plots.contours import drawing_figure
from pellucid_dashboard.blocks import sentences, show

_LARGEST_SHOWN = 1400
_TOOLS: dict[str, Literal["select", "lasso"]] = {"Drag a box": "select", "Trace the outline": "lasso"}
_HINTS = {
    "select": "Drag a box round the whole lesion, with a little room to spare.",
    "lasso": "Hold the mouse button and trace the lesion's edge.",
}


@dataclass(frozen=True)
class Marking:
    """One of the two is set. An outline found in a box goes on as that box, so the run knows its kind."""

    box: Box | None = None
    mask: Mask | None = None


@dataclass
class _Drawing:
    """What outlasts a rerun: the drag, but no pixels."""

    points: tuple[tuple[float, float], ...] = ()  # (column, row): two corners of a box, or a traced outline
    traced: bool = False
    accepted: bool = False
    drags: int = 0


def lesion_input(client: Client, run: StoredRun, image_path: Path, key: str) -> Marking | None:
    """None until the user accepts an outline."""
    pixels = client.read_image(image_path)
    drawing = st.session_state.setdefault(f"{key} drawing", _Drawing())
    tool = _TOOLS[st.radio("Mark the lesion", list(_TOOLS), horizontal=True, key=f"{key} tool")]
    marking, curves = None, []
    if drawing.points:
        with sentences():
            marking = _marking(drawing, pixels.shape)
            curves = outlines(
                client.segment(pixels, marking.box) if marking.box else np.asarray(marking.mask)
            )
    chart = f"{key} chart {drawing.drags}"  # a new chart for each drag, which clears Plotly's own selection
    st.plotly_chart(
        drawing_figure(_reduced(pixels), pixels.shape, tool, curves, marking.box if marking else None),
        key=chart,
        theme=None,
        config={"displayModeBar": False, "scrollZoom": max(pixels.shape) > _LARGEST_SHOWN},
        on_select=partial(_take_drag, drawing, chart),
        selection_mode=("box", "lasso"),
    )
    if marking is None:
        show(Text(_HINTS[tool], "caption"))
        return None
    if caution := _caution(run, marking):
        show(caution)
    if drawing.accepted:
        show(Text("Outline accepted. Drag again to change it.", "caption"))
        return marking
    show(Text("Does the yellow outline fit? If not, drag again, or trace it yourself.", "caption"))
    st.button("Accept the outline", key=f"{key} accept", on_click=setattr, args=(drawing, "accepted", True))
    return None


def _take_drag(drawing: _Drawing, chart: str) -> None:
    selection = st.session_state[chart].selection
    if drags := selection["lasso"] or selection["box"]:
        drawing.points = tuple(zip(drags[-1]["x"], drags[-1]["y"], strict=True))
        drawing.traced, drawing.accepted = bool(selection["lasso"]), False
        drawing.drags += 1


def _marking(drawing: _Drawing, shape: tuple[int, ...]) -> Marking:
    if drawing.traced:
        canvas = Image.new("1", (shape[1], shape[0]))
        ImageDraw.Draw(canvas).polygon(drawing.points * 2 if len(drawing.points) < 2 else drawing.points, 1)
        mask = np.array(canvas)
        marking, box = Marking(mask=mask), bounding_box(mask) if mask.any() else (0, 0, 0, 0)
    else:
        corners = np.rint(np.sort(drawing.points, axis=0)[:, ::-1]).clip(0, shape[:2]).astype(int)
        top, left, bottom, right = corners.ravel().tolist()
        box = top, left, bottom, right
        marking = Marking(box=box)
    try:
        check_box(box, shape)
    except InputError:
        raise InputError("That is too small, or off the image. Mark the whole lesion.") from None
    return marking


def _caution(run: StoredRun, marking: Marking) -> Text | None:
    if getattr(run.settings, "contours", "masks") == "boxes":
        note = "This run finds every outline itself, so it will look for one around what you traced."
        return None if marking.box else Text(note, "note")
    has_masks = any(picture.mask for case in run.cases for picture in case.pictures)
    return Text(BOX_ON_MASK_RUN, "warning") if marking.box and has_masks else None


def _reduced(pixels: Pixels) -> Pixels:
    image = Image.fromarray(as_bytes(pixels))
    image.thumbnail((_LARGEST_SHOWN, _LARGEST_SHOWN))
    return np.array(image)
