"""The lattice method: attributes, their formal context, its concept lattice, and a decision rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags, Indices
from pellucid.fca.context import Context
from pellucid.fca.decision import Decider
from pellucid.fca.decision_fitting import fit_decider
from pellucid.fca.lattice import Lattice
from pellucid.methods.imaging import encoder as imaging
from pellucid.methods.lattice.columns import TableColumns
from pellucid.methods.lattice.findings import find
from pellucid.methods.lattice.model import ImageAttributes, LatticeModel
from pellucid.methods.lattice.pattern_fitting import Candidates, find_candidates
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.lattice.sight import Memory, Sight
from pellucid.methods.lattice.stored import COLUMNS, EXTRACTOR, LATTICE
from pellucid.methods.lattice_views.display import lattice_document
from pellucid.methods.protocol import Fitted, Parts, Prediction, Task, Validation, Workspace
from pellucid.progress import Progress

_NOUNS = {"patterns": "pattern", "dense": "feature", "pca": "component", "lda": "discriminant"}


class Method:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self.settings = settings
        self.workspace = workspace
        self._memory = Memory()
        self._sights: dict[bytes | None, Sight] = {}

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        return imaging.left_out(self.settings, cases) if self.settings.reads_images(cases) else {}

    def prepare(self, cases: CaseSet, parent: Parts | None, progress: Progress) -> None:
        if self.settings.reads_images(cases) and (parent is None or imaging.ENCODER in parent):
            self._sight(parent).encoder.prepare(cases, progress)

    def fit(self, task: Task) -> LatticeModel:
        settings, cases = self.settings, task.cases
        earlier = self.load(task.parent) if task.parent is not None and self._keeps(task.parent) else None
        images, table, candidates = None, np.zeros((len(cases), 0), bool), None
        if earlier and earlier.images:
            images, table = self._kept(earlier, earlier.images, task)
        elif earlier is None and settings.reads_images(cases):
            images, table, candidates = self._found(task)
        names = (
            [f"{_NOUNS[images.extractor.kind]} {place + 1}" for place in range(table.shape[1])]
            if images
            else []
        )

        alone = images is None and earlier is None
        named = settings.named_columns(cases) or (cases.features if alone else [])
        columns = TableColumns.fit(
            cases, task.labels, named, settings, alone, earlier.columns if earlier else None
        )
        if earlier and (absent := set(earlier.columns.names) - {column.name for column in cases.features}):
            raise InputError(
                f"The earlier run reads the column {min(absent)!r}, which is not a feature here. Add it."
            )
        table = np.hstack([table, columns.attributes(cases)])
        if not table.shape[1]:
            raise InputError(
                "No attribute tells any two training cases apart. Check that their images or columns differ."
            )
        context = Context.of(table, attributes=names + columns.scaling.names)
        decider = self._decider(context, task, np.arange(len(cases)), 0 if task.rehearsal else settings.rules)
        model = LatticeModel(images, columns, decider, lattice_document(decider, task, columns.scaling))
        if candidates and candidates.held_out_whole and task.inner and not named:
            return replace(model, validate=partial(self._validate, candidates, task))
        return model

    def load(self, parts: Parts) -> LatticeModel:
        images = None
        if EXTRACTOR in parts:
            images = ImageAttributes.load(
                parts, Sight(imaging.Encoder.load(parts, self.workspace), self._memory)
            )
        columns = TableColumns.from_document(Document.from_bytes(parts[COLUMNS]))
        lattice = Document.from_bytes(parts[LATTICE])
        return LatticeModel(images, columns, Decider.from_document(lattice), lattice)

    def summarise(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        kept = final.task.parent is not None and self._keeps(final.task.parent)
        return find(folds, final, kept, progress).to_document()

    def _decider(self, context: Context, task: Task, rows: Indices, rules: int) -> Decider:
        """`context` holds these rows of the task."""
        lattice = Lattice.from_context(context, min(self.settings.min_support, len(rows)))
        labels, patients, rule = task.labels[rows], _patients(task)[rows], self.settings.decision
        return fit_decider(lattice, labels, len(task.classes), patients, rule, task.positive, rules)

    def _validate(self, candidates: Candidates, task: Task) -> Validation:
        """The scores are out of sample already, so only thresholds and lattices are fitted again."""
        decisions = []
        for train, test in task.inner:
            _, table = candidates.choose(train, task.labels[train], self.settings)
            decisions.append(self._decider(Context.of(table[train]), task, train, 0).decide(table[test]))
        rows = np.concatenate([test for _, test in task.inner])
        scores, predicted = (
            np.vstack([d.scores for d in decisions]),
            np.hstack([d.predicted for d in decisions]),
        )
        return Validation(rows, Prediction(scores, predicted, candidates.scores[rows]))

    def _keeps(self, parent: Parts) -> bool:
        return self.settings.keep_attributes and LATTICE in parent and COLUMNS in parent

    def _sight(self, parent: Parts | None) -> Sight:
        key = parent.get(imaging.ENCODER, b"") if parent is not None else None
        if key not in self._sights:
            encoder = imaging.Encoder.create(self.settings, self.workspace, parent)
            self._sights[key] = Sight(encoder, self._memory)
        return self._sights[key]

    def _found(self, task: Task) -> tuple[ImageAttributes, Flags, Candidates | None]:
        sight, settings = self._sight(task.parent), self.settings
        framing = sight.encoder.framing
        pixels = [framing.picture(case).pixels for case in task.cases]
        if len(set(pixels)) == 1:
            raise InputError("All the training cases have the same image. Check the data set's image paths.")
        scales = framing.scales(task.cases)
        if settings.extractor != "patterns":
            from pellucid.methods.lattice.head_fitting import fit_head  # it loads scikit-learn

            head, table = fit_head(sight, task, settings)
            return ImageAttributes(sight, head, pixels, scales), table, None
        candidates = find_candidates(sight, task, _patients(task), settings)
        patterns, table = candidates.choose(np.arange(len(pixels)), task.labels, settings)
        return ImageAttributes(sight, patterns, pixels, scales), table, candidates

    def _kept(
        self, earlier: LatticeModel, images: ImageAttributes, task: Task
    ) -> tuple[ImageAttributes, Flags]:
        """The earlier model's attributes: as it stored them for its own images, and as it sees any others."""
        if not self.settings.reads_images(task.cases):
            raise InputError("The earlier run's attributes are found in images. Use images, or start afresh.")
        pixels = [images.sight.encoder.framing.picture(case).pixels for case in task.cases]
        places = {digest: place for place, digest in enumerate(images.pixels)}
        stored = earlier.decider.lattice.context.table[:, : len(images.extractor.thresholds)]
        table = stored[[places.get(digest, 0) for digest in pixels]]
        new = [row for row, digest in enumerate(pixels) if digest not in places]
        table[new] = images.attributes(task.cases.take(new))
        return replace(images, pixels=pixels), table


def _patients(task: Task) -> Indices:
    """Patients where all are known, even if the split is by image or site, since counts are of patients."""
    patients = [case.patient for case in task.cases]
    return task.groups if None in patients else np.unique(np.array(patients, str), return_inverse=True)[1]
