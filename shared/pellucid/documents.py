"""The one way in which learned things become bytes: JSON and safetensors, never pickle."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

_JSON_TENSOR = "__json__"


@dataclass(frozen=True)
class Document:
    """JSON data with named arrays. Equal documents give equal bytes, so the store keeps them once."""

    data: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        # safetensors would write a strided view's memory as it lies.
        arrays = {name: np.require(array, requirements="C") for name, array in self.arrays.items()}
        text = np.frombuffer(json.dumps(self.data).encode(), np.uint8)
        return safetensors.numpy.save({**arrays, _JSON_TENSOR: text})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Document":
        arrays = safetensors.numpy.load(content)
        return cls(json.loads(arrays.pop(_JSON_TENSOR).tobytes()), arrays)
