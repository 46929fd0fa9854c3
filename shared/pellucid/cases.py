"""Cases: the input of one prediction each, as importers make them and methods read them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pellucid.pixels import PixelStore

Box = tuple[int, int, int, int]
"""(top, left, bottom, right) in pixels, half-open."""

Value = float | str
Role = Literal["feature", "id", "metadata", "leak"]
"""Only features are inputs. A leak is a column that gives the label away."""

GIVEN = "given:"
"""A value that a user typed is also passed under this prefix, so that a method can tell a correction."""


@dataclass(frozen=True, slots=True)
class Picture:
    """One image of a case. `pixels` and `mask` are hashes in a pixel store."""

    pixels: str
    height: int
    width: int
    modality: str = ""
    mask: str | None = None
    box: Box | None = None
    spacing_mm: float | None = None  # of square pixels
    fingerprint: str = ""  # see pellucid.data.fingerprints


@dataclass(frozen=True, slots=True)
class Case:
    """`values` holds floats for numeric columns and text for the rest; a missing value has no entry."""

    key: str
    label: str | None = None
    patient: str | None = None
    pictures: tuple[Picture, ...] = ()
    values: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Column:
    """A supplied split is the metadata column `split`, holding train, val or test."""

    name: str
    role: Role
    numeric: bool
    modality: str = ""
    family: str = ""


@dataclass(frozen=True)
class CaseSet:
    """Cases in a fixed order, with their columns and the store that holds their pixels."""

    cases: Sequence[Case]
    columns: Sequence[Column]
    pixels: "PixelStore"

    def __len__(self) -> int:
        return len(self.cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def __getitem__(self, row: int) -> Case:
        return self.cases[row]

    def take(self, rows: Iterable[int]) -> "CaseSet":
        return replace(self, cases=[self.cases[row] for row in rows])

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "feature"]
