"""The first page: what to do next."""

from pellucid.client import Client
from pellucid.plots.blocks import Text
from pellucid.reports.elements import Heading
from pellucid.store.jobs import ACTIVE
from pellucid_dashboard import layout
from pellucid_dashboard.blocks import show
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import jobs_table, runs_table
from pellucid_dashboard.waiting import live

_SHOWN = 6


def page(client: Client) -> None:
    layout.title(
        "Diagnosis with its reasons",
        "Train on your own labelled cases, and see why each case gets its answer.",
    )
    runs = client.runs(limit=_SHOWN)
    if client.user.may("member"):
        layout.part("cards", _steps(2 if runs else 1 if client.datasets() else 0))
    elif not runs:
        show(Text("There are no runs yet. They will show here once a colleague has trained one.", "note"))
    if client.jobs(limit=1, states=ACTIVE):
        live(lambda: _in_progress(client, len(runs)))
    if runs:
        show(Heading("Latest runs"), runs_table(runs))


def _steps(next_step: int) -> list[Action]:
    steps = [
        (
            "1. Import cases",
            "/import",
            "Class folders, a zip, a manifest or a table. You see it before it is stored.",
        ),
        ("2. Train a run", "/train", "A run trains a method, and tests it on patients that it has not seen."),
        (
            "3. Explain a case",
            "/explain",
            "Get a diagnosis, its reason and similar cases, for a new or a stored case.",
        ),
    ]
    return [Action(*step, primary=place == next_step) for place, step in enumerate(steps)]


def _in_progress(client: Client, runs_shown: int) -> bool:
    jobs = client.jobs(limit=_SHOWN, states=ACTIVE)
    show(Heading("In progress"), jobs_table(jobs))
    return bool(jobs) and len(client.runs(limit=_SHOWN)) == runs_shown
