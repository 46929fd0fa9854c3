"""Annotators: classifiers from a lesion's descriptors to one concept's words, with a confidence.

scikit-learn fits the SVM and the tree. What they learn is kept as arrays and evaluated here, so a stored
annotator gives the same words under any later version.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

Matrix = NDArray[np.float64]
Rows = NDArray[np.intp]
Arrays = Mapping[str, NDArray[Any]]
Kind = Literal["svm", "tree", "knn", "bayes"]

_SVM_COST = 0.6  # for inputs whose variances sum to 1
_SLOPE_PENALTY = 4.0


def _fit_svm(inputs: Matrix, words: Rows, count: int) -> Arrays:
    """Linear, one word against the rest."""
    weights, offsets = np.zeros((inputs.shape[1], count)), np.full(count, -1.0)
    seen = np.unique(words)
    if len(seen) > 1:
        cost = _SVM_COST / max(inputs.var(axis=0).sum(), 1e-12)
        svm = LinearSVC(C=cost, dual=False, tol=1e-3, intercept_scaling=100).fit(inputs, words)
        signs = np.array([-1, 1]) if len(seen) == 2 else 1
        weights[:, seen], offsets[seen] = svm.coef_.T * signs, svm.intercept_ * signs
    return {"weights": weights, "offsets": offsets}


def _score_svm(learned: Arrays, inputs: Matrix) -> Matrix:
    return inputs @ learned["weights"] + learned["offsets"]


def _fit_tree(inputs: Matrix, words: Rows, count: int) -> Arrays:
    leaf = max(2, round(np.sqrt(len(words)) / 2))
    fitted = DecisionTreeClassifier(criterion="entropy", max_depth=3, min_samples_leaf=leaf, random_state=0)
    tree = fitted.fit(inputs, words).tree_
    counts = np.zeros((tree.node_count, count))
    np.add.at(counts, (fitted.apply(inputs), words), 1)
    children = np.column_stack([tree.children_left, tree.children_right])
    return {"feature": tree.feature, "threshold": tree.threshold, "children": children, "counts": counts}


def _score_tree(learned: Arrays, inputs: Matrix) -> Matrix:
    nodes = np.zeros(len(inputs), np.intp)
    while len(moving := np.flatnonzero(learned["children"][nodes, 0] >= 0)):
        at = nodes[moving]
        right = inputs[moving, learned["feature"][at]].astype(np.float32) > learned["threshold"][at]
        nodes[moving] = learned["children"][at, right.astype(np.intp)]
    return _log_shares(learned["counts"][nodes])


def _fit_knn(inputs: Matrix, words: Rows, count: int) -> Arrays:
    return {"examples": inputs.astype(np.float32), "votes": np.eye(count, dtype=bool)[words]}


def _score_knn(learned: Arrays, inputs: Matrix) -> Matrix:
    neighbours = round(np.sqrt(len(learned["examples"])))
    nearest = cdist(inputs, learned["examples"]).argsort(axis=1, kind="stable")[:, :neighbours]
    return _log_shares(learned["votes"][nearest].sum(axis=1))


def _fit_bayes(inputs: Matrix, words: Rows, count: int) -> Arrays:
    """Gaussian. Two imagined cases with the overall variance keep a rare word's from collapsing."""
    members = np.eye(count)[words]
    sizes = members.sum(axis=0)[:, None]
    means = members.T @ inputs / sizes.clip(min=1)
    variances = (members.T @ (inputs - means[words]) ** 2 + 2 * inputs.var(axis=0)) / (sizes + 2)
    return {"means": means, "variances": variances + 1e-9, "priors": _log_shares(sizes.T)[0]}


def _score_bayes(learned: Arrays, inputs: Matrix) -> Matrix:
    misfit = (inputs[:, None] - learned["means"]) ** 2 / learned["variances"] + np.log(learned["variances"])
    return log_softmax(learned["priors"] - misfit.sum(axis=2) / 2, axis=1).clip(min=-12)


def _log_shares(counts: Matrix) -> Matrix:
    return np.log((counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True))


_KINDS: dict[Kind, tuple[Callable[[Matrix, Rows, int], Arrays], Callable[[Arrays, Matrix], Matrix]]] = {
    "svm": (_fit_svm, _score_svm),
    "tree": (_fit_tree, _score_tree),
    "knn": (_fit_knn, _score_knn),
    "bayes": (_fit_bayes, _score_bayes),
}
KINDS = tuple(_KINDS)


