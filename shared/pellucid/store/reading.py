"""Finished runs and explanations as callers hold them. Each part is read on first use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet, Column
from pellucid.documents import Document
from pellucid.errors import NotFoundError
from pellucid.methods import method_view, settings_class
from pellucid.methods.protocol import Parts
from pellucid.methods.settings import RunSettings
from pellucid.results import FINAL, Diagnosis, HeldOut, Outcome
from pellucid.store import Store
from pellucid.store.blobs import LazyParts
from pellucid.store.datasets import case_from_json
from pellucid.store.explanations import Feedback
from pellucid.store.identities import Identities, Marks
from pellucid.store.jobs import Curves
from pellucid.store.runs import ModelRecord


@dataclass(frozen=True)
class Attempts:
    """How hard the data has been worked, which a reviewer needs in order to weigh one run's figures."""

    runs_trained: int  # on this data set and its versions, deleted runs included
    locked_scorings: int  # of their locked test patients


class Run:
    """A training run, or the evaluation of one on another data set."""

    def __init__(self, store: Store, run_id: int) -> None:
        self._store = store
        self.summary = store.runs.get(run_id)
        self.id = self.summary.id
        self.method = self.summary.method
        self._marks: dict[str, Marks] = {}

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.method} on {self.summary.dataset_name}, {self.summary.protocol}>"

    @cached_property
    def parent(self) -> "Run | None":
        """The run that it started from or evaluates, unless that has been deleted."""
        parent_id = self._store.runs.get(self.id).parent_id
        return None if parent_id is None else Run(self._store, parent_id)

    @cached_property
    def trained(self) -> "Run":
        """The run that has the models: this one, or the one that it evaluates."""
        return self.parent if self.summary.kind == "evaluate" and self.parent else self

    @cached_property
    def settings(self) -> RunSettings:
        return settings_class(self.method).model_validate(self.summary.settings)

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome.model_validate_json(self._store.blobs.get(self._store.runs.field(self.id, "outcome")))

    @cached_property
    def findings(self) -> Document:
        return Document.from_bytes(self._store.blobs.get(self._store.runs.field(self.id, "findings")))

    @cached_property
    def provenance(self) -> Mapping[str, Any]:
        """`versions`, `device`, `seconds` and, for a run that started from another, `parent`."""
        return self._store.runs.field(self.id, "provenance")

    @cached_property
    def predictions(self) -> list[HeldOut]:
        return [HeldOut(**fields) for fields in self._store.runs.predictions(self.id)]

    @cached_property
    def cases(self) -> CaseSet:
        """Empty once the data set has been deleted."""
        if self.summary.dataset_id is None:
            return CaseSet([], [], self._store.images.files)
        return self._store.datasets.cases(self.summary.dataset_id)

    @cached_property
    def columns(self) -> list[Column]:
        """Those that the models were trained with. They outlive the data set."""
        return [Column(**column) for column in self._store.runs.field(self.id, "columns")]

    @cached_property
    def models(self) -> Mapping[str, ModelRecord]:
        return self._store.runs.models(self.trained.id)

    @cached_property
    def names(self) -> Mapping[str, str]:
        return self._store.runs.names(self.trained.id)

    @cached_property
    def curves(self) -> Curves:
        return self._store.jobs.curves(self.summary.job_id)

    @cached_property
    def attempts(self) -> Attempts:
        store, family = self._store, self.trained.summary.family
        locks = [dataset for dataset in store.datasets.all() if dataset.locked and dataset.family == family]
        scorings = sum(len(store.jobs.scorings(family, lock.id)) for lock in locks)
        return Attempts(store.jobs.trained(family), scorings)

    def parts(self, model: str = FINAL) -> Parts:
        if model not in self.models:
            raise NotFoundError(f"Run {self.id} has no model {model!r}.")
        return LazyParts(self._store.blobs, self.models[model].parts)

    def trained_on(self, model: str = FINAL) -> Marks:
        """The marks of all that the model and its ancestors were trained on.

        They are kept once read, since a job that started from this run may outlive it.
        """
        if model not in self._marks:
            stored = Document.from_bytes(self._store.blobs.get(self.models[model].trained_on))
            self._marks[model] = stored.arrays["marks"]
        return self._marks[model]

    def saw(self, identities: Identities) -> dict[str, NDArray[np.bool_]]:
        """For each model, which of these cases come from a patient that it or an ancestor was trained on."""
        return {model: identities.among(self.trained_on(model)) for model in self.models}

    def case(self, key: str) -> Case | None:
        dataset_id = self.summary.dataset_id
        return None if dataset_id is None else self._store.datasets.case(dataset_id, key)

    def preview(self, pixels: str) -> NDArray[np.uint8]:
        return self._store.images.files.preview(pixels)


class Explanation:
    """One case's diagnosis with its evidence."""

    def __init__(self, store: Store, explanation_id: int) -> None:
        self._store = store
        self.record = store.explanations.get(explanation_id)
        self.id = self.record.id
        self.model = self.record.model
        self.case = case_from_json(self.record.request["case"])
        self.diagnosis = Diagnosis.model_validate(self.record.diagnosis)

    def __repr__(self) -> str:
        return f"<Explanation {self.id}: {self.case.key} is {self.diagnosis.predicted}>"

    @cached_property
    def run(self) -> Run:
        return Run(self._store, self.record.run_id)

    @cached_property
    def evidence(self) -> Document:
        return Document.from_bytes(self._store.blobs.get(self.record.evidence))

    @property
    def reason(self) -> str:
        """Written anew each time, so that it uses the attributes' current names."""
        return method_view(self.run.method).reason(self.run, self)

    @property
    def feedback(self) -> list[Feedback]:
        return self._store.explanations.feedback(explanation_id=self.id)
