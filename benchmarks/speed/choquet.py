"""Indices against shapiq's exact computer, and selection against scikit-learn's backward selection."""

import statistics
from collections.abc import Iterator

import numpy as np
from shapiq import ExactComputer
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.naive_bayes import GaussianNB

from benchmarks.harness import Figure, seconds, speed_up
from pellucid.choquet import Capacity, ChoquetSelector
from pellucid.choquet.capacity import Floats


def run() -> Iterator[Figure]:
    yield _indices(13, rounds=3)
    yield _indices(16, rounds=1)

    values, labels = load_breast_cancer(return_X_y=True)
    rows = np.random.default_rng(0).choice(len(labels), 58, replace=False)
    small = values[rows, :13], labels[rows]
    # Naive Bayes is about the cheapest model that the peer can wrap.
    peer = SequentialFeatureSelector(GaussianNB(), n_features_to_select=4, direction="backward")
    for name, ours in (
        ("default", ChoquetSelector(keep=4)),
        ("as published", ChoquetSelector(keep=4, capacity="full", procedure="paper")),
    ):
        ours.fit(*small)
        title = f"Selecting 4 of 13 on 58 cases, {name}: times scikit-learn's speed"
        yield speed_up(title, lambda ours=ours: ours.fit(*small), lambda: peer.fit(*small), 10)

    noise = np.random.default_rng(0).normal(size=(200, 2000)), np.arange(200) % 2
    for name, table in (("WDBC, 569 × 30", (values, labels)), ("synthetic, 200 × 2,000", noise)):
        times = [seconds(lambda table=table: ChoquetSelector().fit(*table)) for _ in range(3)]
        yield Figure(f"Seconds for one selection on {name}", statistics.median(times))


def _indices(n: int, rounds: int) -> Figure:
    values = Capacity.from_mobius(np.append(0, np.random.default_rng(n).dirichlet(np.ones(2**n - 1)))).values
    bits = 1 << np.arange(n)
    answers = []

    def ours() -> tuple[Floats, Floats]:
        capacity = Capacity(values)
        return capacity.shapley(), capacity.interactions()

    def peer() -> None:
        answers.append(ExactComputer(game=lambda sets: values[sets @ bits], n_players=n)("SII", order=2))

    shapley, pairs = ours()
    figure = speed_up(
        f"Shapley and interaction indices, n = {n}: times shapiq's speed", ours, peer, 500, rounds
    )
    np.testing.assert_allclose(shapley, answers[0].get_n_order_values(1), atol=1e-9)
    np.testing.assert_allclose(pairs, answers[0].get_n_order_values(2), atol=1e-9)
    return figure
