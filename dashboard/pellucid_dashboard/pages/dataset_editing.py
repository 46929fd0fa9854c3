"""New versions of a data set: filtered, regrouped, or with more cases or columns."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.plots.blocks import Text
from pellucid.store.datasets import Dataset
from pellucid_dashboard import contents
from pellucid_dashboard.addresses import go
from pellucid_dashboard.blocks import draw, literal, show
from pellucid_dashboard.keeping import dataset_shelf
from pellucid_dashboard.layout import Tabs
from pellucid_dashboard.session import confirm
from pellucid_dashboard.sources import Source, choose_source, progress_bar

_OFFERED_VALUES = 500
_MOST_CLASSES = 60


def editors(client: Client, dataset: Dataset) -> Tabs:
    each = {
        "Filter": _filter,
        "Regroup labels": _regroup,
        "Column roles": _roles,
        "Add cases": _add_cases,
        "Add columns": _add_columns,
    }
    return {title: partial(editor, client, dataset) for title, editor in each.items()}


def save_version(suggestion: str, make: Callable[[str], Dataset]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the new version", suggestion, width=420)
        clicked = st.button("Make the new version", type="primary")
    if clicked:
        with st.spinner("Storing"):
            version = make(name)
        confirm(f"Stored {version.name}.")
        go("dataset", id=version.id)


def _values(client: Client, dataset: Dataset, column: str) -> list[str]:
    if column == "label":
        return list(dataset.counts.classes)

    def distinct() -> list[str]:
        cases = client.cases(dataset)
        found = {case.patient if column == "patient" else case.values.get(column) for case in cases} - {None}
        return [value if isinstance(value, str) else f"{value:.12g}" for value in sorted(found)]  # type: ignore[type-var]

    return dataset_shelf(dataset).get(("values", column), distinct)


def _column_names(client: Client, dataset: Dataset) -> list[str]:
    return [column.name for column in client.columns(dataset)]


def _filter(client: Client, dataset: Dataset) -> None:
    show(Text("Keep only some of the cases, such as one magnification or one site."))
    known = ["label", *(["patient"] if dataset.counts.patients else []), *_column_names(client, dataset)]
    with st.grid(2):
        column = st.selectbox("Column", known)
        offered = _values(client, dataset, column)[:_OFFERED_VALUES]
        kept = st.multiselect("Values to keep", offered, accept_new_options=True)

    def make(name: str) -> Dataset:
        if not kept:
            raise InputError("Choose at least one value to keep.")
        return client.filter_dataset(dataset, [(column, value) for value in kept], name)

    save_version(f"{dataset.name} (filtered)", make)


def _regroup(client: Client, dataset: Dataset) -> None:
    show(Text("Rename classes, or merge them by giving them the same name."))
    column = st.selectbox("Take the labels from", ["label", *_column_names(client, dataset)], width=420)
    labels = _values(client, dataset, column)
    if len(labels) > _MOST_CLASSES:
        raise InputError(f"{column} has {len(labels):,} values, too many for classes. Choose another column.")
    with st.grid(3):
        names = {old: st.text_input(literal(f"{old} becomes"), old, key=f"regroup {old}") for old in labels}
    mapping = {old: new.strip() for old, new in names.items() if new.strip() not in ("", old)}
    source = None if column == "label" else column
    save_version(
        f"{dataset.name} (regrouped)",
        lambda name: client.regroup_dataset(dataset, name, mapping, column=source),
    )


def _roles(client: Client, dataset: Dataset) -> None:
    columns = client.columns(dataset)
    if not columns:
        show(Text("This data set has no columns. You can add some.", "note"))
        return
    draw(contents.column_roles(columns)[1:])
    roles = contents.ask_roles(columns)

    def make(name: str) -> Dataset:
        if not roles:
            raise InputError("Move at least one column to another role.")
        return client.change_roles(dataset, name, roles)

    save_version(f"{dataset.name} (other roles)", make)


def _add_cases(client: Client, dataset: Dataset) -> None:
    show(Text("Add labelled cases, laid out as for an import. A patient id means the same person in both."))
    source = choose_source(client, "more cases")

    def make(name: str) -> Dataset:
        with _required(source).opened(client) as path, progress_bar() as progress:
            return client.add_cases(dataset, name, path, progress=progress)

    save_version(f"{dataset.name} (more cases)", make)


def _add_columns(client: Client, dataset: Dataset) -> None:
    show(Text("Add the columns of a table that has a row for each case, named in a column called case."))
    upload = st.file_uploader("Table", label_visibility="collapsed")

    def make(name: str) -> Dataset:
        with _required(Source([upload]) if upload else None).opened(client) as path:
            return client.add_columns(dataset, name, path)

    save_version(f"{dataset.name} (more columns)", make)


def _required(source: Source | None) -> Source:
    if source is None:
        raise InputError("Choose the files first.")
    return source
