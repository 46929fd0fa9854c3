import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

from pellucid.choquet import ChoquetClassifier, ChoquetModel, ChoquetSelector, Criterion
from pellucid.documents import Document
from pellucid.errors import InputError

CAPACITIES = pytest.mark.parametrize("capacity", ["2-additive", "full"])


@parametrize_with_checks([ChoquetClassifier(), ChoquetSelector()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@CAPACITIES
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("grouped", [False, True])
def test_capacities_are_monotone_and_independent_of_row_order(planted, capacity, classes, grouped):
    values, labels = planted(60, 7, classes=classes)
    values[::7, 1] = np.nan
    criteria = [Criterion("vector", [0, 5, 6]), *(Criterion(str(column), [column]) for column in range(1, 5))]
    order, groups = np.random.default_rng(1).permutation(60), np.arange(60) % 24
    one, other = (
        ChoquetSelector(criteria, capacity=capacity).fit(
            values[rows], labels[rows], names if grouped else None
        )
        for rows, names in ((slice(None), groups), (order, 100 - groups[order]))
    )
    assert one.capacity_.is_monotone()
    assert_allclose(one.capacity_.shapley().sum(), 1)
    assert one.selection_.to_document().to_bytes() == other.selection_.to_document().to_bytes()
    assert one.model_.to_document().to_bytes() == other.model_.to_document().to_bytes()


@CAPACITIES
@pytest.mark.parametrize("classes", [2, 4])
def test_contributions_sum_to_the_integral_and_survive_storage(planted, capacity, classes):
    classifier = ChoquetClassifier(capacity=capacity).fit(*planted(200, 5, shift=3, classes=classes))
    values, labels = planted(200, 5, shift=3, classes=classes, seed=1)
    model = ChoquetModel.from_document(Document.from_bytes(classifier.model_.to_document().to_bytes()))
    integral = classifier.capacity_.integral(model.degrees(values)[:, -1])
    assert_allclose(model.contributions(values)[:, -1].sum(axis=1), integral, atol=1e-14)
    assert_array_equal(model.probabilities(values), classifier.predict_proba(values))
    assert classifier.score(values, labels) > 0.9


@pytest.mark.parametrize("positive", [0, 1])
def test_the_cut_off_is_where_the_decision_turns(planted, positive):
    values, labels = planted(shift=0.7)
    model = ChoquetClassifier(positive=positive).fit(values, labels).model_
    assert_array_equal(model.scores(values)[:, positive] >= model.cut_off, model.predict(values) == positive)


def test_a_missing_modality_is_neutral_and_the_other_decides(planted):
    values, labels = planted(200, 4, 4, shift=2)
    values[:90, 2:] = np.nan
    criteria = [Criterion("MRI", [0, 1], "MRI"), Criterion("CEM", [2, 3], "CEM")]
    classifier = ChoquetClassifier(criteria).fit(values, labels)
    assert_array_equal(classifier.model_.degrees(values[:90])[..., 1], 0.5)
    assert classifier.score(values[:90], labels[:90]) > 0.85


@pytest.mark.parametrize("positive", ["benign", "malignant"])
@CAPACITIES
def test_a_tie_goes_to_the_positive_class(capacity, positive):
    labels = ["benign", "malignant"] * 5
    classifier = ChoquetClassifier(capacity=capacity, positive=positive).fit(np.ones((10, 2)), labels)
    assert classifier.predict([[1, 1], [np.nan, np.nan]]).tolist() == [positive] * 2


def test_a_number_that_is_abnormal_at_both_ends_is_used(planted):
    values, labels = planted(300, 5, informative=0)
    values[:, 2] += 3 * labels * np.sign(values[:, 2])
    model = ChoquetSelector().fit(values, labels).model_
    assert model.predict([[0, 0, level, 0, 0] for level in (-4, 0, 4)]).tolist() == [1, 0, 1]


def test_units_and_useless_columns_change_nothing(planted):
    values, labels = planted(columns=3)
    plain = ChoquetClassifier().fit(values, labels).predict_proba(values)
    odd = np.column_stack([values * 2.0 ** np.array([-64, 0, 64]), np.full(120, 0.1), np.full(120, np.nan)])
    classifier = ChoquetClassifier().fit(odd, labels)
    assert_array_equal(classifier.capacity_.shapley()[3:], 0)
    assert_allclose(classifier.predict_proba(odd), plain, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"capacity": "triple"}, "capacity"),
        ({"keep": 17, "capacity": "full"}, "1 to 16"),
        ({"max_criteria": 41}, "1 to 40"),
        ({"positive": "other"}, "not a class"),
        ({"criteria": [Criterion("far", [8])]}, "'far'"),
    ],
)
def test_bad_parameters_are_named(planted, options, message):
    with pytest.raises(InputError, match=message):
        ChoquetSelector(**options).fit(*planted())
