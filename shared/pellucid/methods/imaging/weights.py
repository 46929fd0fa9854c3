"""A network's weights as stored parts, known by their hash. Only building it imports torch."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pellucid.cache import ArrayCache
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.protocol import Parts
from pellucid.vision.zoo import STANDARD_CNN, Architecture

if TYPE_CHECKING:
    from pellucid.vision.backbone import Backbone

BACKBONE, TUNED = "backbone", "tuned"
_CACHE_FOLDER = "networks"


@dataclass(frozen=True)
class Weights:
    """Published tensors are one part, which folds share, and those that training changed another."""

    architecture: Architecture
    digests: Mapping[str, str]  # by part
    source: Parts

    @classmethod
    def from_settings(cls, settings: ImageSettings, cache: ArrayCache) -> "Weights":
        """The converted weights are cached too, so a run on cached features never builds the network."""
        recipe = json.dumps(
            [settings.backbone, settings.image_size, settings.layer, _origin(settings), version("timm")]
        )
        if (entry := cache.get(_CACHE_FOLDER, recipe)) is None:
            from pellucid.vision.backbone import create_backbone

            backbone = create_backbone(
                settings.backbone, settings.image_size, settings.weights, settings.seed, settings.layer
            )
            content = Document(arrays=backbone.arrays()).to_bytes()
            header = json.dumps(
                cls(backbone.architecture, {BACKBONE: _digest(content)}, {}).to_json()
            ).encode()
            entry = {"header": np.frombuffer(header, np.uint8), BACKBONE: np.frombuffer(content, np.uint8)}
            cache.put(_CACHE_FOLDER, recipe, entry)
        return cls.from_json(json.loads(entry["header"].tobytes()), {BACKBONE: entry[BACKBONE].tobytes()})

    @classmethod
    def from_json(cls, data: Mapping[str, Any], source: Parts) -> "Weights":
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in data["architecture"].items()
        }
        return cls(Architecture(**fields), data["digests"], source)

    def to_json(self) -> dict[str, Any]:
        return {"architecture": dataclasses.asdict(self.architecture), "digests": dict(self.digests)}

    @property
    def key(self) -> str:
        return json.dumps(self.to_json(), sort_keys=True)

    def parts(self) -> dict[str, bytes]:
        return {name: self.source[name] for name in self.digests}

    def tuned(self, changed: Mapping[str, NDArray[Any]]) -> "Weights":
        """These weights with some tensors replaced."""
        if not changed:
            return self
        content = Document(arrays={**self._arrays(TUNED), **changed}).to_bytes()
        digests = {**self.digests, TUNED: _digest(content)}
        return Weights(self.architecture, digests, {BACKBONE: self.source[BACKBONE], TUNED: content})

    def at_last_layer(self) -> "Weights":
        from pellucid.vision.backbone import read_at
        from pellucid.vision.stages import LAST

        if self.architecture.layer == LAST:
            return self
        return dataclasses.replace(self, architecture=read_at(self.build().model, self.architecture, LAST))

    def build(self) -> "Backbone":
        from pellucid.vision.backbone import restore_backbone

        return restore_backbone(self.architecture, {**self._arrays(BACKBONE), **self._arrays(TUNED)})

    def _arrays(self, part: str) -> Mapping[str, NDArray[Any]]:
        return Document.from_bytes(self.source[part]).arrays if part in self.digests else {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _origin(settings: ImageSettings) -> str:
    if settings.weights == "pretrained" and settings.backbone != STANDARD_CNN:
        return "pretrained"
    if settings.weights in ("random", "pretrained"):
        return f"random {settings.seed}"
    path = Path(settings.weights)
    if not path.is_file():
        raise InputError(f"The weights file {path.name} is not on the worker's machine. Check its path.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
