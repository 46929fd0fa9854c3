"""DICOM files as a viewer shows them. Of the header, only the spacing and a pseudonym leave this module."""

import hmac
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut
from pydicom.uid import ImplicitVRLittleEndian, VLWholeSlideMicroscopyImageStorage

from pellucid.data.limits import check_pixels
from pellucid.data.rasters import whole_slide
from pellucid.errors import InputError
from pellucid.pixels import Pixels

_CENTIMETRES = 3


def open_dicom(path: Path) -> pydicom.Dataset:
    dataset = pydicom.dcmread(path, defer_size="1 MB", force=True)
    if dataset.get("SOPClassUID") == VLWholeSlideMicroscopyImageStorage:
        raise whole_slide(path.name)
    if "Rows" not in dataset:
        raise InputError(f"{path.name} is a DICOM file without an image, or is damaged.")
    check_pixels(path.name, frames(dataset), dataset.Rows, dataset.Columns)
    if "TransferSyntaxUID" not in dataset.file_meta:  # older files have no preamble, and the default syntax
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def frames(dataset: pydicom.Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def pseudonym(dataset: pydicom.Dataset, key: bytes) -> str | None:
    identity = next(
        filter(
            None,
            (str(dataset.get(tag) or "").strip() for tag in ("PatientID", "PatientName", "StudyInstanceUID")),
        ),
        None,
    )
    return identity and f"dicom-{hmac.new(key, identity.encode(), 'sha256').hexdigest()[:12]}"


def spacing(dataset: pydicom.Dataset) -> tuple[float, float] | None:
    """Millimetres between rows and between columns."""
    if stated := dataset.get("PixelSpacing") or dataset.get("ImagerPixelSpacing"):
        return float(stated[0]), float(stated[1])
    for region in dataset.get("SequenceOfUltrasoundRegions", ()):
        if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == _CENTIMETRES:
            return 10 * abs(region.PhysicalDeltaY), 10 * abs(region.PhysicalDeltaX)
    return None


def displayed(dataset: pydicom.Dataset, frame: int | None = None, raw: bool = False) -> Pixels:
    """`raw` leaves the stored values alone, as masks need: they often copy their image's window."""
    stored = pydicom.pixels.pixel_array(dataset, index=frame or 0)  # YBR comes as RGB
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored, dataset)[..., :3]
    if raw or stored.ndim == 3:
        return stored
    values = apply_modality_lut(stored, dataset)
    inverted = dataset.PhotometricInterpretation == "MONOCHROME1"
    if dataset.get("VOILUTSequence") or None not in (dataset.get("WindowCenter"), dataset.get("WindowWidth")):
        whole = np.rint(values).astype(np.int64) if dataset.get("VOILUTSequence") else values
        with np.errstate(over="ignore"):
            black, white = map(float, apply_voi_lut(np.array([-(2**30), 2**30]), dataset))
        unit = (apply_voi_lut(whole, dataset) - black) / (white - black)
        # Deeper images are shown over their own range, which would undo a window that they do not fill.
        fills = unit.min() <= 0 and unit.max() >= 1 and stored.dtype != np.uint8
        depth = np.uint16 if fills else np.uint8
        return np.rint((1 - unit if inverted else unit).clip(0, 1) * np.iinfo(depth).max).astype(depth)
    if values is stored and stored.dtype.kind == "u":
        return (2**dataset.BitsStored - 1 - stored).astype(stored.dtype) if inverted else stored
    return (-1 if inverted else 1) * values.astype(np.float32)


def stack(name: str, datasets: Sequence[pydicom.Dataset]) -> tuple[list[pydicom.Dataset], Pixels]:
    """A series' slices in order, and the affine from (column, row, slice) to RAS millimetres."""
    if len({(each.get("SeriesInstanceUID"), each.Rows, each.Columns) for each in datasets}) > 1:
        raise InputError(f"{name} holds several DICOM series. Give each a folder of its own.")
    axes = np.reshape(
        [float(each) for each in datasets[0].get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0)], (2, 3)
    )
    normal = np.cross(*axes)

    def depth(each: pydicom.Dataset) -> float:
        position = each.get("ImagePositionPatient")
        return float(normal @ np.array(position, float) if position else each.get("InstanceNumber") or 0)

    ordered = sorted(datasets, key=depth)
    if len(set(map(depth, ordered))) < len(ordered):
        raise InputError(f"{name} has several slices at one position, such as phases. Export one of them.")
    rows, columns = spacing(ordered[0]) or (1.0, 1.0)
    affine = np.eye(4)
    affine[:3, :3] = np.diag([-1, -1, 1]) @ np.column_stack([axes[0] * columns, axes[1] * rows, normal])
    return ordered, affine


def centre(slices: Sequence[pydicom.Dataset], affine: Pixels) -> Pixels | None:
    """The middle of an ordered series in RAS millimetres, if its slices say where they are."""
    ends = [each.get("ImagePositionPatient") for each in (slices[0], slices[-1])]
    if not all(ends):
        return None
    corner = np.array(ends, float).mean(axis=0) * [-1, -1, 1]
    return corner + affine[:3, :2] @ [(slices[0].Columns - 1) / 2, (slices[0].Rows - 1) / 2]
