"""The rule list, the order in which concepts decide, and the implications between attributes."""

from collections.abc import Sequence

from pellucid.errors import LimitError
from pellucid.fca.lattice import Implication
from pellucid.fca.rules import RuleFigures
from pellucid.methods.lattice_views.concepts import stability_text
from pellucid.methods.lattice_views.display import LatticeDisplay, share
from pellucid.plots.blocks import Block, Cell, Stat, Stats, Table, Text
from pellucid.spreadsheets import csv_text

_SHOWN = 20
_LEAST_SHARE, _LEAST_CASES = 0.05, 3


def rule_blocks(display: LatticeDisplay, held_out: RuleFigures | None = None) -> list[Block]:
    """`held_out` pools each fold's own rules on that fold's held-out cases."""
    rules = display.decider.rules
    if not rules:
        return [Text("No set of attributes marks out a class, so there are no rules.", "note")]
    lines = [
        [
            number,
            display.listed(rule.premise),
            *_figures(display, rule.concept),
            stability_text(display, rule.concept),
        ]
        for number, rule in enumerate(rules, 1)
    ]
    return [
        *(_held_out(display, held_out) if held_out else []),
        Table(["Rule", "If", *_figure_headings(display), "Stability"], lines),
        Text(
            "The table holds training counts, which flatter. Confidence is the share of a rule's cases that "
            "are of its class. Stability is the chance that its concept survives losing half of its cases. "
            "The rules sum up the lattice; each diagnosis names the concept that decided it.",
            "caption",
        ),
    ]


def order_blocks(display: LatticeDisplay) -> list[Block]:
    if display.decider.rule == "nearest":
        return [Text("A case takes the class of the concept whose attributes differ least from its own.")]
    order = display.decider.order.tolist()
    lines = [
        [place, display.listed(display.lattice.intent(concept)), *_figures(display, concept)]
        for place, concept in enumerate(order[:_SHOWN], 1)
    ]
    rest = f" These are the first {_SHOWN} of {len(order)}." * (len(order) > _SHOWN)
    return [
        Text(f"A case takes the class of the first concept in this order whose attributes it has.{rest}"),
        Table(["Place", "If", *_figure_headings(display)], lines),
    ]


def implication_blocks(display: LatticeDisplay) -> list[Block]:
    least = max(_LEAST_CASES, round(_LEAST_SHARE * len(display.keys)), display.lattice.min_support)
    try:
        basis = display.lattice.implications(least)
    except LimitError:
        return [Text("The attributes have too many implications between them to list.", "note")]
    telling = [(rule, news) for rule in basis if (news := _news(display, rule))]
    if not telling:
        return [Text(f"No attribute always comes with certain others in {least} or more training cases.")]
    lines: list[list[Cell]] = [
        [display.listed(rule.premise, "any attributes"), display.listed(news), rule.support]
        for rule, news in telling[:_SHOWN]
    ]
    rest = f" These are the {_SHOWN} commonest." * (len(telling) > _SHOWN)
    return [
        Text(
            "An implication says that every training case with some attributes also has others. "
            f"There {'is' if len(telling) == 1 else 'are'} {len(telling):,} with {least} cases or more.{rest}"
        ),
        Table(["Every case with", "Also has", "Training cases"], lines),
        Text(
            "They are from the Duquenne-Guigues basis, the fewest from which all others follow. "
            "Those that only restate how a column was cut are left out.",
            "caption",
        ),
    ]


def rules_csv(display: LatticeDisplay) -> str:
    header = ["rule", "premise", "class", "concept", "training_cases", "training_patients"]
    header += ["training_correct", "training_confidence", "stability_low", "stability_high"]
    lines = []
    for number, rule in enumerate(display.decider.rules, 1):
        concept, premise = rule.concept, " & ".join(display.names[attribute] for attribute in rule.premise)
        support, agreeing = int(display.lattice.supports[concept]), display.agreeing(concept)
        counts = [support, display.patients_in(concept), agreeing, round(agreeing / support, 4)]
        stability = display.lattice.stability([concept])[0].round(6).tolist()
        lines.append([number, premise, display.classes[rule.verdict], concept, *counts, *stability])
    return csv_text(header, lines)


def _figure_headings(display: LatticeDisplay) -> list[str]:
    return ["Then", *["Training patients"] * display.has_patients, "Training confidence"]


def _figures(display: LatticeDisplay, concept: int) -> list[Cell]:
    agreeing, support = display.agreeing(concept), int(display.lattice.supports[concept])
    patients = [display.patients_in(concept)] * display.has_patients
    return [display.verdict(concept), *patients, f"{share(agreeing, support)} ({agreeing:,} of {support:,})"]


def _held_out(display: LatticeDisplay, figures: RuleFigures) -> list[Block]:
    coverage = [
        Stat(f"Held-out {name} cases covered", share(covered, cases))
        for name, covered, cases in zip(display.classes, figures.covered, figures.cases, strict=True)
    ]
    return [
        Stats([Stat("Right on held-out cases", share(sum(figures.right), sum(figures.covered))), *coverage]),
        Text(
            "Each fold chose its own rules and tried them on the cases that it held out. A case is covered "
            "if a rule holds for it, and the first such rule is right or wrong.",
            "caption",
        ),
    ]


def _news(display: LatticeDisplay, implication: Implication) -> Sequence[int]:
    """The part of the conclusion that does not follow from how columns were cut."""
    essential = display.essential(implication.premise + implication.conclusion)
    return [attribute for attribute in implication.conclusion if attribute in essential]
