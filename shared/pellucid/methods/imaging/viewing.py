"""Showing what a network saw."""

from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pellucid.cases import Case
from pellucid.methods.imaging.framing import chosen_picture
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Block, Gallery, Photo, Text
from pellucid.plots.style import ACCENT
from pellucid.vision.colour import Normalisation
from pellucid.vision.geometry import Layout

NORMALISATIONS = {
    "none": "",
    "global": "Each tile was brought to the same mean and contrast in each colour.",
    "stain": "Stains were matched to a reference by Macenko's method.",
}


def case_image(run: StoredRun, case: Case) -> NDArray[np.uint8]:
    """A reduced copy of the image that the run reads."""
    return run.preview(chosen_picture(case, cast(ImageSettings, run.settings).modality).pixels)


def first_tile(preview: NDArray[np.uint8], layout: Layout, size: int) -> NDArray[np.uint8]:
    """Roughly what the network got first, cut from a reduced copy."""
    picture = Image.fromarray(preview).convert("RGB")
    return np.asarray(picture.resize((size, size), box=_corners(layout, picture)[0]))


def seen_blocks(
    preview: NDArray[np.uint8],
    layout: Layout,
    tiles: NDArray[np.uint8],
    normalisation: Normalisation,
    scale: float | None,
) -> list[Block]:
    """One case's image beside the first of its tiles, exactly as the network got them."""
    count, size = len(layout.boxes), tiles.shape[1]
    at_scale = f", at {scale:.3g} µm per pixel" if scale else ""
    if count == 1 and layout.boxes[0].tolist() == [0, 0, layout.height, layout.width]:
        text = f"The network saw the whole image, resized to {size} × {size} pixels{at_scale}."
        galleries = [
            Gallery([Photo(preview, "The image"), Photo(tiles[0], "The network's input")], per_row=2)
        ]
    else:
        side = layout.boxes[0, 2] - layout.boxes[0, 0]
        text = (
            f"The image was cut into tiles of {side} pixels, each resized to {size}{at_scale}. Blank ones "
            f"were skipped, and the evidence was averaged over the {count} outlined."
        )
        picture = Image.fromarray(preview).convert("RGB")
        for corners in _corners(layout, picture):
            ImageDraw.Draw(picture).rectangle(corners, outline=ACCENT, width=3)
        galleries = [
            Gallery([Photo(np.asarray(picture))], per_row=2),
            Gallery([Photo(tile) for tile in tiles], f"{len(tiles)} of the {count} tiles"),
        ]
    return [Text(f"{text} {NORMALISATIONS[normalisation]}".strip()), *galleries]


def _corners(layout: Layout, picture: Image.Image) -> list[tuple[float, float, float, float]]:
    """The tiles in a reduced copy, in Pillow's order."""
    scaled = layout.boxes[:, [1, 0, 3, 2]] * np.tile(
        np.divide(picture.size, (layout.width, layout.height)), 2
    )
    return list(map(tuple, np.minimum(scaled, np.tile(picture.size, 2)).tolist()))
