import numpy as np
import pytest


@pytest.fixture
def planted():
    """Synthetic cases in which only the first `informative` columns depend on the class."""

    def make(cases=120, columns=8, informative=3, shift=1.5, classes=2, seed=0):
        rng = np.random.default_rng(seed)
        labels = np.arange(cases) % classes
        values = rng.normal(size=(cases, columns))
        values[:, :informative] += shift * labels[:, None]
        return values, labels

    return make
