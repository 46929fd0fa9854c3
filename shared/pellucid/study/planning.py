"""Which cases each model trains on and holds out, or why there can be no such plan."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pellucid.errors import InputError
from pellucid.evaluation.groups import Rows, groups_per_class, number, widen
from pellucid.evaluation.splits import deal, distinct_deals, even, hold_out
from pellucid.methods.settings import RunSettings
from pellucid.results import FINAL, fold_name, repeat_of
from pellucid.study.auditing import supplied_test
from pellucid.study.cohort import Cohort
from pellucid.wording import counted, listed, percent

Seen = Mapping[str, NDArray[np.bool_]]
"""For each model of an earlier run, which of the cohort's cases it saw."""

_MOST_MODELS = 1000


@dataclass(frozen=True)
class Fold:
    repeat: int
    index: int
    train: Rows
    test: Rows
    parent: str | None = None

    @property
    def name(self) -> str:
        return fold_name(self.repeat, self.index)


@dataclass(frozen=True)
class Plan:
    folds: list[Fold]
    split: str
    protocol: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    inherited: bool = False  # the earlier run saw some of these cases, so inner scores are optimistic


def plan_folds(cohort: Cohort, settings: RunSettings, seen: Seen | None = None) -> Plan:
    _check_classes(cohort)
    rng = np.random.default_rng([settings.seed, 0])
    overlap = {name: widen(saw, cohort.units) for name, saw in (seen or {}).items()}
    inherited = any(saw.any() for saw in overlap.values())
    if settings.split == "given":
        plan = _supplied(cohort)
    elif settings.split not in ("patient", "image"):
        plan = _by_column(cohort, settings, rng)
    elif inherited:
        plan = _parents_folds(cohort, settings, overlap, rng)
    else:
        plan = _by_group(cohort, settings, rng)
    if overlap:
        plan = _descend(plan, overlap, inherited)
    _check_folds(cohort, plan)
    return replace(plan, warnings=[*plan.warnings, *_patient_warnings(cohort, plan.split)])


def _check_classes(cohort: Cohort) -> None:
    if not cohort.classes:
        raise InputError(
            "No case has a label, so there is nothing to learn. Import the data with its label column."
        )
    if len(cohort.classes) == 1:
        raise InputError(
            f"Every case is {cohort.classes[0]}, and training needs at least two classes. "
            "Add cases of another class, or check the label column and any filter."
        )
    if cohort.groups.max() == 0:
        patients = {case.patient for case in cohort.cases}
        if len(patients) == 1 and None not in patients:
            raise InputError(
                f"Every case comes from one patient ({patients.pop()}), so nobody can be held out. "
                f"Add patients or "
                "check the patient column. split=image runs, but says nothing about new patients."
            )
        raise InputError(
            "Copies of the same images link all the cases, so none can be held out. "
            "Remove the copies, or set group_duplicates=false."
        )


def _check_folds(cohort: Cohort, plan: Plan) -> None:
    for fold in plan.folds:
        counts = groups_per_class(cohort.labels[fold.train], cohort.groups[fold.train], len(cohort.classes))
        if counts.min() == 0 or counts.max() == 1:
            name = cohort.classes[counts.argmin()]
            raise InputError(
                f"With {plan.protocol}, too few cases of {name} are left to train on in fold "
                f"{fold.index + 1}. "
                f"Add cases of {name} from other patients, regroup it with another class, "
                f"or choose another split."
            )


def _unit(cohort: Cohort, settings: RunSettings) -> str:
    if settings.split != "image" and cohort.has_patients:
        return "patient"
    return "image" if any(case.pictures for case in cohort.cases) else "case"


