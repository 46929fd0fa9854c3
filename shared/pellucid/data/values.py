"""Cells as people type them: missing values, spellings, numbers and boxes."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from pellucid.cases import Box, Column, Value
from pellucid.errors import InputError

Mark = Literal[".", ","]
"""A decimal mark."""

MISSING = frozenset(
    {"", "?", "_", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "<na>", "null", "missing", "unknown"}
    | {"not available", "not applicable", "inf", "-inf", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
)
_SPLITS = {
    **dict.fromkeys(["train", "training", "trainset", "trainingset"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "valset", "validationset"], "val"),
    **dict.fromkeys(["test", "testing", "testset", "holdout"], "test"),
}
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
_UNIT = re.compile(r"(.*\d) ?(%|mm|cm|µm|ml|years?|yrs?|y)", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\ufeff"))


def tidy(text: str) -> str:
    """Without stray spaces and invisible marks, and with accents in one form."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def fold(text: str) -> str:
    """What spellings that differ only in case or spacing have in common."""
    return tidy(text).casefold()


def fold_label(text: str) -> str:
    """What all spellings of one class have in common: `Benign`, `benign ` and `BENIGN`; `1` and `1.0`."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(text))


def fold_name(name: str) -> str:
    """What all spellings of a column's name have in common: `Patient ID`, `patient_id` and `PatientID`."""
    return re.sub(r"[\s_\-]+", "", fold(name))


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """One spelling for each that was seen: the plain lower-case one if it occurs, else the commonest."""
    counts, groups = Counter(texts), defaultdict(list)
    for text in counts:
        groups[fold_label(text)].append(text)
    chosen = {}
    for folded, group in groups.items():
        best = min(group, key=lambda text: (tidy(text) != folded, -counts[text], text))
        chosen.update(dict.fromkeys(group, tidy(best) if fold(best) == folded else folded))
    return chosen


def split_name(text: str) -> str | None:
    """train, val or test, for the names that those go by."""
    return _SPLITS.get(fold_name(text))


def number(text: str, mark: Mark) -> float | None:
    """The value of a number written with this decimal mark, thousands grouped or not."""
    text = text.replace("−", "-")
    if not _NUMBERS[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def without_unit(text: str) -> tuple[str, str]:
    """`12 mm` as ("12", "mm")."""
    match = _UNIT.fullmatch(text)
    return (match[1], match[2].lower()) if match else (text, "")


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def parse_value(text: str, column: Column) -> Value | None:
    """One typed value of a known column, or None where it is missing."""
    text = tidy(text)
    if is_missing(text):
        return None
    if not column.numeric:
        return text
    point, comma = number(text, "."), number(text, ",")
    if point is None and comma is None:
        raise InputError(
            f"{column.name} holds numbers, and '{text}' is not one. Give a number, such as 12.5."
        )
    if "," in text and point is not None and comma is not None:
        raise InputError(
            f"'{text}' for {column.name} may mean {point:g} or {comma:g}. Write it without the comma."
        )
    return comma if point is None else point


def parse_box(text: str) -> Box:
    """`top,left,bottom,right` in pixels, with any brackets and separators."""
    sides = [number(part, ".") for part in re.split(r"[\s,;]+", text.strip("()[] "))]
    if len(sides) != 4 or None in sides:
        raise InputError(
            f"The box '{text}' is not four numbers. Write it as top,left,bottom,right, in pixels."
        )
    top, left, bottom, right = (round(side or 0) for side in sides)
    return top, left, bottom, right
