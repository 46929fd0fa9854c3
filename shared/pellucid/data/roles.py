"""What each column is for, judged by its name and by how it relates to the label."""

import re
from collections.abc import Sequence

from pellucid.cases import Role, Value
from pellucid.data.values import fold_name

LABEL = (
    "label",
    "class",
    "target",
    "classification",
    "diagnosis",
    "pathology",
    "outcome",
    "severity",
    "category",
    "labels",
    "y",
)
PATIENT = (
    "patient",
    "patient id",
    "subject",
    "subject id",
    "patient number",
    "patient no",
    "pid",
    "participant",
    "participant id",
    "mrn",
)
CASE = ("case", "case id", "lesion id")
IMAGE = (
    "image",
    "image path",
    "image file",
    "image filename",
    "image name",
    "file",
    "filename",
    "file path",
    "path",
    "img",
    "image id",
)
MASK = ("mask", "mask path", "mask file", "mask filename", "mask name", "segmentation")
BOX = ("box", "bbox", "bounding box")
SPACING = ("spacing_mm", "pixel spacing mm", "pixel size mm")
SPLIT = ("split", "set", "subset", "partition")
ID = ("id", "sample id", "sample", "name")

_ID_WORDS = {"id", "uid", "uuid", "mrn", "accession", "unnamed", "path", "filename"}
_ID_NAMES = {
    "index",
    "row",
    "no",
    "nr",
    "number",
    "#",
    "case",
    "lesion",
    "image",
    "mask",
    "slide",
    "dob",
    "dateofbirth",
    "patientname",
    "firstname",
    "lastname",
    "surname",
}
_LEAK_WORDS = {
    *(
        "diagnosis",
        "dx",
        "pathology",
        "histology",
        "histopathology",
        "biopsy",
        "birads",
        "assessment",
        "grade",
    ),
    *("subtype", "interpretation", "verification", "malignant", "malignancy", "benign", "label", "outcome"),
}
_METADATA_WORDS = {
    *(
        "site",
        "centre",
        "hospital",
        "institution",
        "scanner",
        "machine",
        "vendor",
        "manufacturer",
        "magnification",
    ),
    *(
        "batch",
        "cohort",
        "dataset",
        "source",
        "split",
        "fold",
        "folder",
        "date",
        "view",
        "side",
        "laterality",
    ),
    *(
        "note",
        "notes",
        "comment",
        "comments",
        "reader",
        "annotator",
        "stain",
        "synthetic",
        "modality",
        "diagnostics",
    ),
}
_METADATA_NAMES = {"center", "mag", "zoom", "year", "slice", "series", "study", "lab", "group"}
_RECORD_WORDS = {"age", "density", "shape", "margin", "margins", "texture", "enhancement", "echogenicity"}
_FEWEST_CASES = 20


def role_by_name(name: str) -> Role:
    folded = fold_name(name)
    words = _words(name)
    # Radiomics has features called Id (inverse difference), and BI-RADS also names the density scale.
    if "glcm" in words or (words & _RECORD_WORDS and not words & {"diagnosis", "id"}):
        return "feature"
    if words & _ID_WORDS or folded in _ID_NAMES or folded in map(fold_name, (*PATIENT, *CASE, *ID)):
        return "id"
    if words & _METADATA_WORDS or folded in _METADATA_NAMES:
        return "metadata"
    if (words & _LEAK_WORDS or "birads" in folded or folded in LABEL[:-1]) and "history" not in words:
        return "leak"
    return "feature"


def role_by_content(name: str, values: Sequence[Value | None], labels: Sequence[str | None]) -> Role:
    """For a column whose name says nothing: an id if no word repeats, a leak if it fixes the label."""
    present = [value for value in values if value is not None]
    distinct = set(present)
    if _words(name) & _RECORD_WORDS or len(present) < _FEWEST_CASES:
        return "feature"
    if len(distinct) == len(present) and isinstance(present[0], str):
        return "id"
    if len(distinct) > len(present) / 5 or len(present) < len(values) / 2:
        return "feature"
    pairs = {pair for pair in zip(values, labels, strict=True) if None not in pair}
    fixes_label = len(pairs) == len({value for value, _ in pairs}) and len({label for _, label in pairs}) > 1
    return "leak" if fixes_label else "feature"


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
