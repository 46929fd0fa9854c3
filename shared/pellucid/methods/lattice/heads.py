"""The paper's attributes: features of the pooled map, scaled to their training range, with one threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.methods.lattice.patterns import apply
from pellucid.methods.lattice.sight import Floats, Sight
from pellucid.vision.geometry import FeatureMaps

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, eq=False)
class Head:
    """`layers` are (outputs, inputs + 1) with ReLU between them. The last scales each feature to 0..1."""

    kind: str
    layers: Sequence[Floats]
    thresholds: Floats

    def scores(self, sight: Sight, cases: CaseSet) -> Floats:
        """(cases, attributes)."""
        return through(self.layers, sight.pooled(cases))

    def measure(self, maps: FeatureMaps) -> Floats:
        return through(self.layers, maps.pooled[None])[0]

    def differentiable(self, maps: FeatureMaps) -> Callable[["Tensor"], "Tensor"]:
        import torch

        layers = [torch.tensor(layer) for layer in self.layers]
        return lambda positions: through(layers, positions.mean(0, keepdim=True))[0]

    def to_document(self) -> Document:
        layers = {f"layer{place}": layer for place, layer in enumerate(self.layers)}
        data = {"kind": self.kind, "layers": list(layers)}
        return Document(data, layers | {"thresholds": self.thresholds})

    @classmethod
    def from_document(cls, document: Document) -> "Head":
        data, arrays = document.data, document.arrays
        return cls(data["kind"], [arrays[name] for name in data["layers"]], arrays["thresholds"])


def through(layers: Sequence[Any], rows: Any) -> Any:
    for layer in layers[:-1]:
        rows = apply(layer, rows).clip(min=0)
    return apply(layers[-1], rows)
