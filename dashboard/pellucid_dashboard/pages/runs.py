"""The table of runs."""

from functools import partial
from typing import Any

import streamlit as st

from pellucid.client import Client
from pellucid.methods import method_names
from pellucid.plots.blocks import Text
from pellucid.reports.elements import Phrase
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import here
from pellucid_dashboard.blocks import show
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import runs_table
from pellucid_dashboard.picking import method_title, select_filter

_KEY = (
    "Figures are on held-out cases; open a run for their intervals. The reference is a plain logistic "
    "regression on the same inputs. Balanced accuracy weighs each class equally. Click a heading to sort."
)


def page(client: Client) -> None:
    trains = [Action("Train a run", "/train", primary=True)] if client.user.may("member") else []
    layout.title(
        "Runs",
        "Each is a trained method with its figures.",
        actions=[Action("Compare two", "/compare"), *trains],
    )
    with st.container(horizontal=True):
        dataset = select_filter("All data sets", "dataset", {str(d.id): d.name for d in client.datasets()})
        method = select_filter("All methods", "method", {name: method_title(name) for name in method_names()})
        tag = select_filter("All tags", "tag", {tag: tag for tag in client.tags()})
    sort, rising = st.query_params.get("sort", "id"), "rising" in st.query_params
    filters: dict[str, Any] = {"dataset_id": dataset and int(dataset), "method": method, "tag": tag}
    runs, has_more = layout.read_page(partial(client.runs, sort=sort, descending=not rising, **filters))
    if not runs:
        filtered = any(filters.values())
        show(Text("No run matches." if filtered else "There are no runs yet. Training makes one.", "note"))
        return

    def sortable(title: str, key: str) -> Phrase:
        arrow = "" if key != sort else " ↑" if rising else " ↓"
        return Phrase(title + arrow, href=here(sort=key, rising="yes" if arrow == " ↓" else None, skip=None))

    luck = (
        " The best of many runs is partly the luckiest."
        if sort in ("accuracy", "balanced_accuracy", "auc")
        else ""
    )
    show(runs_table(runs, sortable), Text(_KEY + luck, "caption"))
    layout.pager(has_more)
