"""The one place where an image or mask file becomes pixels, for training and explanation alike."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from pellucid.cases import Box, Picture
from pellucid.data.limits import MAX_FILE_BYTES, check_pixels
from pellucid.data.listing import ImageFile
from pellucid.data.masks import marked_region
from pellucid.data.options import ImportOptions
from pellucid.data.pictures import put_picture
from pellucid.data.rasters import Raster, read_raster, upright, whole_slide
from pellucid.data.trees import is_dicom
from pellucid.errors import InputError, LimitError, PellucidError
from pellucid.pixels import Pixels, PixelStore

_WHOLE_SLIDE = re.compile(r"\.(svs|ndpi|mrxs|scn|bif|vms|vmu|vsi|czi|isyntax|qptiff)$", re.IGNORECASE)
_TURNED_NOTE = (
    "the image is turned by its EXIF tag, and its mask fits either way. "
    "The mask was taken as drawn on the upright image; check its outline."
)
_VOLUME = re.compile(r"\.(nii|nii\.gz|nrrd|nhdr)$", re.IGNORECASE)


@dataclass(frozen=True)
class _Decoded:
    pixels: Pixels
    spacing_mm: tuple[float, ...] | None = None  # between rows and between columns
    orientation: int = 1  # that was applied
    mask: Pixels | None = None  # of a volume
    patient: str | None = None
    slice_name: str = ""


@dataclass(frozen=True)
class ReadPicture:
    picture: Picture
    patient: str | None  # a DICOM pseudonym
    note: str
    mask_problem: str
    slice_name: str


def read_image(path: Path | str) -> Pixels:
    """(rows, columns) grey or (rows, columns, 3) RGB, as a viewer shows it, at full bit depth."""
    decoded = _decode(ImageFile(Path(path)), ImportOptions())
    return _resized(decoded.pixels, _square_shape(decoded))


def read_mask(path: Path | str, shape: tuple[int, ...], orientation: int = 1) -> Pixels:
    """The marked region of an image of this shape. `orientation` is the EXIF turn that the image had."""
    path = Path(path)
    with _decoding(path):
        raster = read_raster(path) if _is_raster(path) else None
        raster = raster or Raster(_decode_medical(ImageFile(path), ImportOptions(), raw=True).pixels)
    region, shape = upright(marked_region(path.name, raster), raster.orientation), tuple(shape)
    if region.shape != shape[:2] and upright(region, orientation).shape == shape[:2]:
        region = upright(region, orientation)  # it was drawn on the image as stored
    sizes = f"{path.name} is {region.shape[1]} × {region.shape[0]}"
    if region.shape != shape[:2]:
        raise InputError(
            f"{sizes} but its image is {shape[1]} × {shape[0]}. Export the mask at the image's size."
        )
    if not region.any():
        raise InputError(
            f"{sizes}, like its image of {shape[1]} × {shape[0]}, but it is empty. "
            "Mark the region in white on black."
        )
    return np.ascontiguousarray(region)


def read_picture(file: ImageFile, store: PixelStore, options: ImportOptions) -> ReadPicture:
    """Decode and store an image with its mask. Oblong pixels are resampled to squares."""
    decoded = _decode(file, options)
    shape, square = decoded.pixels.shape[:2], _square_shape(decoded)
    mask, problem = decoded.mask, ""
    note = decoded.slice_name and f"{decoded.slice_name} has the largest lesion area, and was used."
    if file.mask is not None and mask is None:
        try:
            mask = read_mask(file.mask, shape, decoded.orientation)
        except InputError as error:
            problem = str(error)
        if mask is not None and decoded.orientation in range(2, 9):
            fits_both_ways = upright(mask, decoded.orientation).shape == shape
            note = _TURNED_NOTE if fits_both_ways else note
    box = file.box and checked_box(file.box, shape)
    if box:
        top, left, bottom, right = (round(side * square[n % 2] / shape[n % 2]) for n, side in enumerate(box))
        box = top, left, bottom, right
    spacing = file.spacing_mm or (min(decoded.spacing_mm) if decoded.spacing_mm else options.spacing_mm)
    pixels, mask = _resized(decoded.pixels, square), None if mask is None else _resized(mask, square)
    picture = put_picture(store, pixels, mask=mask, box=box, modality=file.modality, spacing_mm=spacing)
    return ReadPicture(picture, decoded.patient, note, problem, decoded.slice_name)


def checked_box(box: Box, shape: tuple[int, ...]) -> Box:
    top, left, bottom, right = box = int(box[0]), int(box[1]), int(box[2]), int(box[3])
    if not (0 <= top < bottom <= shape[0] and 0 <= left < right <= shape[1]):
        raise InputError(
            f"The box {top},{left},{bottom},{right} is not inside the image of {shape[0]} rows and "
            f"{shape[1]} columns. Give top, left, bottom, right."
        )
    return box


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        if _WHOLE_SLIDE.search(path.name):
            raise whole_slide(path.name)
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path.name} is an empty file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path.name} is past the limit of {MAX_FILE_BYTES // 10**9} GB for one image.")
        yield
    except PellucidError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path.name} does not exist. Check the path.") from None
    except UnidentifiedImageError:
        raise InputError(f"{path.name} is damaged or is not an image. Export it as PNG or TIFF.") from None
    except MemoryError:
        raise LimitError(
            f"{path.name} does not fit in this machine's memory. Export smaller regions."
        ) from None
    except Exception as error:  # decoders raise every kind of error on a damaged file
        cause = str(error).replace(str(path), path.name).splitlines() or [type(error).__name__]
        raise InputError(f"{path.name} is damaged or is not an image ({cause[0].rstrip('.:')}).") from error


def _is_raster(path: Path) -> bool:
    with _decoding(path):
        medical = path.is_dir() or _VOLUME.search(path.name) or path.suffix.lower() in (".dcm", ".dicom")
        return not medical and not is_dicom(path)


def _decode(file: ImageFile, options: ImportOptions) -> _Decoded:
    path = file.path
    with _decoding(path):
        if _is_raster(path):
            raster = read_raster(path)
            spacing = raster.spacing_mm and raster.spacing_mm[:: -1 if raster.orientation > 4 else 1]
            decoded = _Decoded(upright(raster.on_white(), raster.orientation), spacing, raster.orientation)
        else:
            decoded = _decode_medical(file, options)
    pixels = decoded.pixels
    if pixels.dtype.kind == "f" or pixels.dtype.itemsize == 8:
        finite = np.isfinite(pixels)
        pixels = np.where(finite, pixels, pixels[finite].min() if finite.any() else 0).astype(np.float32)
    return replace(decoded, pixels=np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("=")))


def _decode_medical(file: ImageFile, options: ImportOptions, raw: bool = False) -> _Decoded:
    from pellucid.data import dicom, volumes

    path, key = file.path, options.pseudonym_key
    mask = None
    if file.mask is not None and (file.mask.is_dir() or _VOLUME.search(file.mask.name)):
        with _decoding(file.mask):
            mask = volumes.read_volume(file.mask, options.roots, key, raw=True)
    if mask is None and path.is_file() and not _VOLUME.search(path.name):
        dataset = dicom.open_dicom(path)
        if dicom.frames(dataset) == 1:
            return _Decoded(
                dicom.displayed(dataset, raw=raw),
                dicom.spacing(dataset),
                patient=dicom.pseudonym(dataset, key),
            )
    volume = volumes.read_volume(path, options.roots, key)
    found = volumes.largest_slice(volume, mask)
    return _Decoded(found.pixels, found.spacing_mm, 1, found.mask, volume.patient, found.name)


def _square_shape(decoded: _Decoded) -> tuple[int, int]:
    rows, columns = decoded.pixels.shape[:2]
    spacing = decoded.spacing_mm
    if spacing is None or max(spacing) < 1.01 * min(spacing):
        return rows, columns
    if not min(spacing) > 0:
        raise InputError(f"The file states a pixel spacing of {min(spacing):g} mm. Correct its header.")
    rows, columns = round(rows * spacing[0] / min(spacing)), round(columns * spacing[1] / min(spacing))
    check_pixels("With square pixels, the image", rows, columns)
    return rows, columns


def _resized(pixels: Pixels, shape: tuple[int, int]) -> Pixels:
    if pixels.shape[:2] == shape:
        return pixels
    if pixels.ndim == 3:
        return np.dstack([_resized(pixels[..., channel], shape) for channel in range(3)])
    smooth = np.asarray(
        Image.fromarray(pixels.astype(np.float32)).resize(shape[::-1], Image.Resampling.BILINEAR)
    )
    return (smooth if pixels.dtype.kind == "f" else np.rint(smooth)).astype(pixels.dtype)
