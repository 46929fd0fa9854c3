import numpy as np

from pellucid.fca import Lattice
from pellucid.fca.readings import Overturn, co_occurring, leanings, mutually_exclusive, overturns

# Columns: one marks class 0, two mark class 1 together, one is anywhere, one is too rare to judge.
TABLE = np.repeat(
    np.array([[1, 0, 0, 1, 0], [1, 0, 0, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 0, 0], [0, 0, 0, 0, 1]], bool),
    [4, 4, 8, 8, 1],
    axis=0,
)
LABELS = np.repeat([0, 1], [8, 17])


def test_predominance_is_judged_by_rates_so_that_the_larger_class_gains_nothing():
    found = {
        leaning.attribute: (leaning.predominant, leaning.counts) for leaning in leanings(TABLE, LABELS, 2)
    }
    assert found == {0: (0, (8, 0)), 1: (1, (0, 16)), 2: (1, (0, 16)), 3: (None, (4, 8))}


def test_pairs_that_go_together_or_never_do():
    assert [(pair.first, pair.second, pair.together) for pair in co_occurring(TABLE, LABELS == 1)] == [
        (1, 2, 16)
    ]
    assert not co_occurring(TABLE, LABELS == 0)
    assert [(pair.first, pair.second) for pair in mutually_exclusive(TABLE)] == [(0, 1), (0, 2)]
    assert [(pair.first, pair.second) for pair in mutually_exclusive(TABLE, "aabcd")] == [(0, 2)]


def test_a_subconcept_that_overturns_its_parent():
    lattice = Lattice.from_context(TABLE)
    counts = lattice.class_counts(LABELS)
    verdicts = np.where(lattice.supports > 0, counts.argmax(axis=1), -1)
    lower, upper = (lattice.concept_of(np.array(row, bool)) for row in ([1, 0, 0, 1, 0], [0, 0, 0, 1, 0]))
    assert overturns(lattice, counts, verdicts) == [Overturn(lower, upper)]
