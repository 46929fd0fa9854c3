"""Submitting one run, or a grid of them."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import streamlit as st
from PIL import Image

from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.methods import method_names, settings_class
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.settings import RunSettings
from pellucid.plots.blocks import Gallery, Photo, Text
from pellucid.reports.elements import Element
from pellucid.reports.record import setting_cell
from pellucid.store.datasets import Dataset
from pellucid.store.reading import Run
from pellucid.vision.colour import Normalisation, normalise
from pellucid.vision.zoo import ZOO
from pellucid.wording import counted
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import go, optional_number
from pellucid_dashboard.blocks import literal, sentences, show
from pellucid_dashboard.keeping import dataset_shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.picking import TYPE_A_NUMBER, chosen_run, method_title, pick_dataset, run_options
from pellucid_dashboard.session import confirm
from pellucid_dashboard.settings_form import Given, baseline, changes, settings_form
from pellucid_dashboard.waiting import warn_without_worker

_PREVIEWED = 6
_LUCK = (
    "The best run of a grid is partly the luckiest, so its figures flatter it. Lock test patients away "
    "first, on the data set's page, and score only your final choice on them. Every report says how many "
    "runs were tried."
)


def page(client: Client) -> None:
    layout.title(
        "Train",
        "Each case is predicted by a model that never saw its patient. Then a final model learns from all.",
    )
    datasets = [dataset for dataset in client.datasets() if not dataset.locked]
    if not datasets:
        show(Text("There is nothing to train on yet.", "note"))
        layout.links(Action("Import a data set", "/import", primary=True))
        return
    layout.tabs({"One run": partial(_one_run, client, datasets), "Grid": partial(_grid, client, datasets)})


def _one_run(client: Client, datasets: list[Dataset]) -> None:
    cloned_id, parent_id = optional_number("clone"), optional_number("from")
    earlier = client.run(cloned_id or parent_id or 0).trained if cloned_id or parent_id else None
    cloned = earlier if cloned_id else None
    if cloned:
        parent_id = cloned.summary.parent_id
        show(Text(f"These are the settings of run {cloned.id}. Change any, and train again.", "note"))
    wanted = earlier.summary.dataset_id if earlier else optional_number("dataset")
    with st.grid(2):
        dataset = pick_dataset(datasets, wanted)
        parent = st.selectbox(
            "Start from a run (optional)",
            run_options(client, [parent_id]),
            0 if parent_id else None,
            key=f"parent {parent_id}",
            placeholder="Start afresh",
            accept_new_options=True,
            help=f"Reuse that run's network. Its training patients never count as held out. {TYPE_A_NUMBER}",
        )
    method = _pick_method(earlier)
    settings, form = settings_class(method), f"train {method} {cloned_id}"
    given: Given = st.session_state.setdefault(
        form, changes(cloned.settings) if cloned and cloned.method == method else {}
    )
    settings_form(settings, given, form, _suggestions(client, dataset))
    if "vocabulary" in settings.model_fields:
        given = given | _own_vocabulary()
    values = baseline(settings, given) | given
    if issubclass(settings, ImageSettings) and values["normalisation"] != "none" and dataset.counts.images:
        how = values["normalisation"]
        dataset_shelf(dataset).draw(("normalised", how), lambda: _normalised(client, dataset, how))
    if changed := [f"{name} = {setting_cell(value)}" for name, value in given.items()]:
        show(Text(f"Changed: {', '.join(changed)}", "caption"))
    warn_without_worker(client, "batch")
    if st.button("Start training", type="primary"):
        with sentences(), st.spinner("Checking the cases"):
            job = client.submit_training(
                dataset, method, given, parent=chosen_run(parent) if parent else None
            )
            go("job", id=job.id)


def _own_vocabulary() -> Given:
    with st.expander("Your own vocabulary"):
        upload = st.file_uploader("A TOML file of concepts, their words and their synonyms", type="toml")
    return {"vocabulary": upload.getvalue().decode("utf-8-sig", "replace") + "\n"} if upload else {}


def _methods() -> list[str]:
    return sorted(method_names(), key=lambda name: name != "lattice")


def _pick_method(earlier: Run | None) -> str:
    methods = _methods()
    return st.radio(
        "Method",
        methods,
        methods.index(earlier.method) if earlier else 0,
        method_title,
        captions=[literal(settings_class(name).SUMMARY) for name in methods],
    )


def _suggestions(client: Client, dataset: Dataset) -> Mapping[str, list[str]]:
    columns = [column.name for column in client.columns(dataset) if column.role == "metadata"]
    splits = ["patient", "image", *("given" if name == "split" else name for name in columns[:40])]
    return {"split": splits, "positive": list(dataset.counts.classes), "modality": dataset.counts.modalities}


def _normalised(client: Client, dataset: Dataset, how: Normalisation) -> list[Element]:
    step = max(dataset.counts.cases // _PREVIEWED, 1)
    cases = [case for n in range(_PREVIEWED) for case in client.cases(dataset, offset=n * step, limit=1)]
    previews = [client.preview(case.pictures[0].pixels) for case in cases if case.pictures]
    images = [np.asarray(Image.fromarray(each).convert("RGB")) for each in previews]
    return [
        Gallery([Photo(image) for image in images], "As imported"),
        Gallery([Photo(normalise(image, how)) for image in images], "Normalised"),
    ]


def _grid(client: Client, datasets: list[Dataset]) -> None:
    show(Text(_LUCK, "warning"))
    with st.grid(2):
        dataset = pick_dataset(datasets)
        methods = st.multiselect("Methods", _methods(), format_func=method_title)
    backbones = st.multiselect(
        "Backbones",
        list(ZOO),
        accept_new_options=True,
        placeholder="Each method's own",
        help="The networks that read the images. Type any other timm model's name.",
    )
    given: Given = st.session_state.setdefault("grid", {})
    settings_form(RunSettings, given, "grid", _suggestions(client, dataset))
    warn_without_worker(client, "batch")
    if st.button("Start the grid", type="primary"):
        if not methods:
            raise InputError("Choose at least one method.")
        with st.spinner("Checking the cases"):
            jobs = client.submit_grid(dataset, methods, backbones, given)
        confirm(f"Queued {counted(len(jobs), 'run')}, all on the same folds.")
        go("jobs")
