"""Deleting, after saying what goes with it."""

from collections.abc import Callable

import streamlit as st

from pellucid.client.deleting import Deletion
from pellucid.reports.elements import Bullets, Heading
from pellucid_dashboard.addresses import Parameter, go
from pellucid_dashboard.blocks import show
from pellucid_dashboard.keeping import forget_all
from pellucid_dashboard.session import confirm


def offer_deletion(noun: str, delete: Callable[..., Deletion], then: str, **parameters: Parameter) -> None:
    """`delete` takes `dry_run`. Afterwards the page `then` opens."""
    plan = delete(dry_run=True)
    show(Heading(f"Delete this {noun}"), Bullets(plan.consequences))
    understood = st.checkbox(
        "I understand that this cannot be undone", key=f"delete {st.query_params.to_dict()}"
    )
    if st.button(f"Delete the {noun}", type="primary", disabled=not understood) and understood:
        delete()
        forget_all()
        confirm(f"Deleted {plan.subject}.")
        go(then, **parameters)
