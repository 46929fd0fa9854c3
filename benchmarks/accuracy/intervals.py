"""How often the 95% intervals hold the truth, on simulated patients of unequal size whose errors cluster."""

import os
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.harness import Figure
from pellucid.evaluation.groups import Rows
from pellucid.evaluation.intervals import Bootstrap
from pellucid.evaluation.metrics import Scored, auc, share

DRAWS = 5000 if os.environ.get("PELLUCID_FULL") else 1000
# The share of a score's variance that belongs to the patient: none, some, most, and all of it.
CLUSTERING = (0.0, 0.4, 0.8, 1.0)


def patients(count: int, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Labels and patients of the cases. Sizes run from 1 to about 40, as in Warwick-QU."""
    groups = np.repeat(np.arange(count), np.ceil(rng.lognormal(1.8, 0.8, count)).astype(int))
    return groups % 2, groups


def predict(
    labels: Rows, groups: Rows, accuracy: float, clustering: float, rng: np.random.Generator
) -> Scored:
    shared = rng.normal(size=groups.max() + 1)[groups]
    noise = np.sqrt(clustering) * shared + np.sqrt(1 - clustering) * rng.normal(size=len(groups))
    score = ndtr((2 * labels - 1) * ndtri(accuracy) + noise)
    return Scored(labels, (score > 0.5).astype(int), np.column_stack([1 - score, score]), groups, 0 * groups)


def percentile_interval(scored: Scored, rng: np.random.Generator) -> tuple[float, float]:
    right, sizes = np.bincount(scored.groups, scored.predicted == scored.labels), np.bincount(scored.groups)
    picks = rng.integers(len(sizes), size=(400, len(sizes)))
    low, high = np.quantile(right[picks].sum(axis=1) / sizes[picks].sum(axis=1), [0.025, 0.975])
    return low, high


def simulate(count: int, accuracy: float, clustering: float) -> dict[str, float]:
    rng = np.random.default_rng([count, int(100 * accuracy), int(100 * clustering)])
    true_auc = ndtr(np.sqrt(2) * ndtri(accuracy))
    trials = []
    for _ in range(DRAWS):
        labels, groups = patients(count, rng)
        scored, rival = (predict(labels, groups, accuracy, clustering, rng) for _ in range(2))
        bootstrap, right = Bootstrap(scored), scored.predicted == labels
        overall = bootstrap.interval(share(right))
        sensitivity = bootstrap.interval(share(right, labels == 1))
        area = bootstrap.interval(auc(scored, [1]))
        paired = bootstrap.difference(share(right), share(rival.predicted == labels))
        assert overall and sensitivity and area and paired
        low, high = percentile_interval(scored, rng)
        trials.append(
            {
                "accuracy": overall.low <= accuracy <= overall.high,
                "sensitivity": sensitivity.low <= accuracy <= sensitivity.high,
                "AUC": area.low <= true_auc <= area.high,
                "paired difference": paired[0].low <= 0 <= paired[0].high,
                "plain": low <= accuracy <= high,
                "width": overall.high - overall.low,
                "plain width": high - low,
            }
        )
    return {name: 100 * float(np.mean([trial[name] for trial in trials])) for name in trials[0]}


def run() -> Iterator[Figure]:
    everything = []
    for count in (16, 50, 160):
        for accuracy in (0.85, 0.95):
            found = [simulate(count, accuracy, clustering) for clustering in CLUSTERING]
            everything += found
            columns = {name: "/".join(f"{each[name]:.0f}" for each in found) for name in found[0]}
            yield Figure(
                f"Coverage at {count} patients, accuracy {accuracy}, worst clustering, %",
                min(each["accuracy"] for each in found),
                at_least=92,
                detail=f"by clustering {columns['accuracy']}, {columns['width']} points wide; "
                f"percentile bootstrap {columns['plain']}, {columns['plain width']} wide",
            )
    for name in ("sensitivity", "AUC", "paired difference"):
        covered = [each[name] for each in everything]
        yield Figure(
            f"Coverage of {name}, worst setting, %", min(covered), 92, detail=f"mean {np.mean(covered):.1f}"
        )
