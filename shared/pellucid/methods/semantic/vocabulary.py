"""Concepts and their words: the shipped file, with a user's merged into it."""

import re
import tomllib
from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from pellucid.cases import CaseSet, Value
from pellucid.errors import InputError
from pellucid.lesions.catalogue import DESCRIPTORS

Tokens = tuple[str, ...]


def tokens(text: Value) -> Tokens:
    """What is left of an entry or a name without its case, spaces and punctuation."""
    return tuple(re.findall(r"[^\W_]+", (text if isinstance(text, str) else f"{text:g}").casefold()))


class Concept(BaseModel):
    """Something that is said of a lesion, such as its shape, in one of a few words."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    meaning: str = ""
    source: Literal["image", "record"]
    paper: bool = False
    ordered: bool = False  # no word may weigh less than one before it
    columns: tuple[str, ...] = ()  # besides its own name
    descriptors: tuple[str, ...] = ()  # those, or the families, that its annotator looks at most
    cuts: tuple[float, ...] = ()  # for a number: where each word after the first starts
    limits: tuple[float, float] | None = None  # for a number: what it can be
    words: dict[str, tuple[str, ...]]  # synonyms by word, the least suspicious first

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.words) < 2:
            raise ValueError("it needs at least two words")
        if self.cuts and (sorted(set(self.cuts)) != list(self.cuts) or len(self.cuts) != len(self.words) - 1):
            raise ValueError("it needs rising cuts, one fewer than its words")
        if self.cuts and self.source == "image":
            raise ValueError('cuts are for numbers in the record, so it needs source = "record"')
        known = {name for each in DESCRIPTORS for name in (each.name, each.family)}
        if strange := set(self.descriptors) - known:
            raise ValueError(f"{min(strange)!r} is not among the descriptors: {', '.join(sorted(known))}")
        return self

    @cached_property
    def phrases(self) -> dict[Tokens, int]:
        """A word's own name wins over another word's synonym."""
        synonyms = {tokens(each): word for word, group in enumerate(self.words.values()) for each in group}
        return synonyms | {tokens(name): word for word, name in enumerate(self.words)}

    def columns_in(self, cases: CaseSet) -> list[str]:
        """Its feature columns, whose names may add their modality. Other roles are never read."""
        names = set(map(tokens, (self.name, *self.columns)))
        return [
            column.name
            for column in cases.features
            if (name := tokens(column.name)) in names
            or tuple(token for token in name if token not in tokens(column.modality)) in names
        ]

    def word(self, index: int) -> str:
        return list(self.words)[index]

    def number(self, entry: Value) -> float | None:
        """The entry as a number within the limits, if the concept is one."""
        try:
            number = float(entry)
        except ValueError:
            return None
        low, high = self.limits or (-1e300, 1e300)
        return number if self.cuts and low <= number <= high else None


class Vocabulary(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    missing: tuple[str, ...]
    fillers: tuple[str, ...]
    concepts: tuple[Concept, ...]

    def only(self, names: set[str]) -> "Vocabulary":
        kept = tuple(concept for concept in self.concepts if concept.name in names)
        return Vocabulary(missing=self.missing, fillers=self.fillers, concepts=kept)

    def is_missing(self, entry: Value) -> bool:
        return tokens(entry) in ((), *map(tokens, self.missing))

    def interpret(self, concept: Concept, entry: Value) -> int | None:
        """The most suspicious word in an entry, or None unless all of it is understood.

        Reading only the known parts would take "not spiculated" for spiculated.
        """
        if (number := concept.number(entry)) is not None:
            return bisect_right(concept.cuts, number)
        rest, found = tokens(entry), []
        while rest:
            length = next((n for n in range(len(rest), 0, -1) if rest[:n] in concept.phrases), 0)
            if length:
                found.append(concept.phrases[rest[:length]])
            elif rest[:1] not in map(tokens, self.fillers):
                return None
            rest = rest[max(length, 1) :]
        return max(found, default=None)


@lru_cache(maxsize=16)
def load_vocabulary(extension: str = "") -> Vocabulary:
    """`extension` is the text of a user's file. Its lists add to the shipped ones."""
    shipped = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    try:
        merged = _merge(shipped, tomllib.loads(extension))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The vocabulary is not a TOML file that can be read: {error}.") from None
    concepts = merged["concepts"]
    if not isinstance(concepts, dict) or not all(isinstance(each, dict) for each in concepts.values()):
        raise InputError("The vocabulary's concepts must be tables. Start each with [concepts.NAME].")
    try:
        return Vocabulary.model_validate(
            merged | {"concepts": [{**fields, "name": name} for name, fields in concepts.items()]}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        path = list(problem["loc"])
        if path[0] == "concepts":
            path[1] = list(concepts)[int(path[1])]
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"The vocabulary's {'.'.join(map(str, path))} cannot be used: {cause}.") from None


def _without(words: Mapping[str, list[str]], claims: Mapping[str, Any]) -> dict[str, list[str]]:
    """The shipped synonyms, less those that the user gives to a word."""
    claimed = {tokens(str(each)) for group in claims.values() if isinstance(group, list) for each in group}
    return {word: [each for each in group if tokens(each) not in claimed] for word, group in words.items()}


def _merge(shipped: Any, extension: Any, key: str = "") -> Any:
    if isinstance(shipped, Mapping) and isinstance(extension, Mapping):
        # Listing every word is how a user puts a new one anywhere but last.
        order = extension if shipped.keys() <= extension.keys() else {**shipped, **extension}
        if key == "words":
            shipped = _without(shipped, extension)
        both = {name: _merge(shipped[name], extension[name], name) for name in shipped.keys() & extension}
        return {name: both.get(name, extension.get(name, shipped.get(name))) for name in order}
    if isinstance(shipped, list) and isinstance(extension, list) and key not in ("cuts", "limits"):
        return shipped + extension
    return extension
