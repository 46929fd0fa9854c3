"""PNG, JPEG, BMP, TIFF, PNM, WebP and GIF at their full bit depth."""

import io
from typing import IO, Any

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from pellucid.data.limits import MAX_PIXELS, check_pixels, too_many_pixels
from pellucid.data.scans import Plane, upright, whole_slide
from pellucid.errors import InputError
from pellucid.pixels import Pixels

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own default refuses real pathology regions

_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "WEBP", "GIF", "JPEG2000")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SLIDE_FLAGS = {"svs", "ndpi", "scn", "bif", "philips", "qpi"}
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "um": 1e-3, "µm": 1e-3, "\\u00B5m": 1e-3, "micron": 1e-3, "nm": 1e-6}
_BAND_ROWS = 512
_PHOTOMETRIC = tifffile.PHOTOMETRIC


def read_raster(name: str, stream: IO[bytes]) -> Plane:
    head = stream.read(32)
    stream.seek(0)
    if head[:4] in _TIFF_MARKS:
        return _tiff(name, stream)
    try:
        image = Image.open(stream, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_many_pixels(name, f"over {2 * MAX_PIXELS:,}") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not an image in a known format. Export it as PNG or TIFF.") from None
    check_pixels(name, *image.size)
    if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:  # MPO: a photograph with its preview
        raise _several(name, getattr(image, "n_frames", 1))
    lossy = image.format in ("JPEG", "MPO", "WEBP", "JPEG2000")
    channels = _deep_colour(image, head, stream)
    if channels is None:
        channels = _from_pillow(image)
    return _plane(channels, image.getexif().get(ExifTags.Base.Orientation, 1), lossy=lossy)


def _deep_colour(image: Image.Image, head: bytes, stream: IO[bytes]) -> Pixels | None:
    """The pictures that Pillow would cut to 8 bits without a word."""
    if image.format == "PNG" and head[24] == 16:
        stream.seek(0)
        return np.asarray(imagecodecs.png_decode(stream.read()))
    if image.format == "JPEG2000":
        stream.seek(0)
        return np.asarray(imagecodecs.jpeg2k_decode(stream.read()))
    if image.format == "PPM" and image.mode == "RGB":
        decoder, _, offset, arguments = image.tile[0]
        if decoder == "ppm" and isinstance(arguments, tuple) and arguments[-1] > 255:
            stream.seek(offset)
            samples = np.frombuffer(stream.read(), ">u2", image.height * image.width * 3)
            return samples.reshape(image.height, image.width, 3).astype(np.uint16)
    return None


def _from_pillow(image: Image.Image) -> Pixels:
    if image.mode == "CMYK":
        return _from_inks(image, image.info.get("icc_profile"))
    if image.mode == "P" and not any(image.getpalette() or ()):
        mode = "P"  # labels saved without colours: the indices are all there is
    elif image.mode in ("I", "I;16", "F"):
        mode = image.mode
    else:
        mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    # Band by band, since converting a whole image holds two more copies of it.
    pixels = None
    for top in range(0, image.height, _BAND_ROWS):
        band = image.crop((0, top, image.width, min(top + _BAND_ROWS, image.height)))
        values = np.asarray(band.convert(mode))
        if pixels is None:
            pixels = np.empty((image.height, *values.shape[1:]), np.uint16 if mode == "I" else values.dtype)
        pixels[top : top + _BAND_ROWS] = values
    return np.asarray(pixels)


def _from_inks(image: Image.Image, profile: bytes | None) -> Pixels:
    if not profile:
        return np.asarray(image.convert("RGB"))
    screen = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB"))


def _tiff(name: str, stream: IO[bytes]) -> Plane:
    # A name of our own keeps tifffile from opening the companion files that OME metadata can list.
    with tifffile.TiffFile(tifffile.FileHandle(stream, name="image.tif", offset=0), _multifile=False) as tiff:
        series = max(tiff.series, key=lambda one: one.keyframe.imagewidth * one.keyframe.imagelength)
        page = series.keyframe
        has_pyramid = page.is_tiled and (
            series.is_pyramidal or sum(s.keyframe.is_tiled for s in tiff.series) > 1
        )
        if has_pyramid or _SLIDE_FLAGS & set(tiff.flags):
            raise whole_slide(name)
        check_pixels(name, page.imagewidth, page.imagelength)
        planes = sum(one.size // page.size for one in tiff.series if one.keyframe.shape == page.shape)
        if planes > 1 or page.imagedepth > 1:
            raise _several(name, max(planes, page.imagedepth))
        if page.samplesperpixel > 4:
            raise InputError(f"{name} has {page.samplesperpixel} channels. Export it as RGB or grey.")
        ends = (start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > tiff.filehandle.size:
            raise EOFError("the file is truncated")
        channels = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # separate samples, rows, columns, samples
        channels = np.moveaxis(channels[..., 0], 0, -1) if len(channels) > 1 else channels[0]
        return _plane(
            _tiff_colours(name, page, channels),
            page.tags.valueof("Orientation", 1),
            lossy=page.compression in tifffile.TIFF.IMAGE_COMPRESSIONS,
            spacing=_tiff_spacing(tiff, page),
        )


def _tiff_colours(name: str, page: tifffile.TiffPage, channels: Pixels) -> Pixels:
    kind = page.photometric
    if kind == _PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T >> 8 if page.colormap.max() > 255 else page.colormap.T
        return colours.astype(np.uint8)[channels[..., 0].astype(np.uint16)] if colours.any() else channels
    if page.bitspersample < 8:
        channels = channels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    if kind == _PHOTOMETRIC.SEPARATED and channels.dtype == np.uint8 and channels.shape[2] == 4:
        size = (page.imagewidth, page.imagelength)
        return _from_inks(Image.frombytes("CMYK", size, channels.tobytes()), page.iccprofile)
    if kind == _PHOTOMETRIC.YCBCR and page.compression not in tifffile.TIFF.IMAGE_COMPRESSIONS:
        size = (page.imagewidth, page.imagelength)
        return np.asarray(Image.frombytes("YCbCr", size, channels.tobytes()).convert("RGB"))
    if kind == _PHOTOMETRIC.MINISWHITE:
        white = 2 ** max(8, page.bitspersample) - 1 if channels.dtype.kind == "u" else channels.max()
        channels[..., 0] = white - channels[..., 0]
    elif kind not in (_PHOTOMETRIC.MINISBLACK, _PHOTOMETRIC.RGB, _PHOTOMETRIC.YCBCR):
        raise InputError(f"{name} is in an unusual colour space. Export it as 8- or 16-bit RGB.")
    if channels.shape[2] in (2, 4) and page.extrasamples[-1:] == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        opacity = channels[..., -1:] / opaque(channels)
        channels[..., :-1] = np.minimum(channels[..., :-1] / np.maximum(opacity, 1e-9), opaque(channels))
    elif channels.shape[2] in (2, 4) and page.extrasamples[-1:] == (tifffile.EXTRASAMPLE.UNSPECIFIED,):
        if channels.shape[2] == 2 or kind != _PHOTOMETRIC.RGB:
            raise InputError(f"{name} has {channels.shape[2]} channels. Export it as RGB or grey.")
        channels = channels[..., :3]
    return channels


def _tiff_spacing(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, float] | None:
    """ImageJ's and OME's calibration. Plain resolution tags are mostly a printer's 72 or 300 dots an inch."""
    if tiff.is_ome:
        image: Any = tifffile.xml2dict(tiff.ome_metadata or "")["OME"].get("Image")
        stated = image.get("Pixels", {}) if isinstance(image, dict) else {}
        sizes = [
            stated.get(f"PhysicalSize{axis}", 0)
            * _MILLIMETRES.get(stated.get(f"PhysicalSize{axis}Unit", "um"), 0)
            for axis in "YX"
        ]
    else:
        unit = _MILLIMETRES.get((tiff.imagej_metadata or {}).get("unit", ""), 0)
        sizes = [unit / dots if dots else 0 for dots in reversed(page.resolution)]
    return (sizes[0], sizes[1]) if min(sizes) > 0 else None


def _plane(
    channels: Pixels, orientation: int, lossy: bool, spacing: tuple[float, float] | None = None
) -> Plane:
    channels = upright(np.atleast_3d(channels), orientation)
    count = channels.shape[2]
    colours = channels[..., :3] if count >= 3 else channels[..., 0]
    if spacing and orientation in (5, 6, 7, 8):
        spacing = spacing[::-1]
    return Plane(colours, channels[..., -1] if count in (2, 4) else None, spacing, orientation, lossy)


def opaque(samples: Pixels) -> float:
    """The value of full opacity, and of white, in this type of sample."""
    return float(np.iinfo(samples.dtype).max) if samples.dtype.kind in "iu" else 1.0


def _several(name: str, count: int) -> InputError:
    return InputError(
        f"{name} holds {count} pages or frames, and nothing says which to use. "
        "Export the one that shows the finding, or the stack as NIfTI with a mask."
    )
