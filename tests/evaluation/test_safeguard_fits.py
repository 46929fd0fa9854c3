import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from pellucid.evaluation.calibration import Temperature, fit_temperature
from pellucid.evaluation.conformal import Cutoff, cutoff, decide_at, groups_needed
from pellucid.evaluation.novelty import Neighbours
from pellucid.evaluation.reference import fit_reference
from pellucid.evaluation.splits import inner_splits


def classified(size, width, classes, gap=1.0):
    rng = np.random.default_rng(0)
    labels = np.arange(size) % classes
    rows = (rng.normal(size=(size, width)) + gap * np.eye(classes, width)[labels]) * rng.lognormal(
        0, 2, width
    )
    return rows, labels, inner_splits(labels, np.arange(size), 4, rng)


@pytest.mark.parametrize(("size", "width", "classes"), [(90, 5, 2), (60, 300, 2), (90, 8, 3), (60, 200, 4)])
def test_the_reference_equals_scikit_learns_logistic_regression(size, width, classes):
    rows, labels, inner = classified(size, width, classes)
    new = np.random.default_rng(1).normal(size=(20, width)) * rows.std(axis=0)
    scaler = StandardScaler().fit(rows)
    # With two classes scikit-learn fits one weight vector, the difference of our two.
    oracle = LogisticRegression(C=0.2 if classes == 2 else 0.1, tol=1e-9, max_iter=2000)
    expected = oracle.fit(scaler.transform(rows), labels).predict_proba(scaler.transform(new))
    found = fit_reference(rows, labels, classes, inner, penalties=[10]).probabilities(new)
    assert found == pytest.approx(expected, abs=3e-3)


def test_the_reference_regularises_noise_more_than_signal():
    (noise, labels, inner), (signal, _, _) = classified(100, 10, 2, gap=0), classified(100, 10, 2, gap=5)
    assert fit_reference(noise, labels, 2, inner).penalty >= 100
    assert fit_reference(signal, labels, 2, inner).penalty <= 1


def test_the_reference_takes_missing_and_constant_inputs():
    rows, labels, inner = classified(60, 4, 2, gap=6)
    rows[:, 2], rows[:, 3], rows[::7, 0] = 3.0, np.nan, np.nan
    assert np.array_equal(fit_reference(rows, labels, 2, inner).probabilities(rows).argmax(axis=1), labels)
    assert fit_reference(rows[:, 2:], labels, 2, inner).probabilities(rows[:, 2:]) == pytest.approx(0.5)


@pytest.mark.parametrize("distortion", [0.05, 4.0])
def test_calibration_undoes_timid_and_bold_scores(distortion):
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([1, 1, 1], 4000)
    labels = (rng.random((4000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    scores = Temperature(distortion, 0)(truth)
    calibrated = fit_temperature(scores, labels, np.arange(4000))(scores)
    assert np.abs(calibrated - truth).mean() < 0.015
    assert np.array_equal(calibrated.argmax(axis=1), scores.argmax(axis=1))


def test_no_mistakes_on_few_patients_is_not_certainty():
    labels = np.arange(600) % 2
    scores = np.eye(2)[labels]
    few, many = (fit_temperature(scores, labels, np.arange(600) % n)(scores).max() for n in (6, 600))
    assert few < 0.95 < 0.995 < many < 1


def test_single_cases_give_the_usual_conformal_quantile():
    assert cutoff(np.arange(1.0, 40), np.arange(39), 0.9) == Cutoff(
        pytest.approx(4), True
    )  # the 36th highest of 39


def test_many_images_of_few_patients_give_no_guarantee():
    assert (groups_needed(0.9), groups_needed(0.97)) == (9, 33)
    assert cutoff(np.arange(1.0, 801), np.arange(800) % 8, 0.9).guaranteed is False


@pytest.mark.parametrize("clustering", [0, 0.5, 1])
@pytest.mark.parametrize(("patients", "coverage"), [(9, 0.9), (14, 0.9), (40, 0.9), (40, 0.97)])
def test_cutoffs_cover_new_patients_however_their_scores_cluster(patients, coverage, clustering):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        groups = np.repeat(np.arange(patients), rng.integers(1, 15, patients))
        shared, own = rng.normal(size=patients)[groups], rng.normal(size=len(groups))
        scores = ndtr(np.sqrt(clustering) * shared + np.sqrt(1 - clustering) * own)  # uniform on 0..1
        covered.append(1 - cutoff(scores, groups, coverage).value)
    assert coverage - 0.015 <= np.mean(covered) <= coverage + 0.7 / patients


def test_a_threshold_decides_only_the_positive_class():
    probabilities = np.array([[0.6, 0.1, 0.3], [0.3, 0.5, 0.2], [0.1, 0.1, 0.8]])
    assert decide_at(probabilities, 2, 0.3).tolist() == [2, 1, 2]
    assert decide_at(probabilities, 2, 0.9).tolist() == [0, 1, 0]


def test_new_patients_are_familiar_and_other_data_is_not():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 10)
    known, new = (rng.normal(size=(40, 30))[groups] + rng.normal(0, 0.1, (400, 30)) for _ in range(2))
    neighbours = Neighbours.fit(known, groups)
    assert neighbours.query(new)[0].mean() < 0.1
    assert neighbours.query(new + 3)[0].all()
    unfamiliar, [nearest] = neighbours.query(known[[57]], similar=5)
    assert (unfamiliar[0], nearest[0], len(set(groups[nearest]))) == (False, 57, 5)
