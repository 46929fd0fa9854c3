"""What can be said about a study before it runs. Quick, and reads no pixels."""

from collections.abc import Mapping

import numpy as np

from pellucid.cases import CaseSet
from pellucid.errors import InputError
from pellucid.evaluation.groups import Rows, number
from pellucid.evaluation.splits import deal
from pellucid.methods.settings import RunSettings
from pellucid.study.auditing import audit
from pellucid.study.cohort import NO_LABEL, Cohort, patient_units, tally, unlabelled
from pellucid.study.duplicates import find_copies
from pellucid.study.planning import Plan, Seen, plan_folds
from pellucid.wording import counted, percent

__all__ = ["audit", "check_trainable", "checked_plan", "patients_to_lock"]

_QUICK_SEARCH = 5000  # cases. With more, the worker is the first to look for near duplicates


def check_trainable(cases: CaseSet, settings: RunSettings, trained_on: Seen | None = None) -> None:
    """Raise the InputError that splitting these cases would. `trained_on` is as in `Ancestry`."""
    left_out = {**settings.left_out(cases), **unlabelled(cases)}
    cohort = Cohort.gather(cases, settings, left_out, search=len(cases) <= _QUICK_SEARCH)
    seen = {name: saw[cohort.rows] for name, saw in (trained_on or {}).items()}
    checked_plan(cohort, settings, seen, left_out)


def checked_plan(cohort: Cohort, settings: RunSettings, seen: Seen, left_out: Mapping[str, str]) -> Plan:
    """A refusal says so when cases were left out, since that may be its real cause."""
    try:
        return plan_folds(cohort, settings, seen)
    except InputError as error:
        if not left_out or (not cohort.classes and set(left_out.values()) == {NO_LABEL}):
            raise
        reason, count = max(tally(left_out)[1].items(), key=lambda item: item[1])
        cause = f"{counted(count, 'case')} had to be left out. {reason}"
        raise InputError(f"{cause} Of the rest: {error}" if len(cohort.cases) else cause) from None


def patients_to_lock(cases: CaseSet, share: float, seed: int) -> Rows:
    """The rows of a test set with about `share` of each class: whole patients, with their copies."""
    if not 0 < share < 1:
        raise InputError(f"The share to lock away is {share:g}. Give a number between 0 and 1, such as 0.2.")
    labels, units = number(str(case.label) for case in cases), patient_units(cases, find_copies(cases).near)
    locked = deal(labels, units, np.array([share, 1 - share]), np.random.default_rng(seed)) == 0
    if locked.all() or not locked.any():
        raise InputError(
            f"There are too few patients to lock away {percent(share)} of the cases and keep the rest. "
            "Choose a share nearer one half, or add patients."
        )
    return np.flatnonzero(locked)
