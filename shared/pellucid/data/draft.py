"""An import as the user sees it before it is stored."""

from dataclasses import dataclass, field

from pellucid.cases import CaseSet


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, folder or row that gave no case or no mask. `reason` is a whole sentence."""

    path: str
    reason: str


@dataclass(frozen=True)
class Draft:
    """`notes` tell what was inferred. `cohort` is set for public data sets, whose patient ids are known."""

    cases: CaseSet
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    layout: str = ""
    cohort: str | None = None
    synthetic: bool = False
