import json
from itertools import combinations, pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pellucid.choquet import Capacity, ChoquetSelector, Criterion, Selection
from pellucid.choquet.sample import Sample
from pellucid.choquet.selection import weakest
from pellucid.choquet.sequential import SEARCHES, BayesWrapper, search
from pellucid.documents import Document

PAPER = {"capacity": "full", "procedure": "paper", "across_families": False}


def test_the_paper_discards_correlation(real_data):
    step = json.loads((real_data / "oracles/choquet-step.json").read_text())
    out = weakest(np.array(step["shapley"]), np.array(step["interaction"]))
    assert [step["features"][index] for index in out] == [step["discarded"]] == ["Cr"]


def test_interaction_saves_the_criterion_with_the_lowest_shapley_value():
    masses = np.zeros(16)
    # Criterion 0 helps 2 and repeats 3 by as much, so its signed interactions cancel.
    masses[[0b0001, 0b0010, 0b0100, 0b1000, 0b0101, 0b1001]] = [0.1, 0.2, 0.3, 0.4, 0.08, -0.08]
    mu = Capacity.from_mobius(masses)
    assert mu.is_monotone()
    assert mu.shapley().argmin() == 0
    assert weakest(mu.shapley(), mu.interactions()) == [1]


def test_nothing_is_weakest_among_equals_and_the_paper_drops_ties_together():
    none = np.zeros((4, 4))
    assert weakest(np.full(4, 0.25), none) == []
    assert weakest(np.array([0.1, 0.1, 0.2, 0.6]), none) == [0]
    assert weakest(np.array([0.1, 0.1, 0.2, 0.6]), none, ties=True) == [0, 1]


def test_planted_criteria_are_found_on_average(planted):
    kept = np.array(
        [ChoquetSelector().fit(*planted(58, 13, 4, 1, seed=seed)).get_support() for seed in range(20)]
    )
    assert kept[:, :4].sum(axis=1).mean() >= 3
    assert kept.sum(axis=1).mean() <= 6


def test_every_step_follows_the_rule(planted):
    (stage,) = ChoquetSelector().fit(*planted(200, 13, 4, shift=1)).selection_.stages
    assert [len(step.criteria) for step in stage.steps] == list(range(13, 1, -1))
    assert stage.steps[stage.chosen].loss < min(step.loss for step in stage.steps[stage.chosen + 1 :])
    assert stage.steps[stage.chosen].loss < min(step.loss for step in stage.steps) + 0.005
    for step, after in pairwise(stage.steps):
        (out,) = weakest(step.shapley, step.interactions)
        assert set(step.criteria) - set(after.criteria) == {step.criteria[out]}


@pytest.mark.parametrize("seed", range(4))
def test_the_paper_stops_when_the_rate_falls(planted, seed):
    (stage,) = ChoquetSelector(**PAPER).fit(*planted(shift=1, seed=seed)).selection_.stages
    rates = [step.rate for step in stage.steps]
    assert rates[: stage.chosen + 1] == sorted(rates[: stage.chosen + 1])
    assert stage.stop == "rate-fell"
    assert rates[stage.chosen + 1 :] == [rates[-1]]
    assert rates[-1] < rates[stage.chosen]


def test_shapley_values_rank_independent_criteria_by_their_strength(planted):
    values, labels = planted(3000, 3, informative=0)
    values += np.outer(labels, [0.3, 0.8, 1.6])
    shapley = ChoquetSelector(keep=3).fit(values, labels).capacity_.shapley()
    assert shapley[0] < shapley[1] / 2 < shapley[2] / 3


def two_modalities():
    places = [(modality, family) for modality in ("MRI", "CEM") for family in ("texture", "shape")]
    return [Criterion(f"c{column}", [column], *places[column % 4]) for column in range(16)]


@pytest.mark.parametrize(("options", "last"), [({}, ["All criteria"]), (PAPER, [])])
def test_stages_run_within_modalities_and_then_across(planted, options, last):
    selection = (
        ChoquetSelector(two_modalities(), **options).fit(*planted(columns=16, informative=4)).selection_
    )
    stages = {stage.name: stage for stage in selection.stages}
    names = ["MRI texture", "CEM texture", "Texture across modalities"]
    assert list(stages) == [*names, "MRI shape", "CEM shape", "Shape across modalities", *last]
    assert stages["MRI texture"].steps[0].criteria == [0, 4, 8, 12]
    assert stages[names[2]].steps[0].criteria == sorted([*stages[names[0]].kept, *stages[names[1]].kept])
    assert set(selection.kept) >= {0, 1, 2, 3}


@pytest.mark.parametrize("keep", [1, 4, 9])
@pytest.mark.parametrize("options", [{}, PAPER])
def test_keep_gives_exactly_that_many(planted, options, keep):
    selector = ChoquetSelector(two_modalities(), keep=keep, **options).fit(*planted(40, 16))
    assert selector.get_support().sum() == keep


def test_screening_finds_the_signal_and_passes_over_copies(planted):
    values, labels = planted(100, 2000, 3)
    values[:, 100:160] = values[:, [0]] + 0.3 * labels[:, None] + 0.01 * values[:, 100:160]
    selection = ChoquetSelector().fit(values, labels).selection_
    assert len(selection.screened) == 40
    assert {1, 2} <= set(selection.kept)
    assert sum(100 <= index < 160 for index in selection.screened) <= 2


def test_a_selection_survives_storage(planted):
    selection = ChoquetSelector(two_modalities()).fit(*planted(columns=16)).selection_
    again = Selection.from_document(Document.from_bytes(selection.to_document().to_bytes()))
    assert again.kept == selection.kept
    for stage, copy in zip(selection.stages, again.stages, strict=True):
        assert (copy.name, copy.kept, copy.stop) == (stage.name, stage.kept, stage.stop)
        assert_allclose(copy.steps[-1].shapley, stage.steps[-1].shapley)
        assert_allclose(copy.steps[0].interactions, stage.steps[0].interactions)


@pytest.mark.parametrize("forward", [True, False])
def test_floating_escapes_a_trap_that_plain_search_stays_in(forward):
    worth = {(0,): 5, (0, 1): 6, (0, 1, 2): 9, (1, 2): 8}

    def merits(subsets):
        changed = [subset if forward else set(range(5)) - subset for subset in subsets]
        return np.array([worth.get(tuple(sorted(one)), 0) for one in changed], float)

    size = 2 if forward else 3
    assert search(merits, 5, forward, floating=False)[size][0] == 6
    assert search(merits, 5, forward, floating=True)[size][0] == 8


def test_sequential_selectors_find_planted_criteria(planted):
    values, labels = planted(200, 7, 2, shift=2)
    criteria = [Criterion("pair", [0, 5]), *(Criterion(str(column), [column]) for column in (1, 2, 3, 4, 6))]
    wrapper = BayesWrapper(Sample(values, labels), criteria)
    assert [wrapper.choose(name, keep=2) for name in SEARCHES] == [[0, 1]] * 4
    subsets = [frozenset(pair) for pair in combinations(range(4), 2)]
    assert_allclose(wrapper.merits(subsets), [wrapper.merits([one])[0] for one in subsets])
    new_values, new_labels = planted(200, 7, 2, shift=2, seed=1)
    assert (wrapper.probabilities([0, 1], new_values).argmax(axis=1) == new_labels).mean() > 0.87
