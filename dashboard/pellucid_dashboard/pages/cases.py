"""Explained cases: all of them, or those that were just asked for."""

import streamlit as st

from pellucid.client import Client
from pellucid.plots.blocks import Text
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import parse_number
from pellucid_dashboard.blocks import show
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import explanations_table


def page(client: Client) -> None:
    actions = [Action("Explain a case", "/explain", primary=True)] if client.user.may("member") else []
    layout.title(
        "Explained cases",
        "Open one for its reason. Its link works for anyone who can sign in.",
        actions=actions,
    )
    if ids := [parse_number(text) for text in st.query_params.get("ids", "").split(",") if text]:
        records = [client.explanation(each).record for each in ids]
        show(explanations_table(sorted(records, key=lambda record: record.case_key)))
        return
    latest, has_more = layout.read_page(client.explanations)
    show(explanations_table(latest) if latest else Text("No case has been explained yet.", "note"))
    layout.pager(has_more)
