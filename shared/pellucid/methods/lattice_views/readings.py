"""What each class's attributes are like: the paper's readings, as tables."""

import numpy as np

from pellucid.fca import readings
from pellucid.methods.lattice_views.display import LatticeDisplay, share
from pellucid.plots.blocks import Block, Cell, Table, Text

_PAIRS_PER_CLASS = 4


def reading_blocks(display: LatticeDisplay) -> list[Block]:
    return [
        *_leanings(display),
        *_together(display),
        *_apart(display),
        *_overturns(display),
        Text(
            "All of these are training counts. They describe the training cases and test nothing.", "caption"
        ),
    ]


def _table(lead: str, header: list[str], lines: list[list[Cell]]) -> list[Block]:
    return [Text(lead), Table(header, lines)] if lines else [Text(f"{lead} There are none.")]


def _leanings(display: LatticeDisplay) -> list[Block]:
    found = readings.leanings(display.lattice.context.table, display.labels, len(display.classes))
    rates = [f"Share of {name} cases" for name in display.classes]
    predominant: list[list[Cell]] = []
    ambiguous: list[list[Cell]] = []
    for leaning in sorted(found, key=lambda leaning: leaning.predominant or 0):
        name, shares = display.names[leaning.attribute], map(share, leaning.counts, display.class_sizes)
        if leaning.predominant is None:
            ambiguous.append([name, *shares])
        else:
            predominant.append([display.classes[leaning.predominant], name, *shares])
    return [
        *_table(
            "Predominant attributes are at least twice as common in one class as in any other.",
            ["Class", "Attribute", *rates],
            predominant,
        ),
        *_table(
            "Ambiguous attributes belong to no one class, so their meaning depends on what they come with.",
            ["Attribute", *rates],
            ambiguous,
        ),
    ]


def _together(display: LatticeDisplay) -> list[Block]:
    table = display.lattice.context.table
    lines: list[list[Cell]] = []
    for label, name in enumerate(display.classes):
        for pair in readings.co_occurring(table, display.labels == label, display.families)[
            :_PAIRS_PER_CLASS
        ]:
            anywhere = int(np.sum(table[:, pair.first] & table[:, pair.second]))
            both = display.listed([pair.first, pair.second])
            lines.append([name, both, f"{pair.together:,} of {pair.either:,}", anywhere - pair.together])
    return _table(
        "Co-occurring attributes tend to come together in a class.",
        ["Class", "Attributes", "Its cases with both, of those with either", "Other cases with both"],
        lines,
    )


def _apart(display: LatticeDisplay) -> list[Block]:
    table = display.lattice.context.table
    scopes = [("all classes", table)]
    scopes += [(name, table[display.labels == label]) for label, name in enumerate(display.classes)]
    lines: list[list[Cell]] = [
        [name, display.listed([pair.first, pair.second]), pair.either, round(pair.expected)]
        for name, rows in scopes
        for pair in readings.mutually_exclusive(rows, display.families)[:_PAIRS_PER_CLASS]
    ]
    return _table(
        "Mutually exclusive attributes never come together, although by chance they would.",
        ["Among", "Attributes", "Cases with one of them", "Cases with both that chance would give"],
        lines,
    )


def _overturns(display: LatticeDisplay) -> list[Block]:
    lattice, decider = display.lattice, display.decider
    lines: list[list[Cell]] = [
        [
            display.listed(lattice.intent(found.upper)),
            display.tally(found.upper),
            display.listed(np.setdiff1d(lattice.intent(found.lower), lattice.intent(found.upper))),
            display.tally(found.lower),
        ]
        for found in readings.overturns(lattice, decider.counts, decider.verdicts, most=8)
    ]
    return _table(
        "Exceptions are narrower concepts that overturn the class of the concept above them.",
        ["Cases with", "Are mostly", "But those that also have", "Are instead"],
        lines,
    )
