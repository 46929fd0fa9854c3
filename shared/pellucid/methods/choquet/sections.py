"""A run's selection, on pages and in reports."""

from collections.abc import Sequence
from functools import cache
from statistics import median

import numpy as np

from pellucid.choquet.path import Selection, Stage, Stop
from pellucid.documents import Document
from pellucid.methods.choquet.findings import SelectionFindings, stored_indices
from pellucid.methods.choquet.settings import SelectionSettings
from pellucid.plots import choquet as plots
from pellucid.plots.blocks import Block, Cell, Chart, Section, Stat, Stats, Table, Text
from pellucid.spreadsheets import csv_text

_MOST_BARS = 25
_STOPS: dict[Stop, str] = {
    "few": "fewer than three criteria were left",
    "all-important": "no criterion weighed less than an even share",
    "rate-fell": "the next discard lowered the rate, so it was taken back",
    "size": "the number asked for was reached",
}


def selection_sections(findings: Document, settings: SelectionSettings) -> list[Section]:
    @cache
    def found() -> SelectionFindings:
        return SelectionFindings.read(findings)

    sections = [
        Section("Criteria", lambda: _criteria(found())),
        Section("Interactions", lambda: _interactions(found().final)),
        Section("Elimination", lambda: _elimination(found().final, settings)),
        Section("Stability", lambda: _stability(found())),
    ]
    return [one for one in sections if one.title != "Elimination" or settings.selection != "none"]


def describe_selection(findings: Document, settings: SelectionSettings) -> str:
    """Sentences for the methods paragraph."""
    final = SelectionFindings.read(findings).final
    learned = {
        "2-additive": "A 2-additive capacity was fitted to those degrees by penalised maximum likelihood.",
        "full": "A full capacity was learned from those degrees by Grabisch's heuristic least mean squares.",
    }
    rule = (
        "Among criteria with a Shapley value below 1/n, the one with the least absolute interaction was "
        "discarded, step by step, within each modality and family and then across them"
    )
    ending = "the step with the least held-out log loss, after a small charge for each criterion, was kept"
    if settings.selection == "paper":
        ending = "this stopped when the recognition rate on the learning cases fell"
    if settings.keep:
        ending = f"this went on until {settings.keep} remained"
    sentences = [
        "Each criterion was turned into confidence degrees by a cross-fitted linear discriminant.",
        _screening(final),
        learned[settings.capacity],
        "" if settings.selection == "none" else f"{rule}; {ending}.",
        f"All of this was repeated inside each training fold. The final model kept {len(final.kept)} of "
        f"{len(final.names):,} criteria.",
    ]
    return " ".join(filter(None, sentences))


def indices_csv(findings: Document) -> str:
    """The final model's indices. A row with no `other` is a Shapley value, and one with it an interaction."""
    indices = stored_indices(SelectionFindings.read(findings).final)
    rows = ([one.stage, one.step, one.criterion, one.other, one.value] for one in indices)
    return csv_text(["stage", "step", "criterion", "other", "value"], rows)


def _screening(final: Selection) -> str:
    discarded = sum(len(stage.steps[0].criteria) - len(stage.kept) for stage in final.stages)
    later = len(final.screened) - discarded - len(final.kept)
    sentences = []
    if len(final.screened) < len(final.names):
        sentences.append(
            f"The {len(final.names):,} criteria were more than a capacity can weigh, so they were screened "
            f"down to {len(final.screened)} inside each training fold, by what each tells alone and how "
            "little it repeats those already taken."
        )
    if later:
        sentences.append(f"Where pooled groups were too many for one capacity, screening took out {later}.")
    return " ".join(sentences)


def _kept_names(final: Selection) -> list[str]:
    return [final.names[index] for index in final.kept]


def _criteria(found: SelectionFindings) -> list[Block]:
    final = found.final
    names, shapley = _kept_names(final), final.final.shapley
    top = int(shapley.argmax())
    finding = (
        f"{len(names)} of {len(final.names):,} criteria were kept. "
        f"The most important is {names[top]}, with {shapley[top]:.0%} of the weight."
    )
    if len(names) > 1 and np.ptp(shapley) < 1e-9:
        finding = (
            f"{len(names)} of {len(final.names):,} criteria were kept, and none stood out from the rest."
        )
    sizes = found.sizes
    blocks: list[Block] = [
        Text(finding, "finding"),
        Stats(
            [
                Stat("Criteria offered", f"{len(final.names):,}"),
                Stat("Kept", str(len(names)), "by the final model"),
                Stat("Kept in the folds", f"{median(sizes):g}", f"median; from {min(sizes)} to {max(sizes)}"),
            ]
        ),
        Chart(plots.shapley_bars(names, shapley)),
        Text(
            "A criterion is one measurement, or several that count as one. Its Shapley value is its share of "
            "the decision, averaged over every combination with the others; the shares add up to 100%. The "
            "dashed line is an even share, 1/n. These are the values of the final model, fitted on all "
            "cases.",
            "caption",
        ),
    ]
    if screening := _screening(final):
        blocks.append(Text(f"{screening} One that matters only together with another can be missed.", "note"))
    return blocks


