"""NIfTI, NRRD and DICOM series, of which the slice with the largest lesion area is used."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nibabel
import nrrd
import numpy as np
from nibabel.orientations import apply_orientation, io_orientation, ornt_transform

from pellucid.data import dicom
from pellucid.data.limits import check_pixels
from pellucid.data.trees import Roots, Tree, is_image
from pellucid.errors import InputError
from pellucid.pixels import Pixels

_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}


@dataclass(frozen=True)
class Volume:
    name: str
    shape: tuple[int, ...]
    affine: Pixels  # from indices to RAS
    spacing_mm: tuple[float, ...] | None
    axis: int  # along which it was sliced when acquired
    slice_at: Callable[[int], Pixels]
    patient: str | None = None
    centre_mm: Pixels | None = None  # None where the file does not place the volume in the scanner


@dataclass(frozen=True)
class Slice:
    pixels: Pixels
    mask: Pixels | None
    spacing_mm: tuple[float, ...] | None
    name: str  # empty if the volume has only this slice


def read_volume(path: Path, roots: Roots, pseudonym_key: bytes, raw: bool = False) -> Volume:
    if path.is_dir():
        return _series(path, roots, pseudonym_key, raw)
    if path.name.lower().endswith((".nii", ".nii.gz")):
        return _nifti(path)
    if path.suffix.lower() in (".nrrd", ".nhdr"):
        return _nrrd(path)
    dataset = dicom.open_dicom(path)
    _, affine = dicom.stack(path.name, [dataset])
    shape, spacing = (dataset.Columns, dataset.Rows, dicom.frames(dataset)), dicom.spacing(dataset)
    patient = dicom.pseudonym(dataset, pseudonym_key)
    return Volume(
        path.name,
        shape,
        affine,
        spacing and (*spacing[::-1], 1),
        2,
        lambda at: dicom.displayed(dataset, at, raw).swapaxes(0, 1),
        patient,
    )


def _series(folder: Path, roots: Roots, pseudonym_key: bytes, raw: bool) -> Volume:
    files = [folder / file for file in Tree(folder, roots).files if is_image(folder / file)]
    files = [file for file in files if not file.name.lower().endswith((".nii", ".nii.gz", ".nrrd"))]
    if not files:
        raise InputError(f"{folder.name} is a folder without DICOM files.")
    slices, affine = dicom.stack(folder.name, [dicom.open_dicom(file) for file in files])
    shape, spacing = (slices[0].Columns, slices[0].Rows, len(slices)), dicom.spacing(slices[0])
    patient = dicom.pseudonym(slices[0], pseudonym_key)
    return Volume(
        folder.name,
        shape,
        affine,
        spacing and (*spacing[::-1], 1),
        2,
        lambda at: dicom.displayed(slices[at], raw=raw).swapaxes(0, 1),
        patient,
        dicom.centre(slices, affine),
    )


def _nifti(path: Path) -> Volume:
    image = nibabel.load(path)
    if not isinstance(image, nibabel.Nifti1Image):
        raise InputError(f"{path.name} is not a NIfTI image.")
    check_pixels(path.name, *image.shape)
    unit = _MILLIMETRES.get(image.header.get_xyzt_units()[0], 1.0)
    spacing = [unit * float(size) for size in (*image.header.get_zooms(), 1)[:3]]
    # An identity matrix is what a script writes when it has no position to give.
    placed = (image.header["sform_code"] or image.header["qform_code"]) and (image.affine != np.eye(4)).any()
    affine = np.diag([unit, unit, unit, 1]) @ image.affine
    return _array_volume(path.name, np.asanyarray(image.dataobj), affine, spacing, bool(placed))


def _nrrd(path: Path) -> Volume:
    header = nrrd.read_header(str(path))
    if "data file" in header or "datafile" in header:
        raise InputError(f"{path.name} keeps its pixels in another file. Save it as a single .nrrd file.")
    check_pixels(path.name, *header["sizes"])
    affine, spacing = np.diag([-1.0, -1, 1, 1]), header.get("spacings")
    if "space directions" in header:
        directions = np.array(header["space directions"], float)
        spacing = np.linalg.norm(directions, axis=1)
        if directions.shape == (3, 3):
            space = str(header.get("space", "lps")).lower()
            letters = "".join(word[0] for word in space.split("-")) if "-" in space else space
            signs = [1 if letters[axis : axis + 1] == "ras"[axis] else -1 for axis in range(2)]
            origin = header.get("space origin", np.zeros(3))
            affine[:3] = np.diag([*signs, 1]) @ np.column_stack([directions.T, origin])
    stated = None if spacing is None or np.isnan(spacing).any() else [*map(float, spacing), 1.0][:3]
    return _array_volume(path.name, nrrd.read(str(path))[0], affine, stated, "space origin" in header)


def _array_volume(
    name: str, voxels: Pixels, affine: Pixels, spacing: list[float] | None, placed: bool
) -> Volume:
    if np.prod(voxels.shape[3:]) > 1 or voxels.dtype.kind not in "iufb":
        raise InputError(f"{name} holds several volumes, such as phases or channels. Export one of them.")
    voxels = voxels.reshape((*voxels.shape, 1)[:3])
    axis = _acquired_along(voxels.shape, spacing)
    centre = (affine @ [*(np.array(voxels.shape) - 1) / 2, 1])[:3] if placed else None
    sizes = None if spacing is None else tuple(spacing)
    return Volume(name, voxels.shape, affine, sizes, axis, lambda at: voxels.take(at, axis), None, centre)


def _acquired_along(shape: tuple[int, ...], spacing: list[float] | None) -> int:
    """The thickest axis, unless the last is as thick or the first two make square pixels."""
    if 1 in shape:
        return 2 - shape[::-1].index(1)
    if spacing is None or max(spacing) < 1.05 * spacing[2] or np.isclose(spacing[0], spacing[1]):
        return 2
    return int(np.argmax(spacing))


def largest_slice(volume: Volume, mask: Volume | None) -> Slice:
    """Shown as radiologists see it: the patient's left on the right, and the front or the head on top."""
    axis, count = volume.axis, volume.shape[volume.axis]
    orientation = io_orientation(volume.affine)
    position, region = 0, None
    if mask is not None:
        marked = np.stack([mask.slice_at(at) > 0 for at in range(mask.shape[mask.axis])], mask.axis)
        if mask.centre_mm is not None or not np.allclose(np.abs(mask.affine), np.eye(4)):
            marked = apply_orientation(marked, ornt_transform(io_orientation(mask.affine), orientation))
        sizes = f"{mask.name} is {_size(marked.shape)} and its image is {_size(volume.shape)}"
        if marked.shape != volume.shape:
            raise InputError(f"{sizes}. Export the mask on the image's grid.")
        if mask.centre_mm is not None and volume.centre_mm is not None:
            apart = float(np.linalg.norm(mask.centre_mm - volume.centre_mm))
            if apart > max(volume.spacing_mm or [1]) / 2:
                raise InputError(
                    f"{mask.name} lies {apart:.1f} mm away from {volume.name} in the scanner's space. "
                    "Export the mask on the image's grid."
                )
        if not marked.any():
            raise InputError(f"{sizes}, but the mask is empty. Export it with the lesion marked.")
        position = int(marked.sum(axis=tuple({0, 1, 2} - {axis})).argmax())
        region = np.asarray(marked.take(position, axis))
    elif count > 1:
        raise InputError(
            f"{volume.name} has {count} slices. Give its mask, and the slice with the largest lesion area "
            "is used."
        )
    columns, rows = sorted({0, 1, 2} - {axis}, key=lambda each: orientation[each, 0])

    def shown(plane: Pixels) -> Pixels:
        plane = plane.swapaxes(0, 1) if columns < rows else plane
        return plane[:: -int(orientation[rows, 1]), :: -int(orientation[columns, 1])]

    spacing = volume.spacing_mm and (volume.spacing_mm[rows], volume.spacing_mm[columns])
    name = f"slice {position + 1} of {count} (index {position})" if count > 1 else ""
    return Slice(shown(volume.slice_at(position)), None if region is None else shown(region), spacing, name)


def _size(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))
