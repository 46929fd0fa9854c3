"""NIfTI and NRRD volumes, and the one slice of a volume that stands for its lesion."""

import gzip
import struct
from dataclasses import dataclass
from typing import IO

import nibabel
import nrrd
import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

from pellucid.data.files import File
from pellucid.data.limits import check_pixels
from pellucid.data.scans import Plane, Volume
from pellucid.errors import InputError
from pellucid.pixels import Pixels

_NIFTI_UNITS_MM = {"meter": 1000.0, "micron": 0.001}
_NIFTI_2_HEADER = (struct.pack("<i", 540), struct.pack(">i", 540))
_NRRD_SIGNS = {
    "right-anterior-superior": (1, 1, 1),
    "RAS": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "LAS": (-1, 1, 1),
}
_VIEWS = ("sagittal", "coronal", "axial")


@dataclass(frozen=True)
class Slice:
    plane: Plane
    region: NDArray[np.bool_] | None
    name: str


def read_nifti(file: File) -> Volume:
    with file.reading("NIfTI") as packed:
        stream: IO[bytes] | gzip.GzipFile = (
            gzip.GzipFile(fileobj=packed, mode="rb") if file.suffix == ".nii.gz" else packed
        )
        kind = nibabel.Nifti2Image if stream.read(4) in _NIFTI_2_HEADER else nibabel.Nifti1Image
        stream.seek(0)
        image = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)  # type: ignore[dict-item]
        header = image.header
        check_pixels(str(file), *image.shape)
        voxels = _three_axes(file, np.asarray(image.dataobj))
        unit = _NIFTI_UNITS_MM.get(header.get_xyzt_units()[0], 1.0)
        if not (header["sform_code"] or header["qform_code"]):
            return Volume(voxels, None, tuple(float(size) * unit for size in (*header.get_zooms(), 1)[:3]))
        return _placed(voxels, np.diag([unit, unit, unit, 1]) @ image.affine)


def read_nrrd(file: File) -> Volume:
    with file.reading("NRRD") as stream:
        header = nrrd.read_header(stream)
        check_pixels(str(file), *header["sizes"])
        # The reader would open a detached data file itself, past the limits on where files may lie.
        detached = header.pop("data file", None) or header.pop("datafile", None)
        if detached:
            with (file.parent / detached).reading("NRRD data") as data:
                voxels = nrrd.read_data(header, data)
        else:
            voxels = nrrd.read_data(header, stream)
        directions = np.asarray(header.get("space directions", ()), float)
        if directions.shape != (3, 3) or not np.isfinite(directions).all():
            sizes = (
                np.linalg.norm(directions, axis=1) if directions.size else header.get("spacings", [np.nan])
            )
            spacing = tuple(map(float, (*sizes, 1)[:3])) if np.isfinite(sizes).all() else None
            return Volume(_three_axes(file, voxels), None, spacing)
        affine = np.eye(4)
        affine[:3] = np.column_stack([directions.T, header.get("space origin", np.zeros(3))])
        return _placed(voxels, np.diag([*_NRRD_SIGNS.get(header.get("space"), (-1, -1, 1)), 1]) @ affine)


def _three_axes(file: File, voxels: Pixels) -> Pixels:
    if voxels.dtype.kind not in "iuf" or voxels.ndim < 2 or np.prod(voxels.shape[3:]) > 1:
        raise InputError(
            f"{file} ({_size(voxels)}) holds several time points or channels. Export the "
            "one to use as a grey volume."
        )
    return voxels.reshape((*voxels.shape, 1)[:3])


def _placed(voxels: Pixels, affine: NDArray[np.float64]) -> Volume:
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise ValueError("its header gives no usable orientation")
    return Volume(voxels, affine, tuple(np.linalg.norm(affine[:3, :3], axis=0).tolist()))


def aligned(name: str, mask: Volume, image: Volume) -> Pixels:
    """The mask's voxels in the image's order. Tools save one grid with its axes in any order and direction."""
    voxels, drift = mask.voxels, 0.0
    # An identity matrix is what a script writes when it has no position to give.
    if image.affine is not None and mask.affine is not None and not np.array_equal(mask.affine, np.eye(4)):
        turn = orientations.ornt_transform(*map(orientations.io_orientation, (mask.affine, image.affine)))
        voxels = orientations.apply_orientation(voxels, turn)
        to_image = np.linalg.solve(
            image.affine, mask.affine @ orientations.inv_ornt_aff(turn, mask.voxels.shape)
        )
        corners = np.vstack(
            [np.indices((2, 2, 2)).reshape(3, -1) * (np.c_[list(voxels.shape)] - 1), np.ones(8)]
        )
        drift = np.abs(to_image @ corners - corners).max()
    if voxels.shape != image.voxels.shape:
        raise InputError(
            f"{name} is {_size(voxels)} but its image is {_size(image.voxels)}. Export the "
            "mask at the image's size."
        )
    if drift > 0.5:
        raise InputError(
            f"{name} lies up to {drift:.1f} voxels away from its image in the scanner's space. "
            "Resample the mask onto the image."
        )
    return voxels


def lesion_slice(name: str, image: Volume, region: NDArray[np.bool_] | None) -> Slice:
    """The slice with the largest lesion area, in the plane in which the volume is sharpest."""
    shape, spacing = image.voxels.shape, image.spacing_mm
    layout = None if image.affine is None else orientations.io_orientation(image.affine)
    axis = _slice_axis(shape, spacing, layout)
    if region is None and shape[axis] > 1:
        raise InputError(
            f"{name} is a volume of {shape[axis]} slices. Give it a mask, which picks "
            "the slice with the lesion."
        )
    others = [other for other in range(3) if other != axis]
    index = 0 if region is None else int(region.sum(axis=tuple(others)).argmax())
    columns, rows = others if layout is None else sorted(others, key=lambda other: layout[other, 0])

    def cut(voxels: Pixels) -> Pixels:
        if layout is not None:  # as radiologists look: indices grow to the left, the back and the feet
            voxels = np.flip(voxels, [other for other in others if layout[other, 1] > 0])
        return voxels.transpose(axis, rows, columns)[index].copy()

    view = "" if layout is None else f"{_VIEWS[int(layout[axis, 0])]} "
    in_plane = (spacing[rows], spacing[columns]) if spacing and min(spacing) > 0 else None
    plane = Plane(cut(image.voxels), spacing_mm=in_plane, patient_id=image.patient_id)
    return Slice(plane, None if region is None else cut(region), f"{view}slice {index + 1} of {shape[axis]}")


def _slice_axis(shape: tuple[int, ...], spacing: tuple[float, ...] | None, layout: Pixels | None) -> int:
    if 1 in shape:
        return 2 - shape[::-1].index(1)
    if spacing:
        finest, middle, coarsest = sorted(spacing)
        if coarsest > 1.05 * middle:
            return spacing.index(coarsest)
        if middle > 1.05 * finest and coarsest < 1.001 * middle:  # thin slices of square pixels
            return spacing.index(finest)
    return 2 if layout is None else layout[:, 0].tolist().index(2)


def _size(voxels: Pixels) -> str:
    return " × ".join(map(str, voxels.shape))
