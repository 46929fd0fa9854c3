"""From a click to the page of the explanation that it asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from pellucid.cases import Value
from pellucid.client import Client
from pellucid.reports.elements import Problem
from pellucid.store.jobs import Job
from pellucid.store.reading import Explanation
from pellucid_dashboard.addresses import address, go
from pellucid_dashboard.blocks import sentences, show
from pellucid_dashboard.layout import Action, links
from pellucid_dashboard.waiting import wait_for


def explain_again(
    client: Client,
    explanation: Explanation,
    values: Mapping[str, Value] | None = None,
    options: Mapping[str, Any] | None = None,
) -> None:
    """Explain the same case with other values or options, and go to the result.

    Call it from the page's flow, as in `if st.button(...)`, and not from a callback.
    """
    with sentences():
        job = client.submit_explanation_again(explanation, values, options)
        show_when_done(client, [job], st.query_params.get("tab"))


def show_when_done(client: Client, jobs: Sequence[Job], tab: str | None = None) -> None:
    ended = wait_for(client, jobs)
    done = ",".join(str(job.explanation_id) for job in ended if job.state == "done")
    failures = dict.fromkeys(
        job.error or f"Job {job.id} was cancelled." for job in ended if job.state != "done"
    )
    if failures:
        show(*map(Problem, failures))
        if done:
            links(Action("See the cases that were explained", address("cases", ids=done)))
    elif len(ended) == 1:
        go("case", id=done, tab=tab)
    else:
        go("cases", ids=done)
