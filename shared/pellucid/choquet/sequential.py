"""The sequential selectors that the paper compares with (its Table 4).

They follow Pudil, Novovičová and Kittler (1994) and wrap a Gaussian Bayes classifier, as in Ververidis and
Kotropoulos (2008). Its classes share one shrunken covariance, since a small sample cannot support one each.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import log_softmax

from pellucid.choquet.capacity import Floats, Indices
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.degrees import cross_fit
from pellucid.choquet.sample import Sample
from pellucid.choquet.scaling import location, tamed

Subset = frozenset[int]
Merits = Callable[[Sequence[Subset]], Floats]

SEARCHES = {"SFS": (True, False), "SFFS": (True, True), "SBS": (False, False), "SFBS": (False, True)}
"""Whether each goes forward, and whether it floats."""

_SHRINKAGE = 0.1


def search(merits: Merits, n: int, forward: bool, floating: bool) -> dict[int, tuple[float, Subset]]:
    """The best subset found of each size, with its merit.

    A floating search steps back after each step, for as long as that beats the best known of that size.
    """
    everything = frozenset(range(n))
    current = frozenset() if forward else everything
    best = {} if forward else {n: (float(merits([everything])[0]), everything)}

    def move(add: bool) -> tuple[Subset, bool]:
        options = [current ^ {one} for one in sorted(everything - current if add else current)]
        values = merits(options)
        merit, subset = float(values.max()), options[values.argmax()]
        record = len(subset) not in best or merit > best[len(subset)][0] + 1e-12
        if record:
            best[len(subset)] = merit, subset
        return subset, record

    while len(current) != (n if forward else 1):
        current, _ = move(add=forward)
        while floating and (len(current) if forward else n - len(current)) > 2:
            subset, record = move(add=not forward)
            if not record:
                break
            current = subset
    return best


class BayesWrapper:
    """Judges subsets of the criteria on the sample's own folds.

    A vector criterion enters by its cross-fitted degrees, so that it counts as one here too.
    """

    def __init__(self, sample: Sample, criteria: Sequence[Criterion]) -> None:
        self._sample, self._criteria = sample, criteria
        self._fitted = cross_fit(sample, criteria)
        blocks = self._blocks(sample.values, list(self._fitted.degrees))
        self._owners = np.repeat(np.arange(len(criteria)), [block.shape[1] for block in blocks])
        rows = np.hstack(blocks)
        self._location = location(rows)
        self._rows = np.nan_to_num(tamed(rows, *self._location))
        everyone = np.arange(len(sample))
        self._folds = [(held, self._moments(np.setdiff1d(everyone, held))) for held in sample.fold_rows]
        self._whole = self._moments(everyone)

    def choose(self, name: str, keep: int | None = None) -> list[int]:
        """What one of `SEARCHES` selects: the subset of the size with the best merit, or of size `keep`."""
        n = len(self._criteria)
        best = search(self.merits, n, *SEARCHES[name])
        size = min(keep, n) if keep else max(sorted(best), key=lambda size: best[size][0])
        return sorted(best[size][1])

    def merits(self, subsets: Sequence[Subset]) -> Floats:
        """Held-out balanced accuracy, with the log loss to break its many ties."""
        sample, places = self._sample, self._places(subsets)
        logs = np.empty((len(subsets), len(sample), sample.classes))
        for held, moments in self._folds:
            logs[:, held] = _scores(self._rows[held], *moments, places)
        loss = -log_softmax(logs, axis=-1)[:, np.arange(len(sample)), sample.labels]
        return ((logs.argmax(axis=-1) == sample.labels) - 1e-5 * loss) @ sample.case_weights / len(sample)

    def probabilities(self, subset: Sequence[int], values: Floats) -> Floats:
        """(cases, classes) for new rows of the table, from the Bayes classifier on a subset."""
        pairs = zip(self._criteria, self._fitted.discriminants, strict=True)
        degrees = [one.degrees(values[:, list(criterion.columns)]).T for criterion, one in pairs]
        rows = np.nan_to_num(tamed(np.hstack(self._blocks(values, degrees)), *self._location))
        return np.exp(log_softmax(_scores(rows, *self._whole, self._places([frozenset(subset)]))[0], axis=-1))

    def _blocks(self, values: Floats, degrees: Sequence[Floats]) -> list[Floats]:
        return [
            values[:, list(criterion.columns)] if len(criterion.columns) == 1 else own[self._sample.scored].T
            for criterion, own in zip(self._criteria, degrees, strict=True)
        ]

    def _moments(self, rows: Indices) -> tuple[Floats, Floats]:
        """Class means and pooled covariance, with a last dimension that says nothing, for padding."""
        members = np.eye(self._sample.classes)[self._sample.labels[rows]]
        values = np.pad(self._rows[rows], ((0, 0), (0, 1)))
        means = members.T @ values / np.maximum(members.sum(axis=0), 1)[:, None]
        residuals = values - members @ means
        covariance = (1 - _SHRINKAGE) * residuals.T @ residuals / max(len(rows), 1)
        return means.T, covariance

    def _places(self, subsets: Sequence[Subset]) -> Indices:
        """(subsets, widest) dimensions of each subset, padded."""
        inside = np.zeros((len(subsets), len(self._criteria)), bool)
        for row, subset in zip(inside, subsets, strict=True):
            row[list(subset)] = True
        used = inside[:, self._owners]
        places = np.sort(np.where(used, np.arange(used.shape[1]), used.shape[1]), axis=1)
        return places[:, : used.sum(axis=1).max()]


def _scores(rows: Floats, means: Floats, covariance: Floats, places: Indices) -> Floats:
    """(subsets, rows, classes) log likelihoods, up to a constant in each row."""
    shrunk = covariance[places[:, :, None], places[:, None]] + _SHRINKAGE * np.eye(places.shape[1])
    slopes = np.linalg.solve(shrunk, means[places])
    spread_out = np.zeros((len(places), *means.shape))
    spread_out[np.arange(len(places))[:, None], places] = slopes
    return rows @ spread_out[:, :-1] - (slopes * means[places]).sum(axis=1, keepdims=True) / 2
