"""What the method stores for pages to read: a run's findings and a case's evidence."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pellucid.cases import Box
from pellucid.documents import Document
from pellucid.fca.bitsets import Flags
from pellucid.fca.rules import RuleFigures
from pellucid.vision.geometry import Layout

LATTICE, COLUMNS, EXTRACTOR = "lattice", "columns", "extractor"
"""Parts of a model."""

MapKind = Literal["exact", "grad-cam", "grad-cam++"]


class Patch(BaseModel):
    case: str
    pixels: str
    box: Box


class Attribute(BaseModel):
    """One of the final model's."""

    id: str
    favours: str
    in_images: bool
    recurs: int  # in how many folds
    gallery: list[Patch] = []


class Findings(BaseModel):
    extractor: str  # as fitted, which an earlier run's attributes may have settled
    network: str | None
    kept: bool  # whether the attributes are an earlier run's
    attributes: list[Attribute]
    matches: dict[str, list[int | None]]  # by fold: for each of its attributes, the final model's like it
    rules: RuleFigures  # each fold's own rules on its held-out cases
    unexplained: int  # held-out predictions whose deciding concept did not hold
    redundancy: float
    closest_pair: float

    def to_document(self) -> Document:
        return Document(self.model_dump(mode="json"))

    @classmethod
    def from_document(cls, document: Document) -> "Findings":
        return cls.model_validate(document.data)


@dataclass(frozen=True, eq=False)
class Evidence:
    """All but `row` are about the image's attributes."""

    row: Flags
    pixels: str | None = None
    layout: Layout | None = None
    kind: MapKind = "exact"
    maps: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # by position
    levels: NDArray[np.float32] = field(
        default_factory=lambda: np.zeros(0, np.float32)
    )  # score over threshold
    warning: str | None = None

    def to_document(self) -> Document:
        layout = self.layout.to_json() if self.layout else None
        data = {"pixels": self.pixels, "layout": layout, "kind": self.kind, "warning": self.warning}
        return Document(data, {"row": self.row, "maps": self.maps, "levels": self.levels})

    @classmethod
    def from_document(cls, document: Document) -> "Evidence":
        data, arrays = document.data, document.arrays
        layout = Layout.from_json(data["layout"]) if data["layout"] else None
        return cls(
            arrays["row"],
            data["pixels"],
            layout,
            data["kind"],
            arrays["maps"],
            arrays["levels"],
            data["warning"],
        )
