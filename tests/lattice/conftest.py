from dataclasses import replace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.cases import Column
from pellucid.data import synthetic
from pellucid.evaluation.splits import inner_splits
from pellucid.methods.lattice.method import Method
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.protocol import Task, Workspace
from pellucid.pixels import MemoryPixels

TINY = {"backbone": "test_resnet", "weights": "random", "image_size": 96, "layer": "earlier"}


@pytest.fixture(scope="session")
def tissue():
    """Generated images with a column, `marker`, that follows the label."""
    cases = synthetic.tissue(MemoryPixels(), patients=12, per_patient=5, size=96, seed=0)
    marked = [
        replace(case, values={"marker": "high" if case.label == "malignant" else "low"}) for case in cases
    ]
    return replace(
        cases, cases=marked, columns=[Column("marker", "feature", False), Column("grade", "leak", False)]
    )


@pytest.fixture(scope="session")
def open_lattice(tmp_path_factory):
    workspace = Workspace(ArrayCache(tmp_path_factory.mktemp("features")))
    return lambda **given: Method(Settings.parse(TINY | {"calibrate": False} | given), workspace)


@pytest.fixture(scope="session")
def fit(open_lattice):
    def fit(cases, parent=None, groups=None, **given):
        classes, labels = np.unique([case.label for case in cases], return_inverse=True)
        groups = np.unique(groups or [case.patient or case.key for case in cases], return_inverse=True)[1]
        inner = inner_splits(labels, groups, 4, np.random.default_rng(0))
        task = Task("final", cases, labels, tuple(classes.tolist()), 1, groups, inner, parent=parent)
        return open_lattice(**given).fit(task)

    return fit
