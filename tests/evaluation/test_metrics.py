import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from pellucid.evaluation.curves import reliability, sweep
from pellucid.evaluation.intervals import Bootstrap
from pellucid.evaluation.metrics import Scored, all_metrics, by_patient, confusion, share


def random_scored(classes, seed, size=120):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=size)
    votes = rng.integers(1, 5, (size, classes)) + 2 * np.eye(classes)[labels]  # coarse, so that scores tie
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    return Scored(
        labels, probabilities.argmax(axis=1), probabilities, rng.integers(20, size=size), 0 * labels
    )


def from_hits(hits, groups=None):
    hits = np.asarray(hits, int)
    groups = np.arange(len(hits)) if groups is None else groups
    return Scored(np.ones_like(hits), hits, np.eye(2)[hits], groups, 0 * hits)


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_scikit_learns(classes, seed):
    scored, positive = random_scored(classes, seed), seed % classes
    y, called, p = scored.labels, scored.predicted, scored.probabilities
    if classes == 2:
        average, area = {"pos_label": positive}, sk.roc_auc_score(y == positive, p[:, positive])
    else:
        average, area = {"average": "macro"}, sk.roc_auc_score(y, p, multi_class="ovr")
    expected = {
        "accuracy": sk.accuracy_score(y, called),
        "balanced_accuracy": sk.balanced_accuracy_score(y, called),
        "sensitivity": sk.recall_score(y == positive, called == positive),
        "specificity": sk.recall_score(y != positive, called != positive),
        "ppv": sk.precision_score(y == positive, called == positive),
        "npv": sk.precision_score(y != positive, called != positive),
        "precision": sk.precision_score(y, called, **average),
        "recall": sk.recall_score(y, called, **average),
        "f1": sk.f1_score(y, called, **average),
        "auc": area,
        "loss": sk.log_loss(y, p),
    }
    bootstrap = Bootstrap(scored)
    found = {name: bootstrap.interval(metric) for name, metric in all_metrics(scored, positive).items()}
    assert {name: each.value for name, each in found.items()} == pytest.approx(expected, abs=1e-12)
    assert all(each.low < each.value < each.high or each.value in (0, 1) for each in found.values())
    assert np.array_equal(confusion(scored), sk.confusion_matrix(y, called))


def test_curves_equal_scikit_learns():
    scored = random_scored(2, 0)
    scores, inside = scored.probabilities[:, 1], scored.labels == 1
    curve = sweep(scores, inside)
    false_alarms, sensitivity, thresholds = sk.roc_curve(inside, scores, drop_intermediate=False)
    assert curve.false_alarms == pytest.approx(false_alarms[1:])
    assert curve.sensitivity == pytest.approx(sensitivity[1:])
    assert curve.thresholds == pytest.approx(thresholds[1:])
    assert curve.precision == pytest.approx(sk.precision_recall_curve(inside, scores)[0][-2::-1])


def test_reliability_bins():
    stated, observed, counts = reliability(np.array([0.1, 0.1, 0.9, 1.0]), np.array([0, 1, 1, 1], bool), 5)
    assert (stated.tolist(), observed.tolist(), counts.tolist()) == ([0.1, 0.95], [0.5, 1], [2, 2])


def test_metrics_without_a_denominator_have_no_value():
    scored = from_hits([0, 0, 0])
    values = {name: metric.value() for name, metric in all_metrics(scored, 1).items()}
    assert {name for name, value in values.items() if value is None} == {
        "specificity",
        "ppv",
        "precision",
        "auc",
    }


def test_a_patient_counts_once_for_each_label():
    malignant = np.array([0.6, 0.6, 0.0, 0.1, 0.9, 0.4])
    probabilities = np.column_stack([1 - malignant, malignant])
    patients = np.array([0, 0, 0, 0, 1, 1])
    scored = Scored(
        np.array([1, 1, 1, 0, 1, 1]), probabilities.argmax(axis=1), probabilities, patients, 0 * patients
    )
    pooled = by_patient(scored, patients)
    assert pooled.labels.tolist() == [0, 1, 1]
    assert pooled.predicted.tolist() == [0, 1, 1]  # the vote beats the mean, and the mean settles a tie
    assert pooled.probabilities[:, 1] == pytest.approx([0.1, 0.4, 0.65])
    assert pooled.groups.tolist() == [0, 0, 1]


@pytest.mark.parametrize(("right", "size"), [(14, 16), (16, 16), (40, 50), (1800, 2000)])
def test_one_case_a_patient_gives_the_mid_p_binomial_interval(right, size):
    scored = from_hits(np.arange(size) < right)
    interval = Bootstrap(scored).interval(share(scored.predicted == 1))

    def mid_p(accuracy):
        return stats.binom.sf(right, size, accuracy) + stats.binom.pmf(right, size, accuracy) / 2

    assert mid_p(interval.low) == pytest.approx(0.025, abs=0.012)
    assert interval.high == 1 if right == size else mid_p(interval.high) == pytest.approx(0.975, abs=0.012)


def test_one_case_a_patient_gives_the_mid_p_mcnemar_test():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [40, 9, 3, 5], axis=1) == 1
    interval, p_value = Bootstrap(from_hits(first)).difference(share(first), share(second))
    assert interval.value == pytest.approx(6 / 57)
    assert p_value == pytest.approx(2 * stats.binom.cdf(3, 12, 0.5) - stats.binom.pmf(3, 12, 0.5), abs=0.02)


@pytest.mark.parametrize("as_repeats", [True, False])
def test_neither_repeats_nor_more_of_the_same_images_narrow_an_interval(as_repeats):
    once = random_scored(3, 1)
    many = once.take(np.tile(np.arange(120), 5))
    if as_repeats:
        many.repeats[:] = np.repeat(np.arange(5), 120)
    for one, other in zip(all_metrics(once, 2).values(), all_metrics(many, 2).values(), strict=True):
        assert vars(Bootstrap(many).interval(other)) == pytest.approx(
            vars(Bootstrap(once).interval(one)), abs=1e-5
        )
