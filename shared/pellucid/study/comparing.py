"""Stored runs side by side, and one run's metrics by any column."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pellucid.cases import Value
from pellucid.errors import InputError
from pellucid.evaluation.classes import match_classes, natural_order
from pellucid.evaluation.groups import join, number
from pellucid.evaluation.intervals import Bootstrap
from pellucid.evaluation.metrics import all_metrics
from pellucid.results import Difference, Estimate, HeldOut, Outcome, Result
from pellucid.study.describing import describe_difference, describe_protocol
from pellucid.study.scoring import as_scored, count_cases, differences, estimates
from pellucid.wording import counted

__all__ = ["Comparison", "Disagreement", "Stratum", "breakdown", "compare", "describe_protocol"]

_MOST_VALUES = 40
_BANDS = 4


class Disagreement(Result):
    """Over several repeats, a run's answer is its commonest one."""

    case: str
    patient: str | None
    label: str
    first: str
    second: str


class Comparison(Result):
    paired: bool
    summary: tuple[str, ...]
    differences: dict[str, Difference]  # the first run minus the second
    disagreements: tuple[Disagreement, ...] = ()


class Stratum(Result):
    value: str
    cases: int
    patients: int | None
    metrics: dict[str, Estimate]


def compare(
    outcome_a: Outcome, predictions_a: Sequence[HeldOut], outcome_b: Outcome, predictions_b: Sequence[HeldOut]
) -> Comparison:
    """Paired when both runs held out the same cases under the same labels, in whatever folds."""
    classes = outcome_a.classes
    names = match_classes(outcome_b.classes, classes)
    if not len(set(names.values())) == len(classes) == len(outcome_b.classes):
        return _unpaired("they have different classes")
    order = np.argsort([classes.index(names[name]) for name in outcome_b.classes])
    second = [
        replace(
            each,
            label=names[each.label],
            predicted=names[each.predicted],
            probabilities=tuple(each.probabilities[k] for k in order),
        )
        for each in predictions_b
    ]
    truth, other = ({each.case: each for each in run} for run in (predictions_a, second))
    if truth.keys() != other.keys():
        shared = len(truth.keys() & other.keys())
        return _unpaired(
            f"they held out different cases ({len(truth):,} and {len(other):,}, with {shared:,} shared)"
        )
    if any(each.label != other[key].label for key, each in truth.items()):
        return _unpaired("they label the same cases differently")

    # Rows of both runs in one table, each run with repeats of its own. Cases that either run grouped stay so.
    both = [*predictions_a, *(replace(each, repeat=-1 - each.repeat) for each in second)]
    in_first = np.arange(len(both)) < len(predictions_a)
    rows_by_case = defaultdict(list)
    for row, each in enumerate(both):
        rows_by_case[each.case].append(row)
    groups = join(number((each.repeat < 0, each.group) for each in both), rows_by_case.values())
    scored = replace(as_scored(classes, both), groups=groups)
    metrics = all_metrics(scored, classes.index(outcome_a.positive))
    one, another = (
        {
            name: replace(r, hits=r.hits * mine[:, None], chances=r.chances * mine[:, None])
            for name, r in metrics.items()
        }
        for mine in (in_first, ~in_first)
    )
    bootstrap = Bootstrap(scored)
    found = differences(bootstrap, one, another)
    answers_a, answers_b = _answers(predictions_a), _answers(second)
    disagreements = tuple(
        Disagreement(
            case=key, patient=each.patient, label=each.label, first=answers_a[key], second=answers_b[key]
        )
        for key, each in truth.items()
        if answers_a[key] != answers_b[key]
    )
    unit = "patient" if outcome_a.patients else "case"
    summary = [
        describe_difference(found["accuracy"], "the first run", "the second"),
        f"The test pairs {counted(bootstrap.units, unit)}. "
        f"The runs disagree on {len(disagreements):,} of {len(truth):,} cases.",
    ]
    if outcome_a.split != outcome_b.split:
        summary.append(f"The first has split={outcome_a.split} and the second split={outcome_b.split}.")
    return Comparison(paired=True, summary=tuple(summary), differences=found, disagreements=disagreements)


def _unpaired(cause: str) -> Comparison:
    return Comparison(
        paired=False, summary=(f"These runs are not compared as pairs: {cause}.",), differences={}
    )


def _answers(predictions: Sequence[HeldOut]) -> dict[str, str]:
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for each in predictions:
        votes[each.case][each.predicted] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in votes.items()}


def breakdown(
    outcome: Outcome, predictions: Sequence[HeldOut], value_by_case: Mapping[str, Value | None]
) -> list[Stratum]:
    """Metrics for each value of a column. Many different numbers, such as ages, are cut into quartiles."""
    values = [value_by_case.get(each.case) for each in predictions]
    names = _stratum_names([value for value in values if value is not None])
    members: dict[str, list[HeldOut]] = {name: [] for name in [*names.values(), "(missing)"]}
    for each, value in zip(predictions, values, strict=True):
        members["(missing)" if value is None else names[value]].append(each)
    strata = []
    for name, some in members.items():
        if some:
            scored = as_scored(outcome.classes, some)
            ratios = all_metrics(scored, outcome.classes.index(outcome.positive))
            cases, patients = count_cases(some)
            metrics = estimates(Bootstrap(scored), ratios, outcome.positive)
            strata.append(Stratum(value=name, cases=cases, patients=patients, metrics=metrics))
    return strata


def _stratum_names(values: list[Value]) -> dict[Value, str]:
    """In the order in which to show them."""
    if any(isinstance(value, str) for value in values):
        texts = sorted(set(values), key=lambda value: natural_order(str(value)))
        if len(texts) > _MOST_VALUES:
            raise InputError(
                f"That column has {len(texts):,} different values, and metrics are broken down by at most "
                f"{_MOST_VALUES}. Choose another column."
            )
        return {text: str(text) for text in texts}
    numbers = np.unique(values)
    if len(numbers) <= 3 * _BANDS:
        return {value: f"{value:g}" for value in numbers.tolist()}
    edges = np.quantile(np.array(values), np.arange(1, _BANDS) / _BANDS, method="lower")
    bands = np.split(numbers, numbers.searchsorted(edges, "right"))
    return {value: f"{band[0]:g} to {band[-1]:g}" for band in bands for value in band.tolist()}
