"""What pages and reports are made of, beyond the blocks that methods use. Strings are still plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pellucid.plots.blocks import Block, Cell


class Phrase(str):
    """Text that may also link somewhere, carry a class's colour, or have a quieter second part."""

    href: str
    colour: str
    aside: str

    def __new__(cls, text: str, *, href: str = "", colour: str = "", aside: str = "") -> Self:
        phrase = super().__new__(cls, text)
        phrase.href, phrase.colour, phrase.aside = href, colour, aside
        return phrase


@dataclass(frozen=True)
class Heading:
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Problem:
    text: str


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, Cell]]


@dataclass(frozen=True)
class Bars:
    """Labelled shares from 0 to 1. Each label gives the colour, and its aside the figure."""

    shares: Sequence[tuple[Phrase, float]]


@dataclass(frozen=True)
class Confusion:
    """True class by predicted class."""

    classes: Sequence[Phrase]
    counts: Sequence[Sequence[int]]
    hrefs: Mapping[tuple[int, int], str]
    chosen: tuple[int, int] | None = None


@dataclass(frozen=True)
class Verdict:
    kind: Literal["confident", "withheld"]
    headline: Phrase
    detail: str
    probabilities: Bars


@dataclass(frozen=True)
class Row:
    """Columns side by side."""

    columns: "Sequence[Sequence[Element]]"


Element = Block | Heading | Problem | Bullets | Facts | Bars | Confusion | Verdict | Row
