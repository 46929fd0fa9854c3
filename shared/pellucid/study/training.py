"""Cross-validation: held-out predictions for every case, then a final model on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from pellucid.cases import CaseSet
from pellucid.evaluation.classes import positive_is_evident
from pellucid.evaluation.conformal import groups_needed
from pellucid.evaluation.groups import Floats, Rows
from pellucid.methods.protocol import Fitted, Method, Parts
from pellucid.methods.settings import RunSettings
from pellucid.progress import Progress
from pellucid.results import FINAL, HeldOut, Outcome
from pellucid.study.auditing import audit
from pellucid.study.checks import checked_plan
from pellucid.study.cohort import Cohort, unlabelled
from pellucid.study.fitting import Fitter, OutOfSample, Rival
from pellucid.study.permuting import first_repeat_score, permutation_p
from pellucid.study.planning import Fold, Plan
from pellucid.study.records import Ancestry, Study, TrainedModel
from pellucid.study.safeguards import PART, Safeguards
from pellucid.study.scoring import as_scored, held_out, score
from pellucid.wording import counted, listed, percent


@dataclass(frozen=True)
class _Tested:
    fitted: Fitted
    safeguards: Safeguards
    scores: Floats
    own_predicted: Rows
    predictions: list[HeldOut]
    reference: Rival


def cross_validate(
    method: Method,
    cases: CaseSet,
    settings: RunSettings,
    *,
    progress: Progress = Progress(),
    ancestry: Ancestry | None = None,
) -> Study:
    """Nothing is fitted or chosen on the cases that a model holds out, and it never sees their labels."""
    # The matrices are small, and NumPy's and SciPy's idle threads spin against each other's and torch's.
    with threadpool_limits(1, "blas"):
        return _cross_validate(method, cases, settings, progress, ancestry)


def _cross_validate(
    method: Method, cases: CaseSet, settings: RunSettings, progress: Progress, ancestry: Ancestry | None
) -> Study:
    left_out = {**method.left_out(cases), **unlabelled(cases)}
    cohort = Cohort.gather(cases, settings, left_out)
    seen = {name: saw[cohort.rows] for name, saw in ancestry.trained_on.items()} if ancestry else {}
    plan = checked_plan(cohort, settings, seen, left_out)
    progress.log(f"{counted(len(cohort.cases), 'case')}; {plan.protocol}")

    @cache
    def parent(name: str | None) -> Parts | None:
        return ancestry.parts(name) if ancestry and name else None

    first = FINAL if ancestry else None
    fitter = Fitter(method, cohort, settings)
    models = len(plan.folds) + 1
    preparation = 0 if plan.inherited else settings.preparation
    work = preparation + models + settings.permutations * len(plan.folds) / settings.repeats / 2
    start, end = 0.92 * preparation / work, 0.92 * (preparation + models) / work
    if not plan.inherited:  # or else each fold has a parent of its own, and there is no work to share
        method.prepare(fitter.blind, parent(first), progress.part(0, start))

    # Leaks and the earlier run's training both make scores within the training set look too good.
    clean = not plan.inherited and not any(_leaks(cohort, fold) for fold in plan.folds)
    steps = [progress.part(start, end).part(index / models, (index + 1) / models) for index in range(models)]
    tested = []
    for index, fold in enumerate(plan.folds):
        steps[index].update(0, f"Training model {index + 1} of {models}")
        tested.append(_test(fitter, fold, parent(fold.parent), clean, steps[index]))
    steps[-1].update(0, "Training the final model")
    rows = np.concatenate([fold.test for fold in plan.folds])
    outer = OutOfSample(rows, np.vstack([each.scores for each in tested]))
    final, final_safeguards = _fit_final(fitter, outer, parent(first), clean, steps[-1])

    predictions = [prediction for each in tested for prediction in each.predictions]
    reference = replace(
        as_scored(cohort.classes, predictions),
        predicted=np.concatenate([each.reference.predicted for each in tested]),
        probabilities=np.vstack([each.reference.probabilities for each in tested]),
    )
    outcome = score(_draft(cohort, settings, plan, tested, clean), predictions, left_out, reference)
    if settings.permutations:
        observed = first_repeat_score(cohort, plan, [each.own_predicted for each in tested])
        p_value = permutation_p(method, cohort, settings, seen, parent, observed, progress.part(end, 0.92))
        outcome = outcome.model_copy(update={"permutation_p": p_value})

    progress.update(0.92, "Summarising")
    findings = method.summarise([each.fitted for each in tested], final, progress.part(0.92, 1))
    trained = {
        fold.name: _trained(each.fitted, each.safeguards, cohort.rows[fold.train], fold.parent)
        for fold, each in zip(plan.folds, tested, strict=True)
    }
    trained[FINAL] = _trained(final, final_safeguards, cohort.rows, first)
    return Study(outcome, predictions, findings, trained)


def _leaks(cohort: Cohort, fold: Fold) -> bool:
    return bool(np.isin(cohort.units[fold.test], cohort.units[fold.train]).any())


def _test(fitter: Fitter, fold: Fold, parent: Parts | None, clean: bool, progress: Progress) -> _Tested:
    cohort = fitter.cohort
    task = fitter.task(fold.name, fold.train, parent, progress.part(0, 0.7))
    model = fitter.method.fit(task)
    basis = None
    if fitter.settings.calibrate:
        basis = fitter.own_scores(model, fold.train) or fitter.inner_scores(
            task, fold.train, progress.part(0.7, 1)
        )
    safeguards = fitter.safeguards(model, task, fold.train, basis, clean)
    prediction = model.predict(fitter.blind.take(fold.test))
    reference = fitter.reference(model, task, fold.train, fold.test)
    cases, labels, units = cohort.cases.take(fold.test), cohort.labels[fold.test], cohort.units[fold.test]
    verdicts = safeguards.judge(prediction)
    predictions = held_out(
        cases, cohort.classes, labels, units, verdicts, reference.predicted, fold.repeat, fold.index
    )
    progress.log(
        f"Repeat {fold.repeat + 1}, fold {fold.index + 1}: "
        f"{(verdicts.predicted == labels).sum()} of {len(labels)} held-out cases right"
    )
    fitted = Fitted(fold.name, fold.repeat, model, task, cases, labels, prediction)
    return _Tested(fitted, safeguards, prediction.scores, prediction.predicted, predictions, reference)


def _fit_final(
    fitter: Fitter, outer: OutOfSample, parent: Parts | None, clean: bool, progress: Progress
) -> tuple[Fitted, Safeguards]:
    """Calibrated on the folds' held-out scores, unless its own validation covers more cases."""
    cohort = fitter.cohort
    rows = np.arange(len(cohort.cases))
    task = fitter.task(FINAL, rows, parent, progress)
    model = fitter.method.fit(task)
    basis = None
    if fitter.settings.calibrate:
        basis = outer
        covered = len(np.unique(outer.rows))
        own = fitter.own_scores(model, rows) if clean and covered < len(rows) else None
        if own and len(own.rows) > covered:
            basis = own
    fitted = Fitted(FINAL, 0, model, task, cohort.cases.take([]), rows[:0], None)
    return fitted, fitter.safeguards(model, task, rows, basis, clean)


