"""Settings of every method that runs a network on images."""

import re
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from pellucid.cases import CaseSet
from pellucid.errors import InputError
from pellucid.methods.settings import RunSettings
from pellucid.vision.zoo import NAME_PATTERN, ZOO

LAYER_HELP = (
    "Where the network's features are read: `last`, `earlier` (one stage before), `stages` (every stage "
    "together, from fine texture to large shapes) or a layer's name, such as `blocks.5`."
)


class ImageSettings(RunSettings):
    BASIC: ClassVar[tuple[str, ...]] = ("preset", "backbone")

    backbone: str = Field(
        "efficientnet",
        title="Network",
        description=f"The network that reads the images: {', '.join(ZOO)}, any timm model by name, or "
        "`hf-hub:OWNER/NAME`. A run that starts from another keeps its network, layer, size and colours.",
        examples=list(ZOO),
    )
    weights: str = Field(
        "pretrained",
        description="`pretrained` (fetched once), `random`, or the path of a safetensors file.",
    )
    layer: str = Field("last", description=LAYER_HELP)
    image_size: int | None = Field(
        None,
        ge=32,
        le=2048,
        description="Side of the network's input in pixels. By default, the model's own.",
    )
    normalisation: Literal["none", "global", "stain"] = Field(
        "none",
        title="Colour normalisation",
        description="`global` gives every image the same mean and contrast in each colour. `stain` matches "
        "haematoxylin and eosin to a reference (Macenko). Blank tiles pass through.",
    )
    tile_size: int = Field(
        1024,
        ge=32,
        description="An image longer than this many pixels is cut into tiles of this side, in place of "
        "being shrunk whole.",
    )
    microns_per_pixel: float | None = Field(
        None,
        gt=0,
        description="Show the network every image at this scale, in µm per input pixel, with as many tiles "
        "as that takes. It replaces tile_size, and needs each image's pixel size.",
    )
    image_microns_per_pixel: float | None = Field(
        None, gt=0, description="The pixel size, in µm, of images that do not record their own."
    )
    modality: str | None = Field(
        None, description="Which image to read where a case has several. By default, its first."
    )
    precision: Literal["auto", "full"] = Field(
        "auto",
        description="`auto` multiplies in 16 bits where the processor does so natively, which is faster. "
        "`full` always uses 32 bits, so that results agree more closely between machines.",
    )

    @field_validator("backbone")
    @classmethod
    def _only_a_name(cls, name: str) -> str:
        if not re.fullmatch(NAME_PATTERN, name):
            raise ValueError("give a timm model's name or hf-hub:OWNER/NAME; a file goes in weights")
        return name

    @field_validator("weights")
    @classmethod
    def _only_safetensors(cls, weights: str) -> str:
        if weights not in ("pretrained", "random") and not weights.endswith(".safetensors"):
            raise ValueError("give pretrained, random or the path of a .safetensors file")
        return weights

    def check_cases(self, cases: CaseSet) -> None:
        pictures = [picture for case in cases for picture in case.pictures]
        if not pictures:
            raise InputError("This data set has no images. Choose one that has, or a method for tables.")
        modalities = sorted({picture.modality for picture in pictures})
        if self.modality is not None and self.modality not in modalities:
            known = ", ".join(filter(None, modalities)) or "none"
            raise InputError(f"No image has the modality {self.modality!r}. The modalities are: {known}.")
        sized = self.image_microns_per_pixel or any(picture.spacing_mm for picture in pictures)
        if self.microns_per_pixel and not sized:
            raise InputError(
                "microns_per_pixel needs the images' own pixel size, which they do not record. "
                "Set image_microns_per_pixel too."
            )
