import doctest
import json
from fractions import Fraction
from itertools import combinations, permutations
from math import factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pellucid.choquet import Capacity, TwoAdditiveCapacity, capacity
from pellucid.errors import InputError


def exact(texts):
    return [float(Fraction(text)) for text in texts]


def test_published_indices(real_data):
    games = json.loads((real_data / "oracles/capacities.json").read_text())
    assert len(games) == 4
    for game in games.values():
        mu = Capacity(exact(game["v_bitmask"]))
        assert_allclose(mu.shapley(), exact(game["shapley"]), atol=1e-12)
        pairs = [mu.interactions()[int(first) - 1, int(second) - 1] for first, second in game["interaction"]]
        assert_allclose(pairs, exact(game["interaction"].values()), atol=1e-12)


def test_the_example_in_the_docstring():
    assert doctest.testmod(capacity) == (0, 2)


@pytest.mark.parametrize("n", range(1, 7))
def test_indices_follow_their_definitions(n):
    values = np.random.default_rng(n).normal(size=2**n)
    shapley, pairs = np.zeros(n), np.zeros((n, n))
    for order in permutations(range(n)):
        shapley[list(order)] += np.diff(values[np.cumsum([0, *(1 << i for i in order)])]) / factorial(n)
    for i, j in combinations(range(n), 2):
        a, b = 1 << i, 1 << j
        for rest in (rest for rest in range(2**n) if not rest & (a | b)):
            share = factorial(n - rest.bit_count() - 2) * factorial(rest.bit_count()) / factorial(n - 1)
            pairs[i, j] += share * (values[rest | a | b] - values[rest | a] - values[rest | b] + values[rest])
    assert_allclose(Capacity(values).shapley(), shapley, atol=1e-12)
    assert_allclose(Capacity(values).interactions(), pairs + pairs.T, atol=1e-12)


def test_the_integral_is_the_mobius_sum_of_minima_even_with_ties():
    rng = np.random.default_rng(0)
    masses = np.append(0, rng.dirichlet(np.ones(31)))
    mu, rows = Capacity.from_mobius(masses), rng.integers(-2, 3, (50, 5)) / 2
    minima = [rows[:, [i for i in range(5) if mask >> i & 1]].min(axis=1) for mask in range(1, 32)]
    assert_allclose(mu.mobius(), masses, atol=1e-12)
    assert_allclose(mu.integral(rows), masses[1:] @ minima, atol=1e-12)
    assert_allclose((mu.weights(rows) * rows).sum(axis=1), mu.integral(rows), atol=1e-12)
    assert_allclose(mu.weights(rows).sum(axis=1), 1)


def test_tied_criteria_are_weighted_alike():
    assert_allclose(Capacity([0, 0, 0, 1]).weights([[0.7, 0.7], [0.7, 0.9]]), [[0.5, 0.5], [1, 0]])


@pytest.mark.parametrize("seed", range(8))
def test_a_two_additive_capacity_equals_its_full_form(seed):
    rng = np.random.default_rng(seed)
    sizes = np.bitwise_count(np.arange(16))
    full = Capacity.from_mobius((sizes == 1) * rng.random(16) + (sizes == 2) * rng.normal(0, 0.15, 16))
    compact, rows = TwoAdditiveCapacity(full.shapley(), full.interactions()), rng.integers(0, 4, (30, 4))
    assert_allclose(compact.integral(rows), full.integral(rows), atol=1e-12)
    assert_allclose(compact.weights(rows), full.weights(rows), atol=1e-12)
    assert compact.is_monotone() == full.is_monotone()


def test_monotonicity_is_recognised():
    assert Capacity([0, 0.2, 0.4, 1]).is_monotone()
    assert not Capacity([0, 0.2, 1.1, 1]).is_monotone()


@pytest.mark.parametrize("values", [[], [0], [0, 1, 1], [[0, 1], [1, 1]], [0, np.nan]])
def test_values_that_are_no_set_function_are_refused(values):
    with pytest.raises(InputError, match="capacity"):
        Capacity(values)


@pytest.mark.parametrize("rows", [[[1, 2, 3]], [[1, np.nan]]])
def test_bad_degrees_are_refused(rows):
    with pytest.raises(InputError, match="degree"):
        Capacity([0, 0.5, 0.5, 1]).integral(rows)
