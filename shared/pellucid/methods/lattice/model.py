"""A fitted lattice model: what turns a case into attributes, and the lattice that diagnoses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags
from pellucid.fca.decision import Decider
from pellucid.methods.imaging.framing import scale_mismatch
from pellucid.methods.lattice.columns import TableColumns
from pellucid.methods.lattice.heads import Head
from pellucid.methods.lattice.patterns import Floats, Patterns
from pellucid.methods.lattice.sight import Sight
from pellucid.methods.lattice.stored import COLUMNS, EXTRACTOR, LATTICE, Evidence, MapKind
from pellucid.methods.protocol import LatticeSummary, Parts, Prediction, SavedModel
from pellucid.vision.geometry import FeatureMaps


@dataclass(frozen=True, eq=False)
class ImageAttributes:
    sight: Sight
    extractor: Patterns | Head
    pixels: Sequence[str]  # each training image's hash, by which a later run finds its stored attributes
    scales: Sequence[float]

    @property
    def own_maps(self) -> MapKind:
        return "exact" if isinstance(self.extractor, Patterns) else "grad-cam"

    def attributes(self, cases: CaseSet) -> Flags:
        return self.extractor.scores(self.sight, cases) > self.extractor.thresholds

    def maps(self, features: FeatureMaps, kind: MapKind | None = None) -> Floats:
        """(attributes, positions)."""
        kind = kind or self.own_maps
        if kind != "exact":
            from pellucid.vision.gradcam import class_activation_maps

            return class_activation_maps(
                features.positions, self.extractor.differentiable(features), None, kind
            )
        if isinstance(self.extractor, Patterns):
            return self.extractor.exact_maps(features)
        raise InputError(
            f"The {self.extractor.kind} extractor has no exact maps. Choose grad-cam or grad-cam++."
        )

    def parts(self) -> dict[str, bytes]:
        own = self.extractor.to_document()
        data = {**own.data, "pixels": self.pixels, "scales": self.scales}
        return {EXTRACTOR: Document(data, own.arrays).to_bytes(), **self.sight.encoder.parts()}

    @classmethod
    def load(cls, parts: Parts, sight: Sight) -> "ImageAttributes":
        document = Document.from_bytes(parts[EXTRACTOR])
        kind = Patterns if document.data["kind"] == Patterns.kind else Head
        return cls(sight, kind.from_document(document), document.data["pixels"], document.data["scales"])


@dataclass(frozen=True, eq=False)
class LatticeModel:
    """The images' attributes come first, then the columns'."""

    images: ImageAttributes | None
    columns: TableColumns
    decider: Decider
    lattice: Document  # the decider with its training cases, as pages read it
    validation = None

    def attributes(self, cases: CaseSet) -> Flags:
        from_images = [self.images.attributes(cases)] if self.images else []
        return np.hstack([*from_images, self.columns.attributes(cases)])

    def predict(self, cases: CaseSet) -> Prediction:
        decisions = self.decider.decide(self.attributes(cases))
        embedding = (
            self.images.sight.pooled(cases) if self.images else np.nan_to_num(self.columns.inputs(cases))
        )
        return Prediction(decisions.scores, decisions.predicted, embedding.astype(np.float32))

    def inputs(self, cases: CaseSet) -> NDArray[np.floating[Any]]:
        from_images = [self.images.sight.pooled(cases)] if self.images else []
        return np.hstack([*from_images, self.columns.inputs(cases)], dtype=np.float32)

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        """The option `variant` chooses the maps: exact, grad-cam or grad-cam++."""
        variant = options.get("variant")
        if variant is not None and variant not in get_args(MapKind):
            raise InputError(f"There is no map variant {variant!r}. Choose {', '.join(get_args(MapKind))}.")
        row = self.attributes(case)[0]
        if self.images is None:
            return Evidence(row).to_document()
        extractor, encoder = self.images.extractor, self.images.sight.encoder
        features = next(encoder.maps(case))
        return Evidence(
            row,
            pixels=encoder.framing.picture(case[0]).pixels,
            layout=features.layout,
            kind=variant or self.images.own_maps,
            maps=self.images.maps(features, variant),
            levels=extractor.scores(self.images.sight, case)[0] / extractor.thresholds,
            warning=scale_mismatch(encoder.framing.scale(case[0]), self.images.scales),
        ).to_document()

    def save(self) -> SavedModel:
        lattice = self.decider.lattice
        parts = {
            LATTICE: self.lattice.to_bytes(),
            COLUMNS: self.columns.to_document().to_bytes(),
        }
        summary = LatticeSummary(LATTICE, *lattice.context.table.shape, len(lattice))
        return SavedModel(parts | (self.images.parts() if self.images else {}), summary)
