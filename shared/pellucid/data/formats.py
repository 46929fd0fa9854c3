"""Which files are images or tables, and which decoder reads each."""

from pellucid.data import dicom, volumes
from pellucid.data.files import File
from pellucid.data.rasters import read_raster
from pellucid.data.scans import Plane, Volume, whole_slide
from pellucid.errors import InputError

TABLES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".txt", ".data")
_RASTERS = (
    ".png",
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".bmp",
    ".tif",
    ".tiff",
    ".pgm",
    ".ppm",
    ".pbm",
    ".pnm",
    ".webp",
    ".gif",
    ".jp2",
)
_SLIDES = (
    ".svs",
    ".ndpi",
    ".mrxs",
    ".scn",
    ".vms",
    ".vmu",
    ".bif",
    ".svslide",
    ".isyntax",
    ".czi",
    ".vsi",
    ".qptiff",
)
_NIFTI = (".nii", ".nii.gz")
_NRRD = (".nrrd", ".nhdr")
IMAGES = (*_RASTERS, *dicom.SUFFIXES, *_NIFTI, *_NRRD, *_SLIDES)


def is_image(file: File) -> bool:
    return file.suffix in IMAGES or is_dicom(file)


def is_dicom(file: File) -> bool:
    """Scanners write files with no extension, or named by a dotted number."""
    if file.suffix in (*IMAGES, *TABLES):
        return file.suffix in dicom.SUFFIXES
    try:
        with file.reading("DICOM") as stream:
            return dicom.has_dicom_mark(stream)
    except InputError:
        return False


def decode(file: File, raw: bool = False) -> Plane | Volume:
    """A folder is a DICOM series. `raw` is for masks, whose values no window may change."""
    if file.suffix in _SLIDES:
        raise whole_slide(str(file))
    if file.suffix in _NIFTI:
        return volumes.read_nifti(file)
    if file.suffix in _NRRD:
        return volumes.read_nrrd(file)
    if file.source.entries(file.path):
        slices = [child for child in file.files() if not child.is_clutter and is_dicom(child)]
        if not slices:
            raise InputError(
                f"{file} is a folder with no DICOM files in it. Name an image or one series' folder."
            )
        return dicom.read_series(file, slices, raw) if len(slices) > 1 else decode(slices[0], raw)
    with file.reading("an image") as stream:
        if dicom.has_dicom_mark(stream):
            return dicom.read_dicom(str(file), stream, raw)
        return read_raster(str(file), stream)
