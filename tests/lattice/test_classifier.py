import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca import Lattice, LatticeClassifier
from pellucid.fca.decision import Decider
from pellucid.fca.decision_fitting import fit_decider
from pellucid.fca.rules import Rule, RuleFigures, minimal_premise
from pellucid.fca.scaling import Scaling
from pellucid.fca.selection import choose_attributes, closest_correlations, favoured

TABLE_1 = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0], [1, 0, 1, 0]], bool)
EVERY_ROW = np.array(list(product([False, True], repeat=8)))
both_rules = pytest.mark.parametrize("rule", ["holding", "nearest"])


def noisy_context(seed, cases=90, classes=3):
    random = np.random.default_rng(seed)
    labels = np.arange(cases) % classes
    chance = np.where(labels[:, None] == np.arange(8) % classes, 0.7, 0.2)
    return random.random(chance.shape) < chance, labels


def decider_of(table, labels, **options):
    return fit_decider(Lattice.from_context(table), labels, max(labels) + 1, **options)


@parametrize_with_checks([LatticeClassifier(), LatticeClassifier(rule="nearest")])
def test_estimator_contract(estimator, check):
    check(estimator)


def test_papers_table_counts_duplicates_and_never_lets_an_empty_concept_decide():
    decider = decider_of(TABLE_1, [0, 1, 1, 0, 1, 0], rule="nearest")
    assert decider.counts[decider.lattice.concept_of(TABLE_1[1])].tolist() == [1, 3]
    assert decider.verdicts[-1] == -1
    # {a, b, c, d} is the empty bottom's intent; {a, b, c} and {a, b, d} are one step away.
    decisions = decider.decide([[1, 1, 1, 1], [0, 1, 0, 0]])
    assert [decider.lattice.intent(c).tolist() for c in decisions.concepts] == [[0, 1, 2], [0, 1]]
    assert decisions.holds.tolist() == [True, False]


def test_nearest_rule_matches_its_definition():
    table, labels = noisy_context(0)
    decider = decider_of(table, labels, rule="nearest")
    lattice, decisions = decider.lattice, decider.decide(EVERY_ROW)
    for row, concept, predicted in zip(EVERY_ROW, decisions.concepts, decisions.predicted, strict=True):
        distances = (lattice.intents != row).sum(axis=1)
        assert distances[concept] == distances[lattice.supports > 0].min()
        assert predicted == np.bincount(labels[lattice.extent(concept)]).argmax()


@pytest.mark.parametrize("seed", range(3))
def test_default_reason_is_the_first_true_of_the_row_and_has_its_class(seed):
    table, labels = noisy_context(seed)
    decider = decider_of(table, labels)
    decisions = decider.decide(EVERY_ROW)
    for row, concept, holds in zip(EVERY_ROW, decisions.concepts, decisions.holds, strict=True):
        holding = decider.order[decider.lattice.within(row)[decider.order]]
        lacking = (decider.lattice.intents & ~row).sum(axis=1)
        assert holds == bool(len(holding))
        assert concept == holding[0] if holds else lacking[concept] == lacking[decider.order].min()
    assert (decider.counts[decisions.concepts].argmax(axis=1) == decisions.predicted).all()
    assert (decisions.scores.argmax(axis=1) == decisions.predicted).all()
    assert not decisions.holds[0]
    assert decisions.holds.mean() > 0.9


@both_rules
def test_row_order_and_storage_change_nothing(rule):
    table, labels = noisy_context(1)
    order = np.random.default_rng(0).permutation(len(table))
    first = decider_of(table, labels, rule=rule)
    stored = decider_of(table[order], labels[order], rule=rule).to_document().to_bytes()
    second = Decider.from_document(Document.from_bytes(stored))
    assert first.rules == second.rules
    assert (first.decide(EVERY_ROW).concepts == second.decide(EVERY_ROW).concepts).all()
    assert (first.decide(EVERY_ROW).scores == second.decide(EVERY_ROW).scores).all()


def test_a_tied_concept_goes_to_the_positive_class():
    for positive in "ab":
        model = LatticeClassifier(rule="nearest", positive=positive).fit([[1], [1]], ["a", "b"])
        assert model.predict([[1]]).tolist() == [positive]


