"""One case in the lattice: why it got its diagnosis, and what would change that."""

import numpy as np

from pellucid.fca.bitsets import Flags
from pellucid.fca.rules import minimal_premise
from pellucid.methods.lattice_views.concepts import NEIGHBOURHOOD, concept_blocks, diagram_blocks, diagram_of
from pellucid.methods.lattice_views.display import LatticeDisplay, joined
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Block, Cell, Table, Text
from pellucid.wording import counted

_LONGEST_REASON = 4


def deciding_concept(display: LatticeDisplay, row: Flags) -> int:
    return int(display.decider.decide(row).concepts[0])


def reason(display: LatticeDisplay, row: Flags) -> str:
    """It names the concept that decided, and claims of the case only what is true of it."""
    concept = deciding_concept(display, row)
    intent, verdict = display.lattice.intent(concept), display.verdict(concept)
    opening = verdict[:1].upper() + verdict[1:]
    if not len(intent):
        return (
            f"{opening}, only because that is the commonest class: no attribute decided. "
            f"{_record(display, concept, '')}"
        )
    if lacking := [attribute for attribute in intent if not row[attribute]]:
        why = ", since no deciding concept is true of this case" * (display.decider.rule == "holding")
        lacks = "which the case lacks"
        if len(lacking) < len(intent):
            lacks = f"of {lacks} {display.quoted(lacking)}"
        return (
            f"{opening}, by the nearest concept{why}. That concept has {display.quoted(intent)}, {lacks}. "
            f"{_record(display, concept, ' in it')}"
        )
    named, rest = display.essential(intent), ""
    if len(named) > _LONGEST_REASON and (premise := list(minimal_premise(display.lattice, concept))):
        if others := len(set(named) - set(premise)):
            rest = f", with {counted(others, 'more attribute')} that always came with that"
        named = premise
    having = {1: " with this", 2: " with both"}.get(len(named), " with all these")
    return f"{opening}, because {display.stated(named)}{rest}. {_record(display, concept, having)}"


def flip_sentence(display: LatticeDisplay, row: Flags) -> str:
    flip = display.decider.smallest_flip(row, display.scaling)
    if flip is None:
        return "No small change to its attributes would change the diagnosis."
    gained, families = np.flatnonzero(flip.row & ~row).tolist(), display.families
    # A column that takes another value is described by that value, not by the one that it leaves.
    lost = [at for at in flip.switches if row[at] and families[at] not in [families[new] for new in gained]]
    changes = [
        f"{word} {display.quoted(some)}" for word, some in (("without", lost), ("with", gained)) if some
    ]
    return (
        f"The smallest change that would flip the diagnosis: {joined(changes)}, "
        f"it would be {display.classes[flip.predicted]}."
    )


def attribute_blocks(display: LatticeDisplay, row: Flags) -> list[Block]:
    """The case's attributes, those that decided first, and the smallest flipping change."""
    intent = np.isin(range(len(row)), display.lattice.intent(deciding_concept(display, row)))
    table = display.lattice.context.table
    present = dict.fromkeys(
        display.essential(np.flatnonzero(row & intent)) + display.essential(np.flatnonzero(row))
    )
    lines: list[list[Cell]] = []
    for attribute in present:
        counts = np.bincount(display.labels[table[:, attribute]], minlength=len(display.classes))
        tallies = [f"{count:,} of {size:,}" for count, size in zip(counts, display.class_sizes, strict=True)]
        lines.append([display.names[attribute], "yes" if intent[attribute] else "", *tallies])
    header = ["Attribute of this case", "In the deciding concept"]
    header += [f"Training {name} cases with it" for name in display.classes]
    listing = Table(header, lines) if lines else Text("This case has none of the attributes.", "warning")
    return [listing, Text(flip_sentence(display, row))]


def deciding_blocks(run: StoredRun, display: LatticeDisplay, row: Flags) -> list[Block]:
    concept = deciding_concept(display, row)
    # A fold's model has rules of its own, which are not those listed on the run's page.
    diagram = diagram_of(display, NEIGHBOURHOOD, 1, focus=concept, marked=concept, with_rules=False)
    return [
        Text("The ringed concept decided. Dark lines lead up to its attributes."),
        *diagram_blocks(diagram),
        *concept_blocks(run, display, concept),
    ]


def _record(display: LatticeDisplay, concept: int, having: str) -> str:
    agreeing, support = display.agreeing(concept), int(display.lattice.supports[concept])
    patients = display.patients_in(concept)
    source = "" if patients is None else f", from {counted(patients, 'patient')},"
    verb = "was" if agreeing == 1 else "were"
    cases = counted(support, "training case")
    return f"{agreeing:,} of {cases}{having}{source} {verb} {display.verdict(concept)}."
