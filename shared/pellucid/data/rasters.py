"""PNG, JPEG, BMP, TIFF and their kin, decoded as a viewer shows them and at full bit depth."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageFile

from pellucid.data.limits import check_pixels
from pellucid.errors import InputError
from pellucid.pixels import Pixels

Image.MAX_IMAGE_PIXELS = None  # our own limit is checked before decoding
_FORMATS = ("PNG", "JPEG", "JPEG2000", "BMP", "GIF", "PPM", "WEBP", "TIFF")
_ORIENTATION = 274
_BAND_ROWS = 512
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "nm": 1e-6} | dict.fromkeys(("um", "µm", "\\u00B5m", "micron"), 1e-3)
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
    spacing_mm: tuple[float, ...] | None = None  # between rows and between columns

    def on_white(self) -> Pixels:
        if self.alpha is None:
            return self.colour
        white = np.iinfo(self.colour.dtype).max if self.colour.dtype.kind in "iu" else 1.0
        if self.alpha.min() == white:
            return self.colour
        flat = np.empty(self.colour.shape, self.colour.dtype)
        for row, (colours, alpha) in enumerate(zip(self.colour, self.alpha, strict=True)):
            mixed = (white + (colours.T - float(white)) * (alpha / white)).T
            flat[row] = mixed if white == 1.0 else np.rint(mixed)
        return flat


def brightest(pixels: Pixels) -> Pixels:
    """Each pixel's brightest channel, many times faster than a maximum over the last axis."""
    return (
        pixels if pixels.ndim == 2 else np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    )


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
    # Given a path, Pillow maps a plain TIFF into memory and scrambles it if it is turned.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        check_pixels(path.name, image.height, image.width)
        if getattr(image, "is_animated", False) and image.format not in ("MPO", "TIFF"):
            raise _stack(path.name)
        orientation = int(image.getexif().get(_ORIENTATION, 1))
        if (deep := _deep_colour(path, image, start)) is not None:
            return _raster(deep, orientation)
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
        if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
            screen = ImageCms.createProfile("sRGB")
            shown = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
            return _raster(np.asarray(shown), orientation, lossy)
        channels = _converted(image, f"{mode}A" if image.has_transparency_data else mode)
        return _raster(channels, orientation, lossy, indices)


def _deep_colour(path: Path, image: ImageFile.ImageFile, start: bytes) -> Pixels | None:
    """The pictures that Pillow would cut to 8 bits without a word."""
    if image.format == "PNG" and start[24] == 16:
        return np.asarray(imagecodecs.png_decode(path.read_bytes()))
    if image.format == "JPEG2000":
        return np.asarray(imagecodecs.jpeg2k_decode(path.read_bytes()))
    if image.format == "PPM" and image.mode == "RGB":
        decoder, _, offset, arguments = image.tile[0]
        if decoder == "ppm" and isinstance(arguments, tuple) and arguments[-1] > 255:
            samples = np.fromfile(path, ">u2", image.height * image.width * 3, offset=offset)
            return samples.reshape(image.height, image.width, 3)
    return None


def _converted(image: Image.Image, mode: str) -> Pixels:
    """Band by band, since converting a whole image holds three more copies of it."""
    image.load()
    channels = np.empty((image.height, image.width, len(mode)), np.uint8)
    for top in range(0, image.height, _BAND_ROWS):
        band = image.crop((0, top, image.width, min(top + _BAND_ROWS, image.height)))
        channels[top : top + _BAND_ROWS] = np.atleast_3d(
            np.asarray(band if band.mode == mode else band.convert(mode))
        )
    return channels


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
    with tifffile.TiffFile(path, _multifile=False) as file:  # OME metadata may name any other file
        page = file.pages.first
        if file.flags & _SLIDE_KINDS:
            raise whole_slide(path.name)
        series = max(file.series, key=lambda each: each.size)
        tiled_levels = sum(each.keyframe.is_tiled for each in file.series)
        if tiled_levels > 1 or (series.is_pyramidal and series.keyframe.is_tiled):
            raise whole_slide(path.name)
        if series.keyframe.offset != page.offset:  # a thumbnail comes first
            page = series.keyframe
        check_pixels(path.name, page.imagelength, page.imagewidth)
        full_size = [each for each in file.series if each.size == series.size]
        if len(full_size) > 1 or series.size > page.size or page.samplesperpixel > 4 or page.imagedepth > 1:
            raise _stack(path.name)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file.filehandle.size:
            raise EOFError("it is truncated")
        is_jpeg = page.compression == tifffile.COMPRESSION.JPEG  # which the codec turns into RGB
        if page.photometric not in _PLAIN and not (is_jpeg and page.samplesperpixel == 3):
            if page.offset != file.pages.first.offset:
                raise _stack(path.name)
            return None
        channels = np.moveaxis(page.asarray(), 0, -1) if page.axes.startswith("S") else page.asarray()
        if channels.dtype == np.bool_ or page.bitspersample < 8:
            channels = (channels * (255 / (2**page.bitspersample - 1))).astype(np.uint8)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            channels = channels.max() - channels if channels.dtype.kind == "f" else ~channels
        raster = _raster(channels, int(page.tags.valueof(_ORIENTATION, 1)), is_jpeg)
        return replace(_with_tiff_opacity(path.name, raster, page), spacing_mm=_tiff_spacing(file, page))


def _with_tiff_opacity(name: str, raster: Raster, page: tifffile.TiffPage) -> Raster:
    if raster.alpha is None or tifffile.EXTRASAMPLE.UNASSALPHA in page.extrasamples:
        return raster
    if tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples:  # the colours were multiplied by it
        white = np.iinfo(raster.alpha.dtype).max if raster.alpha.dtype.kind in "iu" else 1.0
        plain = (raster.colour.T / np.maximum(raster.alpha.T / white, 1e-9)).T.clip(0, white)
        return replace(raster, colour=plain.astype(raster.colour.dtype))
    if page.photometric != tifffile.PHOTOMETRIC.RGB:
        raise _stack(name)
    return replace(raster, alpha=None)


def _tiff_spacing(file: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, ...] | None:
    """ImageJ's and OME's calibration. Plain resolution tags are mostly a printer's 72 or 300 dots an inch."""
    if file.is_ome:
        image = tifffile.xml2dict(file.ome_metadata or "")["OME"].get("Image")
        stated = image.get("Pixels", {}) if isinstance(image, dict) else {}
        keys = ("PhysicalSizeY", "PhysicalSizeX")
        sizes = [stated.get(key, 0) * _MILLIMETRES.get(stated.get(f"{key}Unit", "um"), 0) for key in keys]
    else:
        unit = _MILLIMETRES.get((file.imagej_metadata or {}).get("unit", ""), 0)
        sizes = [unit / dots if dots else 0 for dots in reversed(page.resolution)]
    return tuple(sizes) if min(sizes) > 0 else None
