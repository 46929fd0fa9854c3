"""The `choquet` method: select criteria by a capacity, and classify by its integral."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import CaseSet
from pellucid.choquet.capacity import Floats
from pellucid.choquet.model import ChoquetModel, most_likely
from pellucid.choquet.path import Selection
from pellucid.choquet.scaling import Scaling
from pellucid.choquet.selection import select
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.methods.choquet.evidence import ChoquetEvidence
from pellucid.methods.choquet.findings import selection_findings, stored_indices
from pellucid.methods.choquet.inputs import Schema, training_sample, word
from pellucid.methods.choquet.settings import Settings
from pellucid.methods.lesion_inputs.reader import LesionReader
from pellucid.methods.lesion_inputs.settings import marked_pictures
from pellucid.methods.protocol import Fitted, Parts, Prediction, SavedModel, Task, Workspace
from pellucid.progress import Progress
from pellucid.results import FINAL

_NO_VALUES = "Every criterion that the model uses is missing, so the answer rests on no evidence."


@dataclass(frozen=True)
class Model:
    reader: LesionReader
    schema: Schema
    classifier: ChoquetModel
    selection: Selection
    embedding: Scaling  # of the screened criteria: those kept are too few to tell what is unfamiliar
    drawn_share: float
    final: bool = False

    @property
    def validation(self) -> None:
        """Selection saw every training case, so only a refit gives scores that are fit to calibrate on."""

    def inputs(self, cases: CaseSet) -> Floats:
        return self.schema.read(cases, self.reader)[0]

    def predict(self, cases: CaseSet) -> Prediction:
        self._check(cases)
        table = self.inputs(cases)
        scores = self.classifier.probabilities(table)
        embedding = self.embedding(table).astype(np.float32)
        return Prediction(
            scores, most_likely(scores, self.classifier.positive), embedding, self._cautions(cases, table)
        )

    def embed(self, cases: CaseSet) -> NDArray[np.float32]:
        return self.predict(cases).embedding

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        self._check(case)
        values = case[0].values
        shown = {
            column.name: str(values[column.name])
            + ("" if word(values[column.name]) in words else ", unknown")
            for column, words in self.schema.texts
            if column.name in values
        }
        described = self.reader.criteria(case, self.schema.modalities) if self.schema.modalities else []
        meanings = {criterion.name: criterion.descriptor.meaning for criterion in described}
        evidence = ChoquetEvidence.of(self.classifier, self.inputs(case)[0], shown, meanings).to_document()
        contours = self.reader.evidence(case) if described else Document()
        return Document({**evidence.data, **contours.data}, contours.arrays)

    def save(self) -> SavedModel:
        inputs = Document(
            {"schema": self.schema.to_json(), "drawn_share": self.drawn_share}, vars(self.embedding)
        )
        parts = {
            "inputs": inputs.to_bytes(),
            "classifier": self.classifier.to_document().to_bytes(),
            "selection": self.selection.to_document().to_bytes(),
        }
        return SavedModel(parts, indices=stored_indices(self.selection, path=self.final))

    def _cautions(self, cases: CaseSet, table: Floats) -> list[str]:
        columns = [column for criterion in self.classifier.criteria for column in criterion.columns]
        others = (
            self.reader.cautions(cases, self.drawn_share) if self.schema.modalities else [""] * len(cases)
        )
        known = np.isfinite(table[:, columns]).sum(axis=1)
        return [other if count else _NO_VALUES for count, other in zip(known, others, strict=True)]

    def _check(self, cases: CaseSet) -> None:
        """Refuse input on which every criterion would be silent for a reason that the user can mend."""
        for case in cases if self.schema.modalities else ():
            if not marked_pictures(case):
                raise InputError(
                    f"{case.key} has no mask or box, but this run describes marked lesions. Give it one."
                )
        kept = [criterion.name for criterion in self.classifier.criteria]
        if not self.schema.modalities and {column.name for column in cases.columns}.isdisjoint(kept):
            raise InputError(
                f"These cases have none of the columns that the run uses: {', '.join(kept)}. "
                "Give a table with the same column names."
            )


class Method:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings = settings
        self._reader = LesionReader(settings, workspace)

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        if self._settings.reads(cases) != "columns":
            return self._reader.left_out(cases)
        names = {column.name for column in cases.features}
        reason = "It has no value in any feature column, and no marked lesion that could be used."
        return {case.key: reason for case in cases if names.isdisjoint(case.values)}

    def prepare(self, cases: CaseSet, parent: Parts | None, progress: Progress) -> None:
        if self._settings.reads(cases) != "columns":
            self._reader.prepare(cases, progress)

    def fit(self, task: Task) -> Model:
        schema = Schema.of(task.cases, self._settings.reads(task.cases))
        table, criteria = schema.read(task.cases, self._reader)
        classifier, selection = select(training_sample(task, table), criteria, self._settings.plan())
        embedding = Scaling.fit(table, [criteria[index] for index in selection.screened])
        share = self._reader.drawn_share(task.cases)
        return Model(self._reader, schema, classifier, selection, embedding, share, task.name == FINAL)

    def load(self, parts: Parts) -> Model:
        inputs = Document.from_bytes(parts["inputs"])
        return Model(
            self._reader,
            Schema.from_json(inputs.data["schema"]),
            ChoquetModel.from_document(Document.from_bytes(parts["classifier"])),
            Selection.from_document(Document.from_bytes(parts["selection"])),
            Scaling(**inputs.arrays),
            inputs.data["drawn_share"],
        )

    def summarise(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        last = cast(Model, final.model)
        found = selection_findings([cast(Model, fold.model).selection for fold in folds], last.selection)
        data = {**found.data, "lesions": bool(last.schema.modalities)}
        if self._settings.compare:
            data |= self._compare(folds, final, progress).data
        return replace(found, data=data)

    def _compare(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        # scikit-learn takes longer to import than a small run takes to train.
        from pellucid.methods.choquet.comparing import FoldInputs, compare

        def inputs_of(fold: Fitted) -> FoldInputs:
            model = cast(Model, fold.model)
            train, criteria = model.schema.read(fold.task.cases, self._reader)
            return FoldInputs(train, model.inputs(fold.held_out), criteria, model.selection)

        return compare(folds, final, inputs_of, progress, self._settings.keep)