def test_one_patients_peculiarity_is_no_reason():
    table, labels = noisy_context(2)
    groups = np.arange(len(table)) % 9
    decider = decider_of(np.column_stack([table, groups == 0]), labels, groups=groups)
    assert not decider.lattice.intents[decider.order, -1].any()
    assert decider.patients.tolist() == [
        len(set(groups[decider.lattice.extent(concept)])) for concept in range(len(decider.lattice))
    ]


@both_rules
def test_smallest_flip_is_smallest(rule):
    decider = decider_of(*noisy_context(3), rule=rule)
    predicted = decider.decide(EVERY_ROW).predicted
    for row, before in zip(EVERY_ROW[::7], predicted[::7], strict=True):
        flip = decider.smallest_flip(row)
        assert len(flip.switches) == (row != EVERY_ROW).sum(axis=1)[predicted != before].min()
        assert decider.decide(flip.row).predicted[0] == flip.predicted != before


def test_a_flip_keeps_a_column_consistent():
    columns = {"age": np.arange(20.0, 80)}
    labels = (columns["age"] >= 50).astype(int)
    scaling = Scaling.fit(columns, labels)
    table = scaling.apply(columns)
    flip = decider_of(table, labels).smallest_flip(table[0], scaling)
    assert len(flip.switches) == 1
    assert flip.row.tolist() == table[-1].tolist()


def test_premises_are_smallest_and_keep_the_extent():
    lattice = Lattice.from_context(noisy_context(4, cases=20)[0])
    table = lattice.context.table
    for concept in range(len(lattice)):
        premise = minimal_premise(lattice, concept)
        assert np.flatnonzero(table[:, premise].all(axis=1)).tolist() == lattice.extent(concept).tolist()
        for shorter in combinations(lattice.intent(concept), len(premise) - 1) if premise else ():
            assert table[:, shorter].all(axis=1).sum() > lattice.supports[concept]


def test_rules_cover_every_class():
    table, labels = noisy_context(5, cases=300)
    rules = decider_of(table, labels).rules
    assert 3 <= len(rules) <= 10
    assert all(rule.premise for rule in rules)
    assert min(RuleFigures.measure(rules, table, labels, 3).coverage) > 0.7


def test_rule_figures_let_the_first_rule_speak():
    rules = [Rule((2,), 1, 0), Rule((1,), 0, 0)]
    figures = RuleFigures.measure(rules, TABLE_1, np.array([0, 0, 0, 1, 1, 1]), 3)
    assert figures == RuleFigures(cases=(3, 3, 0), covered=(2, 3, 0), right=(2, 2, 0))
    assert (figures.coverage, figures.precision) == ((2 / 3, 1, None), 0.8)
    assert RuleFigures.pooled([figures, figures]).right == (4, 4, 0)


def test_selection_skips_copies_and_noise():
    table, labels = noisy_context(6, cases=300)
    noise = np.random.default_rng(0).random((300, 8)) < 0.3
    candidates = np.hstack([table, table, noise])
    chosen = choose_attributes(candidates, favoured(candidates, labels), np.arange(24), labels, 8, 0.7)
    assert sorted(chosen % 8) == list(range(8))
    assert chosen.max() < 16
    assert closest_correlations(candidates[:, chosen]).max() <= 0.7


def test_numeric_tables_are_scaled_and_classified():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    assert cross_val_score(LatticeClassifier(), X, y, cv=3).mean() > 0.93
    names = LatticeClassifier(max_attributes=6).fit(X, y).lattice_.context.attributes
    assert len(names) == 6
    assert all(name.startswith(tuple(X.columns)) for name in names)


def test_random_labels_give_chance():
    random = np.random.default_rng(0)
    table, labels = random.random((2200, 12)) < 0.4, random.integers(2, size=2200)
    scores = LatticeClassifier().fit(table[:200], labels[:200]).predict_proba(table[200:])
    assert roc_auc_score(labels[200:], scores[:, 1]) == pytest.approx(0.5, abs=0.04)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="holding or nearest"):
        LatticeClassifier(rule="best").fit(TABLE_1, [0, 1] * 3)
    with pytest.raises(InputError, match="fitted on 0s and 1s"):
        LatticeClassifier().fit(TABLE_1, [0, 1] * 3).predict([[0.5, 0, 0, 0]])


def test_a_stored_decider_needs_no_heavy_library():
    code = "import sys, pellucid.fca.decision; print({'sklearn', 'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
