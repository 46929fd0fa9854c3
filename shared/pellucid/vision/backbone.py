"""A timm network up to one feature map, built from a name or from stored weights."""

import math
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, interpolate
from torch.overrides import TorchFunctionMode

from pellucid.errors import InputError
from pellucid.vision.published import describe, read_weights
from pellucid.vision.stages import LAST, read_layers, resolve_layers
from pellucid.vision.zoo import SIZES, STANDARD_CNN, Architecture

_DRAWING = ("uniform_", "normal_", "kaiming_uniform_", "erfinv_")


class StandardCnn(nn.Module):
    """The convolutions of Lombardi et al. 2025. Its dense layers are a head."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for before, after in (3, 32), (32, 64), (64, 128):
            self.features.append(nn.Sequential(nn.Conv2d(before, after, 3), nn.ReLU(), nn.MaxPool2d(2)))
        self.feature_info = [{"module": f"features.{stage}"} for stage in range(3)]

    def forward_features(self, images: Tensor) -> Tensor:
        return self.features(images)


class Backbone(nn.Module):
    """Takes (n, 3, size, size) in 0..1, and gives maps of (n, rows, columns, channels).

    Several layers are joined on the grid of the last. A finer layer gives each cell the mean and the
    standard deviation of its channels there, so the map holds fine texture as well as large shapes.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, architecture: Architecture) -> None:
        super().__init__()
        self.model = model
        self.architecture = architecture
        self.layers = architecture.layer.split(",")
        self.register_buffer("mean", torch.tensor(architecture.mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(architecture.std).view(-1, 1, 1), persistent=False)
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        maps = read_layers(self.model, self.standardised(images), dict.fromkeys(self.layers, self.on_grid))
        return torch.cat(maps, dim=3) if len(maps) > 1 else maps[0]

    def standardised(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std

    def on_grid(self, features: Tensor) -> Tensor:
        return _on_grid(_as_maps(self.model, features), self.architecture.grid)

    def blank(self) -> Tensor:
        """One black image, to trace the network with."""
        return self.mean.new_zeros(1, 3, self.architecture.size, self.architecture.size)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy() for name, tensor in self.model.state_dict().items()}


def restore_backbone(architecture: Architecture, arrays: Mapping[str, NDArray[Any]]) -> Backbone:
    with _Unfilled():
        model = _create(architecture.model, architecture.arguments)
    model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return Backbone(model, architecture)


def random_backbone(architecture: Architecture, seed: int) -> Backbone:
    """Untrained batch norms let activations vanish or explode in a deep network, beyond what 16 bits hold.

    Where they do, the norms take their statistics from noise.
    """
    backbone = Backbone(_create(architecture.model, architecture.arguments, seed=seed), architecture)
    generator = torch.Generator().manual_seed(seed)
    noise = [torch.rand(2, 3, side, side, generator=generator) for side in (2, 8, 32, architecture.size)]
    images = torch.cat([interpolate(each, architecture.size, mode="bilinear") for each in noise])
    norms = [module for module in backbone.modules() if isinstance(module, nn.BatchNorm2d)]
    if norms and not 1e-4 < backbone(images[2:3])[..., -8:].abs().mean() < 1e3:
        for norm in norms:
            norm.train().momentum = 1.0
        backbone(images)
        return restore_backbone(architecture, backbone.arrays())
    return backbone


def create_backbone(
    name: str, size: int | None = None, weights: str = "pretrained", seed: int = 0, layer: str = LAST
) -> Backbone:
    """`weights` is pretrained, random or the path of a safetensors file."""
    model_name, arguments, config = describe(name)
    size = size or SIZES.get(name) or config["input_size"][-1]
    if config.get("fixed_input_size"):
        arguments["img_size"] = size
    state = read_weights(name, config, weights)
    mean, std = tuple(config["mean"]), tuple(config["std"])
    try:
        with nullcontext() if state is None else _Unfilled():
            model = _create(model_name, arguments, state)
        _check_loaded(model)
        architecture = read_at(model, Architecture(name, model_name, arguments, size, mean, std), layer)
    except (RuntimeError, AssertionError, TypeError, KeyError) as error:
        raise InputError(
            f"{name} cannot be built for images of {size} pixels with these weights: {str(error)[:200]}. "
            "Check that the weights are this network's, or choose another image_size."
        ) from error
    return random_backbone(architecture, seed) if state is None else Backbone(model, architecture)


@torch.no_grad()
def read_at(model: Any, architecture: Architecture, layer: str) -> Architecture:
    """The architecture, with the shape of the map that a `layer` setting gives."""
    layers, size = resolve_layers(model, layer), architecture.size
    readers = dict.fromkeys(layers, lambda features: _as_maps(model, features))
    maps = read_layers(model, torch.zeros(1, 3, size, size), readers)
    grid = maps[-1].shape[1], maps[-1].shape[2]
    channels = sum(_on_grid(each, grid).shape[3] for each in maps)
    return replace(architecture, layer=",".join(layers), channels=channels, grid=grid)


def _create(
    model_name: str,
    arguments: Mapping[str, Any],
    state: dict[str, Tensor] | None = None,
    seed: int = 0,
) -> Any:
    options = {**arguments, "num_classes": 0}
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        if model_name == STANDARD_CNN:
            model: Any = StandardCnn()
        elif model_name.startswith("vgg"):
            # Its dense layers come after the last map, and would be nine tenths of its size.
            model = timm.create_model(model_name, mlp_ratio=1 / 4096, **options)
            model.pre_logits = model.head = nn.Identity()
        elif state is None:
            model = timm.create_model(model_name, **options)
        else:  # timm converts other libraries' names, and resamples position embeddings
            overlay = {"state_dict": state, "custom_load": False}
            return timm.create_model(model_name, True, pretrained_cfg_overlay=overlay, **options).eval()
    if state is not None:
        model.load_state_dict(
            {name: tensor for name, tensor in state.items() if name.startswith("features.")}
        )
    return model.eval()


class _Unfilled(TorchFunctionMode):
    """Weights that are about to be loaded start as NaN, since drawing them is most of a network's set-up."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") not in _DRAWING:
            return function(*args, **kwargs)
        with torch.no_grad():
            return (args[0] if args else kwargs["tensor"]).fill_(math.nan)


def _check_loaded(model: nn.Module) -> None:
    """timm passes over missing weights in silence when it drops a classifier."""
    for name, weight in model.state_dict().items():
        if weight.isnan().any():
            raise RuntimeError(f"they have no {name}")


def _as_maps(model: Any, features: Any) -> Tensor:
    """Channels last, whatever the model's own layout. Class and register tokens have no place, and go."""
    if not isinstance(features, Tensor) or features.ndim not in (3, 4):
        raise InputError("This layer gives no feature map to explain. Choose another layer or backbone.")
    if features.ndim == 3:
        side = math.isqrt(features.shape[1])
        return features[:, -side * side :].unflatten(1, (side, side))
    _, first, second, third = features.shape
    channels_last = first == second and (second != third or getattr(model, "output_fmt", "") == "NHWC")
    return features if channels_last else features.permute(0, 2, 3, 1)


def _on_grid(maps: Tensor, grid: tuple[int, int]) -> Tensor:
    if maps.shape[1:3] == grid:
        return maps
    planes = maps.permute(0, 3, 1, 2).float()
    mean = adaptive_avg_pool2d(planes, grid)
    variance = adaptive_avg_pool2d(planes * planes, grid) - mean * mean
    return torch.cat([mean, variance.clamp_min(1e-12).sqrt()], dim=1).permute(0, 2, 3, 1)
