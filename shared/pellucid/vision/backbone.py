"""A timm network up to one feature map, built from a name or from stored weights."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors.torch
import timm
import torch
from numpy.typing import NDArray
from timm.models import clean_state_dict
from torch import Tensor, nn

from pellucid.errors import InputError
from pellucid.vision.stages import LAST, resolve_layer, run_to
from pellucid.vision.zoo import STANDARD_CNN, ZOO, Architecture

_MAX_DEFAULT_TOKENS = 1024  # beyond this, as for DINOv2 at 518 pixels, a transformer defaults to 224
# A repository's configuration is a stranger's file, and timm takes arguments that name files to load.
_FILE_ARGUMENTS = ("pretrained", "checkpoint", "cache_dir", "path", "file")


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
    """Takes (n, 3, size, size) in 0..1, and gives maps of (n, rows, columns, channels)."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any, architecture: Architecture) -> None:
        super().__init__()
        self.model = model
        self.architecture = architecture
        self.register_buffer("mean", torch.tensor(architecture.mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(architecture.std).view(-1, 1, 1), persistent=False)
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        return self.as_maps(self.raw(images))

    def raw(self, images: Tensor) -> Tensor:
        """The features in the model's own layout."""
        return run_to(self.model, self.architecture.layer, (images - self.mean) / self.std)

    def as_maps(self, features: Tensor) -> Tensor:
        """Class and register tokens have no place in the image, so they are dropped."""
        if features.ndim == 3:
            rows, columns = self.architecture.grid
            return features[:, -rows * columns :].unflatten(1, (rows, columns))
        return features if _channels_last(self.model, features) else features.permute(0, 2, 3, 1)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy() for name, tensor in self.model.state_dict().items()}


def restore_backbone(architecture: Architecture, arrays: Mapping[str, NDArray[Any]]) -> Backbone:
    model = _without_head(_create(architecture.model, architecture.arguments))
    model.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return Backbone(model, architecture)


