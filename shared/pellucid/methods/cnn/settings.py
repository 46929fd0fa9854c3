"""Settings of the CNN method, and the papers' presets."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, model_validator

from pellucid.methods.imaging.settings import LAYER_HELP, ImageSettings
from pellucid.vision.zoo import STANDARD_CNN, ZOO


class Preset(NamedTuple):
    image_size: int
    epochs: int
    learning_rate: float


PRESETS = {
    # Table 1 of Lombardi et al. 2025
    STANDARD_CNN: Preset(110, 20, 1e-4),
    "efficientnet": Preset(224, 20, 1e-5),
    "resnet50": Preset(110, 50, 1e-4),
    "vgg16": Preset(224, 50, 1e-5),
    "vgg19": Preset(224, 50, 1e-5),
    "mobilenet": Preset(110, 20, 1e-3),
    "mobilenet_v2": Preset(110, 20, 1e-3),
    # The lattice paper's network. It states no schedule.
    "inception_v3": Preset(299, 20, 1e-4),
}


class Settings(ImageSettings):
    TITLE: ClassVar[str] = "Neural network with heatmaps"
    SUMMARY: ClassVar[str] = (
        "A network learns the diagnosis from the images, and Grad-CAM heatmaps show where it looked."
    )
    BASIC: ClassVar[tuple[str, ...]] = ("preset", "backbone", "training", "normalisation")

    layer: str = Field("stages", description=LAYER_HELP)
    training: Literal["frozen", "last_block", "full"] = Field(
        "frozen",
        title="What to train",
        description="`frozen` trains only a new head on the network's features, and suits a laptop. "
        "`last_block` then trains the network's last stage too, and `full` all of it, which wants a GPU. "
        "The Standard CNN is always trained in full.",
    )
    epochs: int = Field(20, ge=1, le=1000, description="The most passes over the training cases.")
    head_epochs: int = Field(
        20,
        ge=0,
        le=1000,
        description="With `last_block` or `full`, the most passes that train the new head alone first.",
    )
    patience: int = Field(
        5,
        ge=0,
        description="Stop after this many epochs without a lower loss on the validation patients, and keep "
        "the best weights. With 0, every epoch runs and the last weights are kept.",
    )
    learning_rate: float | None = Field(
        None, gt=0, le=1, description="Adam's step size. By default it suits what is trained."
    )
    anneal: bool = Field(True, description="Lower the learning rate to 0 along a cosine.")
    head_penalty: float = Field(
        0.02, ge=0, description="The penalty on the head's squared weights, against overfitting."
    )
    batch_size: int = Field(32, ge=2, le=4096, description="Cases in each training step.")
    balance: Literal["weights", "oversample", "none"] = Field(
        "weights",
        description="How rare classes get an equal say: their mistakes weigh more, or their cases repeat.",
    )
    flip: bool = Field(True, description="Mirror training images at random.")
    rotation: float = Field(180, ge=0, le=180, description="Turn training images by up to this many degrees.")
    zoom: float = Field(0.1, ge=0, le=0.5, description="Zoom training images in or out by up to this share.")
    brightness: float = Field(
        0.1, ge=0, le=0.9, description="Brighten or darken training images by up to this share."
    )
    stain_jitter: float = Field(
        0.1, ge=0, le=0.9, description="Vary the amount of each stain in training images by up to this share."
    )
    cached_views: int = Field(
        3,
        ge=1,
        le=1000,
        description="Augmented copies of each training image that the frozen layers read, once. Epochs take "
        "turns among them and the original. Full training draws new ones at every step.",
    )
    test_views: int = Field(
        2,
        ge=1,
        le=8,
        description="Mirrored and turned copies of an image whose scores are averaged in a prediction.",
    )

    @model_validator(mode="before")
    @classmethod
    def _fix_standard_cnn(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """It has no pretrained layers to freeze, and its head reads each position of one map."""
        fixed = {"training": "full", "layer": "last", "head_epochs": 0, "test_views": 1}
        return {**given, **fixed} if _backbone(given) == STANDARD_CNN else given

    @property
    def preparation(self) -> float:
        return {"frozen": 40, "last_block": 1, "full": 0.1}[self.training]

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        backbone = _backbone(given)
        values = {
            "backbone": backbone,
            "layer": "last",
            "tile_size": 10**6,
            "training": "full",
            "patience": 0,
            "anneal": False,
            "head_penalty": 0,
            "balance": "oversample",
            "rotation": 0,
            "stain_jitter": 0,
            "test_views": 1,
            "inner_folds": 9,
        }
        for name, preset in PRESETS.items():
            if backbone == name or ZOO.get(backbone, backbone).split(".")[0] == ZOO[name].split(".")[0]:
                values |= preset._asdict()
        two_phases = given.get("training") == "last_block"
        values["head_epochs"] = given.get("epochs", values.get("epochs", 20)) if two_phases else 0
        if two_phases:  # the paper gives no rate for this, and MobileNet's own would wreck the trained head
            values["learning_rate"] = 1e-5
        if backbone.startswith("inception_v3"):
            values["normalisation"] = "global"
        if not given.keys() & {"folds", "leave_one_out"} and given.get("split") != "given":
            values["test_size"] = 0.1
        return values


def _backbone(given: Mapping[str, Any]) -> str:
    return str(given.get("backbone", STANDARD_CNN if given.get("preset") == "paper" else ""))
