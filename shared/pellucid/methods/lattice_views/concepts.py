"""The diagram, and what lies behind one of its concepts."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pellucid.fca.excerpts import excerpt
from pellucid.methods.lattice_views.display import LatticeDisplay, share
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Block, Chart, Gallery, Photo, Stat, Stats, Table, Text
from pellucid.plots.hasse import Colouring, Diagram, hasse_figure, lay_out
from pellucid.plots.style import class_colours
from pellucid.wording import counted

OVERVIEW, NEIGHBOURHOOD = 60, 24
HOW_TO_READ = Text(
    "Each circle is a concept: a set of attributes, with all the training cases that have them. It has every "
    "attribute written on it or on a path upwards from it. Colour is the commonest class, paler where the "
    "cases agree less, and larger circles hold more cases. A dotted line passes through hidden concepts, "
    "and a mark such as R1 stands for a listed rule.",
    "caption",
)
_PHOTOS, _PATIENT_ROWS, _NAMED_CASES = 6, 8, 3


def diagram_of(
    display: LatticeDisplay,
    most: int = OVERVIEW,
    min_support: int = 0,
    focus: int | None = None,
    marked: int | None = None,
    with_rules: bool = True,
) -> Diagram:
    """An overview also holds the concepts of the listed rules, however small."""
    decider = display.decider
    badges = {rule.concept: f"R{number}" for number, rule in enumerate(decider.rules, 1) if with_rules}
    ruled = [
        concept for concept in badges if focus is None and display.lattice.supports[concept] >= min_support
    ]
    part = excerpt(display.lattice, most, min_support, focus, ruled + ([] if marked is None else [marked]))
    colouring = Colouring(class_colours(display.classes, display.positive), decider.counts, decider.verdicts)
    return lay_out(part, display.names, colouring, marked, badges)


def diagram_blocks(diagram: Diagram) -> list[Block]:
    return [Chart(hasse_figure(diagram)), Text(diagram.summary, "caption"), HOW_TO_READ]


def stability_text(display: LatticeDisplay, concept: int) -> str:
    low, high = display.lattice.stability([concept])[0]
    if high - low < 0.005:
        return "over 0.99" if low > 0.99 else f"{low:.2f}"
    return f"{math.floor(100 * low) / 100:.2f} to {math.ceil(100 * high) / 100:.2f}"


def concept_blocks(run: StoredRun, display: LatticeDisplay, concept: int) -> list[Block]:
    """A concept's attributes, counts, patients and images."""
    support, rows = int(display.lattice.supports[concept]), display.lattice.extent(concept).tolist()
    title = Text(f"Concept {concept}: {display.listed(display.lattice.intent(concept))}", "finding")
    if not support:
        return [
            title,
            Text("No training case has all these attributes, so it has no class and never decides."),
        ]
    counts = zip(display.classes, display.decider.counts[concept].tolist(), strict=True)
    agreement = f"{share(display.agreeing(concept), support)} of its training cases"
    stats = [
        Stat("Class", display.verdict(concept), agreement),
        Stat(
            "Training cases",
            f"{support:,}",
            ", ".join(f"{count:,} {name}" for name, count in counts if count),
        ),
        *([Stat("Patients", f"{display.patients_in(concept):,}")] if display.has_patients else []),
        Stat("Stability", stability_text(display, concept), "chance that it survives losing half its cases"),
    ]
    return [title, Stats(stats), *_gallery(run, display, rows), *_members(display, rows)]


def _by_patient(display: LatticeDisplay, rows: Sequence[int]) -> list[list[int]]:
    groups: dict[str | int, list[int]] = {}
    for row in rows:
        groups.setdefault(display.patients[row] or row, []).append(row)
    return sorted(groups.values(), key=len, reverse=True)


def _gallery(run: StoredRun, display: LatticeDisplay, rows: Sequence[int]) -> list[Block]:
    """Different patients first, and an exception to the concept's class if there is one."""
    turns = {row: turn for group in _by_patient(display, rows) for turn, row in enumerate(group)}
    ranked = sorted(turns, key=turns.__getitem__)
    firsts = np.unique(display.labels[ranked], return_index=True)[1]
    chosen = sorted(list(dict.fromkeys([*firsts.tolist(), *range(min(len(ranked), _PHOTOS))]))[:_PHOTOS])
    photos = []
    for row in (ranked[place] for place in chosen):
        case, label = run.case(display.keys[row]), display.classes[display.labels[row]]
        if case and case.pictures:
            patient = f", patient {case.patient}" if case.patient else ""
            photos.append(Photo(run.preview(case.pictures[0].pixels), f"{label}{patient}: {case.key}"))
    return [Gallery(photos, f"{len(photos)} of its {counted(len(rows), 'training case')}")] if photos else []


def _members(display: LatticeDisplay, rows: Sequence[int]) -> list[Block]:
    groups = _by_patient(display, rows)
    lines = []
    for group in groups[:_PATIENT_ROWS]:
        labels = Counter(display.classes[label] for label in display.labels[group])
        keys = ", ".join(display.keys[row] for row in group[:_NAMED_CASES]) + ", …" * (
            len(group) > _NAMED_CASES
        )
        tally = ", ".join(f"{count:,} {name}" for name, count in labels.most_common())
        patient = display.patients[group[0]] or "unknown"
        lines.append([patient, tally, keys] if display.has_patients else [keys, *labels])
    header = ["Patient", "Cases in this concept", "Which"] if display.has_patients else ["Case", "Class"]
    blocks: list[Block] = [Table(header, lines)]
    if rest := len(groups[_PATIENT_ROWS:]):
        blocks.append(
            Text(f"And {counted(rest, 'more patient' if display.has_patients else 'more case')}.", "caption")
        )
    return blocks
