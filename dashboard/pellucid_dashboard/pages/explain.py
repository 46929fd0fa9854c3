"""Asking for explanations, or for a table of predictions."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

import numpy as np
import streamlit as st
from PIL import Image

from pellucid.cases import Box, Value
from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.methods.lesion_inputs.settings import LesionSettings
from pellucid.plots.blocks import Gallery, Photo, Text
from pellucid.reports.elements import Heading
from pellucid.spreadsheets import csv_text
from pellucid.store.datasets import Counts
from pellucid.store.jobs import Job
from pellucid.store.reading import Run
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import go, parse_number
from pellucid_dashboard.blocks import literal, show
from pellucid_dashboard.explaining import show_when_done
from pellucid_dashboard.keeping import Shelf, run_shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.picking import TYPE_A_NUMBER, chosen_run, run_options
from pellucid_dashboard.sources import Source, choose_source, progress_bar, received

_OFFERED_CASES = 200
_MOST_TYPED_COLUMNS = 40


def page(client: Client) -> None:
    layout.title("Explain a case", "Get the diagnosis, its reason, and similar cases.")
    wanted = [parse_number(text) for text in st.query_params.get("run", "").split(",") if text]
    options = run_options(client, wanted)
    if not options:
        show(Text("Explaining takes a trained run, and there is none yet.", "note"))
        layout.links(Action("Train a run", "/train", primary=True))
        return
    chosen = st.multiselect(
        "Runs",
        options,
        options[: len(set(wanted)) or 1],
        key=f"runs {wanted}",
        accept_new_options=True,
        help=f"Choose several to see whether they agree. {TYPE_A_NUMBER}",
    )
    if not chosen:
        show(Text("Choose a run.", "note"))
        return
    shelves = [run_shelf(client, chosen_run(choice))[0] for choice in chosen]
    ways = {"New case": _new_case, "Stored case": _stored_case, "Many cases to CSV": _predictions}
    usual = "Stored case" if "case" in st.query_params else "New case"
    tab = layout.choose(list(ways), "tab", ["run", "case"], "tabs", usual)
    ways[tab](client, shelves)


def _submit(shelves: Sequence[Shelf[Run]], one: Callable[[Run], list[Job]]) -> list[Job]:
    return [job for shelf in shelves for job in one(shelf.subject)]


def _stored_case(client: Client, shelves: Sequence[Shelf[Run]]) -> None:
    run = shelves[0].subject
    if run.summary.dataset_id is None:
        show(Text(f"The data set of run {run.id} has been deleted. Upload a case instead.", "note"))
        return
    wanted = st.query_params.get("case")
    keys = shelves[0].get(
        "keys", lambda: [case.key for case in client.cases(run.summary.dataset_id or 0, limit=_OFFERED_CASES)]
    )
    key = st.selectbox(
        "Case",
        list(dict.fromkeys([wanted, *keys] if wanted else keys)),
        accept_new_options=True,
        width=480,
        help=f"The first {_OFFERED_CASES} cases are listed; type any other's name. It is explained by "
        "the model that held it out.",
    )
    if st.button("Explain", type="primary"):
        show_when_done(client, _submit(shelves, partial(client.submit_explanations, case=key)))
    if (case := run.case(key)) and case.pictures:
        shelves[0].draw(
            ("pictures", key),
            lambda: [
                Gallery([Photo(run.preview(each.pixels), each.modality) for each in case.pictures], per_row=3)
            ],
        )


def _predictions(client: Client, shelves: Sequence[Shelf[Run]]) -> None:
    show(Text("Diagnose a whole unlabelled folder, zip, manifest or table, and get one row for each case."))
    source = choose_source(client, "predict")
    if st.button("Predict", type="primary"):
        if source is None:
            raise InputError("Choose the files first.")
        with source.opened(client) as path, progress_bar() as progress:
            jobs = [client.submit_prediction(shelf.subject, path, progress=progress) for shelf in shelves]
        if len(jobs) == 1:
            go("job", id=jobs[0].id)
        go("jobs")


def _new_case(client: Client, shelves: Sequence[Shelf[Run]]) -> None:
    run = shelves[0].subject
    dataset_id = run.trained.summary.dataset_id
    counts = client.dataset(dataset_id).counts if dataset_id else None
    has_images = counts is None or counts.images > 0
    marks_lesions = any(isinstance(shelf.subject.settings, LesionSettings) for shelf in shelves)
    ways = ["One lesion", "Several, in a manifest"]
    if has_images and marks_lesions and st.radio("What you have", ways, horizontal=True) == ways[0]:
        _new_lesion(client, shelves, counts)
        return
    label = (
        "One or more images, or a zip of a manifest with its files"
        if has_images
        else "A table with a row for each case"
    )
    uploads = st.file_uploader(label, accept_multiple_files=True)
    spacing = _pixel_size("images") if has_images and uploads else None
    values = _record(shelves[0], open_at_first=not has_images) if len(uploads) < 2 else {}
    if not st.button("Explain", type="primary"):
        return
    if uploads:
        with Source(uploads).opened(client) as path:
            one = partial(client.submit_explanations, path=path, spacing_mm=spacing, values=values)
            jobs = _submit(shelves, one)
    elif values and not has_images:
        jobs = _submit(shelves, partial(client.submit_explanations, values=values))
    else:
        raise InputError("Upload an image first." if has_images else "Upload a table, or fill in the record.")
    show_when_done(client, jobs)


def _pixel_size(key: str) -> float | None:
    return st.number_input(
        "Pixel size in mm (optional)",
        1e-6,
        value=None,
        format="%g",
        key=f"spacing {key}",
        placeholder="as the file states it",
        width=280,
    )


def _record(shelf: Shelf[Run], open_at_first: bool) -> dict[str, Value]:
    run = shelf.subject
    columns = [column for column in run.columns if column.role == "feature"]
    if not 0 < len(columns) <= _MOST_TYPED_COLUMNS:
        return {}
    typed: dict[str, Value | None] = {}
    with st.expander("The case's record (leave out what you do not know)", open_at_first), st.grid(4):
        for column in columns:
            label, key = literal(column.name), f"record {column.name}"
            if column.numeric:
                typed[column.name] = st.text_input(label, key=key).strip()
            else:
                known = shelf.get(("words", column.name), partial(_words, run.trained, column.name))
                typed[column.name] = st.selectbox(
                    label, known, None, key=key, accept_new_options=True, placeholder=""
                )
    return {name: value for name, value in typed.items() if value}


def _words(run: Run, column: str) -> list[str]:
    return sorted({str(case.values[column]) for case in run.cases if column in case.values})[:_OFFERED_CASES]


@dataclass(frozen=True)
class _View:
    """A lesion in one modality."""

    modality: str
    image: tuple[str, bytes]
    spacing_mm: float | None
    mask: tuple[str, bytes] | None = None
    box: Box | None = None


def _new_lesion(client: Client, shelves: Sequence[Shelf[Run]], counts: Counts | None) -> None:
    modalities = (counts.modalities if counts else None) or [""]
    views = [_ask_view(client, shelves[0].subject, modality, len(modalities) > 1) for modality in modalities]
    values = _record(shelves[0], open_at_first=True)
    if not st.button("Explain", type="primary"):
        return
    given = [view for view in views if view]
    if not given or not all(view.mask or view.box for view in given):
        raise InputError("Upload an image and mark the lesion in it, by a box or a mask.")
    files, rows = [], []
    for place, view in enumerate(given):
        image, mask = f"{place}/{view.image[0]}", view.mask and f"{place}/mask/{view.mask[0]}"
        files += [(image, view.image[1]), *([(mask, view.mask[1])] if mask and view.mask else [])]
        box = ",".join(map(str, view.box or ()))
        rows.append([PurePath(given[0].image[0]).stem, image, view.modality, mask, box, view.spacing_mm])
    manifest = csv_text(["case", "image", "modality", "mask", "box", "spacing_mm"], rows).encode()
    with received(client, [*files, ("manifest.csv", manifest)]) as folder:
        jobs = _submit(
            shelves, partial(client.submit_explanations, path=folder / "manifest.csv", values=values)
        )
    show_when_done(client, jobs)


def _ask_view(client: Client, run: Run, modality: str, one_of_several: bool) -> _View | None:
    if one_of_several:
        show(Heading(modality, "Leave it out if the case has none."))
    with st.grid(2):
        upload = st.file_uploader("Image", key=f"image {modality}")
        mask = st.file_uploader("Mask (optional: without one, you draw a box)", key=f"mask {modality}")
    if upload is None:
        return None
    view = _View(modality, (upload.name, upload.getvalue()), _pixel_size(modality))
    if mask:
        return replace(view, mask=(mask.name, mask.getvalue()))
    from pellucid_dashboard.panels.lesion_input import lesion_input  # it loads scikit-image

    with Source([upload]).opened(client) as path:
        marking = lesion_input(client, run.trained, path, f"lesion {upload.file_id}")
    if marking is None or marking.mask is None:
        return replace(view, box=marking.box if marking else None)
    drawn = io.BytesIO()
    Image.fromarray(np.asarray(marking.mask, bool)).save(drawn, "PNG")
    return replace(view, mask=("outline.png", drawn.getvalue()))
