"""The leakage audit: what in a data set could make a model look better than it is."""

from collections.abc import Callable, Hashable
from math import exp, lgamma

import numpy as np
from numpy.typing import NDArray

from pellucid.cases import Case, CaseSet, Column
from pellucid.evaluation.groups import Rows, class_counts, join, number, widen
from pellucid.results import Audit
from pellucid.study.duplicates import Copies, find_copies
from pellucid.wording import counted, listed

_EXAMPLES = 10
_REVEALING = 0.98  # the balanced accuracy from one column alone that no honest measurement reaches
_BY_CHANCE = 1e-3  # with few cases, some column of a wide table separates the classes by luck
_SAMPLE = 2000  # cases on which the columns are judged


def audit(cases: CaseSet, copies: Copies | None = None) -> Audit:
    """Reads no pixels. `copies` saves finding them again."""
    copies = copies or find_copies(cases)
    test = supplied_test(cases)
    by_patient = int((test & widen(~test, number(case.patient for case in cases))).sum())
    by_copy = int((test & widen(~test, join(np.arange(len(cases)), copies.near))).sum())
    exact = sum(len(rows) - 1 for rows in copies.exact)
    near = sum(len(rows) - 1 for rows in copies.near) - exact
    two_patients = [rows for rows in copies.near if _differ(cases, rows, lambda case: case.patient)]
    two_labels = [rows for rows in copies.near if _contradict(cases, rows)]
    revealing = revealing_columns(cases)

    def example(sets: list[list[int]]) -> str:
        return listed([cases[row].key for row in sets[0]], 3)

    noun = "image" if any(case.pictures for case in cases) else "case"
    of_test = f"of the {test.sum():,} test {noun}s in the supplied split"
    findings = []
    if by_patient:
        findings.append(
            f"{by_patient:,} {of_test} come from patients who are also in its training part. "
            "Runs split by patient instead, unless they are given split=given."
        )
    if by_copy:
        findings.append(f"{by_copy:,} {of_test} have a copy in its training part.")
    if exact:
        findings.append(
            f"Exact duplicates: {counted(exact, noun)}, as with {example(copies.exact)}. "
            "Copies stay in one fold by default."
        )
    if near:
        known = {tuple(rows) for rows in copies.exact}
        findings.append(
            f"Near duplicates (flipped, turned, resized or re-saved): {counted(near, noun)}, as with "
            f"{example([rows for rows in copies.near if tuple(rows) not in known])}. "
            "Copies stay in one fold by default."
        )
    if two_patients:
        findings.append(
            f"Filed under more than one patient: {counted(len(two_patients), noun)}, as with "
            f"{example(two_patients)}. Check the ids; until then those patients count as one."
        )
    if two_labels:
        findings.append(
            f"Filed under more than one label: {counted(len(two_labels), noun)}, as with "
            f"{example(two_labels)}. Correct the labels or remove the copies."
        )
    if revealing:
        findings.append(
            f"The label can be read almost perfectly from one column alone: {listed(revealing)}. "
            "If that was recorded with or after the diagnosis, it must not be a feature."
        )
    gravest = dict.fromkeys(tuple(rows) for rows in two_labels + two_patients + copies.near)
    return Audit(
        findings=tuple(findings),
        test_cases=int(test.sum()),
        test_cases_of_training_patients=by_patient,
        test_cases_copied_from_training=by_copy,
        exact_duplicates=exact,
        near_duplicates=near,
        duplicates_across_patients=len(two_patients),
        duplicates_across_labels=len(two_labels),
        examples=tuple(tuple(cases[row].key for row in rows[:5]) for rows in list(gravest)[:_EXAMPLES]),
        revealing_columns=tuple(revealing),
    )


def supplied_test(cases: CaseSet) -> NDArray[np.bool_]:
    """The cases that the data's own split holds out: its test part, or else its validation part."""
    parts = np.array([str(case.values.get("split", "")) for case in cases], dtype=str)
    return parts == ("test" if "test" in parts else "val")


def _differ(cases: CaseSet, rows: list[int], trait: Callable[[Case], Hashable]) -> bool:
    return len({trait(cases[row]) for row in rows} - {None}) > 1


def _contradict(cases: CaseSet, rows: list[int]) -> bool:
    """Two lesions outlined in one image may rightly have two labels."""
    labels: dict[Hashable, set[str | None]] = {}
    for case in cases.take(rows):
        labels.setdefault(tuple((p.mask, p.box) for p in case.pictures), set()).add(case.label)
    return any(len(found - {None}) > 1 for found in labels.values())


def revealing_columns(cases: CaseSet) -> list[str]:
    """Features from which alone the label follows: by their value, or by being filled in at all."""
    # One case for each label of a patient, or else an age would seem to tell the label by naming the patient.
    patients = number(case.patient for case in cases).tolist()
    distinct = list(
        {(p, c.label): c for p, c in zip(patients, cases, strict=True) if c.label is not None}.values()
    )
    sample = [distinct[row] for row in np.random.default_rng(0).permutation(len(distinct))[:_SAMPLE]]
    labels = number(case.label for case in sample)
    sizes = np.bincount(labels)
    orders = lgamma(len(sample) + 1) - sum(lgamma(size + 1) for size in sizes) - lgamma(len(sizes) + 1)
    if not sample or len(cases.features) * exp(-orders) > _BY_CHANCE:
        return []
    return [column.name for column in cases.features if _reveals(column, sample, labels)]


def _reveals(column: Column, cases: list[Case], labels: Rows) -> bool:
    classes = int(labels.max()) + 1
    if column.numeric:
        values = np.array([case.values.get(column.name, np.nan) for case in cases], float)
        levels = np.unique(values, return_inverse=True)[1]
    else:
        levels = number(case.values.get(column.name, "") for case in cases)
    counts = class_counts(labels, levels, classes)
    # A value that occurs once always agrees with itself, so only recurring ones are evidence.
    recurring = counts[counts.sum(axis=1) > 2]
    totals = recurring.sum(axis=0)
    mostly = (totals >= 0.75 * counts.sum(axis=0)).all()
    if mostly and (recurring / totals).max(axis=1).sum() / classes >= _REVEALING:
        return True
    if not column.numeric:
        return False
    shares = counts / counts.sum(axis=0)
    # The best cut into one run of values for each class, with the classes in order of their mean rank.
    best = np.zeros(len(shares) + 1)
    for label in np.argsort(np.arange(len(shares)) @ shares):
        gained = np.append(0, np.cumsum(shares[:, label]))
        best = gained + np.maximum.accumulate(best - gained)
    return best[-1] / classes >= _REVEALING
