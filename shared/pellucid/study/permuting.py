"""A p-value against chance (Ojala and Garriga 2010), with labels shuffled among whole patients."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from pellucid.errors import InputError
from pellucid.evaluation.groups import Rows
from pellucid.evaluation.splits import permute_by_group
from pellucid.methods.protocol import Method, Parts
from pellucid.methods.settings import RunSettings
from pellucid.progress import Progress
from pellucid.study.cohort import Cohort
from pellucid.study.fitting import Fitter
from pellucid.study.planning import Plan, Seen, plan_folds

_TRIES = 100


def permutation_p(
    method: Method,
    cohort: Cohort,
    settings: RunSettings,
    seen: Seen,
    parent: Callable[[str | None], Parts | None],
    observed: float,
    progress: Progress,
) -> float:
    """How often one whole repeat on shuffled labels, selection included, reaches the observed score."""
    rng = np.random.default_rng([settings.seed, 1])
    once = settings.model_copy(update={"repeats": 1})
    reached = 0
    for index in range(settings.permutations):
        progress.update(
            index / settings.permutations, f"Shuffled labels {index + 1} of {settings.permutations}"
        )
        shuffled, plan = _shuffle(cohort, once, seen, rng)
        fitter = Fitter(method, shuffled, once)
        predicted = []
        for fold in plan.folds:
            model = fitter.rehearse(f"p{index}{fold.name}", fold.train, parent(fold.parent), Progress())
            predicted.append(model.predict(fitter.blind.take(fold.test)).predicted)
        reached += first_repeat_score(shuffled, plan, predicted) >= observed - 1e-12
    return (reached + 1) / (settings.permutations + 1)


def first_repeat_score(cohort: Cohort, plan: Plan, predicted: list[Rows]) -> float:
    """Balanced accuracy, from each fold's predictions in the order of the plan."""
    tests = [fold.test for fold in plan.folds if fold.repeat == plan.folds[0].repeat]
    labels, called = cohort.labels[np.concatenate(tests)], np.concatenate(predicted[: len(tests)])
    return float(np.mean([(called[labels == label] == label).mean() for label in np.unique(labels)]))


def _shuffle(
    cohort: Cohort, settings: RunSettings, seen: Seen, rng: np.random.Generator
) -> tuple[Cohort, Plan]:
    """Shuffles that could not be split are drawn again, as the real labels had to pass the same checks."""
    for _ in range(_TRIES):
        shuffled = cohort.relabelled(permute_by_group(cohort.labels, cohort.groups, rng))
        with suppress(InputError):
            return shuffled, plan_folds(shuffled, settings, seen)
    raise InputError("A class has too few patients for its labels to be shuffled. Set permutations=0.")
