"""Labelling a lattice's concepts, and putting those that may decide in order.

The paper's rule needs only the labels. For the default one, ranking concepts by their training
confidence does badly, since among thousands many are pure by chance. So the order is learned as a
decision list (Rivest, 1987) that imitates a logistic model of the attributes, on the training rows and
on crosses of them, which show how concepts fare where they conflict.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags, Indices, distinct, pack, unpack
from pellucid.fca.decision import Decider, DecisionRule, probabilities
from pellucid.fca.lattice import Lattice
from pellucid.fca.rules import choose_rules, true_of
from pellucid.logistic import fit_logistic

_CROSSES = 3000
_CROSSED_SHARE = 0.25
_CANDIDATES_PER_CLASS = 1500
_LEAST_CASES = 3
_LEAST_SHARE = 0.01
_DOUBT = 0.015  # share of imaginary undecided rows in every concept, so that broad concepts go first
_BELIEF = (
    0.1  # how much the logistic model's probabilities count beside its verdicts; more gives longer reasons
)
_LONGEST_ORDER = 200
_PENALTY = 2.0


def fit_decider(
    lattice: Lattice,
    labels: ArrayLike,
    classes: int,
    groups: ArrayLike | None = None,
    rule: DecisionRule = "holding",
    positive: int = 0,
    rules: int = 10,
) -> Decider:
    """`labels` are class numbers, and `groups` tell patients apart. Row order changes nothing.

    A concept whose largest classes tie takes `positive` if that is one of them, and else the first.
    """
    if rule not in ("holding", "nearest"):
        raise InputError(f"There is no decision rule {rule!r}. Choose holding or nearest.")
    labels = np.asarray(labels, np.intp)
    counts = lattice.class_counts(labels, classes)
    patients = lattice.supports.astype(np.int64) if groups is None else lattice.group_counts(groups)
    verdicts = (2 * counts + (np.arange(classes) == positive)).argmax(axis=1)
    verdicts[lattice.supports == 0] = -1

    rows, inverse = np.unique(lattice.context.table, axis=0, return_inverse=True)
    row_counts = np.zeros((len(rows), classes))
    np.add.at(row_counts, (inverse, labels), 1)
    candidates = _candidates(counts, patients, verdicts)
    weights = np.zeros((rows.shape[1] + 1, classes))
    if rule == "nearest":
        labelled = np.flatnonzero(verdicts >= 0)
        order = labelled[np.argsort(-lattice.supports[labelled], kind="stable")]
    else:
        weights = _logistic_weights(rows, row_counts)
        order = _decision_list(lattice, candidates, verdicts, *_crosses(rows, row_counts), weights)
    listed = choose_rules(lattice, candidates, verdicts, rows, row_counts, rules) if rules else ()
    return Decider(lattice, rule, counts, patients, verdicts, order, weights, listed)


def _candidates(counts: NDArray[np.int64], patients: NDArray[np.int64], verdicts: Indices) -> Indices:
    """Concepts fit to be a reason: not the top, which is true of all, and not one patient's peculiarity."""
    chosen = []
    for verdict, size in enumerate(counts[0]):
        support = counts[:, verdict]
        own = np.flatnonzero(verdicts == verdict)
        own = own[own > 0]
        common = own[(support[own] >= max(_LEAST_CASES, _LEAST_SHARE * size)) & (patients[own] > 1)]
        # A class of one patient or two cases has no better reasons than its rare ones.
        own = common if len(common) else own
        precision = support[own] / counts[own].sum(axis=1)
        chosen.append(own[np.argsort(-support[own] * precision**4, kind="stable")[:_CANDIDATES_PER_CLASS]])
    return np.sort(np.concatenate(chosen))


def _logistic_weights(rows: Flags, counts: NDArray[np.float64]) -> NDArray[np.float64]:
    weights = np.zeros((rows.shape[1] + 1, counts.shape[1]))
    seen = counts.sum(axis=0) > 0
    weights[-1, ~seen] = -30.0
    # Two classes share one weight between them, which halves what it is charged.
    penalty = _PENALTY * (2 if seen.sum() == 2 else 1)
    weights[:, seen] = fit_logistic(np.column_stack([rows, np.ones(len(rows))]), counts[:, seen], penalty)
    return weights


def _crosses(rows: Flags, counts: NDArray[np.float64]) -> tuple[Flags, NDArray[np.float64]]:
    """Training rows, and others with some attributes from a second row; with the share that each has."""
    random = np.random.default_rng(0)
    shares = counts.sum(axis=1) / counts.sum()
    first, second = rows[random.choice(len(rows), (2, _CROSSES), p=shares)]
    crossed = np.where(random.random(first.shape) < _CROSSED_SHARE, second, first)
    words, repeats = distinct(pack(np.vstack([crossed, first[: _CROSSES // 3]])))
    return unpack(words, rows.shape[1]), repeats / repeats.sum()


def _decision_list(
    lattice: Lattice,
    candidates: Indices,
    verdicts: Indices,
    rows: Flags,
    shares: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> Indices:
    """Each time, the concept that the logistic model agrees with most on the rows still undecided."""
    beliefs = probabilities(rows, weights)
    classes = beliefs.shape[1]
    mass = shares[:, None] * (_BELIEF * beliefs + (1 - _BELIEF) * np.eye(classes)[beliefs.argmax(axis=1)])
    holds = true_of(lattice.intent_words[candidates], rows)
    inside = holds @ mass
    own = np.arange(len(candidates)), verdicts[candidates]
    undecided = np.ones(len(rows), bool)
    order: list[int] = []
    while len(order) < min(len(candidates), _LONGEST_ORDER):
        is_useful = (inside.argmax(axis=1) == own[1]) & (inside[own] > 1e-9)
        if not is_useful.any():
            break
        agreement = (inside[own] + _DOUBT / classes) / (inside.sum(axis=1) + _DOUBT)
        best = np.where(is_useful, agreement.round(9), -1).argmax()
        order.append(candidates[best])
        decided = undecided & holds[best]
        inside -= holds[:, decided] @ mass[decided]
        undecided &= ~decided
    # A class that is marked only by what it lacks has no concept but the top, which then decides last.
    return np.array(order if verdicts[0] in verdicts[order] else [*order, 0], np.intp)
