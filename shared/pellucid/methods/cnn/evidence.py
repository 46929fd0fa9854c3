"""What a CNN run stores for its pages: a case's heatmaps, and the run's findings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.vision.checks import Faithfulness
from pellucid.vision.geometry import Layout
from pellucid.vision.zoo import VARIANTS, Variant

Phase = Literal["head", "layers"]


class Options(BaseModel):
    """What an explanation may be asked for."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, extra="forbid")

    target: str | None = Field(None, alias="class")  # by default, the class with the highest score
    variant: Variant = "grad-cam"
    faithfulness: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any], classes: tuple[str, ...]) -> "Options":
        try:
            options = cls.model_validate(given)
        except ValueError:
            raise InputError(
                f"A heatmap takes the options class=NAME, variant={'|'.join(VARIANTS)} and "
                f"faithfulness=true|false, but got {', '.join(f'{k}={v}' for k, v in given.items())}."
            ) from None
        if options.target is not None and options.target not in classes:
            raise InputError(f"The model has no class {options.target!r}. Choose {', '.join(classes)}.")
        return options


@dataclass(frozen=True)
class Evidence:
    """Every class's map of both kinds is kept, since they cost almost nothing beyond the first."""

    classes: tuple[str, ...]
    options: Options
    layout: Layout
    maps: Mapping[str, NDArray[np.float32]]  # by variant: (classes, positions)
    seen: NDArray[np.uint8]  # the first tiles, as the network got them
    scale: float | None
    faithfulness: Faithfulness | None

    def heat(self, name: str, variant: Variant) -> NDArray[np.float32]:
        return self.layout.stitch(self.maps[variant][self.classes.index(name)])

    def to_document(self) -> Document:
        data = {
            "classes": self.classes,
            "options": self.options.model_dump(),
            "layout": self.layout.to_json(),
            "scale": self.scale,
            "faithfulness": self.faithfulness and vars(self.faithfulness),
        }
        return Document(data, {**self.maps, "seen": self.seen})

    @classmethod
    def from_document(cls, document: Document) -> "Evidence":
        data, arrays = document.data, document.arrays
        return cls(
            tuple(data["classes"]),
            Options(**data["options"]),
            Layout.from_json(data["layout"]),
            {variant: arrays[variant] for variant in VARIANTS},
            arrays["seen"],
            data["scale"],
            data["faithfulness"] and Faithfulness(**data["faithfulness"]),
        )


class Example(BaseModel):
    """A held-out case in the gallery, with the map of the class that it was given."""

    case: str
    pixels: str
    label: str
    predicted: str
    layout: list[Any]


class Curves(BaseModel):
    model: str
    phase: Phase
    training: list[float]
    validation: list[float]  # starts before the first epoch
    kept: int


class Randomisation(BaseModel):
    """Mean correlations between the real maps and those of the network with some weights made random."""

    cases: int
    head: float
    everything: float


class MaskCheck(BaseModel):
    label: str
    cases: int
    heat_inside: float
    peak_inside: float
    area: float


class Findings(BaseModel):
    """The gallery's maps are the document's arrays, by their place in `examples`."""

    backbone: str
    layer: str
    image_size: int
    normalisation: Literal["none", "global", "stain"]
    continued: bool  # from an earlier run's network
    scales: list[float]  # smallest, median and largest µm per pixel, where known
    caution: str
    tiled: int  # cases seen as several tiles
    curves: list[Curves]
    examples: list[Example]
    randomisation: Randomisation
    masks: list[MaskCheck]
