"""PNG, JPEG, BMP, TIFF and their kin, decoded as a viewer shows them and at full bit depth."""

from dataclasses import dataclass
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from pellucid.data.limits import check_pixels
from pellucid.errors import InputError
from pellucid.pixels import Pixels

Image.MAX_IMAGE_PIXELS = None  # our own limit is checked before decoding
_FORMATS = ("PNG", "JPEG", "JPEG2000", "BMP", "GIF", "PPM", "WEBP", "TIFF")
_ORIENTATION = 274
_SLIDE_KINDS = frozenset(["svs", "ndpi", "scn", "bif", "philips", "qpi"])
_PLAIN = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.MINISWHITE, tifffile.PHOTOMETRIC.RGB)


@dataclass(frozen=True)
class Raster:
    """As stored: `upright` applies the orientation."""

    colour: Pixels
    alpha: Pixels | None = None
    orientation: int = 1  # as in EXIF
    lossy: bool = False
    indices: Pixels | None = None  # of a palette image

    def on_white(self) -> Pixels:
        if self.alpha is None:
            return self.colour
        white = np.iinfo(self.colour.dtype).max if self.colour.dtype.kind in "iu" else 1.0
        if self.alpha.min() == white:
            return self.colour
        opacity = (self.alpha / np.float32(white)).reshape(*self.alpha.shape, *[1] * (self.colour.ndim - 2))
        mixed = self.colour * opacity + white * (1 - opacity)
        return (mixed if white == 1.0 else np.rint(mixed)).astype(self.colour.dtype)


def upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def whole_slide(name: str) -> InputError:
    return InputError(
        f"{name} is a whole slide. Export regions from it, with QuPath for example, and import those."
    )


def read_raster(path: Path) -> Raster:
    with path.open("rb") as file:
        start = file.read(26)
    if start[:2] in (b"II", b"MM") and (tiff := _read_tiff(path)):
        return tiff
    with Image.open(path, formats=_FORMATS) as image:
        check_pixels(path.name, image.height, image.width)
        if getattr(image, "is_animated", False) and image.format not in ("MPO", "TIFF"):
            raise _stack(path.name)
        orientation = int(image.getexif().get(_ORIENTATION, 1))
        if image.format == "PNG" and start[24] == 16:  # Pillow would read 16-bit colour as 8-bit
            return _raster(imagecodecs.png_decode(path.read_bytes()), orientation)
        if image.format == "TIFF":
            orientation = 1  # Pillow turns a TIFF itself
        indices = np.asarray(image) if image.mode == "P" else None
        lossy = image.format in ("JPEG", "MPO", "WEBP", "JPEG2000")
        if image.mode.startswith(("I", "F")):
            deep = np.asarray(image)
            return Raster(
                deep.astype(np.uint16) if image.format == "PPM" and image.mode == "I" else deep,
                None,
                orientation,
            )
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        channels = np.asarray(image.convert(f"{mode}A" if image.has_transparency_data else mode))
        return _raster(channels, orientation, lossy, indices)


def _raster(channels: Pixels, orientation: int, lossy: bool = False, indices: Pixels | None = None) -> Raster:
    count = channels.shape[2] if channels.ndim == 3 else 1
    alpha = channels[..., -1] if count in (2, 4) else None
    colour = channels if channels.ndim == 2 else channels[..., 0] if count < 3 else channels[..., :3]
    return Raster(colour, alpha, orientation, lossy, indices)


def _stack(name: str) -> InputError:
    return InputError(
        f"{name} holds several frames or channels. Export the one that you want as a file of its own."
    )


def _read_tiff(path: Path) -> Raster | None:
    """None for palette, CMYK and YCbCr files, whose colours Pillow works out."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if file.flags & _SLIDE_KINDS:
            raise whole_slide(path.name)
        series = max(file.series, key=lambda each: each.size)
        if series.is_pyramidal and page.is_tiled:
            raise whole_slide(path.name)
        if series.keyframe.offset != page.offset:  # a thumbnail comes first
            page = series.keyframe
        check_pixels(path.name, page.imagelength, page.imagewidth)
        full_size = [each for each in file.series if each.size == series.size]
        if len(full_size) > 1 or series.size > page.size or page.samplesperpixel > 4 or page.imagedepth > 1:
            raise _stack(path.name)
        if page.photometric not in _PLAIN:
            return None
        channels = np.moveaxis(page.asarray(), 0, -1) if page.axes.startswith("S") else page.asarray()
        if channels.dtype == np.bool_ or page.bitspersample < 8:
            channels = (channels * (255 / (2**page.bitspersample - 1))).astype(np.uint8)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            channels = channels.max() - channels if channels.dtype.kind == "f" else ~channels
        lossy = page.compression == tifffile.COMPRESSION.JPEG
        raster = _raster(channels, int(page.tags.valueof(_ORIENTATION, 1)), lossy)
        is_opacity = any(page.extrasamples)  # an unspecified extra channel is not
        return raster if is_opacity else Raster(raster.colour, None, raster.orientation, lossy)
