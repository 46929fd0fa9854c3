"""A trained network: its scores, and the heatmaps behind them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import tee
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.methods.cnn.evidence import Curves, Evidence, Options
from pellucid.methods.imaging.encoder import Encoder
from pellucid.methods.imaging.framing import scale_mismatch
from pellucid.methods.protocol import Parts, Prediction, SavedModel, Validation, Workspace
from pellucid.pixels import Pixels
from pellucid.vision.checks import Faithfulness, faithfulness
from pellucid.vision.geometry import FeatureMaps
from pellucid.vision.gradcam import class_activation_maps
from pellucid.vision.heads import Head
from pellucid.vision.zoo import VARIANTS, Variant

HEAD = "head"
_TILES_SHOWN = 12


@dataclass(frozen=True)
class Training:
    """What a model knows only in the job that fitted it."""

    cases: CaseSet
    validates: NDArray[np.bool_]  # (cases, members)
    probe: Encoder
    curves: Sequence[Curves]


@dataclass(frozen=True)
class CnnModel:
    encoder: Encoder
    head: Head
    classes: tuple[str, ...]
    views: int
    scales: Sequence[float]
    training: Training | None = field(default=None, repr=False)

    @cached_property
    def validation(self) -> Validation | None:
        """Each validation case, scored by the one member that did not learn from its patient."""
        if self.training is None or not self.training.validates.any():
            return None
        rows, members = np.nonzero(self.training.validates)
        cases = self.training.cases.take(rows)
        pooled = self.encoder.pooled(cases, self.views)
        return Validation(
            rows, self._prediction(cases, self._logits(cases, pooled)[range(len(rows)), members], pooled)
        )

    def predict(self, cases: CaseSet) -> Prediction:
        pooled = self.encoder.pooled(cases, self.views)
        return self._prediction(cases, self._logits(cases, pooled).mean(dim=1), pooled)

    def embed(self, cases: CaseSet) -> NDArray[np.float32]:
        return self.predict(cases).embedding

    def inputs(self, cases: CaseSet) -> NDArray[np.float32]:
        """The usual linear probe's: the last layer of the network as it was before this run, pooled."""
        return (self.training.probe if self.training else self.encoder).pooled(cases)

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        asked = Options.parse(options, self.classes)
        maps = next(self.maps(case))
        heat: dict[str, NDArray[np.float32]] = {variant: self.heat(maps, variant) for variant in VARIANTS}
        checked = None
        if asked.faithfulness:
            target = (
                self.classes.index(asked.target) if asked.target else int(self.predict(case).predicted[0])
            )
            asked = asked.model_copy(update={"target": self.classes[target]})
            checked = self.faithfulness(case, maps, heat[asked.variant][target], target)
        seen = self.encoder.tiles(case).pixels[:_TILES_SHOWN]
        scale = self.encoder.framing.scale(case[0])
        return Evidence(self.classes, asked, maps.layout, heat, seen, scale, checked).to_document()

    def maps(self, cases: CaseSet) -> Iterator[FeatureMaps]:
        """Averaged over the views that a prediction averages, so a heatmap explains the score given."""
        return _averaged(self.encoder.maps(cases, view) for view in range(self.views))

    def heat(self, maps: FeatureMaps, variant: Variant = "grad-cam") -> NDArray[np.float32]:
        """(classes, positions)."""
        return class_activation_maps(self._standardised(maps), self.head.above, variant=variant)

    def faithfulness(
        self, case: CaseSet, maps: FeatureMaps, heat: NDArray[np.float32], target: int
    ) -> Faithfulness | None:
        """In the target's log-odds. None for a map with no positive evidence."""

        def log_odds(images: Iterable[Pixels]) -> Iterator[float]:
            copies = enumerate(tee(images, self.views))
            for edited in _averaged(self.encoder.run(each, maps.layout, view) for view, each in copies):
                logits = self.head.above(self._standardised(edited))
                yield float(logits[target] - logits[torch.arange(len(logits)) != target].logsumexp(0))

        if not heat.any():
            return None
        image = case.pixels.get(self.encoder.framing.picture(case[0]).pixels)
        return faithfulness(image, maps.layout.stitch(heat), log_odds, np.random.default_rng(0))

    def save(self) -> SavedModel:
        data = {"shape": self.head.shape, "classes": self.classes, "views": self.views, "scales": self.scales}
        return SavedModel({**self.encoder.parts(), HEAD: Document(data, self.head.arrays()).to_bytes()})

    @classmethod
    def load(cls, parts: Parts, workspace: Workspace) -> "CnnModel":
        stored = Document.from_bytes(parts[HEAD])
        data, encoder = stored.data, Encoder.load(parts, workspace)
        head = Head.restore(data["shape"], stored.arrays)
        return cls(encoder, head, tuple(data["classes"]), data["views"], data["scales"])

    def _standardised(self, maps: FeatureMaps) -> Tensor:
        return self.head.standardised(torch.tensor(maps.values))

    def _logits(self, cases: CaseSet, pooled: NDArray[np.float32]) -> Tensor:
        """(cases, members, classes)."""
        if self.head.dense:
            return torch.stack([self.head.above(self._standardised(maps)) for maps in self.maps(cases)])[
                :, None
            ]
        return self.head(torch.from_numpy(pooled))

    def _prediction(self, cases: CaseSet, logits: Tensor, pooled: NDArray[np.float32]) -> Prediction:
        scores = logits.double().softmax(dim=1).numpy()
        embedding = self.head.standardised(torch.from_numpy(pooled)).numpy()
        cautions = [scale_mismatch(self.encoder.framing.scale(case), self.scales) or "" for case in cases]
        return Prediction(scores, scores.argmax(axis=1), embedding, cautions)


def _averaged(views: Iterable[Iterator[FeatureMaps]]) -> Iterator[FeatureMaps]:
    for each in zip(*views, strict=True):
        yield FeatureMaps(np.mean([maps.values for maps in each], axis=0, dtype=np.float32), each[0].layout)
