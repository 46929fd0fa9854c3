"""Fitting one model with its safeguards and its reference, from its training cases alone."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from pellucid.evaluation.conformal import decide_at
from pellucid.evaluation.groups import Floats, Rows, compact
from pellucid.evaluation.novelty import Neighbours
from pellucid.evaluation.reference import fit_reference
from pellucid.evaluation.splits import inner_splits, stratified_sample
from pellucid.methods.protocol import Method, Model, Parts, Task
from pellucid.methods.settings import RunSettings
from pellucid.progress import Progress
from pellucid.study.cohort import Cohort, blinded
from pellucid.study.safeguards import Calibration, Safeguards, sensitivity_threshold

# Caps that keep memory from following the number of cases.
_MOST_NEIGHBOURS = 3000
_MOST_REFERENCE_CASES = 50_000
_MOST_REFERENCE_VALUES = 5 * 10**6


@dataclass(frozen=True)
class OutOfSample:
    """Scores for rows of the cohort, from models that were not fitted on them."""

    rows: Rows
    scores: Floats


@dataclass(frozen=True)
class Rival:
    """The reference's answers for held-out rows."""

    probabilities: Floats
    predicted: Rows
    sample: int | None  # how many training cases it was fitted on, if not all


class Fitter:
    """All rows are rows of the cohort."""

    def __init__(self, method: Method, cohort: Cohort, settings: RunSettings) -> None:
        self.method = method
        self.cohort = cohort
        self.settings = settings
        self.blind = blinded(cohort.cases)

    def task(self, name: str, rows: Rows, parent: Parts | None, progress: Progress) -> Task:
        cohort = self.cohort
        # Seeded by name, so that a model is the same whichever others the study has, and after a restart.
        rng = np.random.default_rng([self.settings.seed, zlib.crc32(name.encode())])
        labels, groups = cohort.labels[rows], compact(cohort.groups[rows])
        inner = inner_splits(labels, groups, self.settings.inner_folds, rng)
        seed = int(rng.integers(2**31))
        cases = cohort.cases.take(rows)
        return Task(
            name, cases, labels, cohort.classes, cohort.positive, groups, inner, seed, parent, False, progress
        )

    def rehearse(self, name: str, train: Rows, parent: Parts | None, progress: Progress) -> Model:
        task = self.task(name, train, parent, progress)
        if not task.inner:  # one patient of each class is left: choices can only be made on those two
            everything = np.arange(len(train))
            task = replace(task, inner=[(everything, everything)])
        return self.method.fit(replace(task, rehearsal=True))

    def own_scores(self, model: Model, rows: Rows) -> OutOfSample | None:
        validation = model.validation
        return OutOfSample(rows[validation.rows], validation.prediction.scores) if validation else None

    def inner_scores(self, task: Task, rows: Rows, progress: Progress) -> OutOfSample:
        scores = []
        for index, (train, test) in enumerate(task.inner):
            step = progress.part(index / len(task.inner), (index + 1) / len(task.inner))
            step.update(0, f"Calibrating, part {index + 1} of {len(task.inner)}")
            model = self.rehearse(f"{task.name}i{index}", rows[train], task.parent, step)
            scores.append(model.predict(self.blind.take(rows[test])).scores)
        return OutOfSample(rows[np.concatenate([test for _, test in task.inner])], np.vstack(scores))

    def safeguards(
        self, model: Model, task: Task, rows: Rows, basis: OutOfSample | None, clean: bool
    ) -> Safeguards:
        cohort = self.cohort
        calibration = None
        if basis is not None:
            labels, groups = cohort.labels[basis.rows], cohort.groups[basis.rows]
            calibration = Calibration.fit(basis.scores, labels, groups, cohort.positive, self.settings, clean)
        kept = rows[stratified_sample(task.labels, _MOST_NEIGHBOURS, np.random.default_rng(task.seed))]
        cases = self.blind.take(kept)
        # Against other patients even when the split is by image, since that is who new cases come from.
        units = cohort.units[kept] if len(np.unique(cohort.units[kept])) > 1 else cohort.groups[kept]
        neighbours = Neighbours.fit(model.embed(cases), compact(units))
        return Safeguards(
            cohort.classes, cohort.positive, calibration, neighbours, [case.key for case in cases]
        )

    def reference(self, model: Model, task: Task, rows: Rows, test: Rows) -> Rival:
        width = model.inputs(self.blind.take(rows[:1])).shape[1]
        most = min(_MOST_REFERENCE_CASES, max(_MOST_NEIGHBOURS, _MOST_REFERENCE_VALUES // max(width, 1)))
        sampled = len(rows) > most
        if sampled:
            rows = rows[stratified_sample(task.labels, most, np.random.default_rng(task.seed))]
            task = self.task(task.name, rows, None, task.progress)
        inputs = model.inputs(self.blind.take(rows))
        reference = fit_reference(inputs, task.labels, len(task.classes), task.inner)
        batches = np.array_split(test, 1 + len(test) // most)
        probabilities = np.vstack(
            [reference.probabilities(model.inputs(self.blind.take(b))) for b in batches]
        )
        held = reference.validation_rows
        threshold = sensitivity_threshold(
            reference.validation_probabilities,
            task.labels[held],
            task.groups[held],
            task.positive,
            self.settings,
        )
        predicted = probabilities.argmax(axis=1)
        if threshold is not None:
            predicted = decide_at(probabilities, task.positive, threshold)
        return Rival(probabilities, predicted, most if sampled else None)