def _interactions(final: Selection) -> list[Block]:
    names, pairs = _kept_names(final), final.final.interactions
    first, second = np.unravel_index(np.abs(pairs).argmax(), pairs.shape)
    strongest = pairs[first, second]
    finding = "No pair of the criteria kept interacts clearly, so the model lets their evidence add up."
    if strongest:
        how = "count most when they agree" if strongest > 0 else "can stand in for each other"
        finding = (
            f"The strongest interaction is that {names[first]} and {names[second]} {how} ({strongest:+.2g})."
        )
    return [
        Text(finding, "finding"),
        Chart(plots.interaction_heatmap(names, pairs)),
        Text(
            "Above 0, two criteria are complementary: the score rises only as far as both support it. "
            "Below 0, they are redundant: either is enough. At 0 they simply add up.",
            "caption",
        ),
    ]


def _elimination(final: Selection, settings: SelectionSettings) -> list[Block]:
    on_learning_cases = settings.selection == "paper"
    rate = "Recognition rate" if on_learning_cases else "Balanced accuracy"
    if not final.stages:
        return [Text("Every group of criteria was too small to discard from.", "finding")]
    blocks: list[Block] = [
        Text(
            "Each step discards, among the criteria with less than an even share, the one that interacts "
            "least. "
            + (
                "The rate is the share of the learning cases recognised."
                if on_learning_cases
                else "Each step is rated on patients held out within the training set. The loss is lower "
                "when more probability goes to the true class."
            )
        ),
        Text(
            "These rates guided the selection, so they flatter it. The run's own figures are the ones to "
            "quote.",
            "note",
        ),
    ]
    for stage in final.stages:
        discards = _discards(final.names, stage)
        why = (
            _STOPS[stage.stop]
            if on_learning_cases or stage.stop == "size"
            else "more criteria hardly lower the loss, if at all"
        )
        rows: list[list[Cell]] = [
            [
                len(step.criteria),
                discard,
                f"{step.rate:.1%}",
                round(step.loss, 4),
                "kept" * (number == stage.chosen),
            ]
            for number, (step, discard) in enumerate(zip(stage.steps, discards, strict=True))
        ]
        blocks += [
            Text(
                f"{stage.name}: {len(stage.kept)} of {len(stage.steps[0].criteria)} kept; {why}.", "finding"
            ),
            Chart(plots.elimination_path(stage, discards, rate, with_loss=not on_learning_cases)),
            Table(["Criteria left", "Just discarded", rate, "Loss", "Outcome"], rows),
        ]
    return blocks


def _discards(names: Sequence[str], stage: Stage) -> list[str]:
    before = [stage.steps[0], *stage.steps[:-1]]
    return [
        ", ".join(names[index] for index in earlier.criteria if index not in step.criteria)
        for earlier, step in zip(before, stage.steps, strict=True)
    ]


def _stability(found: SelectionFindings) -> list[Block]:
    folds, kept = len(found.sizes), _kept_names(found.final)
    counts = dict.fromkeys(kept, 0) | found.times_kept
    ranked = sorted(counts, key=lambda name: (-counts[name], name not in kept, name))
    shown = [name for place, name in enumerate(ranked) if place < _MOST_BARS or name in kept]
    steady = sum(2 * counts[name] > folds for name in kept)
    finding = (
        f"{steady} of the final model's {len(kept)} criteria were also kept in most of the {folds} folds."
    )
    if folds == 1:
        finding = "The run has one fold, which says little about stability. Repeat it to see more."
    caption = (
        "Selection is redone on each fold's training cases. A criterion that is seldom kept may owe its "
        "place to chance, or have a near copy that takes turns with it."
    )
    if len(shown) < len(ranked):
        caption += f" {len(ranked) - len(shown)} criteria that were kept still less often are not shown."
    figure = plots.kept_bars(shown, [counts[name] for name in shown], folds, [name in kept for name in shown])
    return [Text(finding, "finding"), Chart(figure), Text(caption, "caption")]
