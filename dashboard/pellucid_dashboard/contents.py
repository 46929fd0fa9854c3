"""What a data set holds, shown alike before and after it is stored."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import streamlit as st

from pellucid.cases import Case, Column, Role
from pellucid.evaluation.classes import order_classes, positive_class
from pellucid.pixels import Pixels
from pellucid.plots.blocks import Gallery, Photo, Stat, Stats, Table, Text
from pellucid.plots.style import class_colours
from pellucid.reports.elements import Bars, Bullets, Element, Facts, Heading, Phrase
from pellucid.reports.figures import SYNTHETIC
from pellucid.reports.held_out import CaseHref, no_href
from pellucid.reports.record import NO_LEAKS
from pellucid.store.datasets import Counts, ImportReport
from pellucid.wording import counted, listed

ROLE_TITLES: dict[Role, str] = {
    "feature": "Inputs to the model",
    "metadata": "Kept for filters and breakdowns",
    "id": "Identifiers",
    "leak": "Give the label away",
}
_SHOWN_COLUMNS = 6
_SHOWN_SKIPS = 1000


def colours_of(counts: Counts) -> dict[str, str]:
    classes = order_classes(counts.classes)
    return class_colours(classes, classes[positive_class(classes)]) if classes else {}


def totals(counts: Counts, synthetic: bool) -> list[Element]:
    stats = [
        Stat("Cases", f"{counts.cases:,}"),
        Stat("Patients", f"{counts.patients:,}" if counts.patients else "–"),
    ]
    if counts.images:
        stats.append(Stat("Images", f"{counts.images:,}", ", ".join(counts.modalities)))
    if counts.masks:
        stats.append(Stat("With a mask or box", f"{counts.masks:,}"))
    colours, shares = colours_of(counts), []
    for label, count in counts.classes.items():
        size = counted(count.cases, "case") + (
            f", {counted(count.patients, 'patient')}" if count.patients else ""
        )
        shares.append((Phrase(label, colour=colours[label], aside=size), count.cases / counts.cases))
    elements: list[Element] = [Stats(stats), Bars(shares)]
    if not counts.patients:
        elements.append(
            Text(
                "There are no patient ids, so runs are split by image. If one patient has several cases, "
                "the figures will flatter the model.",
                "warning",
            )
        )
    return [Text(SYNTHETIC, "note"), *elements] if synthetic else elements


def column_roles(columns: Sequence[Column]) -> list[Element]:
    names = defaultdict(list)
    for column in columns:
        names[column.role].append(column.name)
    pairs = [(title, listed(names[role], 40)) for role, title in ROLE_TITLES.items() if names[role]]
    return [Heading("Columns"), Facts(pairs)] if pairs else []


def findings(report: ImportReport) -> list[Element]:
    elements: list[Element] = [Heading("Leakage audit", "What could make a model look better than it is.")]
    elements += [Text(leak, "warning") for leak in report.leaks] or [Text(NO_LEAKS)]
    if report.notes:
        elements += [Heading("How the files were read"), Bullets(report.notes)]
    if report.skipped:
        rest = f"The first {_SHOWN_SKIPS:,} are listed." if len(report.skipped) > _SHOWN_SKIPS else ""
        table = Table(["File or row", "Reason"], report.skipped[:_SHOWN_SKIPS])
        elements += [Heading(f"Skipped: {len(report.skipped):,}", rest), table]
    return elements


def case_sheet(
    cases: Sequence[Case],
    counts: Counts,
    columns: Sequence[Column],
    preview: Callable[[str], Pixels],
    href: CaseHref = no_href,
) -> list[Element]:
    """Thumbnails of the cases that have images, and rows for the rest."""
    colours, names = colours_of(counts), [column.name for column in columns[:_SHOWN_COLUMNS]]
    photos, rows = [], []
    for case in cases:
        colour = colours.get(case.label or "", "")
        if case.pictures:
            about = ", ".join(filter(None, [case.label, case.patient and f"patient {case.patient}"]))
            caption = Phrase(case.key, href=href(case.key), colour=colour, aside=about)
            photos.append(Photo(preview(case.pictures[0].pixels), caption))
        else:
            known = [
                Phrase(case.key, href=href(case.key)),
                Phrase(case.label or "", colour=colour),
                case.patient,
            ]
            rows.append([*known, *map(case.values.get, names)])
    table = Table(["Case", "Label", "Patient", *names], rows)
    return [*([Gallery(photos)] if photos else []), *([table] if rows else [])]


def ask_roles(columns: Sequence[Column]) -> dict[str, Role]:
    """The roles that the user changes."""
    roles: dict[str, Role] = {}
    with st.grid(2):
        for role, title in ROLE_TITLES.items():
            others = [column.name for column in columns if column.role != role]
            roles |= dict.fromkeys(st.multiselect(title, others, placeholder="Move columns here"), role)
    return roles
