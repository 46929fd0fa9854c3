"""What the method stores for pages to read: a run's findings and a case's evidence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pellucid.cases import Box
from pellucid.documents import Document
from pellucid.fca.bitsets import Flags
from pellucid.fca.rules import RuleFigures
from pellucid.vision.colour import Normalisation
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
    caution: str | None = None

    def to_document(self) -> Document:
        return Document(self.model_dump(mode="json"))

    @classmethod
    def from_document(cls, document: Document) -> "Findings":
        return cls.model_validate(document.data)


@dataclass(frozen=True, eq=False)
class ImageEvidence:
    pixels: str
    layout: Layout
    kind: MapKind
    normalisation: Normalisation
    scale: float | None  # µm per pixel of the network's input
    maps: NDArray[np.float32]  # (attributes, positions)
    tiles: NDArray[np.uint8]  # the first that the network saw


@dataclass(frozen=True, eq=False)
class Evidence:
    row: Flags
    image: ImageEvidence | None = None

    def to_document(self) -> Document:
        if self.image is None:
            return Document({}, {"row": self.row})
        data = {**vars(self.image), "layout": self.image.layout.to_json()}
        arrays = {name: data.pop(name) for name in _ARRAYS}
        return Document({"image": data}, {"row": self.row, **arrays})

    @classmethod
    def from_document(cls, document: Document) -> "Evidence":
        if (data := document.data.get("image")) is None:
            return cls(document.arrays["row"])
        arrays = {name: document.arrays[name] for name in _ARRAYS}
        return cls(
            document.arrays["row"],
            ImageEvidence(**data | arrays | {"layout": Layout.from_json(data["layout"])}),
        )


_ARRAYS = ("maps", "tiles")
