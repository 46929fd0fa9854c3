"""A fitted lattice model: what turns a case into attributes, and the lattice that diagnoses them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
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
from pellucid.methods.lattice.patterns import Patterns
from pellucid.methods.lattice.sight import Floats, Sight, regions_of
from pellucid.methods.lattice.stored import COLUMNS, EXTRACTOR, LATTICE, Evidence, ImageEvidence, MapKind
from pellucid.methods.protocol import LatticeSummary, Parts, Prediction, SavedModel, Validation
from pellucid.vision.geometry import FeatureMaps

_TILES_SHOWN = 12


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
            return self.extractor.exact_maps(regions_of(features))
        raise InputError(
            f"The {self.extractor.kind} extractor has no exact maps. Choose grad-cam or grad-cam++."
        )

    def case_maps(self, cases: CaseSet) -> Iterator[Floats]:
        """Each case's own kind of maps, sooner than by `maps` where the regions are in memory."""
        if isinstance(self.extractor, Patterns):
            return map(self.extractor.exact_maps, self.sight.regions(cases))
        return map(self.maps, self.sight.encoder.maps(cases))

    def evidence(self, case: CaseSet, kind: MapKind | None) -> ImageEvidence:
        encoder = self.sight.encoder
        features, framing = next(encoder.maps(case)), encoder.framing
        return ImageEvidence(
            pixels=framing.picture(case[0]).pixels,
            layout=features.layout,
            kind=kind or self.own_maps,
            normalisation=framing.normalisation,
            scale=framing.scale(case[0]),
            maps=self.maps(features, kind),
            tiles=encoder.tiles(case).pixels[:_TILES_SHOWN],
        )

    def cautions(self, cases: CaseSet) -> list[str]:
        return [scale_mismatch(self.sight.encoder.framing.scale(case), self.scales) or "" for case in cases]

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
    validate: Callable[[], Validation] | None = None

    @property
    def validation(self) -> Validation | None:
        return self.validate() if self.validate else None

    def attributes(self, cases: CaseSet) -> Flags:
        from_images = [self.images.attributes(cases)] if self.images else []
        return np.hstack([*from_images, self.columns.attributes(cases)])

    def predict(self, cases: CaseSet) -> Prediction:
        decisions = self.decider.decide(self.attributes(cases))
        cautions = self.images.cautions(cases) if self.images else ()
        return Prediction(decisions.scores, decisions.predicted, self.embed(cases), cautions)

    def embed(self, cases: CaseSet) -> Floats:
        if self.images:
            return self.images.sight.pooled(cases)
        return np.nan_to_num(self.columns.inputs(cases)).astype(np.float32)

    def inputs(self, cases: CaseSet) -> NDArray[np.floating[Any]]:
        from_images = [self.images.sight.pooled(cases)] if self.images else []
        return np.hstack([*from_images, self.columns.inputs(cases)], dtype=np.float32)

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        """The option `variant` chooses the maps: exact, grad-cam or grad-cam++."""
        variant = options.get("variant")
        if variant is not None and variant not in get_args(MapKind):
            raise InputError(f"There is no map variant {variant!r}. Choose {', '.join(get_args(MapKind))}.")
        image = self.images.evidence(case, variant) if self.images else None
        return Evidence(self.attributes(case)[0], image).to_document()

    def save(self) -> SavedModel:
        lattice = self.decider.lattice
        parts = {
            LATTICE: self.lattice.to_bytes(),
            COLUMNS: self.columns.to_document().to_bytes(),
        }
        objects, attributes = lattice.context.table.shape
        summary = LatticeSummary(LATTICE, objects, attributes, len(lattice))
        return SavedModel(parts | (self.images.parts() if self.images else {}), summary)
