"""A lesion's outline on its image."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pellucid.cases import Box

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
