"""One image with its mask or box. Imports and single uploads both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from pellucid.cases import Box, Case, Picture
from pellucid.data import formats
from pellucid.data.files import File, on_disk
from pellucid.data.limits import check_pixels
from pellucid.data.masks import Region, marked, plane_region
from pellucid.data.pictures import put_picture
from pellucid.data.rasters import opaque
from pellucid.data.scans import Plane, Volume, upright
from pellucid.data.volumes import aligned, lesion_slice
from pellucid.errors import InputError
from pellucid.pixels import Pixels, PixelStore


@dataclass(frozen=True, slots=True)
class PictureFiles:
    """Where a picture comes from. `spacing_mm` is a manifest's, and goes before the image's own."""

    image: File
    mask: File | None = None
    box: Box | None = None
    modality: str = ""
    spacing_mm: float | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """`mask_error` is set where the image is good and its mask is not."""

    picture: Picture
    patient_id: str | None = None
    slice_name: str | None = None
    mask_error: InputError | None = None
    notes: Sequence[str] = ()


def read_image(path: Path | str) -> Pixels:
    """The picture as a viewer shows it: (rows, columns) grey or (rows, columns, 3) RGB, at full bit depth."""
    file = on_disk(path)
    return _shown(file, _as_plane(file, formats.decode(file)))


def read_mask(path: Path | str, shape: Sequence[int]) -> Region:
    """The region that a mask marks on an image of this shape."""
    file = on_disk(path)
    return _fitted(file, _as_plane(file, formats.decode(file, raw=True)), (shape[0], shape[1]))


def read_case(
    image_path: Path | str,
    pixels: PixelStore,
    *,
    mask: Path | str | None = None,
    box: Box | None = None,
    modality: str = "",
    spacing_mm: float | None = None,
) -> Case:
    """An unlabelled case of one image, read exactly as an import reads it."""
    image = on_disk(image_path)
    files = PictureFiles(image, on_disk(mask) if mask else None, box, modality)
    reading = read_picture(files, pixels, spacing_mm)
    if reading.mask_error:
        raise reading.mask_error
    values = {"slice used": reading.slice_name} if reading.slice_name else {}
    return Case(str(image), pictures=(reading.picture,), values=values)


def read_picture(files: PictureFiles, store: PixelStore, default_spacing_mm: float | None) -> Reading:
    scan = formats.decode(files.image)
    region, mask_error, notes = None, None, []
    mask = formats.decode(files.mask, raw=True) if files.mask and isinstance(scan, Volume) else None
    if files.mask and isinstance(scan, Volume) and isinstance(mask, Volume):
        plane, region, slice_name = _lesion_slice(files.image, scan, files.mask, mask)
    else:
        plane, slice_name = _as_plane(files.image, scan), None
    image = _shown(files.image, plane)
    if files.mask and region is None:
        try:
            region, notes = _region_on(files.mask, plane, image)
        except InputError as error:
            mask_error = error
    if region is not None and region.shape != image.shape[:2]:
        region = _resized(region.astype(np.float32), image.shape) >= 0.5
    spacing = files.spacing_mm or (min(plane.spacing_mm) if plane.spacing_mm else default_spacing_mm)
    if spacing is not None and not 0 < spacing < np.inf:
        raise InputError(f"The pixel size of {files.image} is given as {spacing} mm. Give a size above zero.")
    box = files.box and _box_on(files.image, files.box, plane, image)
    picture = put_picture(store, image, mask=region, box=box, modality=files.modality, spacing_mm=spacing)
    return Reading(picture, plane.patient_id, slice_name, mask_error, notes)


def _as_plane(file: File, scan: Plane | Volume) -> Plane:
    if isinstance(scan, Plane):
        return scan
    return lesion_slice(str(file), scan, None).plane


def _lesion_slice(
    file: File, image: Volume, mask_file: File, mask: Volume
) -> tuple[Plane, Region | None, str]:
    region = marked(str(mask_file), aligned(str(mask_file), mask, image))
    if not region.any():
        raise _empty(mask_file, " × ".join(map(str, region.shape)))
    chosen = lesion_slice(str(file), image, region)
    return chosen.plane, chosen.region, chosen.name


def _shown(file: File, plane: Plane) -> Pixels:
    pixels = plane.pixels
    if pixels.size == 0 or pixels.dtype.kind not in "iuf":
        raise InputError(f"{file} holds no picture that can be shown. Export it as PNG or TIFF.")
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32)
        finite = np.isfinite(pixels)
        if not finite.any():
            raise InputError(f"{file} holds no finite values. Export it again.")
        if not finite.all():
            low, high = pixels[finite].min(), pixels[finite].max()
            pixels = np.nan_to_num(pixels, nan=low, neginf=low, posinf=high)
    if plane.alpha is not None and plane.alpha.min() < opaque(plane.alpha):
        pixels = _on_white(pixels, plane.alpha)
    if plane.spacing_mm and max(plane.spacing_mm) > 1.001 * min(plane.spacing_mm):
        sides = zip(pixels.shape, plane.spacing_mm, strict=False)
        shape = [round(side * step / min(plane.spacing_mm)) for side, step in sides]
        check_pixels(str(file), *shape)
        square = _resized(pixels.astype(np.float32), shape)
        pixels = (square if pixels.dtype.kind == "f" else np.rint(square)).astype(pixels.dtype)
    # One byte order and one layout, so that equal pictures have equal hashes.
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def _on_white(pixels: Pixels, alpha: Pixels) -> Pixels:
    flat = np.empty(pixels.shape, pixels.dtype)
    for row, (colours, opacity) in enumerate(zip(pixels, alpha, strict=True)):
        blend = (opaque(pixels) + (colours.T - opaque(pixels)) * (opacity / opaque(alpha))).T
        flat[row] = blend if pixels.dtype.kind == "f" else np.rint(blend)
    return flat


def _resized(values: Pixels, shape: Sequence[int]) -> Pixels:
    if values.ndim == 3:
        return np.dstack([_resized(channel, shape) for channel in np.moveaxis(values, 2, 0)])
    return np.asarray(Image.fromarray(values).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def _region_on(file: File, plane: Plane, image: Pixels) -> tuple[Region, list[str]]:
    """A mask may have been drawn on the pixels as the file stores them, or as a viewer shows them."""
    scan, notes = formats.decode(file, raw=True), []
    if isinstance(scan, Volume):
        raise InputError(
            f"{file} is a volume but its image is flat, so nothing says how they line up. "
            "Export the mask as PNG."
        )
    shape = scan.pixels.shape[:2]
    if plane.orientation in range(2, 9) and scan.orientation == 1:
        turned = upright(scan.pixels, plane.orientation)
        if turned.shape[:2] == shape:
            notes.append(
                f"The image of {file} is turned or mirrored by its EXIF tag. The mask "
                "has no such tag and fits "
                "either way; it is taken as drawn on the upright image. Check its outline."
            )
        elif turned.shape[:2] == image.shape[:2]:
            alpha = None if scan.alpha is None else upright(scan.alpha, plane.orientation)
            scan = replace(scan, pixels=turned, alpha=alpha)
    expected = shape if shape == plane.pixels.shape[:2] and plane.orientation == 1 else image.shape[:2]
    return _fitted(file, scan, expected), notes


def _fitted(file: File, mask: Plane, shape: Sequence[int]) -> Region:
    height, width = mask.pixels.shape[:2]
    if (height, width) != tuple(shape):
        raise InputError(
            f"{file} is {width} × {height} but its image is {shape[1]} × {shape[0]}. "
            "Export the mask at the image's size."
        )
    region = plane_region(str(file), mask)
    if not region.any():
        raise _empty(file, f"{width} × {height}")
    return np.ascontiguousarray(region)


def _empty(file: File, size: str) -> InputError:
    return InputError(
        f"{file} ({size}) is empty: it marks nothing on its image ({size}). Export the mask again."
    )


def _box_on(file: File, box: Box, plane: Plane, image: Pixels) -> Box:
    """Boxes count the file's own pixels, which are stretched where they are not square."""
    top, left, bottom, right = box
    height, width = plane.pixels.shape[:2]
    if not (0 <= top < bottom <= height and 0 <= left < right <= width):
        raise InputError(
            f"The box {top},{left},{bottom},{right} is empty or reaches outside {file}, "
            f"which is {width} wide "
            f"and {height} high. Give top, left, bottom and right, in pixels."
        )
    down, across = image.shape[0] / height, image.shape[1] / width
    return round(top * down), round(left * across), round(bottom * down), round(right * across)
