"""One run: the finding first, then the evidence, then how it was made."""

from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.methods import method_view
from pellucid.plots.blocks import Table, Text
from pellucid.reports import figures, held_out, record
from pellucid.reports.elements import Element, Heading, Phrase
from pellucid.reports.exports import run_title
from pellucid.reports.held_out import CaseHref
from pellucid.store.reading import Run
from pellucid.study.describing import METRICS
from pellucid.wording import counted
from pellucid_dashboard import layout, panels
from pellucid_dashboard.addresses import address, number
from pellucid_dashboard.blocks import draw, draw_pieces, prepare, show
from pellucid_dashboard.keeping import Shelf, run_shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.pages import run_actions
from pellucid_dashboard.session import record_view

_BREAKDOWN_METRICS = ("accuracy", "sensitivity", "specificity", "auc")


def page(client: Client) -> None:
    shelf, summary = run_shelf(client, number())
    run = shelf.subject
    record_view(client, f"run {run.id}")
    actions = [
        Action("Compare", address("compare", first=run.id)),
        Action("Download report", f"/files/run-{run.id}.html"),
    ]
    if client.user.may("member"):
        actions.append(Action("Explain a case", address("explain", run=run.id), primary=True))
    layout.title(
        run_title(run),
        f"Run {run.id}",
        summary.protocol,
        "synthetic data" if summary.synthetic else "",
        Phrase("Data set", href=address("dataset", id=summary.dataset_id)) if summary.dataset_id else "",
        Phrase(f"From run {summary.parent_id}", href=address("run", id=summary.parent_id))
        if summary.parent_id
        else "",
        ", ".join(summary.tags),
        actions=actions,
    )
    layout.tabs(
        {
            "Results": partial(_results, shelf),
            "How it decides": partial(_own_sections, client, shelf),
            "Mistakes": partial(_cases, client, shelf),
            "Curves": lambda: shelf.draw("curves", lambda: figures.cautions(run) + figures.curves(run)),
            "Breakdown": partial(_breakdown, client, shelf),
            "Audit": partial(_audit, client, shelf),
            "Other data": partial(run_actions.evaluations, client, run),
            "Reviews": partial(run_actions.reviews, client, run),
            "Export": partial(run_actions.export, shelf),
            "Details": partial(run_actions.details, client, shelf, summary),
        }
    )


def explain_href(client: Client, run: Run) -> CaseHref:
    """Where a click on a stored case leads: to its explanation or, for a viewer, to the case itself."""
    if client.user.may("member"):
        return lambda key: address("explain", run=run.id, case=key)
    return lambda key: address("dataset", id=run.summary.dataset_id, tab="Cases", case=key)


def _cell_href(run: Run, truth: int, said: int) -> str:
    return address("run", id=run.id, tab="Mistakes", truth=truth, said=said)


def _results(shelf: Shelf[Run]) -> None:
    run = shelf.subject
    shelf.draw("results", lambda: figures.cautions(run) + figures.overview(run, partial(_cell_href, run)))


def _own_sections(client: Client, shelf: Shelf[Run]) -> None:
    if shelf.subject.trained is not shelf.subject:
        shelf, _ = run_shelf(client, shelf.subject.trained.id)
        show(Text(f"This is the model of run {shelf.subject.id}, with its own training cases.", "note"))
    run = shelf.subject
    sections = shelf.get("sections", lambda: method_view(run.method).run_sections(run))
    drawn = {each.title: partial(shelf.draw, ("section", each.title), each.blocks) for each in sections}
    layout.subtabs({**drawn, **panels.run_tabs(client, run)})


def _cases(client: Client, shelf: Shelf[Run]) -> None:
    run, href, role = shelf.subject, explain_href(client, shelf.subject), client.user.may("member")
    classes, matrix = run.outcome.classes, partial(figures.confusion, run.outcome, partial(_cell_href, run))
    cell = (number("truth"), number("said")) if "truth" in st.query_params else None
    if cell is None or max(cell) >= len(classes):
        shelf.draw(("mistakes", role), lambda: matrix() + held_out.mistakes(run, href))
        return

    def page_of_cell() -> tuple[list, bool]:
        truth, said = (classes[index] for index in cell)
        found = held_out.most_confident(run, lambda each: (each.label, each.predicted) == (truth, said))
        some, has_more = layout.read_page(lambda offset, limit: found[offset : offset + limit])
        heading = Heading(
            f"Truly {truth}, called {said}", f"{counted(len(found), 'case')}, the most confident first."
        )
        return prepare([*matrix(cell), heading, *held_out.case_list(run, some, href)]), has_more

    pieces, has_more = shelf.get(("cell", cell, layout.offset(), role), page_of_cell)
    draw_pieces(pieces, "cell")
    layout.pager(has_more)


def _breakdown(client: Client, shelf: Shelf[Run]) -> None:
    run = shelf.subject
    columns = client.columns(run.summary.dataset_id) if run.summary.dataset_id else []
    names = [column.name for column in sorted(columns, key=lambda column: column.role != "metadata")]
    show(Text("Does the model do as well on every site, scanner, magnification or age?"))
    column = st.selectbox(
        "Break the figures down by",
        [*names, *(["patient"] if run.outcome.patients else []), "label", "fold"],
        None,
        placeholder="Choose a column",
        width=420,
    )
    if column:
        shelf.draw(
            ("breakdown", column), lambda: figures.cautions(run) + _strata(run, column, column in names)
        )


def _strata(run: Run, column: str, is_recorded: bool) -> list[Element]:
    from pellucid.study.comparing import breakdown

    if is_recorded:
        values = {case.key: case.values.get(column) for case in run.cases}
    else:
        values = {
            each.case: getattr(each, column)
            for each in run.predictions
            if each.repeat == 0 or column != "fold"
        }
    rows = [
        [
            stratum.value,
            stratum.cases,
            stratum.patients,
            *figures.metric_cells(stratum.metrics, _BREAKDOWN_METRICS),
        ]
        for stratum in breakdown(run.outcome, run.predictions, values)
    ]
    header = [column, "Cases", "Patients", *(METRICS[metric].title for metric in _BREAKDOWN_METRICS)]
    return [
        Table(header, rows),
        Text("Brackets give the 95% interval, which is wide for a small group.", "caption"),
    ]


def _audit(client: Client, shelf: Shelf[Run]) -> None:
    run = shelf.subject
    shelf.draw("audit", lambda: figures.cautions(run) + record.audit(run))
    draw([record.attempts(client.run(run.id))])
    if run.trained is run and run.outcome.split != "image" and run.outcome.patients:
        run_actions.split_by_image(client, shelf)
