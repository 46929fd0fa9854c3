"""One job: its progress, loss curves and log."""

import streamlit as st

from pellucid.client import Client
from pellucid.plots.blocks import Chart, Text
from pellucid.plots.metrics import training_figure
from pellucid.reports.elements import Facts, Heading, Problem
from pellucid.store.jobs import Job
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import go, number
from pellucid_dashboard.blocks import draw, show
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import job_result, job_state
from pellucid_dashboard.waiting import job_bar, live, warn_without_worker

_LOG_LINES = 200


def page(client: Client) -> None:
    job = client.job(number())
    result, actions = job_result(job), []
    if result:
        verb = "Download the predictions" if job.output else f"Open {result.lower()}"
        actions.append(Action(verb, result.href, primary=True))
    layout.title(job.title, f"Job {job.id}", f"by {job.owner}, {layout.when(job.created)}", actions=actions)
    may_change = client.may_change(job.owner)
    if job.ended:
        show(Problem(job.error) if job.error else Text(job_state(job), "finding"))
        if may_change and job.state != "done" and st.button("Try again", type="primary"):
            go("job", id=client.retry(job.id).id)
        _trace(client, job)
        return
    if may_change and st.button("Cancel the job"):
        client.cancel(job.id)
        st.rerun()
    live(lambda: _follow(client, client.job(job.id)))


def _follow(client: Client, job: Job) -> bool:
    if job.run_id:
        go("run", id=job.run_id)
    if job.state == "queued":
        warn_without_worker(client, job.queue)
    job_bar(job)
    _trace(client, job)
    return not job.ended


def _trace(client: Client, job: Job) -> None:
    if curves := client.job_curves(job.id):
        detail = "Loss is the network's error. Training should stop once it no longer falls in validation."
        draw([Heading("Loss curves", detail), Chart(training_figure(curves))], "loss")
    if log := client.job_log(job.id)[-_LOG_LINES:]:
        where = (
            f"On {job.worker}" + (f", attempt {job.attempt}" if job.attempt > 1 else "") if job.worker else ""
        )
        show(Heading("Log", where), Facts([(layout.when(time, "%H:%M:%S"), line) for time, line in log]))
