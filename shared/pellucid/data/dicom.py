"""DICOM images and series as a viewer shows them. Of the header, only spacing and patient id come out."""

import hashlib
import hmac
import io
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.multival import MultiValue
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, pixel_array
from pydicom.uid import ImplicitVRLittleEndian, VLWholeSlideMicroscopyImageStorage

from pellucid.data.files import File
from pellucid.data.limits import check_pixels
from pellucid.data.scans import Plane, Volume, whole_slide
from pellucid.errors import InputError
from pellucid.pixels import Pixels

SUFFIXES = (".dcm", ".dicom", ".ima")
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_ANONYMOUS = {"", "anon", "anonymous", "anonymized", "anonymised", "unknown", "none", "removed"}
_REGION_IN_CENTIMETRES = 3


def has_dicom_mark(stream: IO[bytes]) -> bool:
    """The standard's mark, or the first tag of a file from before the mark was required."""
    head = stream.read(132)
    stream.seek(0)
    return head[128:] == b"DICM" or (head[:2] == b"\x08\0" and head[3:4] == b"\0")


def pseudonym(patient_id: str, key: bytes) -> str:
    return "patient-" + hmac.new(key, patient_id.encode(), hashlib.sha256).hexdigest()[:16]


def read_dicom(name: str, stream: IO[bytes], raw: bool) -> Plane:
    """`raw` leaves stored values alone, as masks need: they often copy their image's window."""
    dataset = _dataset(name, stream)
    values = _decoded(dataset)
    shown = values if raw else _shown(_real_values(values, dataset), dataset)
    return Plane(shown, spacing_mm=_spacing(dataset), patient_id=_patient_id(dataset))


