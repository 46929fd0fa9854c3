"""From held-out predictions to the figures of an outcome."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from pellucid.cases import CaseSet
from pellucid.evaluation.groups import Rows, number
from pellucid.evaluation.intervals import Bootstrap
from pellucid.evaluation.metrics import (
    Ratios,
    Scored,
    all_metrics,
    by_patient,
    class_metrics,
    confusion,
    share,
)
from pellucid.results import Difference, Estimate, HeldOut, Outcome
from pellucid.study.cohort import tally
from pellucid.study.safeguards import Verdicts
from pellucid.wording import counted

COMPARED = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")

_UNDEFINED = {
    "sensitivity": "no held-out case is {name}",
    "recall": "no held-out case is {name}",
    "specificity": "every held-out case is {name}",
    "ppv": "no case was called {name}",
    "precision": "a class was never predicted",
    "npv": "every case was called {name}",
    "f1": "no case is, or was called, {name}",
    "auc": "it needs held-out cases both in and outside the class",
    "accuracy_unreferred": "every case was referred",
}


def held_out(
    cases: CaseSet,
    classes: tuple[str, ...],
    labels: Rows,
    units: Rows,
    verdicts: Verdicts,
    reference: Rows | None,
    repeat: int = 0,
    fold: int = 0,
) -> list[HeldOut]:
    return [
        HeldOut(
            case=case.key,
            patient=case.patient,
            group=int(units[row]),
            repeat=repeat,
            fold=fold,
            label=classes[labels[row]],
            predicted=classes[verdicts.predicted[row]],
            reference="" if reference is None else classes[reference[row]],
            probabilities=tuple(verdicts.probabilities[row].tolist()),
            plausible=tuple(compress(classes, verdicts.plausible[row])),
            unfamiliar=bool(verdicts.unfamiliar[row]),
        )
        for row, case in enumerate(cases)
    ]


def as_scored(classes: Sequence[str], predictions: Sequence[HeldOut]) -> Scored:
    index = {name: label for label, name in enumerate(classes)}
    return Scored(
        labels=np.array([index[each.label] for each in predictions]),
        predicted=np.array([index[each.predicted] for each in predictions]),
        probabilities=np.array([each.probabilities for each in predictions]),
        groups=np.array([each.group for each in predictions]),
        repeats=np.array([each.repeat for each in predictions]),
    )


def estimates(bootstrap: Bootstrap, metrics: Mapping[str, Ratios], name: str) -> dict[str, Estimate]:
    """`name` is the class that the metrics speak of."""
    found = {}
    for metric, ratios in metrics.items():
        interval = bootstrap.interval(ratios)
        if interval is None:
            cause = _UNDEFINED.get(metric, _UNDEFINED["sensitivity"]).format(name=name)
            found[metric] = Estimate(value=None, note=f"Undefined: {cause}.")
        else:
            found[metric] = Estimate(value=interval.value, low=interval.low, high=interval.high)
    return found


def differences(
    bootstrap: Bootstrap, first: Mapping[str, Ratios], second: Mapping[str, Ratios]
) -> dict[str, Difference]:
    found = {}
    for metric in COMPARED:
        tested = bootstrap.difference(first[metric], second[metric])
        if tested is None:
            found[metric] = Difference(value=None, note="Undefined on these held-out cases.")
        else:
            interval, p_value = tested
            found[metric] = Difference(
                value=interval.value, low=interval.low, high=interval.high, p_value=p_value
            )
    return found


def count_cases(predictions: Sequence[HeldOut]) -> tuple[int, int | None]:
    """Distinct cases, and distinct patients where there are ids."""
    patients = {each.patient for each in predictions} - {None}
    return len({each.case for each in predictions}), len(patients) or None


def score(
    draft: Outcome,
    predictions: Sequence[HeldOut],
    left_out: Mapping[str, str],
    reference: Scored | None = None,
) -> Outcome:
    """Fill in the counts and figures of an outcome that so far only says how the study was done."""
    classes, name = draft.classes, draft.positive
    positive = classes.index(name)
    scored = as_scored(classes, predictions)
    bootstrap = Bootstrap(scored)
    metrics = all_metrics(scored, positive)
    cases, patients = count_cases(predictions)
    named, counts = tally(left_out)
    referred = np.array([each.refer for each in predictions])
    referral = {
        "referred": share(referred),
        "unfamiliar": share(np.array([each.unfamiliar for each in predictions])),
        "accuracy_unreferred": share(scored.predicted == scored.labels, ~referred),
    }
    figures: dict[str, object] = {
        "cases": cases,
        "patients": patients,
        "left_out": named,
        "left_out_counts": counts,
        "notes": (
            *(f"{counted(n, 'case')} left out. {why}" for why, n in counts.items()),
            *draft.notes,
        ),
        "metrics": estimates(bootstrap, metrics, name),
        "class_metrics": {
            each: estimates(bootstrap, class_metrics(scored, [label]), each)
            for label, each in enumerate(classes)
        },
        "confusion": tuple(map(tuple, confusion(scored).tolist())),
        "referral": estimates(bootstrap, referral, name),
    }
    if draft.coverage is not None:
        covered = np.array([each.label in each.plausible for each in predictions])
        figures["class_coverage"] = {
            each: estimates(bootstrap, {"coverage": share(covered, scored.labels == label)}, each)["coverage"]
            for label, each in enumerate(classes)
        }
    if patients:
        people = number((each.case,) if each.patient is None else each.patient for each in predictions)
        pooled = by_patient(scored, people)
        figures["patient_metrics"] = estimates(Bootstrap(pooled), all_metrics(pooled, positive), name)
    if reference is not None:
        theirs = all_metrics(reference, positive)
        figures["reference_metrics"] = estimates(bootstrap, theirs, name)
        figures["versus_reference"] = differences(bootstrap, metrics, theirs)
    return draft.model_copy(update=figures)
