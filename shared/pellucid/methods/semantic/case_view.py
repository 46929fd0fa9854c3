"""One case in words: what was said of it, what each word added, and the rule that it falls under."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.fca.bitsets import Flags
from pellucid.methods.lattice_views import case as lattice_case
from pellucid.methods.lattice_views.concepts import concept_blocks
from pellucid.methods.lattice_views.display import LatticeDisplay, joined, share
from pellucid.methods.semantic.evidence import Statement, WordEvidence
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Block, Cell, Chart, Table, Text
from pellucid.plots.choquet import contribution_waterfall
from pellucid.plots.style import class_colours
from pellucid.results import Outcome

_NAMED = 3
_NOTICEABLE = 0.05
_SOURCES = {"annotator": "annotator", "reader": "reader", "record": "record", "you": "given by you"}


@dataclass(frozen=True)
class _Contest:
    """One class's score less another's."""

    subject: int
    other: int

    @classmethod
    def of(cls, evidence: WordEvidence, subject: int) -> "_Contest":
        """Against the strongest other class."""
        return cls(
            subject, next(int(label) for label in np.argsort(evidence.scores)[::-1] if label != subject)
        )

    def lead(self, by_class: Sequence[float]) -> float:
        return by_class[self.subject] - by_class[self.other]


def reason(evidence: WordEvidence, outcome: Outcome, predicted: str) -> str:
    if not any(each.word for each in evidence.statements):
        concepts = joined([each.concept for each in evidence.statements[:_NAMED]])
        return f"No word is known for this case, so the diagnosis rests on no evidence. Give its {concepts}."
    contest = _Contest.of(evidence, outcome.classes.index(predicted))
    ranked = sorted(evidence.statements, key=lambda each: -contest.lead(each.contributions))
    support = [each for each in ranked if contest.lead(each.contributions) > _NOTICEABLE][:_NAMED]
    sentences = [
        f"What speaks most for {predicted}: {joined(list(map(_phrase, support)))}."
        if support
        else f"No word speaks clearly for {predicted}; it is what the model says of an average case."
    ]
    if contest.lead(ranked[-1].contributions) < -_NOTICEABLE:
        sentences.append(f"Most against it: {_phrase(ranked[-1])}.")
    return " ".join(sentences)


def word_blocks(evidence: WordEvidence) -> list[Block]:
    statements = evidence.statements
    header = ["Concept", "Word", "From", "Confidence", "Next likeliest", "The reader's word", "Meaning"]
    rows: list[list[Cell]] = [
        [
            each.concept,
            each.said,
            _SOURCES[each.source] if each.word else "",
            _percent(each.confidences[each.word]) if each.word and each.source == "annotator" else "",
            _alternative(each),
            each.on_record or "",
            each.meaning,
        ]
        for each in statements
    ]
    shown = [column for column in range(len(header)) if any(row[column] for row in rows)]
    blocks: list[Block] = [Table([header[at] for at in shown], [[row[at] for at in shown] for row in rows])]
    if any(each.confidences for each in statements):
        blocks.append(
            Text(
                "An annotator is a classifier that learned to describe a lesion from its image. Its "
                "confidence is the chance that a reader would use that word. A reader's word on record is "
                "shown only to compare: the diagnosis does not use it.",
                "caption",
            )
        )
    if stand_ins := [each.concept for each in statements if each.stand_in]:
        blocks.append(Text(equated(stand_ins), "warning"))
    return blocks + [Text(note, "note") for note in evidence.notes]


def equated(concepts: Sequence[str]) -> str:
    return (
        f"The training data had too few readers' words for {joined(concepts)}, so those words were "
        "equated with the diagnosis: they say which class a lesion resembles in that respect, not what a "
        "reader would write."
    )


def contribution_blocks(evidence: WordEvidence, outcome: Outcome, predicted: str) -> list[Block]:
    """With two classes the score is the positive one's, and with more the predicted one's."""
    classes, colours = outcome.classes, class_colours(outcome.classes, outcome.positive)
    subject = outcome.positive if len(classes) == 2 else predicted
    contest = _Contest.of(evidence, classes.index(subject))
    other, score, start = (
        classes[contest.other],
        contest.lead(evidence.scores),
        contest.lead(evidence.baseline),
    )
    ranked = sorted(evidence.statements, key=lambda each: -abs(contest.lead(each.contributions)))
    pushes = [contest.lead(each.contributions) for each in ranked]
    names = [f"{each.concept}: {each.said}{_doubt(each)}" for each in ranked]
    lines = [
        ("Starting point, with no word known", start),
        *zip(names, pushes, strict=True),
        ("Score", score),
    ]
    return [
        Text(f"The score is {score:+.2f}: above 0 speaks for {subject}, and below 0 for {other}.", "finding"),
        Chart(
            contribution_waterfall(names, pushes, subject, (colours[subject], colours[other]), 0, start=start)
        ),
        Table(["Concept", "Contribution"], [(name, round(amount, 3)) for name, amount in lines]),
        Text(
            "Each bar is what a concept adds, against an average training case, and they sum to the score "
            "exactly. An unknown word adds nothing. Where an annotator is unsure, its other words count too, "
            "so a doubtful “absent” can weigh like a faint “present”.",
            "caption",
        ),
    ]


def rule_blocks(run: StoredRun, display: LatticeDisplay, row: Flags, predicted: str) -> list[Block]:
    concept = lattice_case.deciding_concept(display, row)
    blocks: list[Block] = [Text(lattice_case.reason(display, row), "finding")]
    if display.verdict(concept) != predicted:
        blocks.append(
            Text(
                f"The rule disagrees with the diagnosis, {predicted}. A rule sees only the likeliest word "
                "of a few concepts, while the diagnosis weighs them all. Take it as a close call.",
                "warning",
            )
        )
    return [*blocks, *concept_blocks(run, display, concept)]


def _phrase(statement: Statement) -> str:
    return f"{statement.concept} {statement.said}{_doubt(statement)}"


def _doubt(statement: Statement) -> str:
    if statement.source == "annotator" and statement.word:
        return f" ({_percent(statement.confidences[statement.word])})"
    return " (as given)" if statement.source == "you" and statement.confidences else ""


def _alternative(statement: Statement) -> str:
    if not statement.confidences:
        return ""
    ranked = sorted(statement.confidences, key=statement.confidences.__getitem__, reverse=True)
    word = ranked[1] if statement.source == "annotator" else ranked[0]
    source = "" if statement.source == "annotator" else "the annotator said "
    return f"{source}{word} ({_percent(statement.confidences[word])})"


def _percent(confidence: float) -> str:
    return share(round(10_000 * confidence), 10_000)
