"""The names of networks and heatmaps, and what is known about a network without building it."""

from dataclasses import dataclass
from typing import Literal

Variant = Literal["grad-cam", "grad-cam++"]
VARIANTS: dict[Variant, str] = {"grad-cam": "Grad-CAM", "grad-cam++": "Grad-CAM++"}

STANDARD_CNN = "standard_cnn"

ZOO = {
    STANDARD_CNN: STANDARD_CNN,
    "efficientnet": "efficientnet_b0.ra_in1k",
    "efficientnet_b0": "efficientnet_b0.ra_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "vgg16": "vgg16.tv_in1k",
    "vgg19": "vgg19.tv_in1k",
    "mobilenet": "mobilenetv1_100.ra4_e3600_r224_in1k",
    "mobilenet_v2": "mobilenetv2_100.ra_in1k",
    "inception_v3": "inception_v3.tv_in1k",
    "dinov2": "vit_small_patch14_dinov2.lvd142m",
    "lunit": "hf-hub:1aurent/vit_small_patch16_224.lunit_dino",
}

SIZES = {"dinov2": 224}  # its own 518 takes seven times as long

NAME_PATTERN = r"[A-Za-z0-9_]+(\.[\w-]+)?|hf[-_]hub:\w[\w.-]*/\w[\w.-]*"
"""A timm name or a Hugging Face repository. Neither can name a local path."""


@dataclass(frozen=True)
class Architecture:
    """All that it takes to rebuild a network offline, given its weights."""

    name: str  # as the user gave it
    model: str  # timm's architecture
    arguments: dict[str, object]
    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    layer: str = ""  # whose output is the feature map; several are joined by commas
    channels: int = 0
    grid: tuple[int, int] = (0, 0)  # positions down and across the feature map