def _trained(fitted: Fitted, safeguards: Safeguards, rows: Rows, parent: str | None) -> TrainedModel:
    saved = fitted.model.save()
    return TrainedModel(replace(saved, parts={**saved.parts, PART: safeguards.to_bytes()}), rows, parent)


def _draft(
    cohort: Cohort, settings: RunSettings, plan: Plan, tested: Sequence[_Tested], clean: bool
) -> Outcome:
    classes, positive = cohort.classes, cohort.classes[cohort.positive]
    notes = list(plan.notes)
    trained, held = (
        set(np.concatenate([getattr(f, part) for f in plan.folds])) for part in ("train", "test")
    )
    training_only = len(trained - held)
    if plan.inherited and len(held) < len(cohort.cases):
        notes.append(
            f"{counted(len(cohort.cases) - len(held), 'case')} could be trained on but not held out."
        )
    if settings.positive is None and not positive_is_evident(classes):
        notes.append(
            f"The class names do not say which is positive, so {positive} was taken. "
            f"Set `positive` to choose."
        )
    if sample := tested[0].reference.sample:
        notes.append(f"The reference was fitted on a sample of {sample:,} of each fold's training cases.")
    calibrations = [each.safeguards.calibration for each in tested if each.safeguards.calibration]
    scarce = [
        name for k, name in enumerate(classes) if not all(c.cutoffs[k].guaranteed for c in calibrations)
    ]
    if not calibrations:
        notes.append(
            "Calibration was off: probabilities are the method's raw scores, and no case is called uncertain."
        )
    elif not clean:
        cause = (
            "the earlier run trained on patients" if plan.inherited else "patients were shared with the cases"
        )
        notes.append(f"The plausible classes carry no guarantee, because {cause} used for calibration.")
    elif scarce:
        notes.append(
            f"The plausible classes carry no guarantee: {percent(settings.coverage)} coverage needs "
            f"{groups_needed(settings.coverage)} patients of each class to calibrate on, "
            f"and {listed(scarce)} had fewer."
        )
    found = audit(cohort.cases, cohort.copies)
    warnings = list(plan.warnings)
    if cohort.copies.near and not settings.group_duplicates:
        warnings.append(
            "Copies of one image could fall on both sides of a split, which flatters these figures."
        )
    if found.revealing_columns:
        warnings.append(f"The label can be read from a feature alone: {listed(found.revealing_columns)}.")
    return Outcome(
        classes=classes,
        positive=positive,
        split=plan.split,
        protocol=plan.protocol,
        cases=0,
        patients=None,
        metrics={},
        notes=tuple(notes),
        warnings=tuple(warnings),
        repeats=len({fold.repeat for fold in plan.folds}),
        folds=max(fold.index for fold in plan.folds) + 1,
        training_only=training_only,
        coverage=settings.coverage if calibrations else None,
        guaranteed=bool(calibrations) and all(each.guaranteed for each in calibrations),
        audit=found,
    )