def read_series(folder: File, files: Sequence[File], raw: bool) -> Volume:
    """One grey slice a file, ordered by position rather than by name, and all under one window."""
    slices = []
    for file in files:
        with file.reading("DICOM") as stream:
            dataset = _dataset(str(file), stream)
            check_pixels(str(folder), dataset.Columns, dataset.Rows, len(files))
            values = _decoded(dataset)
            del dataset.PixelData
            slices.append((dataset, values if raw else _real_values(values, dataset)))
    kinds = {(dataset.get("SeriesInstanceUID"), values.shape) for dataset, values in slices}
    if len(kinds) > 1 or slices[0][1].ndim != 2:
        raise InputError(
            f"{folder} does not hold one series of grey slices. Give each series its own folder."
        )
    with folder.blamed("a DICOM series"):
        order, affine = _geometry(str(folder), [dataset for dataset, _ in slices])
        middle = slices[order[len(order) // 2]][0]
        voxels = np.stack([slices[index][1].T for index in order], axis=-1)
        spacing = _spacing(middle)
        step = 1.0 if affine is None else float(np.linalg.norm(affine[:3, 2]))
        return Volume(
            voxels if raw else _shown(voxels, middle),
            affine,
            (spacing[1], spacing[0], step) if spacing else None,
            _patient_id(middle),
        )


def series_of(file: File) -> str | None:
    """The series of a CT, MR or PET slice. Other images, such as mammograms, stand alone."""
    with file.reading("DICOM") as stream:
        header = pydicom.dcmread(stream, force=True, stop_before_pixels=True)
        return header.get("SeriesInstanceUID") if header.get("ImagePositionPatient") else None


def _dataset(name: str, stream: IO[bytes]) -> pydicom.Dataset:
    header = pydicom.dcmread(stream, force=True, stop_before_pixels=True)
    if header.get("SOPClassUID") == VLWholeSlideMicroscopyImageStorage:
        raise whole_slide(name)
    if not header.get("Rows"):
        raise InputError(f"{name} is a DICOM file without an image, such as a report. Leave it out.")
    check_pixels(name, header.Columns, header.Rows)
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise InputError(
            f"{name} holds {header.NumberOfFrames} frames, and nothing says which to use. "
            "Export the one that shows the finding, or the volume as NIfTI with a mask."
        )
    stream.seek(0)
    dataset = pydicom.dcmread(io.BytesIO(stream.read()), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def _decoded(dataset: pydicom.Dataset) -> Pixels:
    values = pixel_array(dataset)  # YBR comes back as RGB
    if dataset.PhotometricInterpretation != "PALETTE COLOR":
        return values
    colours = apply_color_lut(values, dataset)[..., :3]
    # Sixteen-bit tables mostly hold eight-bit colours.
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def _holder(dataset: pydicom.Dataset, sequence: str) -> pydicom.Dataset:
    """Enhanced objects keep in a functional group what others keep at the top."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if dataset.get(groups) and dataset[groups][0].get(sequence):
            return dataset[groups][0][sequence][0]
    return dataset


def _real_values(values: Pixels, dataset: pydicom.Dataset) -> Pixels:
    if values.ndim == 3:
        return values
    real = apply_modality_lut(values, _holder(dataset, "PixelValueTransformationSequence"))
    return values if np.array_equal(real, values) else real.astype(np.float32)


def _shown(values: Pixels, dataset: pydicom.Dataset) -> Pixels:
    if not dataset.PhotometricInterpretation.startswith("MONOCHROME"):
        return values
    brightness = _windowed(values, dataset)
    if brightness is not None:
        depth = np.uint8 if dataset.BitsAllocated <= 8 else np.uint16
        values = np.rint(brightness * np.iinfo(depth).max).astype(depth)
    if dataset.PhotometricInterpretation != "MONOCHROME1":
        return values
    if brightness is None and values.dtype.kind == "u":
        return max(2**dataset.BitsStored - 1, values.max()) - values
    return -values if values.dtype.kind == "f" else ~values


def _windowed(values: Pixels, dataset: pydicom.Dataset) -> NDArray[np.float32] | None:
    """Brightness from 0 to 1 under the file's first look-up table or window (PS3.3, C.11.2)."""
    if dataset.get("VOILUTSequence"):
        bits = dataset.VOILUTSequence[0].LUTDescriptor[2]
        return np.clip(apply_voi(values.astype(np.int32), dataset) / np.float32(2**bits - 1), 0, 1)
    holder = _holder(dataset, "FrameVOILUTSequence")
    centre, width = _first(holder.get("WindowCenter")), _first(holder.get("WindowWidth"))
    if centre is None or width is None or width <= 0:
        return None
    function = holder.get("VOILUTFunction") or "LINEAR"
    if function == "LINEAR":
        centre, width = centre - 0.5, max(width - 1, 1e-6)
    offset = (values.astype(np.float32) - centre) / width
    return (1 + np.tanh(2 * offset)) / 2 if function == "SIGMOID" else np.clip(offset + 0.5, 0, 1)


def _first(value: Any) -> float | None:
    value = value[0] if isinstance(value, MultiValue) else value
    return None if value in (None, "") else float(value)


def _spacing(dataset: pydicom.Dataset) -> tuple[float, float] | None:
    stated = _holder(dataset, "PixelMeasuresSequence").get("PixelSpacing") or dataset.get(
        "ImagerPixelSpacing"
    )
    for region in dataset.get("SequenceOfUltrasoundRegions") or ():
        units = {region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection")}
        if not stated and units == {_REGION_IN_CENTIMETRES}:
            stated = [10 * abs(region.PhysicalDeltaY), 10 * abs(region.PhysicalDeltaX)]
    sizes = np.atleast_1d(np.asarray(stated or 0, float))
    return (float(sizes[0]), float(sizes[-1])) if sizes.min() > 0 else None


def _patient_id(dataset: pydicom.Dataset) -> str | None:
    stated = str(dataset.get("PatientID") or "").strip()
    return None if stated.lower() in _ANONYMOUS else stated


def _geometry(name: str, slices: Sequence[pydicom.Dataset]) -> tuple[list[int], NDArray[np.float64] | None]:
    if not all(one.get("ImagePositionPatient") and one.get("ImageOrientationPatient") for one in slices):
        numbers = [one.get("InstanceNumber") for one in slices]
        if None in numbers or len(set(numbers)) < len(numbers):
            raise InputError(f"{name} has slices with no position or number. Export the series as NIfTI.")
        return np.argsort(numbers).tolist(), None
    across, down = np.asarray(slices[0].ImageOrientationPatient, float).reshape(2, 3)
    positions = np.array([one.ImagePositionPatient for one in slices], float)
    heights = positions @ np.cross(across, down)
    order = np.argsort(heights)
    gaps = np.diff(heights[order])
    if gaps.min() < 1e-3:
        raise InputError(
            f"{name} has several images of one slice, as a dynamic series does. "
            "Put the time point to use in a folder of its own."
        )
    if gaps.max() > 1.5 * gaps.min():
        raise InputError(f"{name} has unevenly spaced slices, so some may be missing. Copy the whole series.")
    between_rows, between_columns = _spacing(slices[0]) or (1.0, 1.0)
    step = (positions[order[-1]] - positions[order[0]]) / len(gaps)
    affine = np.eye(4)
    affine[:3] = np.column_stack([across * between_columns, down * between_rows, step, positions[order[0]]])
    return order.tolist(), _LPS_TO_RAS @ affine
