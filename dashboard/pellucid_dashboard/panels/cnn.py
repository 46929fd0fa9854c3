"""Widgets of the `cnn` method: a closer look at any class's heatmap, and its faithfulness check."""

import streamlit as st

from pellucid.client import Client
from pellucid.methods.cnn.evidence import Evidence
from pellucid.reports.elements import Heading
from pellucid.store.reading import Explanation, Run
from pellucid.vision.zoo import VARIANTS
from pellucid_dashboard.blocks import show
from pellucid_dashboard.explaining import explain_again


def case_panel(client: Client, run: Run, explanation: Explanation) -> None:
    if not client.user.may("member"):
        return
    evidence = Evidence.from_document(explanation.evidence)
    classes, variants, asked = evidence.classes, list(VARIANTS), evidence.options
    show(
        Heading("Check a heatmap", "Hides its hottest areas, and sees whether the network changes its mind.")
    )
    with st.form(f"heatmap {explanation.id}", border=False):
        left, right = st.columns(2)
        name = left.selectbox(
            "Class", classes, classes.index(asked.target or explanation.diagnosis.predicted)
        )
        variant = right.selectbox(
            "Kind of map", variants, variants.index(asked.variant), VARIANTS.__getitem__
        )
        submitted = st.form_submit_button("Show and check this map")
    if submitted:
        explain_again(client, explanation, options={"class": name, "variant": variant, "faithfulness": True})