def create_backbone(
    name: str, size: int | None = None, weights: str = "pretrained", seed: int = 0, layer: str = LAST
) -> Backbone:
    """`weights` is pretrained, random or the path of a safetensors file."""
    model_name, arguments, config = _describe(name)
    if size is None:
        size = config["input_size"][-1]
        if (
            config.get("fixed_input_size")
            and (size // 14) ** 2 > _MAX_DEFAULT_TOKENS
            and "patch14" in model_name
        ):
            size = 224
    if config.get("fixed_input_size"):
        arguments["img_size"] = size
    state = _read_weights(name, config, weights)
    try:
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            model = _without_head(_create(model_name, arguments, state)).eval()
        layer = resolve_layer(model, layer)
        with torch.no_grad():
            features = run_to(model, layer, torch.zeros(1, 3, size, size))
    except (RuntimeError, AssertionError, TypeError, KeyError) as error:
        raise InputError(
            f"{name} cannot be built for images of {size} pixels with these weights: {str(error)[:200]}. "
            "Check that the weights are this network's, or choose another image_size."
        ) from error
    channels, grid = _map_shape(name, model, features)
    mean, std = tuple(config["mean"]), tuple(config["std"])
    return Backbone(model, Architecture(name, model_name, arguments, layer, size, mean, std, channels, grid))


def _describe(name: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """timm's architecture, its arguments and its published configuration."""
    full_name = ZOO.get(name, name)
    if full_name == STANDARD_CNN:
        return STANDARD_CNN, {}, {"input_size": (3, 110, 110), "mean": (0.0,) * 3, "std": (1.0,) * 3}
    if ":" in full_name:
        return _describe_repository(name, full_name.partition(":")[2])
    try:
        config = timm.models.get_pretrained_cfg(full_name) if timm.is_model(full_name) else None
    except RuntimeError:  # an unknown tag
        config = None
    if config is None:
        raise InputError(f"There is no backbone {name!r}. Choose one of {', '.join(ZOO)}, or a timm model.")
    return full_name.partition(".")[0], {}, dataclasses.asdict(config)


def _describe_repository(name: str, repository: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    published = json.loads(_download(name, repository, "config.json").read_text())
    model_name, arguments = published.get("architecture", ""), published.get("model_args", {})
    if not (model_name.isidentifier() and timm.is_model(model_name)):
        raise InputError(f"{repository} is not a timm model. Choose a repository that is tagged timm.")
    if refused := [key for key in arguments if any(word in key for word in _FILE_ARGUMENTS)]:
        raise InputError(f"{repository} sets {refused[0]}, which could load other files. Choose another.")
    given = published.get("pretrained_cfg", published)
    config = _describe(model_name)[2] | {
        key: given[key] for key in ("input_size", "mean", "std") if key in given
    }
    return model_name, arguments, config | {"hf_hub_id": repository}


def _read_weights(name: str, config: Mapping[str, Any], weights: str) -> dict[str, Tensor] | None:
    """Only safetensors are ever read, since other checkpoints are pickles."""
    if weights == "random" or (weights == "pretrained" and name == STANDARD_CNN):
        return None
    if weights != "pretrained":
        path = Path(weights)
    elif config.get("hf_hub_id"):
        path = _download(name, config["hf_hub_id"], "model.safetensors")
    else:
        raise InputError(
            f"{name} has no published safetensors. Set weights=FILE.safetensors or weights=random."
        )
    try:
        return clean_state_dict(safetensors.torch.load_file(path))
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{path.name} cannot be read as weights. Give a safetensors file of {name}."
        ) from error


def _download(name: str, repository: str, file: str) -> Path:
    try:
        known = huggingface_hub.try_to_load_from_cache(repository, file)
        return Path(known if isinstance(known, str) else huggingface_hub.hf_hub_download(repository, file))
    except Exception as error:  # the hub's client passes on whatever its HTTP library raises
        raise InputError(
            f"The weights of {name} could not be fetched from huggingface.co/{repository} "
            f"({type(error).__name__}). Download model.safetensors from there on another machine, then set "
            "backbone to its timm architecture and weights to the file's path. Gated models need HF_TOKEN."
        ) from error


def _create(model_name: str, arguments: Mapping[str, Any], state: dict[str, Tensor] | None = None) -> Any:
    if model_name == STANDARD_CNN:
        model = StandardCnn()
        if state is not None:
            model.load_state_dict(state)
        return model
    # VGG's dense layers are most of its size, and come after the last map.
    options = {"num_classes": 0, **arguments}
    if state is None:
        return timm.create_model(
            model_name, **options, **({"mlp_ratio": 1 / 4096} if _is_vgg(model_name) else {})
        )
    overlay = {"state_dict": state, "custom_load": False}
    return timm.create_model(model_name, pretrained=True, pretrained_cfg_overlay=overlay, **options)


def _is_vgg(model_name: str) -> bool:
    return model_name.startswith("vgg")


def _without_head(model: Any) -> Any:
    if isinstance(model, timm.models.VGG):
        model.pre_logits = model.head = nn.Identity()
    return model


def _channels_last(model: Any, features: Tensor) -> bool:
    return (
        getattr(model, "output_fmt", "") == "NHWC"
        or features.shape[1] == features.shape[2] != features.shape[3]
    )


def _map_shape(name: str, model: Any, features: Any) -> tuple[int, tuple[int, int]]:
    if isinstance(features, Tensor) and features.ndim == 4:
        maps = features if _channels_last(model, features) else features.permute(0, 2, 3, 1)
        return maps.shape[3], (maps.shape[1], maps.shape[2])
    if isinstance(features, Tensor) and features.ndim == 3:
        side = int(features.shape[1] ** 0.5)
        return features.shape[2], getattr(getattr(model, "patch_embed", None), "grid_size", None) or (
            side,
            side,
        )
    raise InputError(f"{name} gives no feature map, so it cannot be explained. Choose another backbone.")