@dataclass(frozen=True)
class Annotator:
    kind: Kind
    arrays: Arrays  # what the kind learned, with `emphasis`, `slopes`, `biases` and `spoken`

    def confidences(self, inputs: Matrix) -> Matrix:
        """(cases, words), each row summing to 1. A word that it never learned gets 0."""
        scores = _KINDS[self.kind][1](self.arrays, _weigh(inputs, self.arrays["emphasis"]))
        return self._calibrated(scores)

    def _calibrated(self, scores: Matrix) -> Matrix:
        spoken = self.arrays["spoken"]
        confidences = np.zeros((len(scores), len(spoken)))
        confidences[:, spoken] = softmax(self.arrays["slopes"] * scores + self.arrays["biases"], axis=1)
        return confidences


@dataclass(frozen=True)
class Trial:
    """An annotator, with how it did on training cases that it was kept from."""

    annotator: Annotator
    confidences: Matrix  # of each training case; cross-fitted wherever a split validates on it
    losses: Matrix  # log loss of each training case that has a word


def train_annotator(
    kind: Kind,
    inputs: Matrix,
    emphasis: Matrix,
    words: Rows,
    count: int,
    splits: Sequence[tuple[Rows, Rows]],
) -> Trial:
    """Learn from the cases whose word, one of `count`, is not negative.

    `inputs` are standardised, and `emphasis` weighs each column; 0 leaves it out. The confidences are
    calibrated on the `splits`' validation rows.
    """
    fit, score = _KINDS[kind]
    weighed = _weigh(inputs, emphasis)
    known = words >= 0
    spoken = np.bincount(words[known], minlength=count) > 0
    targets = (np.cumsum(spoken) - 1)[words]
    learned = fit(weighed[known], targets[known], spoken.sum())
    scores = score(learned, weighed)
    for train, validation in splits:
        if len(rows := train[known[train]]):
            scores[validation] = score(fit(weighed[rows], targets[rows], spoken.sum()), weighed[validation])
    slopes, biases = _calibrate(scores[known], targets[known])
    calibration = {"emphasis": emphasis, "slopes": slopes, "biases": biases, "spoken": spoken}
    annotator = Annotator(kind, {**learned, **calibration})
    confidences = annotator._calibrated(scores)
    return Trial(annotator, confidences, -np.log(confidences[known, words[known]].clip(min=1e-12)))


def choose(trials: Sequence[Trial]) -> Trial:
    """The first, unless another beats it by more than two standard errors of their paired difference.

    On a few hundred cases, taking the least loss outright mostly picks noise.
    """

    def assured_gain(trial: Trial) -> float:
        gains = trials[0].losses - trial.losses
        return gains.mean() - 2 * gains.std() / np.sqrt(len(gains))

    return max(trials, key=assured_gain)


def _weigh(inputs: Matrix, emphasis: Matrix) -> Matrix:
    return inputs[:, emphasis > 0] * emphasis[emphasis > 0]


def _calibrate(scores: Matrix, targets: Rows) -> tuple[Matrix, Matrix]:
    """Platt's scaling for several words: a slope and a bias each.

    The slopes are held near a shared one, which is never negative, so a rare word borrows from the rest.
    """
    cases, count = scores.shape
    centre = scores.mean(axis=0)
    spread = max((scores - centre).std(), 1e-6)
    standard = (scores - centre) / spread
    # Half a case of every word keeps a perfect separation from claiming certainty.
    softened = (cases * np.eye(count)[targets] + 0.5) / (cases + count / 2)

    def loss(parameters: Matrix) -> tuple[float, Matrix]:
        shared, own, biases = np.split(parameters, [1, count + 1])
        logs = log_softmax((shared + own) * standard + biases, axis=1)
        errors = np.exp(logs) - softened
        by_slope = (errors * standard).sum(axis=0)
        gradient = np.concatenate([[by_slope.sum()], by_slope + _SLOPE_PENALTY * own, errors.sum(axis=0)])
        return (_SLOPE_PENALTY * own @ own / 2 - (softened * logs).sum()) / cases, gradient / cases

    start = np.concatenate([[0.5], np.zeros(count), np.log(softened.mean(axis=0))])
    bounds = [(0, None)] + [(None, None)] * (2 * count)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    shared, own, biases = np.split(best.x, [1, count + 1])
    slopes = (shared + own) / spread
    return slopes, biases - slopes * centre
