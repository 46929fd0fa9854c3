"""The form to which every kind of input is brought: a manifest, with what is known about its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pellucid.cases import Role
from pellucid.data.draft import Skipped
from pellucid.data.files import File
from pellucid.data.tables import Table


@dataclass(frozen=True)
class Layout:
    """Paths in the table are relative to `folder`. Without one, the table stands alone and names no files."""

    name: str
    table: Table
    folder: File | None
    roles: Mapping[str, Role] = field(default_factory=dict)
    modalities: Mapping[str, str] = field(default_factory=dict)
    spacing_mm: float | None = None
    cohort: str | None = None
    notes: Sequence[str] = ()
    skipped: Sequence[Skipped] = ()
