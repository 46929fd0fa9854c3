"""What a method's view takes from here: sections for a run and for a case, and export files."""

from pellucid.fca.bitsets import Flags
from pellucid.fca.context import Context
from pellucid.fca.context_files import context_csv, context_cxt
from pellucid.fca.rules import RuleFigures
from pellucid.methods.lattice_views.case import attribute_blocks, deciding_blocks
from pellucid.methods.lattice_views.concepts import diagram_blocks, diagram_of
from pellucid.methods.lattice_views.display import LatticeDisplay
from pellucid.methods.lattice_views.readings import reading_blocks
from pellucid.methods.lattice_views.rules import implication_blocks, order_blocks, rule_blocks, rules_csv
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Section
from pellucid.plots.hasse_files import hasse_dot, hasse_svg

LATTICE = "Lattice"
"""The title of the section that the dashboard replaces with its clickable diagram."""


def run_sections(display: LatticeDisplay, held_out: RuleFigures | None = None) -> list[Section]:
    return [
        Section("Rules", lambda: [*rule_blocks(display, held_out), *order_blocks(display)]),
        Section(LATTICE, lambda: diagram_blocks(diagram_of(display))),
        Section("Readings", lambda: [*reading_blocks(display), *implication_blocks(display)]),
    ]


def case_sections(run: StoredRun, display: LatticeDisplay, row: Flags) -> list[Section]:
    """`display` is that of the model that explained the case, and `row` holds the case's attributes."""
    return [
        Section("Its attributes", lambda: attribute_blocks(display, row)),
        Section("Deciding concept", lambda: deciding_blocks(run, display, row)),
    ]


def export_files(display: LatticeDisplay) -> dict[str, str]:
    context = Context.of(display.lattice.context, display.keys, display.names)
    diagram = diagram_of(display)
    return {
        "context.csv": context_csv(context),
        "context.cxt": context_cxt(context),
        "rules.csv": rules_csv(display),
        "lattice.svg": hasse_svg(diagram),
        "lattice.dot": hasse_dot(diagram),
    }
