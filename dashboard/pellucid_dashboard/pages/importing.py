"""Importing: choose the files, look at what was read, then store it."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

import streamlit as st

from pellucid.cases import Role
from pellucid.client import Client
from pellucid.client.importing import StagedImport
from pellucid.plots.blocks import Cell, Table, Text
from pellucid.reports.elements import Element, Heading
from pellucid_dashboard import contents, layout
from pellucid_dashboard.addresses import go
from pellucid_dashboard.blocks import Piece, draw_pieces, prepare, sentences, show
from pellucid_dashboard.session import confirm
from pellucid_dashboard.sources import Source, choose_source, progress_bar

_PREVIEW = "import preview"
_THUMBNAILS = 12
_PATIENTS = 300
_LAYOUTS = (
    "Bring a folder with one subfolder per class, a zip of one, a public data set as downloaded, a manifest "
    "(a table with the columns image and label, and patient if you can), or a table of features."
)


@dataclass(frozen=True)
class _Request:
    source: Source
    label: str
    patient: str
    spacing_mm: float | None
    groups: Source | None
    roles: dict[str, Role] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class _Preview:
    request: _Request
    staged: StagedImport
    pieces: list[Piece]
    by_patient: list[Piece]


def page(client: Client) -> None:
    layout.title("Import a data set", "Nothing is stored until you have seen what was read.")
    show(Text(_LAYOUTS))
    request = _ask(client)
    preview: _Preview | None = st.session_state.get(_PREVIEW)
    if preview and preview.request == request:
        _show(client, preview)
        return
    _discard()
    if st.button("Read the files", type="primary"):
        if request is None:
            show(Text("Choose the files first.", "warning"))
        else:
            _stage(client, request)


def _ask(client: Client) -> _Request | None:
    source = choose_source(client, "import")
    with st.expander("Options"):
        with st.grid(3):
            label = st.text_input("Label column", placeholder="found by its name")
            patient = st.text_input("Patient column", placeholder="found by its name")
            spacing = st.number_input(
                "Pixel size in mm", 1e-6, value=None, format="%g", placeholder="as the files state it"
            )
        groups = st.file_uploader("A table of each column's modality and family, for Choquet selection")
    if source is None:
        return None
    return _Request(source, label.strip(), patient.strip(), spacing, Source([groups]) if groups else None)


def _discard() -> None:
    if preview := st.session_state.pop(_PREVIEW, None):
        preview.staged.discard()


def _stage(client: Client, request: _Request) -> None:
    with ExitStack() as stack:
        staged = client.stage_import(
            stack.enter_context(request.source.opened(client)),
            label=request.label or None,
            patient=request.patient or None,
            roles=request.roles,
            groups=stack.enter_context(request.groups.opened(client)) if request.groups else None,
            spacing_mm=request.spacing_mm,
            progress=stack.enter_context(progress_bar()),
        )
    _discard()
    st.session_state[_PREVIEW] = _Preview(
        request, staged, prepare(_description(staged)), prepare(_by_patient(staged))
    )
    st.rerun()


def _description(staged: StagedImport) -> list[Element]:
    cases, by_class = staged.draft.cases, defaultdict(list)
    for case in cases:
        by_class[case.label].append(case)
    # Spread through each class, since neighbouring files tend to share a patient.
    spread = (some[:: max(len(some) * len(by_class) // _THUMBNAILS, 1)] for some in by_class.values())
    sample = list(islice(filter(None, chain(*zip_longest(*spread))), _THUMBNAILS))
    sample.sort(key=lambda case: case.label or "")
    return [
        Heading("What was read", f"Layout: {staged.draft.layout}"),
        *contents.totals(staged.counts, staged.draft.synthetic),
        *contents.case_sheet(sample, staged.counts, cases.columns, staged.files.preview),
        *contents.findings(staged.report),
        *contents.column_roles(cases.columns),
    ]


def _by_patient(staged: StagedImport) -> list[Element]:
    cases, classes = staged.draft.cases, list(staged.counts.classes)
    sizes = Counter(case.patient for case in cases if case.patient is not None)
    counts = Counter((case.patient, case.label) for case in cases)
    rows: list[list[Cell]] = [
        [patient, *(counts[patient, label] for label in classes)]
        for patient, _ in sizes.most_common(_PATIENTS)
    ]
    cut = (
        [Text(f"The {_PATIENTS} patients with the most cases.", "caption")] if len(sizes) > _PATIENTS else []
    )
    return [*cut, Table(["Patient", *classes], rows)] if rows else []


def _show(client: Client, preview: _Preview) -> None:
    request, staged = preview.request, preview.staged
    draw_pieces(preview.pieces, "preview")
    if preview.by_patient:
        with st.expander("Cases by patient"):
            draw_pieces(preview.by_patient, "patients")
    if columns := staged.draft.cases.columns:
        with st.expander("Change the columns' roles"), st.form("roles", border=False, clear_on_submit=True):
            roles = contents.ask_roles(columns)
            if st.form_submit_button("Read again with these roles"):
                with sentences():
                    _stage(client, replace(request, roles=request.roles | roles))
    with st.form("store"):
        with st.grid(2):
            name = st.text_input("Name", request.source.name)
            cohort = st.text_input(
                "Cohort (optional)",
                help="Give two imports the same cohort if a patient id means the same person in both. A run "
                "is then never tested on a patient that it trained on.",
            )
        if st.form_submit_button("Store the data set", type="primary"):
            with sentences(), st.spinner("Storing"):
                dataset = client.commit_import(staged, name, cohort.strip() or None)
                _discard()
                confirm(f"Stored {dataset.name}.")
                go("dataset", id=dataset.id)
