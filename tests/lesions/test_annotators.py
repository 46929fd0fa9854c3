import numpy as np
import pytest
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from pellucid.lesions import annotators
from pellucid.lesions.annotators import KINDS, choose, train_annotator

RNG = np.random.default_rng(0)
WORDS = RNG.integers(0, 3, 400)
INPUTS = RNG.normal(size=(400, 4)) + 2 * np.eye(4)[WORDS]
NEW = 1.5 * RNG.normal(size=(300, 4)) + 0.5
SPLITS = list(KFold(4).split(INPUTS))


def trial(kind, words=WORDS, inputs=INPUTS, count=3):
    return train_annotator(kind, inputs, np.ones(inputs.shape[1]), words, count, SPLITS)


@pytest.mark.parametrize(
    ("kind", "peer", "least"),
    [
        ("svm", LinearSVC(C=0.6 / INPUTS.var(axis=0).sum(), intercept_scaling=100, tol=1e-3), 1),
        ("tree", DecisionTreeClassifier(criterion="entropy", max_depth=3, min_samples_leaf=10), 1),
        ("knn", KNeighborsClassifier(20), 1),
        ("bayes", GaussianNB(), 0.98),  # ours shrinks the variances a little
    ],
)
def test_stored_arrays_say_what_scikit_learn_says(kind, peer, least):
    fit, score = annotators._KINDS[kind]
    said = score(fit(INPUTS, WORDS, 3), NEW).argmax(axis=1)
    assert (said == peer.fit(INPUTS, WORDS).predict(NEW)).mean() >= least


@pytest.mark.parametrize("kind", KINDS)
def test_confidence_is_the_chance_of_being_right(kind):
    rng = np.random.default_rng(1)
    words = rng.integers(0, 3, 3000)
    confidences = trial(kind).annotator.confidences(rng.normal(size=(3000, 4)) + 2 * np.eye(4)[words])
    assert confidences.max(axis=1).mean() == pytest.approx(
        (confidences.argmax(axis=1) == words).mean(), abs=0.04
    )


@pytest.mark.parametrize("kind", KINDS)
def test_random_words_get_no_more_confidence_than_their_frequency(kind):
    words = np.random.default_rng(2).permutation(WORDS)
    assert trial(kind, words).losses.mean() == pytest.approx(np.log(3), abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_cases_without_a_word_teach_nothing_and_unseen_words_are_never_said(kind):
    words = np.where(WORDS == 1, -1, WORDS)
    moved = np.where((words < 0)[:, None], 50, INPUTS)
    first, second = (trial(kind, words, inputs, 4).annotator.confidences(NEW) for inputs in (INPUTS, moved))
    assert first == pytest.approx(second)
    assert not first[:, [1, 3]].any()


def test_the_svm_is_kept_unless_another_kind_is_clearly_better():
    both_ends = (abs(INPUTS[:, 3]) > 0.7).astype(int)
    assert choose([trial(kind) for kind in KINDS]).annotator.kind == "svm"
    assert choose([trial(kind, both_ends) for kind in KINDS]).annotator.kind == "tree"
