"""The default attributes: kinds of tissue, each scored by the evidence that it gives for one class.

A linear probe of pooled features is a sum over positions, so it says how strongly each position favours
each class. A position belongs to the most similar pattern of the class that it favours, unless it looks
blank. A pattern's map is that evidence where the pattern is and 0 elsewhere, and its score is exactly the
map's mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.fca.bitsets import Indices
from pellucid.methods.lattice.sight import Floats, Sight, blur, regions_of
from pellucid.vision.geometry import FeatureMaps

if TYPE_CHECKING:
    from torch import Tensor


def apply(linear: Any, inputs: Any) -> Any:
    """Linear functions, as (outputs, inputs + 1) with the constant last, on rows of an array or tensor."""
    return inputs @ linear[:, :-1].T + linear[:, -1]


@dataclass(frozen=True, eq=False)
class Sorter:
    """Sorts positions into candidate patterns. The first three are linear functions of a position."""

    probe: Floats  # the evidence for each class
    blank: Floats  # one function, positive where there is nothing to see
    centres: Floats  # the likeness to each candidate
    owners: Indices  # each candidate's class
    places: Floats  # (positions in a tile, functions): the part of each output that is due to place alone
    overall: float  # the share of an image's mean likeness that is taken from each position's

    def sort(self, regions: Floats) -> tuple[Indices, Floats]:
        """Each position's candidate, and by how much its class leads the next there."""
        classes, (weights, constants) = len(self.probe), self._functions
        outputs = ((regions @ weights.T).reshape(-1, *constants.shape) + constants).reshape(len(regions), -1)
        evidence, likeness = outputs[:, :classes], outputs[:, classes + 1 :]
        likeness = likeness - self.overall * likeness.mean(axis=0)
        ranked = np.sort(evidence, axis=1)
        candidates = (likeness + self._barred[evidence.argmax(axis=1)]).argmax(axis=1)
        return candidates, (ranked[:, -1] - ranked[:, -2]) * (outputs[:, classes] <= 0)

    def scores(self, regions: Floats) -> Floats:
        candidates, evidence = self.sort(regions)
        return (np.bincount(candidates, evidence, len(self.centres)) / len(regions)).astype(np.float32)

    @cached_property
    def _functions(self) -> tuple[Floats, Floats]:
        """All of them at once: their weights, and their constants at each place in a tile."""
        linear = np.concatenate([self.probe, self.blank, self.centres])
        return np.ascontiguousarray(linear[:, :-1]), linear[:, -1] - self.places

    @cached_property
    def _barred(self) -> Floats:
        return np.where(self.owners == np.arange(len(self.probe))[:, None], 0, -np.inf).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Patterns:
    kind: ClassVar[str] = "patterns"

    sorter: Sorter
    chosen: Indices  # the candidates that are attributes
    thresholds: Floats

    def scores(self, sight: Sight, cases: CaseSet) -> Floats:
        """(cases, attributes)."""
        scores = [self.sorter.scores(regions)[self.chosen] for regions in sight.regions(cases)]
        return np.array(scores, np.float32).reshape(len(cases), len(self.chosen))

    def measure(self, maps: FeatureMaps) -> Floats:
        return self.sorter.scores(regions_of(maps))[self.chosen]

    def exact_maps(self, regions: Floats) -> Floats:
        """(attributes, positions)."""
        candidates, evidence = self.sorter.sort(regions)
        return (candidates == self.chosen[:, None]) * evidence

    def differentiable(self, maps: FeatureMaps) -> Callable[["Tensor"], "Tensor"]:
        """The scores as a function of the positions, with each position's pattern held fixed."""
        import torch

        members = torch.from_numpy(self.exact_maps(regions_of(maps)) > 0).float()
        probe = torch.tensor(self.sorter.probe)
        tiles, rows, columns, _ = maps.values.shape
        down, across = torch.tensor(blur(rows)), torch.tensor(blur(columns))
        places = torch.tensor(self.sorter.places[:, : len(probe)].T).reshape(-1, 1, rows, columns)

        def above(positions: "Tensor") -> "Tensor":
            evidence = apply(probe, positions).T.reshape(-1, tiles, rows, columns)
            first, second = (down @ evidence @ across - places).flatten(1).topk(2, dim=0).values
            return members @ (first - second) / len(first)

        return above

    def to_document(self) -> Document:
        arrays = {name: getattr(self.sorter, name) for name in _SORTER}
        return Document(
            {"kind": self.kind, "overall": self.sorter.overall},
            arrays | {"chosen": self.chosen, "thresholds": self.thresholds},
        )

    @classmethod
    def from_document(cls, document: Document) -> "Patterns":
        arrays = document.arrays
        sorter = Sorter(overall=document.data["overall"], **{name: arrays[name] for name in _SORTER})
        return cls(sorter, arrays["chosen"], arrays["thresholds"])


_SORTER = ("probe", "blank", "centres", "owners", "places")
