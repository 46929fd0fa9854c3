import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit

from pellucid.choquet import Capacity, Criterion, two_additive
from pellucid.choquet.degrees import cross_fit
from pellucid.choquet.hlms import hlms
from pellucid.choquet.sample import Sample
from pellucid.choquet.two_additive import TwoAdditiveLearner
from pellucid.errors import LimitError

EVEN = Capacity.additive(np.full(3, 1 / 3))


def test_one_step_of_hlms_by_hand():
    # The integral is 0.5, so the error is -0.5, and both gaps on the path {0}, {0, 1} are 0.3.
    learned = hlms([[0.8, 0.5, 0.2]], [1], EVEN, epochs=1, rate=0.2).values
    assert_allclose(learned[[0b001, 0b011]], [1 / 3 + 0.03, 2 / 3 + 0.03])
    assert_allclose(learned[0b010], (0 + 2 / 3) / 2)  # untouched: midway between its neighbours
    assert_allclose(learned[0b101], (1 / 3 + 0.03 + 1) / 2)


def test_hlms_recovers_a_capacity_from_its_integrals():
    truth = Capacity([0, 0.1, 0.3, 0.7, 0.2, 0.25, 0.8, 1])
    rows = np.random.default_rng(0).random((300, 3))
    assert_allclose(hlms(rows, truth.integral(rows), EVEN, rate=0.5).values, truth.values, atol=0.005)


@pytest.mark.parametrize("seed", range(5))
def test_hlms_stays_monotone_under_huge_steps_and_ignores_row_order(seed):
    rng = np.random.default_rng(seed)
    rows, targets, order = rng.random((40, 6)).round(1), rng.integers(0, 2, 40), rng.permutation(40)
    start = Capacity.additive(rng.dirichlet(np.ones(6)))
    learned = hlms(rows, targets, start, rate=20)
    assert learned.is_monotone()
    assert_allclose(learned.values[[0, -1]], [0, 1])
    assert_array_equal(hlms(rows[order], targets[order], start, rate=20).values, learned.values)


def test_hlms_refuses_seventeen_criteria():
    with pytest.raises(LimitError, match="at most 16"):
        hlms(np.zeros((2, 17)), [0, 1], Capacity.additive(np.ones(17)))


def degrees_and_sample(combine, cases, groups=None):
    """Synthetic degrees of three criteria, of which `combine` of the first two decides the class."""
    rng = np.random.default_rng(0)
    degrees = rng.random((cases, 3))
    score = combine(degrees[:, 0], degrees[:, 1])
    sample = Sample(degrees, rng.random(cases) < expit(10 * (score - np.median(score))), groups)
    return np.stack([1 - sample.values.T, sample.values.T], axis=1), sample


@pytest.mark.parametrize(("combine", "sign"), [(np.minimum, 1), (np.maximum, -1)])
def test_synergy_and_redundancy_are_found(combine, sign):
    capacity = TwoAdditiveLearner(*degrees_and_sample(combine, 1500)).learn(np.arange(3), False).capacity
    assert sign * capacity.interactions()[0, 1] > 0.6
    assert_allclose(capacity.shapley(), [0.5, 0.5, 0], atol=0.08)
    assert capacity.is_monotone()


def test_the_two_additive_fit_reaches_the_optimum_of_a_general_solver():
    learner = TwoAdditiveLearner(*degrees_and_sample(np.minimum, 200))
    learned = learner.learn(np.arange(3), False)
    every = np.arange(len(learner._terms))
    found = minimize(
        lambda weights: learner._cost(weights @ learner._terms, every, weights),
        np.ones(len(every)),
        bounds=[(0, None)] * len(every),
        tol=1e-13,
    )
    assert_allclose(learned.confidence[0], expit(found.x @ learner._terms), atol=1e-3)


@pytest.mark.parametrize("size", [1, 2, 10])
def test_held_out_confidence_is_near_that_of_a_refit_without_the_group(size, monkeypatch):
    monkeypatch.setattr(two_additive, "_PAIR_TOLL", 10)  # so that refits use the same terms
    degrees, sample = degrees_and_sample(lambda one, other: (one + other) / 2, 120, np.arange(120) // size)
    members = np.arange(2)
    held_out, fitted = (TwoAdditiveLearner(degrees, sample).learn(members, flag) for flag in (True, False))
    refitted = np.empty(120)
    for group in range(120 // size):
        learner, rows = TwoAdditiveLearner(degrees, sample), sample.groups == group
        learner._balance = learner._balance * ~rows
        refitted[rows] = learner.learn(members, False).confidence[0, rows]
    error = np.abs(held_out.confidence[0] - refitted).mean()
    assert error < 0.15 * np.abs(fitted.confidence[0] - refitted).mean()


def test_folds_keep_groups_together_and_cover_every_case(planted):
    sample = Sample(*planted(), np.arange(120) // 4)
    assert sorted(np.concatenate(sample.fold_rows)) == list(range(120))
    assert sum(len(set(sample.groups[rows])) for rows in sample.fold_rows) == 30


def test_a_wide_vector_cannot_pass_off_memorised_patients_as_information():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(30), 4)
    values = rng.normal(size=(30, 60))[patients] + rng.normal(0, 0.05, (120, 60))
    criteria = [Criterion("histogram", range(60))]
    assert cross_fit(Sample(values, patients % 2), criteria).information[0] > 0.4
    assert cross_fit(Sample(values, patients % 2, patients), criteria).information[0] < 0.1
