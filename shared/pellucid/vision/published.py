"""Finding a network's published configuration and weights. No code and no pickle is ever loaded."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors.torch
import timm
from timm.models import clean_state_dict
from torch import Tensor

from pellucid.errors import InputError
from pellucid.vision.zoo import STANDARD_CNN, ZOO

# A repository's configuration is a stranger's file, and timm takes arguments that name files to load.
_FILE_ARGUMENTS = ("pretrained", "checkpoint", "cache_dir", "path", "file")


def describe(name: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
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
    config = describe(model_name)[2] | {
        key: given[key] for key in ("input_size", "mean", "std") if key in given
    }
    return model_name, arguments, config | {"hf_hub_id": repository}


def read_weights(name: str, config: Mapping[str, Any], weights: str) -> dict[str, Tensor] | None:
    """None where the network starts from random weights."""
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
