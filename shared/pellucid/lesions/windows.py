"""A lesion's neighbourhood on a grid of standard size, so that one set of scales fits every lesion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pellucid.errors import InputError
from pellucid.pixels import Pixels

Field = NDArray[np.float32]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def check_image(pixels: Pixels) -> None:
    if pixels.ndim != 2 and pixels.shape[2:] != (3,):
        raise InputError(
            f"An image of shape {pixels.shape} is neither grey nor RGB. Pass one slice or frame."
        )


def as_grey(pixels: Pixels) -> Field:
    """Luminance in the image's own units."""
    grey = pixels.astype(np.float32) @ _LUMA if pixels.ndim == 3 else pixels.astype(np.float32)
    if not np.isfinite(grey).all():
        raise InputError("The image holds values that are not finite. Replace them before passing it.")
    return grey


def resize(
    field: Field, shape: tuple[int, int], part: tuple[float, float, float, float] | None = None
) -> Field:
    """Bilinear, and averaging when it shrinks. `part` is (top, left, bottom, right), in pixels."""
    box = part and (part[1], part[0], part[3], part[2])
    return np.array(Image.fromarray(field).resize(shape[::-1], Image.Resampling.BILINEAR, box))


@dataclass(frozen=True)
class Window:
    """A rectangle of an image, which may overhang it, and the grid that it is sampled on."""

    top: float
    left: float
    bottom: float
    right: float
    shape: tuple[int, int]

    def sample(self, pixels: Pixels) -> Field:
        """Grey values on the grid. The image's edge is repeated into any overhang."""
        top, left = int(np.floor(self.top)), int(np.floor(self.left))
        rows = np.arange(top, np.ceil(self.bottom), dtype=int).clip(0, pixels.shape[0] - 1)
        columns = np.arange(left, np.ceil(self.right), dtype=int).clip(0, pixels.shape[1] - 1)
        seen = as_grey(pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        part = (self.top - top, self.left - left, self.bottom - top, self.right - left)
        return resize(seen[rows - rows[0]].take(columns - columns[0], axis=1), self.shape, part)

    def covered(self, image_shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Where the grid lies on the image."""
        rows = self.top + (np.arange(self.shape[0]) + 0.5) * (self.bottom - self.top) / self.shape[0]
        columns = self.left + (np.arange(self.shape[1]) + 0.5) * (self.right - self.left) / self.shape[1]
        return np.outer((rows >= 0) & (rows <= image_shape[0]), (columns >= 0) & (columns <= image_shape[1]))
