"""Jobs, and the workers that run them."""

from functools import partial

from pellucid.client import Client
from pellucid.plots.blocks import Stat, Stats, Table, Text
from pellucid.reports.elements import Phrase
from pellucid.store.jobs import ACTIVE
from pellucid.wording import counted
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import address
from pellucid_dashboard.blocks import show
from pellucid_dashboard.listing import jobs_table
from pellucid_dashboard.waiting import live, warn_without_worker

_QUEUE_TITLES = {"batch": "Training and prediction", "interactive": "Explanation"}


def page(client: Client) -> None:
    layout.title("Jobs", "Jobs run on the workers, and go on when you close this page.")
    tabs = {
        "All": partial(_jobs, client, ()),
        "In progress": partial(_jobs, client, ACTIVE),
        "Failed": partial(_jobs, client, ("failed",)),
        "Workers": partial(_workers, client),
    }
    layout.tabs({title: partial(live, draw, 2) for title, draw in tabs.items()})


def _jobs(client: Client, states: tuple[str, ...]) -> bool:
    jobs, has_more = layout.read_page(partial(client.jobs, states=states))
    for queue in sorted({job.queue for job in jobs if job.state == "queued"}):
        warn_without_worker(client, queue)
    show(jobs_table(jobs) if jobs else Text("There are none. Training or explaining starts a job.", "note"))
    layout.pager(has_more)
    return True


def _workers(client: Client) -> bool:
    workers, stats = client.workers(), []
    for queue, waiting in client.queue_lengths().items():
        serving = counted(sum(worker.queue == queue for worker in workers), "worker")
        stats.append(Stat(f"{_QUEUE_TITLES[queue]} ({queue} queue)", f"{waiting:,} waiting", serving))
        warn_without_worker(client, queue)
    rows = [
        [
            each.name,
            each.queue,
            each.device,
            Phrase(f"Job {each.job_id}", href=address("job", id=each.job_id)) if each.job_id else "Idle",
        ]
        for each in workers
    ]
    show(Stats(stats), *([Table(["Worker", "Queue", "Device", "Doing"], rows)] if rows else []))
    return True
