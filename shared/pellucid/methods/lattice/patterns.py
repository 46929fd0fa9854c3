"""The default attributes: kinds of tissue, each scored by the evidence that it gives for one class.

A linear probe of pooled features is a sum over positions, so it says how strongly each position favours
each class. A position belongs to the most similar pattern of the class that it favours. A pattern's
map is that evidence where the pattern is and 0 elsewhere, and its score is exactly the map's mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.fca.bitsets import Indices
from pellucid.vision.geometry import FeatureMaps

if TYPE_CHECKING:
    from torch import Tensor

    from pellucid.methods.lattice.sight import Sight

Floats = NDArray[np.float32]

_POSITIONS_PER_BLUR = 12


@dataclass(frozen=True, eq=False)
class Patterns:
    """Linear functions are (outputs, channels + 1), with the constant last."""

    kind: ClassVar[str] = "patterns"

    probe: Floats  # one output for each class
    centres: Floats  # one for each candidate pattern: its likeness to a position
    owners: Indices  # each candidate's class
    chosen: Indices  # the candidates that are attributes
    thresholds: Floats
    classes: tuple[str, ...]

    @property
    def favours(self) -> list[str]:
        return [self.classes[owner] for owner in self.owners[self.chosen]]

    def scores(self, sight: "Sight", cases: CaseSet) -> Floats:
        """(cases, attributes)."""
        totals = [
            candidate_scores(each, self.probe, self.centres, self.owners) for each in sight.regions(cases)
        ]
        return np.array(totals, np.float32).reshape(len(cases), len(self.centres))[:, self.chosen]

    def measure(self, maps: FeatureMaps) -> Floats:
        return candidate_scores(regions_of(maps), self.probe, self.centres, self.owners)[self.chosen]

    def exact_maps(self, maps: FeatureMaps) -> Floats:
        """(attributes, positions)."""
        pattern, evidence = assign(regions_of(maps), self.probe, self.centres, self.owners)
        return (pattern == self.chosen[:, None]) * evidence

    def differentiable(self, maps: FeatureMaps) -> Callable[["Tensor"], "Tensor"]:
        """The scores as a function of the positions, with each position's pattern held fixed."""
        import torch

        members = torch.from_numpy(self.exact_maps(maps) > 0).float()
        probe = torch.tensor(self.probe)
        tiles, rows, columns, _ = maps.values.shape
        down, across = torch.tensor(_blur(rows)), torch.tensor(_blur(columns))

        def above(positions: "Tensor") -> "Tensor":
            evidence = apply(probe, positions).reshape(-1, tiles, rows, columns)
            first, second = (down @ evidence @ across).flatten(1).topk(2, dim=0).values
            return members @ (first - second) / len(first)

        return above

    def to_document(self) -> Document:
        return Document(
            {"kind": self.kind, "classes": self.classes}, {name: getattr(self, name) for name in _ARRAYS}
        )

    @classmethod
    def from_document(cls, document: Document) -> "Patterns":
        return cls(
            classes=tuple(document.data["classes"]), **{name: document.arrays[name] for name in _ARRAYS}
        )


_ARRAYS = ("probe", "centres", "owners", "chosen", "thresholds")


def regions_of(maps: FeatureMaps) -> Floats:
    """(positions, channels), each averaged with its neighbours, since a pattern is wider than a position."""
    tiles, rows, columns, channels = maps.values.shape
    values = _blur(rows) @ maps.positions.reshape(tiles, rows, -1)
    return (_blur(columns) @ values.reshape(-1, columns, channels)).reshape(-1, channels)


def apply(linear: Any, inputs: Any) -> Any:
    """(outputs, rows of the inputs), for arrays and tensors alike."""
    return linear[:, :-1] @ inputs.T + linear[:, -1:]


def assign(regions: Floats, probe: Floats, centres: Floats, owners: Indices) -> tuple[Indices, Floats]:
    """Each position's candidate pattern, and by how much its class leads the next there."""
    outputs = apply(np.concatenate([probe, centres]), regions).T
    evidence, likeness = outputs[:, : len(probe)], outputs[:, len(probe) :]
    pattern = np.where(owners == evidence.argmax(axis=1)[:, None], likeness, -np.inf).argmax(axis=1)
    ranked = np.sort(evidence, axis=1)
    return pattern, ranked[:, -1] - ranked[:, -2]


def candidate_scores(regions: Floats, probe: Floats, centres: Floats, owners: Indices) -> Floats:
    pattern, evidence = assign(regions, probe, centres, owners)
    return (np.bincount(pattern, evidence, len(centres)) / len(regions)).astype(np.float32)


@cache
def _blur(size: int) -> Floats:
    """A symmetric averaging matrix, so it keeps a map's mean. Coarse maps are left as they are."""
    step = np.eye(size) + np.eye(size, k=1) + np.eye(size, k=-1)
    step += np.diag(3 - step.sum(axis=1))
    return np.linalg.matrix_power(step / 3, round(size / _POSITIONS_PER_BLUR)).astype(np.float32)
