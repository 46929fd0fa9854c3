"""What columns are usually called, in the spelling of `values.words`. Earlier names win."""

import re

from pellucid.cases import Role

IMAGE = (
    "image",
    "image path",
    "image file",
    "image filename",
    "image name",
    "img",
    "file",
    "filename",
    "file name",
    "path",
    "filepath",
    "file path",
)
MASK = ("mask", "mask path", "mask file", "mask filename", "segmentation")
LABEL = (
    "label",
    "class",
    "target",
    "classification",
    "pathology",
    "diagnosis",
    "severity",
    "malignant",
    "malignancy",
    "outcome",
    "y",
)
_PERSONS = ("patient", "subject", "participant")
_NUMBERINGS = ("", " id", "id", " number", " no", " nr", " code", " name")
PATIENT = (*(person + numbering for person in _PERSONS for numbering in _NUMBERINGS), "pid", "mrn")
CASE = ("case",)
ID = ("id", "case id", "caseid", "sample id", "lesion id", "sample", "name")
SPACING = ("spacing mm", "pixel spacing mm", "pixel size mm", "pixel spacing")
SPLIT = ("split", "set", "subset", "partition")
HEADER_NAMES = frozenset(IMAGE + LABEL + PATIENT + CASE + ID)

SUMMARIES = frozenset(["total", "totals", "sum", "mean", "average", "median", "sd", "std", "min", "max"])
DIAGNOSES = frozenset(["benign", "malignant", "atypical", "normal", "healthy", "tumor", "tumour", "cancer"])

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}

_ROLE_WORDS: dict[Role, re.Pattern[str]] = {
    "id": re.compile(
        r"\b(id|uid|path|filename|accession|name|patient|subject)$|"
        r"^(index|row|no|nr|number|unnamed \d+)$|"
        r"^(patient|subject|case|pat) ?(id|no|nr|num|number|code|key)\b"
    ),
    "leak": re.compile(
        r"\b(label|class|target|classification|diagnosis|pathology|histology|biopsy|verification|outcome|"
        r"bi ?rads|assessment|interpretation|findings|subtype|grade|stage|malignant|malignancy)\b"
    ),
    "metadata": re.compile(
        r"\b(split|fold|site|cent(er|re)$|hospital|institution|scanner|machine|manufacturer|vendor|"
        r"magnification|view|side|laterality|date|slide|batch|source|folder|notes?|comments?|remarks?|"
        r"synthetic|modality)\b"
    ),
}
# BI-RADS names the density scale too, and radiomics has a texture feature called Id.
_RECORD = re.compile(r"\b(density|shape|margins?|age|history|glcm)\b")
_MOST_WORDS = 4  # longer names are those of measurements, such as radiomic features


def role_by_name(name: str, numeric: bool) -> Role | None:
    if name.startswith("diagnostics "):  # pyradiomics' record of how it was run
        return "metadata"
    if (numeric and name.count(" ") >= _MOST_WORDS) or _RECORD.search(name):
        return None
    return next((role for role, pattern in _ROLE_WORDS.items() if pattern.search(name)), None)
