"""One data set: its cases, what the import found, and its locked test patients."""

from functools import partial

import streamlit as st

from pellucid.cases import Case
from pellucid.client import Client
from pellucid.plots.blocks import Gallery, Photo, Table, Text
from pellucid.reports.elements import Element, Facts, Heading, Phrase, Row
from pellucid.store.datasets import Dataset
from pellucid.wording import counted
from pellucid_dashboard import contents, layout
from pellucid_dashboard.addresses import address, here, number
from pellucid_dashboard.blocks import draw, draw_pieces, prepare, show
from pellucid_dashboard.deleting import offer_deletion
from pellucid_dashboard.keeping import dataset_shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import job_result, runs_table
from pellucid_dashboard.pages.dataset_editing import editors
from pellucid_dashboard.picking import search_filter
from pellucid_dashboard.session import record_view


def page(client: Client) -> None:
    dataset = client.dataset(number())
    record_view(client, f"data set {dataset.id}")
    is_member = client.user.may("member")
    trains = is_member and not dataset.locked
    layout.title(
        dataset.name,
        counted(dataset.counts.cases, "case"),
        "synthetic" if dataset.synthetic else "",
        dataset.origin,
        f"by {dataset.owner}, {layout.when(dataset.created)}",
        actions=[Action("Train a run", address("train", dataset=dataset.id), primary=True)] if trains else [],
    )
    tabs = {"Overview": _overview, "Cases": _cases, "Runs": _runs, "Test patients": _test_patients}
    if is_member:
        tabs["Edit"] = lambda client, dataset: layout.subtabs(editors(client, dataset))
    if client.may_change(dataset.owner):
        tabs["Delete"] = _delete
    layout.tabs({title: partial(tab, client, dataset) for title, tab in tabs.items()})


def _overview(client: Client, dataset: Dataset) -> None:
    dataset_shelf(dataset).draw(
        "overview",
        lambda: [
            *contents.totals(dataset.counts, dataset.synthetic),
            *contents.column_roles(client.columns(dataset)),
            *contents.findings(client.import_report(dataset)),
        ],
    )


def _cases(client: Client, dataset: Dataset) -> None:
    if "case" in st.query_params:
        _one_case(client, dataset, client.case(dataset, st.query_params["case"]))
        return
    search = search_filter("Find a case by its name")

    def sheet() -> tuple[list, bool]:
        cases, has_more = layout.read_page(partial(client.cases, dataset, search=search))
        found = contents.case_sheet(
            cases, dataset.counts, client.columns(dataset), client.preview, lambda key: here(case=key)
        )
        return prepare(found or [Text("No case has that in its name.", "note")]), has_more

    pieces, has_more = dataset_shelf(dataset).get(("cases", search, layout.offset()), sheet)
    draw_pieces(pieces, "cases")
    layout.pager(has_more)


def _one_case(client: Client, dataset: Dataset, case: Case) -> None:
    deletes = [Action("Delete this case…", here(delete="ask"))] if client.may_change(dataset.owner) else []
    layout.links(Action("← All cases", here(case=None, delete=None)), *deletes)
    if deletes and "delete" in st.query_params:
        offer_deletion(
            "case", partial(client.delete_case, dataset, case.key), "dataset", id=dataset.id, tab="Cases"
        )
    dataset_shelf(dataset).draw(("case", case.key), lambda: _case_elements(client, case))


def _case_elements(client: Client, case: Case) -> list[Element]:
    photos = []
    for picture in case.pictures:
        about = f"{picture.modality or 'Image'}, {picture.width:,} × {picture.height:,} pixels"
        photos.append(Photo(client.preview(picture.pixels), about))
        if picture.mask:
            photos.append(Photo(client.preview(picture.mask), "Its mask"))
    facts = Facts([("Label", case.label), ("Patient", case.patient), *case.values.items()])
    return [
        Heading(case.key),
        Row([[Gallery(photos, per_row=min(len(photos), 2))], [facts]]) if photos else facts,
    ]


def _runs(client: Client, dataset: Dataset) -> None:
    runs, has_more = layout.read_page(partial(client.runs, dataset_id=dataset.id))
    show(runs_table(runs) if runs else Text("No run has used this data set yet.", "note"))
    layout.pager(has_more)


def _test_patients(client: Client, dataset: Dataset) -> None:
    show(
        Text(
            "The best of many runs looks better than it is. To get an honest figure, lock some patients away "
            "before you start, choose a run without them, and evaluate it on them once. No run trains on "
            "them, and each scoring is logged here."
        )
    )
    locks = [other for other in client.datasets() if other.locked and other.family == dataset.family]
    for lock in [dataset] if dataset.locked else locks:
        rows = [
            [layout.when(job.created), job.owner, job.title, job_result(job)] for job in client.scorings(lock)
        ]
        size = f"{counted(lock.counts.cases, 'case')}, scored {counted(len(rows), 'time')}."
        log = [Table(["When", "By", "Scoring", "Result"], rows)] if rows else []
        draw([Heading(Phrase(lock.name, href=address("dataset", id=lock.id)), size), *log])
    if locks:
        return
    if not client.may_change(dataset.owner):
        show(Text("No patients are locked away.", "note"))
        return
    with st.form("lock", width=480):
        share = st.slider("Share of the patients", 10, 50, 20, 5, format="%d%%")
        if st.form_submit_button("Lock them away", type="primary"):
            client.lock_test_patients(dataset, share / 100)
            st.rerun()


def _delete(client: Client, dataset: Dataset) -> None:
    offer_deletion("data set", partial(client.delete_dataset, dataset), "datasets")
