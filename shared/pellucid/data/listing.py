"""What a layout says is there, before any image is decoded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.cases import Box, Column, Value
from pellucid.data.draft import Skipped


@dataclass(frozen=True, slots=True)
class ImageFile:
    path: Path
    mask: Path | None = None
    box: Box | None = None
    modality: str = ""
    spacing_mm: float | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    label: str | None = None
    patient: str | None = None
    files: tuple[ImageFile, ...] = ()
    values: Mapping[str, Value] = field(default_factory=dict)


@dataclass
class Listing:
    layout: str
    entries: list[Entry] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cohort: str | None = None
