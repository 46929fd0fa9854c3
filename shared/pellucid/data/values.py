"""What one cell means."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from pellucid.cases import Box, Column, Value
from pellucid.errors import InputError

# "none" is not here: it is a finding, as in "enhancement: none".
MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", "_", ".", "na", "n/a", "n.a.", "<na>", "nan", "null", "missing", "unknown"}
    | {"not available", "not applicable", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "inf", "-inf"}
)
_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\ufeff]")
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ORNAMENTS = str.maketrans({"−": "-", "%": None, " ": None, "'": None, "’": None})


def tidy(text: str) -> str:
    """One spelling of accents and of white space."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def words(name: str) -> str:
    """A column's or folder's name without its case and punctuation: `Patient_ID` and `patientId` agree."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def fold_label(text: str) -> str:
    """Equal for spellings of one class: `Benign` and `BENIGN `, `1` and `1.0`."""
    return _WHOLE.sub(r"\1", unicodedata.normalize("NFKC", tidy(text)).casefold())


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Each text's spelling in plain lower case if that occurs, else its commonest."""
    counts = Counter(texts)
    ranked = sorted(counts, key=lambda text: (text == fold_label(text), counts[text], text))
    usual = {fold_label(text): text for text in ranked}
    return {text: _WHOLE.sub(r"\1", usual[fold_label(text)]) for text in counts}


def parse_number(text: str, decimal_mark: str = ".") -> float | None:
    """The other of point and comma may group thousands."""
    plain = text if _NUMBER.fullmatch(text) else unicodedata.normalize("NFKC", text).translate(_ORNAMENTS)
    grouping = "," if decimal_mark == "." else "."
    if grouping in plain:
        if not re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(\{grouping}\d{{3}})+(\{decimal_mark}\d*)?", plain):
            return None
        plain = plain.replace(grouping, "")
    plain = plain.replace(",", ".")
    return float(plain) if _NUMBER.fullmatch(plain) and math.isfinite(float(plain)) else None


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def parse_value(text: str, column: Column) -> Value | None:
    """A typed value as the column holds it; None if it says that the value is missing."""
    text = tidy(text)
    if text.casefold() in MISSING:
        return None
    if not column.numeric:
        return text
    as_point, as_comma = parse_number(text), parse_number(text, ",")
    if "," in text and None not in (as_point, as_comma):
        raise InputError(
            f"{column.name}={text} could be {as_comma:g} or {as_point:g}. Write it with a point."
        )
    if as_point is None and as_comma is None:
        raise InputError(f"{column.name} holds numbers, and {text!r} is not one.")
    return as_comma if as_point is None else as_point


def parse_box(text: str) -> Box:
    numbers = [parse_number(part) for part in re.split(r"[\s,;]+", text.strip("()[] "))]
    sides = [round(number) for number in numbers if number is not None]
    if len(numbers) == len(sides) == 4 and 0 <= sides[0] < sides[2] and 0 <= sides[1] < sides[3]:
        return sides[0], sides[1], sides[2], sides[3]
    raise InputError(
        f"{text!r} is not a box. Give top, left, bottom, right in pixels, such as 10,20,110,140."
    )
