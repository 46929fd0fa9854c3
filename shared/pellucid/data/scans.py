"""What decoders return: a plane or a volume, with the little of its header that matters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.errors import InputError
from pellucid.pixels import Pixels


@dataclass(frozen=True)
class Plane:
    """Upright grey or RGB pixels, before transparency is flattened and pixels are made square."""

    pixels: Pixels
    alpha: Pixels | None = None
    spacing_mm: tuple[float, float] | None = None  # between rows, between columns
    orientation: int = 1  # the EXIF orientation that was applied
    lossy: bool = False
    patient_id: str | None = None  # as in the header: never stored


@dataclass(frozen=True)
class Volume:
    """`affine` takes voxel indices to millimetres towards the patient's right, front and head."""

    voxels: Pixels
    affine: NDArray[np.float64] | None
    spacing_mm: tuple[float, ...] | None
    patient_id: str | None = None


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Apply one of the eight EXIF orientations."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def whole_slide(name: str) -> InputError:
    return InputError(
        f"{name} is a whole-slide image, which is not read. Export regions of interest from a slide viewer "
        "as PNG or plain TIFF, and import those."
    )
