"""The cases that a study can use, as arrays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.cases import CaseSet
from pellucid.evaluation.classes import order_classes, positive_class
from pellucid.evaluation.groups import Rows, join, number
from pellucid.methods.settings import RunSettings
from pellucid.study.duplicates import Copies, find_copies

NO_LABEL = "It has no label."
_NAMED_PER_REASON = 50
_MOST_REASONS = 9


@dataclass(frozen=True)
class Cohort:
    cases: CaseSet
    rows: Rows  # where each case stands among those that the study was given
    classes: tuple[str, ...]
    positive: int
    labels: Rows
    copies: Copies
    units: Rows  # patients, joined by shared images: one observation each
    groups: Rows  # what splits keep together: the units, unless the split is by image

    @classmethod
    def gather(
        cls, cases: CaseSet, settings: RunSettings, left_out: Mapping[str, str], search: bool = True
    ) -> "Cohort":
        """`search` is as in `find_copies`."""
        rows = rows_without(cases, left_out)
        cases = cases.take(rows)
        classes = order_classes(str(case.label) for case in cases)
        positive = positive_class(classes, settings.positive) if len(classes) > 1 else 0
        index = {name: label for label, name in enumerate(classes)}
        labels = np.array([index[str(case.label)] for case in cases], np.intp)
        copies = find_copies(cases, search)
        linked = copies.near if settings.group_duplicates else []
        units = patient_units(cases, linked)
        groups = join(np.arange(len(cases)), linked) if settings.split == "image" else units
        return cls(cases, rows, classes, positive, labels, copies, units, groups)

    @property
    def has_patients(self) -> bool:
        return any(case.patient is not None for case in self.cases)

    def relabelled(self, labels: Rows) -> "Cohort":
        cases = [replace(case, label=self.classes[k]) for case, k in zip(self.cases, labels, strict=True)]
        return replace(self, cases=replace(self.cases, cases=cases), labels=labels)


def patient_units(cases: CaseSet, linked: Sequence[Sequence[int]]) -> Rows:
    return join(number(case.patient for case in cases), linked)


def unlabelled(cases: CaseSet) -> dict[str, str]:
    return {case.key: NO_LABEL for case in cases if case.label is None}


def rows_without(cases: CaseSet, left_out: Mapping[str, str]) -> Rows:
    return np.flatnonzero([case.key not in left_out for case in cases])


def blinded(cases: CaseSet) -> CaseSet:
    """The cases without their labels, so that a method cannot read what it is to predict."""
    return replace(cases, cases=[replace(case, label=None) for case in cases])


def tally(left_out: Mapping[str, str]) -> tuple[dict[str, str], dict[str, int]]:
    """The first few cases for each reason, and how many there are in all. An outcome must stay small."""
    counts: Counter[str] = Counter()
    named = {}
    for key, reason in left_out.items():
        kind = reason if reason in counts or len(counts) < _MOST_REASONS else "There were other reasons."
        counts[kind] += 1
        if counts[kind] <= _NAMED_PER_REASON:
            named[key] = reason
    return named, dict(counts)