def _by_group(cohort: Cohort, settings: RunSettings, rng: np.random.Generator) -> Plan:
    unit = _unit(cohort, settings)
    counts = groups_per_class(cohort.labels, cohort.groups, len(cohort.classes))
    in_folds = settings.test_size is None and not settings.leave_one_out
    if counts.min() < (settings.folds if in_folds else 2):
        name, fewest = cohort.classes[counts.argmin()], int(counts.min())
        purpose = f"for {settings.folds} folds" if in_folds else "to both train and test on"
        fewer = f"Set folds={fewest}, add" if fewest > 1 else "Add"
        raise InputError(
            f"The class {name} has {counted(fewest, unit)}, too few {purpose}. "
            f"{fewer} cases, regroup {name} with another class, or filter it out."
        )
    plan = _dealt(cohort, cohort.groups, unit, settings, rng, settings.leave_one_out)
    return replace(plan, split="patient" if unit == "patient" else "image")


def _patient_warnings(cohort: Cohort, split: str) -> list[str]:
    anonymous = sum(case.patient is None for case in cohort.cases)
    if not cohort.has_patients:
        effect = (
            "the split is by image"
            if split == "image"
            else "nothing keeps a patient on one side of the split"
        )
        return [
            f"The data has no patient ids, so {effect}. If a patient has several cases, these figures "
            "overstate how the model does on new patients."
        ]
    if split == "image":
        return [
            "Split by image: a patient's cases are both trained and tested on, "
            "so these figures overstate how "
            "the model does on new patients. Use them only to compare with papers that split this way."
        ]
    if anonymous:
        return [f"No patient id for {counted(anonymous, 'case')}: each was taken for its own patient."]
    return []


def _dealt(
    cohort: Cohort, groups: Rows, unit: str, settings: RunSettings, rng: np.random.Generator, singly: bool
) -> Plan:
    if singly:
        if groups.max() >= _MOST_MODELS:
            raise InputError(
                f"Leaving one {unit} out would fit {groups.max() + 1:,} models, and the limit is "
                f"{_MOST_MODELS:,}. Use folds instead."
            )
        deals, tested, protocol = [groups], range(groups.max() + 1), f"one {unit} left out at a time"
    else:
        if settings.test_size is None:
            shares, tested, protocol = even(settings.folds), range(settings.folds), f"{settings.folds} folds"
        else:
            shares, tested = np.array([settings.test_size, 1 - settings.test_size]), range(1)
            protocol = f"{percent(settings.test_size)} held out"
        protocol += f" by {unit}"
        deals = list(islice(distinct_deals(cohort.labels, groups, shares, rng), settings.repeats))
    if len(deals) < settings.repeats:
        raise InputError(
            f"repeats={settings.repeats}: with {protocol}, these cases give only "
            f"{counted(len(deals), 'balanced partition')}. Set repeats={len(deals)}."
        )
    folds = [Fold(repeat, f, *hold_out(dealt, f)) for repeat, dealt in enumerate(deals) for f in tested]
    if not all(len(fold.test) for fold in folds):
        raise InputError(
            f"With {protocol}, a held-out part would be empty. Raise test_size, use fewer folds or add cases."
        )
    return Plan(folds, unit, protocol + _repeated(len(deals)))


def _repeated(repeats: int) -> str:
    return f", {repeats} repeats" if repeats > 1 else ""


def _supplied(cohort: Cohort) -> Plan:
    test = supplied_test(cohort.cases)
    if not test.any() or test.all():
        raise InputError(
            "split=given needs a column `split` that marks some cases train and others test, and this data "
            "set has none. Add it to the manifest, or use split=patient."
        )
    plan = Plan([Fold(0, 0, np.flatnonzero(~test), np.flatnonzero(test))], "given", "the supplied split")
    leaked = int((test & widen(~test, cohort.units)).sum())
    if not leaked:
        return plan
    warning = (
        f"The supplied split leaks: {leaked:,} of its {test.sum():,} test cases share a patient or "
        f"an image with "
        "its training part, so these figures overstate how the model does on new patients."
    )
    return replace(plan, protocol="the supplied split, which leaks patients", warnings=[warning])


