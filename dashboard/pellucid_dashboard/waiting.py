"""Jobs in progress, as pages show them."""

import time
from collections.abc import Callable, Sequence

import streamlit as st

from pellucid.client import Client
from pellucid.plots.blocks import Text
from pellucid.reports.elements import Bars, Phrase
from pellucid.store.jobs import Job
from pellucid_dashboard.blocks import literal, show

NO_WORKER = (
    "No worker is up for the {queue} queue, so this waits. Start one with: pellucid worker --queue {queue}"
)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def status(job: Job) -> str:
    if job.state == "queued":
        return "Waiting for a worker"
    left = "" if job.seconds_left is None else f" · about {duration(job.seconds_left)} left"
    return f"{job.message or 'Starting'}{left}"


def warn_without_worker(client: Client, queue: str) -> None:
    if not client.has_worker(queue):
        show(Text(NO_WORKER.format(queue=queue), "warning"))


def wait_for(client: Client, jobs: Sequence[Job]) -> list[Job]:
    """Hold the page under a progress bar until the jobs end. Any click leaves; the jobs go on."""
    warn_without_worker(client, jobs[0].queue)
    bar, ended, started = st.empty(), [], time.monotonic()
    for place, job in enumerate(jobs):
        while not (job := client.job(job.id)).ended:
            count = f"Case {place + 1} of {len(jobs)}: " if len(jobs) > 1 else ""
            bar.progress(min((place + job.progress) / len(jobs), 1.0), literal(count + status(job)))
            time.sleep(min(0.5, 0.03 + (time.monotonic() - started) / 30))
        ended.append(job)
    bar.empty()
    return ended


def live(draw: Callable[[], bool], seconds: float = 1) -> None:
    """Draw again and again. When `draw` returns False, the whole page is drawn anew."""

    @st.fragment(run_every=seconds)
    def part() -> None:
        if not draw():
            st.rerun()

    part()


def job_bar(job: Job) -> None:
    show(
        Bars([(Phrase("Progress", aside=f"{job.progress:.0%}"), job.progress)]), Text(status(job), "caption")
    )
