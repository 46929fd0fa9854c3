import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pellucid.methods.semantic.scorecard import Scorecard

RNG = np.random.default_rng(0)
WORDS = RNG.integers(0, 4, 600)
INPUTS = np.eye(4)[WORDS]
LABELS = (RNG.random(600) < np.array([0.1, 0.6, 0.4, 0.9])[WORDS]).astype(int)


def log_odds(labels, ladders):
    card = Scorecard.fit(INPUTS, np.zeros(4, bool), labels, 2, "logistic", ladders)
    return np.diff(card.scores(np.eye(4)))[:, 0]


def test_without_an_order_it_is_scikit_learns_logistic_regression():
    peer = LogisticRegression(C=4, tol=1e-8).fit(INPUTS, LABELS)
    assert log_odds(LABELS, []) == pytest.approx(peer.decision_function(np.eye(4)), abs=1e-3)


def test_words_out_of_order_are_pooled_whichever_class_is_the_suspicious_one():
    ordered = log_odds(LABELS, [[0, 1, 2, 3]])
    pooled = LABELS[(WORDS == 1) | (WORDS == 2)].mean()
    assert ordered[0] < ordered[1] == pytest.approx(ordered[2]) and ordered[2] < ordered[3]
    assert ordered[1] == pytest.approx(np.log(pooled / (1 - pooled)), abs=0.01)
    assert log_odds(1 - LABELS, [[0, 1, 2, 3]]) == pytest.approx(-ordered, abs=1e-3)