def _by_column(cohort: Cohort, settings: RunSettings, rng: np.random.Generator) -> Plan:
    name, columns = settings.split, [column.name for column in cohort.cases.columns]
    if name not in columns:
        others = f", or one of the columns {listed(columns, 12)}" if columns else ""
        raise InputError(
            f"split={name}: the data set has no such column. Choose patient, image or given{others}."
        )
    values = [case.values.get(name) for case in cohort.cases]
    if None in values:
        raise InputError(
            f"split={name}: it is missing for {counted(values.count(None), 'case')}, such as "
            f"{cohort.cases[values.index(None)].key}. Fill it in, or filter those cases out."
        )
    sites = number(values)
    if sites.max() == 0:
        raise InputError(f"split={name}: every case has the value {values[0]}. Choose a column that varies.")
    singly = settings.leave_one_out or (settings.test_size is None and sites.max() < settings.folds)
    plan = _dealt(cohort, sites, name, settings, rng, singly)
    kept = [fold.train[~np.isin(cohort.units[fold.train], cohort.units[fold.test])] for fold in plan.folds]
    if any(len(train) < len(fold.train) for train, fold in zip(kept, plan.folds, strict=True)):
        if not all(map(len, kept)):
            raise InputError(
                f"split={name}: the same patients appear under every value, so none is left to train on. "
                f"Use split=patient, and break the metrics down by {name}."
            )
        plan.notes.append(
            f"Some patients appear under more than one {name}. While one was held out, those patients' other "
            "cases were not trained on."
        )
    return replace(plan, folds=[replace(f, train=train) for f, train in zip(plan.folds, kept, strict=True)])


def _parents_folds(cohort: Cohort, settings: RunSettings, seen: Seen, rng: np.random.Generator) -> Plan:
    """Hold each patient out where the earlier run did, and deal the patients that it never met."""
    models = defaultdict(list)
    for name in sorted(seen.keys() - {FINAL}, key=lambda name: (len(name), name)):
        models[repeat_of(name)].append(name)
    new = ~np.any(list(seen.values()), axis=0)
    folds = []
    for repeat in sorted(models)[: settings.repeats]:
        names = models[repeat]
        unseen = ~np.array([seen[name] for name in names])
        if len(names) == 1:  # a hold-out: one more fold takes the patients who are only trained on
            share = settings.test_size or 1 / settings.folds
            shares, unseen = np.array([share, 1 - share]), np.vstack([unseen, ~unseen])
        else:
            shares = even(len(names))
        free = np.flatnonzero(unseen.any(axis=0))
        dealt = np.full(len(new), -1)
        if len(free):
            fixed = np.where(new, -1, unseen.argmax(axis=0))[free]
            dealt[free] = deal(cohort.labels[free], cohort.units[free], shares, rng, fixed)
        used = [f for f in range(len(names)) if f in dealt]
        folds += [Fold(repeat, i, *hold_out(dealt, f), parent=names[f]) for i, f in enumerate(used)]
    repeats = len({fold.repeat for fold in folds})
    unit = _unit(cohort, settings.model_copy(update={"split": "patient"}))
    note = (
        "The earlier run trained on some of these patients, so its folds were used in place of the split "
        "settings: each started from the earlier model that never saw its held-out patients."
    )
    protocol = f"the earlier run's folds by {unit}{_repeated(repeats)}"
    return Plan(folds, "patient" if unit == "patient" else "image", protocol, [note])


def _descend(plan: Plan, seen: Seen, inherited: bool) -> Plan:
    """Start each fold from the earlier model that saw the fewest of its test cases, and test on the rest."""
    folds: list[Fold] = []
    names = sorted(seen, key=lambda name: (name != FINAL, name))
    for fold in plan.folds:
        parent = fold.parent or names[int(np.argmin([seen[name][fold.test].sum() for name in names]))]
        test = fold.test[~seen[parent][fold.test]]
        if len(test):
            folds.append(replace(fold, test=test, parent=parent))
    if not folds:
        raise InputError(
            "The earlier run trained on every patient that could be held out here, "
            "so nothing is left to test "
            "on. Start from a run that was split by patient, or add new patients."
        )
    return replace(plan, folds=folds, inherited=inherited)
