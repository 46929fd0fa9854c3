"""What class names mean: their order, which is positive, and which match across data sets."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum

from pellucid.errors import InputError


class Severity(IntEnum):
    NORMAL = 0
    BENIGN = 1
    UNKNOWN = 2
    ATYPICAL = 3
    IN_SITU = 4
    DISEASE = 5
    MALIGNANT = 6


_NOT = r"\b(no|non|not|without|kein|sans) ?"
_CANCER = r"malig|\bmalin|bosartig|cancer|carcinom|sarcom|melanom|lymphom|invasive|metasta"
# The first that matches decides, so that a benign tumour is benign and carcinoma in situ is in situ.
_MEANINGS = [
    (severity, re.compile(pattern))
    for severity, pattern in [
        (Severity.DISEASE, rf"{_NOT}(benign|normal|healthy)"),
        (Severity.IN_SITU, rf"{_NOT}invasive|in ?situ|\b[dl]cis\b"),
        (Severity.BENIGN, rf"{_NOT}({_CANCER}|tumou?r)|\bfree$"),
        (Severity.BENIGN, r"\bbenig|\bbenin|gutartig|^(b|ben|neg|negative|false)$"),
        (Severity.NORMAL, r"\b(normal|healthy|control)|\bn$"),
        (Severity.ATYPICAL, r"atypi|dysplas|borderline|suspicious|\bpre ?(malig|cancer)|^(adh|fea)$"),
        (Severity.MALIGNANT, rf"{_CANCER}|^(m|mal|ic|idc|ilc)$"),
        (Severity.DISEASE, r"tumou?r|abnormal|disease|^(t|y|p|pos|positive|yes|true)$"),
        (Severity.BENIGN, r"^(no|non|not|without)\b"),
    ]
]
_SYNONYMS = [
    re.compile(r"b|ben|benigne?|benigno|benin|gutartig|no[nt]?(malignant|cancer|cancerous|tumou?r)"),
    re.compile(
        r"m|mal|malignant|maligne?|maligno|malignancy|malin|bosartig|cancer|cancerous|carcinoma|tumou?r"
    ),
    re.compile(r"atypical|atypia"),
    re.compile(r"normal|healthy"),
]
_ANSWERS = [{"0", "no", "false", "neg", "negative"}, {"1", "yes", "true", "pos", "positive"}]


def _words(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", letters).casefold()
    return re.sub(r"[\W_]+", " ", spaced).strip()


def _spelling(name: str) -> str:
    """What is left of a name without its case, accents and separators. Signs count: HER2+ is not HER2-."""
    return "".join(re.findall(r"^-|\+|-$", name.strip())) + _words(name).replace(" ", "")


def _lettered(names: Collection[str]) -> bool:
    """Whether the classes are merely A, B, C, so that B does not stand for benign."""
    letters = {_spelling(name) for name in names}
    return len(letters) > 1 and letters <= set("abcde")


def severities(names: Collection[str]) -> dict[str, Severity]:
    def severity(name: str) -> Severity:
        words = re.sub(r"^\d+ (?=\D)", "", _words(name))  # folders are often numbered: 0_N, 6_IC
        return next((level for level, pattern in _MEANINGS if pattern.search(words)), Severity.UNKNOWN)

    return (
        dict.fromkeys(names, Severity.UNKNOWN)
        if _lettered(names)
        else {name: severity(name) for name in names}
    )


def natural_order(name: str) -> tuple[list[str | float], str]:
    """A sort key that puts 40X before 100X."""
    pieces = re.split(r"((?:^-)?\d+(?:\.\d+)?)", name.casefold())
    return [float(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def order_classes(names: Iterable[str]) -> tuple[str, ...]:
    """From the mildest to the gravest; names that tell nothing go by their numbers and letters."""
    levels = severities(set(names))
    return tuple(sorted(levels, key=lambda name: (levels[name], natural_order(name))))


def positive_class(classes: Sequence[str], asked: str | None = None) -> int:
    """The index of the class that was asked for, or else of the gravest."""
    if asked is None:
        return classes.index(order_classes(classes)[-1])
    found = match_classes([asked], classes)
    if asked not in found:
        raise InputError(f"positive={asked}: there is no such class. Choose one of {', '.join(classes)}.")
    return classes.index(found[asked])


def positive_is_evident(classes: Sequence[str]) -> bool:
    """Whether the names alone tell which class is the gravest."""
    levels = sorted(severities(classes).values())
    return levels[-1] > levels[-2] or set(classes) == {"0", "1"}


def match_classes(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The class that each name stands for. A name with no match, or several, has no entry."""
    two_sided = len(classes) == 2 and len(names) <= 2

    def meaning(name: str) -> int | str:
        spelt = _spelling(name)
        answers = _ANSWERS if two_sided else []
        hits = [i for i, pattern in enumerate(_SYNONYMS) if pattern.fullmatch(spelt)]
        return next(iter(hits + [i for i, words in enumerate(answers) if spelt in words]), spelt)

    matches: dict[str, str] = {}
    plain_letters = _lettered(names) or _lettered(classes)
    for key in (str, _spelling) if plain_letters else (str, _spelling, meaning):
        # A class that one name spells out is not also another name's synonym: tumour beside malignant.
        taken = set(matches.values()) if key is meaning else set()
        for name in names:
            found = [other for other in classes if key(other) == key(name) and other not in taken]
            if len(found) == 1:
                matches.setdefault(name, found[0])
    return matches
