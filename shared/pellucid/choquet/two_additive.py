"""Learning a 2-additive capacity by penalised maximum likelihood.

The integral of a monotone 2-additive capacity is a convex mix of single degrees and of the minima and
maxima of pairs. So a logistic regression on those terms with no negative weight is such a capacity times a
gain: the "choquistic regression" of Fallah Tehrani, Cheng and Hüllermeier (2012). The problem is strictly
convex, so there is one answer.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.optimize import nnls

from pellucid.choquet.capacity import Floats, Indices, TwoAdditiveCapacity
from pellucid.choquet.degrees import NEUTRAL, logistic
from pellucid.choquet.learning import Learned
from pellucid.choquet.model import Link
from pellucid.choquet.sample import Sample

_SHAPLEY_RIDGE = 0.15
_USUAL_STRENGTH = 0.15
_LENIENCE = 1.5
_PAIR_RIDGE = 0.05
_PAIR_TOLL = 0.025  # times the root of the cases: a pair must gain more than chance alone would give it
_OFFSET_RIDGE = 0.1
_NEWCOMERS = 16
_TOLERANCE = 1e-4
_MAX_ITERATIONS = 200


def doubts(strength: Floats, passed: float) -> Floats:
    """Weak criteria are doubted more, and much more when only a small share `passed` screening.

    The best of a thousand columns is often a chance finding, and the best of thirteen is not.
    """
    return (strength / _USUAL_STRENGTH + 0.01) ** (_LENIENCE * passed - 2)


class TwoAdditiveLearner:
    """Newton's method on the few terms in use. Each fit starts from the one before."""

    def __init__(self, degrees: Floats, sample: Sample, doubt: Floats | float = 1.0) -> None:
        """`doubt` scales the penalty on each criterion's Shapley value."""
        n, scored = len(degrees), len(sample.scored)
        singles = degrees[:, sample.scored].reshape(n, -1) - NEUTRAL
        first, second = np.triu_indices(n, 1)
        left, right = singles[first], singles[second]
        # An offset may have either sign, so it is the difference of two terms.
        offsets = np.repeat(np.eye(scored), len(sample), axis=1)
        self._terms = np.concatenate(
            [singles, np.minimum(left, right), np.maximum(left, right), offsets, -offsets]
        )
        sizes = [n, len(first), len(first), 2 * scored]
        nobody = np.full(2 * scored, n)
        self._first = np.concatenate([np.arange(n), first, first, nobody])
        self._second = np.concatenate([np.arange(n), second, second, nobody])
        self._sign = np.repeat([0.0, 1, -1, 0], sizes)
        self._ridge = np.repeat([0, _PAIR_RIDGE, _PAIR_RIDGE, _OFFSET_RIDGE], sizes)
        self._toll = np.abs(self._sign) * _PAIR_TOLL * np.sqrt(len(sample))
        self._shares = ((np.eye(n + 1)[self._first] + np.eye(n + 1)[self._second]) / 2)[:, :n]
        self._shapley_ridge = _SHAPLEY_RIDGE * np.broadcast_to(doubt, n)
        self._weights = np.zeros(len(self._terms))

        self._targets, self._balance = sample.targets.ravel(), sample.balance.ravel()
        self._blocks = _rows_by_group_size(np.tile(sample.groups, scored))
        self._shape = sample.targets.shape
        self._last: tuple[Indices, bool, Floats] | None = None

    def learn(self, members: Indices, held_out: bool) -> Learned:
        present = np.zeros(self._shares.shape[1] + 1, bool)
        present[members] = present[-1] = True
        allowed = present[self._first] & present[self._second]
        if not self._still_best(members, held_out, allowed):
            self._weights[~allowed] = 0
            self._minimise(allowed)
            self._last = members, held_out, logistic(self._log_odds(held_out)).reshape(self._shape)
        assert self._last
        return Learned(*self._capacity(members), self._last[2])

    def _still_best(self, members: Indices, held_out: bool, allowed: NDArray[np.bool_]) -> bool:
        """Discarding criteria that had no weight changes nothing."""
        if self._last is None or self._last[1] != held_out or self._weights[~allowed].any():
            return False
        return set(members.tolist()) <= set(self._last[0].tolist())

    def _minimise(self, allowed: NDArray[np.bool_]) -> None:
        weights = self._weights
        used = np.flatnonzero(weights)
        odds = weights[used] @ self._terms[used]
        cost = self._cost(odds, used, weights[used])
        for _ in range(_MAX_ITERATIONS):
            chance = logistic(odds)
            slope = self._terms @ (self._balance * (chance - self._targets))
            slope += (
                self._shares @ (self._shapley_ridge * (weights @ self._shares))
                + self._ridge * weights
                + self._toll
            )
            wanted = allowed & (weights == 0) & (slope < -1e-9)
            pairs = np.flatnonzero(wanted & (self._sign != 0))
            wanted[pairs[np.argsort(slope[pairs], kind="stable")[_NEWCOMERS:]]] = False
            used = np.flatnonzero(wanted | (weights > 0))
            if not len(used):
                return

            terms, now = self._terms[used], weights[used]
            root = self._curvature_root(used, chance)
            goal = root @ now - dtrtrs(root, slope[used], trans=1)[0]
            step = nnls(root, goal, maxiter=30 * len(used))[0] - now
            promise = -slope[used] @ step
            change, length = step @ terms, 1.0
            while (trial := self._cost(odds + length * change, used, now + length * step)) > cost + 1e-9:
                length /= 2
            weights[used] = now + length * step
            odds, cost = odds + length * change, trial
            if promise < _TOLERANCE:
                return
        raise ArithmeticError("The 2-additive capacity did not converge.")

    def _cost(self, odds: Floats, used: Indices, weights: Floats) -> float:
        shapley = weights @ self._shares[used]
        penalty = (
            self._shapley_ridge * shapley @ shapley / 2
            + (self._ridge[used] * weights / 2 + self._toll[used]) @ weights
        )
        return self._balance @ (np.logaddexp(0, odds) - self._targets * odds) + penalty

    def _curvature_root(self, used: Indices, chance: Floats) -> Floats:
        """The upper Cholesky factor of the cost's Hessian."""
        scaled, shares = (
            self._terms[used] * np.sqrt(self._balance * chance * (1 - chance)),
            self._shares[used],
        )
        return dpotrf(
            scaled @ scaled.T + self._shapley_ridge * shares @ shares.T + np.diag(self._ridge[used])
        )[0]

    def _log_odds(self, held_out: bool) -> Floats:
        """Held out, a group's odds are those after one Newton step on the cost without that group."""
        used = np.flatnonzero(self._weights)
        odds = self._weights[used] @ self._terms[used]
        if not held_out or not len(used):
            return odds
        chance = logistic(odds)
        pull, stiffness = self._balance * (chance - self._targets), self._balance * chance * (1 - chance)
        whitened = dtrtrs(self._curvature_root(used, chance), self._terms[used], trans=1)[0].T
        for rows in self._blocks:
            block, size = whitened[rows], rows.shape[1]
            if size == 1:
                leverage = (block**2).sum(axis=-1)
                odds[rows] += leverage * pull[rows] / (1 - leverage * stiffness[rows])
            else:
                # The same step, solved in whichever of the two spaces is smaller.
                stiff, force = block * stiffness[rows, None], pull[rows, None]
                if size < len(used):
                    moved = block.mT @ np.linalg.solve(np.eye(size) - stiff @ block.mT, force)
                else:
                    moved = np.linalg.solve(np.eye(len(used)) - block.mT @ stiff, block.mT @ force)
                odds[rows] += (block @ moved)[..., 0]
        return odds

    def _capacity(self, members: Indices) -> tuple[TwoAdditiveCapacity, Link]:
        weights, n, scored = self._weights, self._shares.shape[1], self._shape[0]
        shapley = (weights @ self._shares)[members]
        upper = np.bincount(self._first * (n + 1) + self._second, self._sign * weights).reshape(n + 1, -1)
        pairs = (upper + upper.T)[members][:, members]
        gain = float(shapley.sum())
        link = Link(gain, (weights[-2 * scored : -scored] - weights[-scored:]).tolist())
        if gain == 0:  # no criterion tells the classes apart, so none counts for more than another
            return TwoAdditiveCapacity(np.full(len(members), 1 / len(members)), pairs), link
        return TwoAdditiveCapacity(shapley / gain, pairs / gain), link


def _rows_by_group_size(groups: Indices) -> list[Indices]:
    """One (groups, size) table of rows for each size of group, so that each is solved in one batch."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
