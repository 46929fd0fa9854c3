"""From an image to the square 8-bit RGB tiles that a network takes."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2.functional import resize

from pellucid.cases import Box
from pellucid.pixels import Pixels, as_bytes
from pellucid.vision.colour import Normalisation, content, is_blank, normalise
from pellucid.vision.geometry import tile_boxes


@dataclass(frozen=True)
class Tiles:
    pixels: NDArray[np.uint8]  # (tiles, size, size, 3)
    boxes: NDArray[np.int64]  # (tiles, 4), in the image


def cut_tiles(
    image: Pixels,
    size: int,
    side: int | None = None,
    normalisation: Normalisation = "none",
    boxes: NDArray[np.int64] | None = None,
) -> Tiles:
    """Cut tiles of `side` pixels (None: the whole image) and resize each to `size`.

    Blank tiles are skipped, but an image always keeps one. Given `boxes` are all kept.
    """
    shown = as_bytes(image)
    places = np.array(tile_boxes(shown.shape[0], shown.shape[1], side)) if boxes is None else boxes
    tiles = [_cut(shown, box, size) for box in places.tolist()]
    kept = list(range(len(tiles)))
    if boxes is None and len(tiles) > 1:
        kept = [row for row in kept if not is_blank(tiles[row])] or [
            max(kept, key=lambda r: content(tiles[r]))
        ]
    return Tiles(np.stack([normalise(tiles[row], normalisation) for row in kept]), places[kept])


def _cut(image: NDArray[np.uint8], box: Box, size: int) -> NDArray[np.uint8]:
    top, left, bottom, right = box
    crop = np.atleast_3d(image[top:bottom, left:right])
    height = max(1, round(size * crop.shape[0] / (bottom - top)))
    width = max(1, round(size * crop.shape[1] / (right - left)))
    if crop.shape[:2] != (height, width):
        planes = torch.from_numpy(np.require(crop, requirements=["C", "W"])).permute(2, 0, 1)
        crop = resize(planes, [height, width], InterpolationMode.BICUBIC).permute(1, 2, 0).numpy()
    if (height, width) != (size, size):
        # Mirroring keeps the stated scale and the tissue's texture; a flat border would read as glass.
        crop = np.pad(crop, ((0, size - height), (0, size - width), (0, 0)), mode="symmetric")
    return np.broadcast_to(crop, (size, size, 3))
