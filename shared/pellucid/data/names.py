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
PATIENT = tuple(
    f"{person}{suffix}"
    for person in ("patient", "subject", "participant")
    for suffix in ("", " id", "id", " number", " no", " nr", " code", " name")
) + ("pid", "mrn")
CASE = ("case",)
ID = ("id", "case id", "caseid", "sample id", "lesion id", "sample", "name")
SPACING = ("spacing mm", "pixel spacing mm", "pixel size mm", "pixel spacing")
SPLIT = ("split", "set", "subset", "partition")
HEADER_NAMES = frozenset(IMAGE + LABEL + PATIENT + CASE + ID)

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}

_ROLE_WORDS: dict[Role, re.Pattern[str]] = {
    "id": re.compile(r"\b(id|uid|path|filename|accession|name)$|^(index|row|no|nr|number|unnamed \d+)$"),
    "leak": re.compile(
        r"\b(label|class|target|classification|diagnosis|pathology|histology|biopsy|verification|outcome|"
        r"bi ?rads|assessment|interpretation|findings|subtype|grade|stage|malignant|malignancy)\b"
    ),
    "metadata": re.compile(
        r"\b(split|fold|site|cent(er|re)$|hospital|institution|scanner|machine|manufacturer|vendor|magnification|"
        r"view|side|laterality|date|slide|batch|source|folder|notes?|comments?|synthetic|modality)\b"
    ),
}
_BIRADS_DESCRIPTOR = re.compile(r"\b(density|shape|margins?)\b")
_MOST_WORDS = 4  # longer names are those of measurements, such as radiomic features


def role_by_name(name: str, numeric: bool) -> Role | None:
    if (numeric and name.count(" ") >= _MOST_WORDS) or _BIRADS_DESCRIPTOR.search(name):
        return None
    return next((role for role, pattern in _ROLE_WORDS.items() if pattern.search(name)), None)
