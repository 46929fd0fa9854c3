"""Test patients who are locked away: no run trains on them, and they are scored only by name."""

import numpy as np

from pellucid.cases import CaseSet
from pellucid.store import Store
from pellucid.store.datasets import Dataset
from pellucid.store.identities import Identities


def open_cases(store: Store, dataset: Dataset) -> tuple[CaseSet, dict[str, str]]:
    """The data set without the patients locked away in another, and why each other case is missing."""
    cases = store.datasets.cases(dataset.id)
    locks = [] if dataset.locked else [other for other in store.datasets.all() if other.locked]
    if not locks:
        return cases, {}
    identities = Identities(cases, dataset.cohort)
    withheld = {}
    for lock in locks:
        marks = Identities(store.datasets.cases(lock.id), lock.cohort).marks()
        for row in np.flatnonzero(identities.among(marks)).tolist():
            withheld[cases[row].key] = f"Locked away in {lock.name}."
    return cases.take(row for row, case in enumerate(cases) if case.key not in withheld), withheld
