"""A run in words: what each weighs, how well annotators give them, and what the vocabulary could not read."""

from collections.abc import Sequence

import numpy as np

from pellucid.methods.lattice_views.display import joined
from pellucid.methods.semantic.case_view import equated
from pellucid.methods.semantic.findings import KIND_TITLES, Agreement, WordFindings, WordWeight
from pellucid.methods.semantic.settings import Settings
from pellucid.plots.blocks import Block, Cell, Chart, Table, Text
from pellucid.plots.style import NEUTRAL, class_colours
from pellucid.plots.words import weight_bars
from pellucid.spreadsheets import csv_text
from pellucid.wording import counted, listed

_POOR_KAPPA = 0.2
_MOST_NAMED = 20
_COMMON = 10  # cases, for a word to be singled out


def stand_in_warning(findings: WordFindings) -> str:
    concepts = [each.concept for each in findings.annotators if each.stand_in]
    return equated(concepts) if concepts else ""


def weight_blocks(findings: WordFindings, classes: Sequence[str], positive: str) -> list[Block]:
    subject, colours = classes.index(positive), class_colours(classes, positive)
    rest = classes[1 - subject] if len(classes) == 2 else "the other classes"
    names = [_name(each) for each in findings.weights]
    leans = [(1 if each.word else 10) * _lean(each, subject) for each in findings.weights]
    blocks: list[Block] = []
    if common := [at for at in np.argsort(leans) if sum(findings.weights[at].cases) >= _COMMON]:
        blocks.append(
            Text(
                f"Of the common words, “{names[common[-1]]}” speaks most for {positive}, and "
                f"“{names[common[0]]}” most for {rest}.",
                "finding",
            )
        )
    if warning := stand_in_warning(findings):
        blocks.append(Text(warning, "warning"))
    if findings.unknown:
        entries = counted(sum(count for *_, count in findings.unknown), "value")
        blocks.append(Text(f"The vocabulary could not read {entries}. They are under Vocabulary.", "warning"))
    tallies = [
        ", ".join(f"{count:,} {name}" for name, count in zip(classes, each.cases, strict=True))
        for each in findings.weights
    ]
    return [
        *blocks,
        Chart(weight_bars(names, leans, tallies, positive, (colours[positive], colours.get(rest, NEUTRAL)))),
        Text(
            f"A bar is what the word adds to the score for {positive} once the other words are known. Words "
            "that usually come together share their weight, so a bar may be small, or even run against its "
            "counts, without the sign being harmless. The counts are training cases with that word.",
            "caption",
        ),
    ]


def annotator_blocks(findings: WordFindings) -> list[Block]:
    annotators = findings.annotators
    rows: list[list[Cell]] = [
        [
            each.concept,
            KIND_TITLES[each.kind],
            "the diagnosis" if each.stand_in else "readers",
            *_cells(each.chosen),
        ]
        for each in annotators
    ]
    header = ["Concept", "Annotator", "Against", "Cases", "Agreement", "Commonest word alone", "Kappa", "AUC"]
    blocks: list[Block] = [
        Text(
            "An annotator is a classifier that gives one concept's word from the lesion's image and outline."
        ),
        Table(header, rows),
        Text(
            "Measured on held-out cases. Agreement is how often the annotator's word is the reader's. Kappa "
            "discounts chance: 0 is chance and 1 is perfect. AUC is how well its confidence ranks cases: "
            "0.5 is chance. The annotator named is the final model's; each fold chose its own.",
            "caption",
        ),
    ]
    if warning := stand_in_warning(findings):
        blocks.append(Text(warning, "warning"))
    if poor := [
        each.concept for each in annotators if each.chosen and (each.chosen.kappa or 0) < _POOR_KAPPA
    ]:
        blocks.append(
            Text(
                f"The word given for {joined(poor)} is little better than a guess. Check it on each case.",
                "warning",
            )
        )
    kinds = [kind for kind in KIND_TITLES if any(kind in each.by_kind for each in annotators)]
    if len(kinds) > 1:
        rivals: list[list[Cell]] = [
            [each.concept, *(_brief(each.by_kind.get(kind)) for kind in kinds)] for each in annotators
        ]
        blocks += [
            Table(["Concept", *(KIND_TITLES[kind] for kind in kinds)], rivals),
            Text("Each kind's agreement on the same held-out cases. These figures chose nothing.", "caption"),
        ]
    return blocks


def vocabulary_blocks(findings: WordFindings, settings: Settings) -> list[Block]:
    annotated = {each.concept for each in findings.annotators}
    rows: list[list[Cell]] = [
        [
            concept.name,
            "annotator"
            if concept.name in annotated
            else "record"
            if concept.source == "record"
            else "reader",
            ", ".join(concept.words),
            concept.meaning,
        ]
        for concept in settings.chosen_vocabulary().concepts
        if concept.name in findings.meanings
    ]
    blocks: list[Block] = [Table(["Concept", "From", "Words", "Meaning"], rows)]
    if findings.unknown:
        blocks += [
            Text(
                "The vocabulary does not know these entries, so they counted as unknown. To have them read, "
                "add them as words or synonyms in a file, and give it as the setting vocabulary.",
                "warning",
            ),
            Table(["Column", "Entry", "Cases"], findings.unknown),
        ]
    if findings.untaught:
        blocks.append(
            Text(
                f"Readers' words for {joined(findings.untaught)} were too few to train an annotator.", "note"
            )
        )
    if unread := findings.unread_columns:
        blocks.append(Text(f"These columns were not used: {listed(unread, _MOST_NAMED)}.", "note"))
    return blocks


def weights_csv(findings: WordFindings, classes: Sequence[str]) -> str:
    header = [
        "concept",
        "word",
        *(f"effect_{name}" for name in classes),
        *(f"cases_{name}" for name in classes),
    ]
    return csv_text(
        header,
        ([each.concept, each.word or "per unit", *each.effects, *each.cases] for each in findings.weights),
    )


def _lean(weight: WordWeight, subject: int) -> float:
    return weight.effects[subject] - float(np.delete(weight.effects, subject).mean())


def _name(weight: WordWeight) -> str:
    return f"{weight.concept}: {weight.word or 'each 10 more'}"


def _cells(agreement: Agreement | None) -> list[Cell]:
    if agreement is None:
        return [0, "", "", None, None]
    rounded = [None if value is None else round(value, 2) for value in (agreement.kappa, agreement.auc)]
    return [agreement.cases, f"{agreement.share:.0%}", f"{agreement.commonest:.0%}", *rounded]


def _brief(agreement: Agreement | None) -> str:
    if agreement is None:
        return ""
    return f"{agreement.share:.0%}" + ("" if agreement.auc is None else f", AUC {agreement.auc:.2f}")
