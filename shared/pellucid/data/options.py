"""What a user may say about an import."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.cases import Role

# Without a key from the caller, pseudonyms hold within one process and cannot be traced afterwards.
_PROCESS_KEY = secrets.token_bytes(32)


@dataclass(frozen=True)
class ImportOptions:
    label: str | None = None
    """The column that holds the class, where its name is not a usual one."""
    patient: str | None = None
    """The column that names the patient, likewise."""
    labelled: bool = True
    """False for cases to predict, which need no class and may be one image or a flat folder."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """Roles by column name, in place of the inferred ones."""
    groups: Path | None = None
    """A table that gives each column's modality and family."""
    spacing_mm: float | None = None
    """The pixel size of images that do not state theirs."""
    pseudonym_key: bytes = field(default=_PROCESS_KEY, repr=False)
    """The secret under which DICOM patient ids become pseudonyms."""
    roots: tuple[Path, ...] | None = None
    """When set, no file outside these folders is opened."""
