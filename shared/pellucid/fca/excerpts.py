"""The part of a lattice that is worth drawing. It needs no covers, so its cost hardly grows with the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.errors import InputError
from pellucid.fca.bitsets import Flags, Indices, unpack
from pellucid.fca.lattice import Lattice
from pellucid.wording import counted

MOST_DRAWN = 500


@dataclass(frozen=True, eq=False)
class Excerpt:
    lattice: Lattice
    concepts: Indices  # ascending, so the top is first
    intents: Flags
    edges: Indices  # (lower, upper) positions in `concepts`, with no chosen concept between them
    is_cover: Flags  # by edge; False where a hidden concept lies between
    summary: str  # what is shown and what is hidden


def excerpt(
    lattice: Lattice,
    most: int = 60,
    min_support: int = 0,
    focus: int | None = None,
    pinned: Sequence[int] = (),
) -> Excerpt:
    """The `most` largest concepts with at least `min_support` objects: the tip of the iceberg.

    With a `focus`, they are instead the nearest concepts above and below that one.
    The top, the focus and the `pinned` concepts are always among them.
    """
    if not 1 <= most <= MOST_DRAWN:
        raise InputError(f"A diagram cannot show {most} concepts. Ask for 1 to {MOST_DRAWN}.")
    kept = np.unique([0, *pinned, *([] if focus is None else [focus])])
    if kept[0] < 0 or kept[-1] >= len(lattice):
        raise InputError(f"This lattice's concepts are numbered 0 to {len(lattice) - 1}. Choose one of them.")
    ranked = np.argsort(-lattice.supports, kind="stable")
    ranked = ranked[lattice.supports[ranked] >= min_support]
    if focus is not None:
        ranked = _nearest_first(lattice, ranked, focus)
    others = ranked[~np.isin(ranked, kept)]
    room = max(most - len(kept), 0)
    concepts = np.union1d(kept, others[:room])
    intents = unpack(lattice.intent_words[concepts], len(lattice.context.attributes))
    edges = _edges(intents)
    summary = _summary(lattice, concepts, focus, len(others[room:]))
    return Excerpt(lattice, concepts, intents, edges, _are_covers(lattice, intents, edges), summary)


def _nearest_first(lattice: Lattice, ranked: Indices, focus: int) -> Indices:
    """The concepts above and below the focus, taking turns so that neither side crowds out the other."""
    words, own = lattice.intent_words[ranked], lattice.intent_words[focus]
    added = np.bitwise_count(words & ~own).sum(axis=1)
    dropped = np.bitwise_count(own & ~words).sum(axis=1)
    above, below = (
        ranked[is_side][np.argsort(distances[is_side], kind="stable")]
        for is_side, distances in ((added == 0, dropped), (dropped == 0, added))
    )
    turns = np.concatenate([np.arange(len(above)), np.arange(len(below))])
    return np.concatenate([above, below])[np.argsort(turns, kind="stable")]


def _edges(intents: Flags) -> Indices:
    held = intents.astype(np.float32)
    is_below = ((1 - held) @ held.T == 0) & ~np.eye(len(held), dtype=bool)
    steps = is_below.astype(np.float32)
    return np.argwhere(is_below & (steps @ steps == 0))


def _are_covers(lattice: Lattice, intents: Flags, edges: Indices) -> Flags:
    """An edge is a cover if each attribute that it adds narrows the upper extent to the lower one."""
    table = lattice.context.table
    counts = np.array([table[table[:, intent].all(axis=1)].sum(axis=0) for intent in intents])
    lower, upper = edges.T
    added = intents[lower] & ~intents[upper]
    return ~(added & (counts[upper] != counts[lower])).any(axis=1)


def _summary(lattice: Lattice, concepts: Indices, focus: int | None, further: int) -> str:
    hidden = np.delete(lattice.supports, concepts)
    built = f" Only concepts with at least {lattice.min_support} cases were built." * (
        lattice.min_support > 1
    )
    if not len(hidden):
        return f"Showing every concept ({len(lattice):,}).{built}"
    shown = f"Showing {len(concepts):,} of {len(lattice):,} concepts"
    if focus is None:
        largest = counted(int(hidden.max()), "case")
        return f"{shown}. None of the {len(hidden):,} hidden has more than {largest}.{built}"
    beyond = f", {further:,} of them further above or below it" * bool(further)
    around = f"concept {focus} and the nearest above and below it"
    return f"{shown}: {around}. {len(hidden):,} are hidden{beyond}.{built}"
