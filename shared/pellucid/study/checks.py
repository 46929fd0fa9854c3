"""What can be said about a study before it runs. Quick, and reads no pixels."""

import numpy as np

from pellucid.cases import CaseSet
from pellucid.errors import InputError
from pellucid.evaluation.groups import Rows, number
from pellucid.evaluation.splits import deal
from pellucid.methods.settings import RunSettings
from pellucid.study.auditing import audit
from pellucid.study.cohort import Cohort, patient_units, unlabelled
from pellucid.study.duplicates import find_copies
from pellucid.study.planning import Seen, plan_folds
from pellucid.wording import percent

__all__ = ["audit", "check_trainable", "patients_to_lock"]

_QUICK_SEARCH = 5000  # cases. With more, the worker is the first to look for near duplicates


def check_trainable(cases: CaseSet, settings: RunSettings, trained_on: Seen | None = None) -> None:
    """Raise the InputError that splitting these cases would. `trained_on` is as in `Ancestry`."""
    cohort = Cohort.gather(cases, settings, unlabelled(cases), search=len(cases) <= _QUICK_SEARCH)
    plan_folds(cohort, settings, {name: saw[cohort.rows] for name, saw in (trained_on or {}).items()})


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
