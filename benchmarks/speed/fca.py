"""The lattice engine against `concepts` and pyfim, with compiled code warm."""

from collections.abc import Iterator
from functools import partial

import fim
import numpy as np

from benchmarks.harness import Figure, real_data, seconds, speed_up
from pellucid.errors import LimitError
from pellucid.fca import Context, Lattice, read_context
from pellucid.fca.bitsets import Flags
from pellucid.fca.excerpts import excerpt
from pellucid.plots.hasse import hasse_figure, lay_out

RANDOM_CONTEXTS = [(1000, 16, 0.5), (2000, 32, 0.25), (5000, 20, 0.4)]


def run() -> Iterator[Figure]:
    for objects, attributes, density in RANDOM_CONTEXTS:
        name = f"{objects:,} × {attributes}, density {density}"
        yield from _against_pyfim(name, _random(objects, attributes, density), covers_at_most=5)
    yield _against_concepts(_random(125, 16, 0.5))
    yield _refusal(_random(1000, 60, 0.5))
    yield _drawing(Lattice.from_context(_random(2000, 32, 0.25)))
    mushroom = read_context(real_data("contexts/mushroom.cxt")).table
    yield from _against_pyfim("mushroom", mushroom, covers_at_most=None)
    Lattice.from_context([[1]]).implications()
    yield Figure("Implications of mushroom, seconds", seconds(Lattice.from_context(mushroom).implications))


def _random(objects: int, attributes: int, density: float) -> Flags:
    return np.random.default_rng(0).random((objects, attributes)) < density


def _with_covers(table: Flags) -> int:
    return len(Lattice.from_context(table).covers)


def _against_concepts(table: Flags) -> Figure:
    context = Context.of(table)
    _with_covers(table)
    return speed_up(
        "Lattice with covers, times as fast as concepts: 125 × 16",
        partial(_with_covers, table),
        lambda: len(context.to_concepts().lattice),
        at_least=1000,
        rounds=1,
    )


def _against_pyfim(name: str, table: Flags, covers_at_most: float | None) -> Iterator[Figure]:
    transactions = [np.flatnonzero(row).tolist() for row in table]
    peer = partial(fim.fpgrowth, transactions, target="c", supp=-1, zmin=0, report="a")
    # pyfim leaves out a bottom without objects, and a top whose attributes all objects share.
    ours, theirs = Lattice.from_context(table, min_support=1).supports, [support for _, support in peer()]
    if sorted(ours[1:].tolist()) != sorted(support for support in theirs if support < len(table)):
        raise AssertionError(f"pyfim finds other concepts in {name}")
    _with_covers(table)
    enumerate_ = partial(Lattice.from_context, table)
    yield speed_up(f"Enumeration, times as fast as pyfim: {name}", enumerate_, peer, at_least=2, rounds=5)
    ratio = speed_up("", partial(_with_covers, table), peer, at_least=0)
    yield Figure(
        f"With covers, over pyfim's enumeration time: {name}",
        1 / ratio.value,
        at_most=covers_at_most,
        detail=f"{ratio.detail}; {len(ours):,} concepts",
    )


def _drawing(lattice: Lattice) -> Figure:
    hasse_figure(lay_out(excerpt(lattice, 5)))
    name = f"Figure of 300 of {len(lattice):,} concepts, seconds"
    return Figure(name, seconds(lambda: hasse_figure(lay_out(excerpt(lattice, 300)))))


def _refusal(table: Flags) -> Figure:
    def refuse() -> None:
        try:
            Lattice.from_context(table)
        except LimitError:
            return
        raise AssertionError("The context was expected to pass the size limit")

    return Figure("Refusing 1,000 × 60, density 0.5, with a minimum support, seconds", seconds(refuse))
