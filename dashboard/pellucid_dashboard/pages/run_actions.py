"""What can be done with a run: test it further, export it, annotate it, delete it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.plots.blocks import Chart, Stat, Stats, Text
from pellucid.plots.metrics import training_figure
from pellucid.reports import record
from pellucid.reports.elements import Element, Facts, Heading, Problem
from pellucid.reports.figures import estimate_cell
from pellucid.store.reading import Run
from pellucid.store.runs import RunSummary
from pellucid.wording import counted
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import address, go
from pellucid_dashboard.blocks import show
from pellucid_dashboard.deleting import offer_deletion
from pellucid_dashboard.keeping import Shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.listing import explanations_table, run_link, runs_table
from pellucid_dashboard.pages.dataset_editing import save_version
from pellucid_dashboard.picking import pick_dataset
from pellucid_dashboard.session import confirm
from pellucid_dashboard.waiting import job_bar, live, warn_without_worker


def split_by_image(client: Client, shelf: Shelf[Run]) -> None:
    run, key = shelf.subject, f"split by image {shelf.subject.id}"
    detail = "Many papers split by image, so that one patient's images are both trained and tested on."
    show(Heading("What would splitting by image add?", detail))
    job = client.job(st.session_state[key]) if key in st.session_state else None
    if twin := client.find_clone(run, split="image"):
        shelf.draw(("by image", twin.id), lambda: _gain(client, run, client.run(twin)))
    elif job and not job.ended:
        warn_without_worker(client, job.queue)
        live(partial(_still_running, client, job.id))
    elif not client.user.may("member") or run.summary.dataset_id is None:
        show(Text("It has not been measured for this run."))
    else:
        if job and job.error:
            show(Problem(job.error))
        if st.button("Train it again, split by image"):
            st.session_state[key] = client.submit_clone(run, split="image").id
            st.rerun()


def _still_running(client: Client, job_id: int) -> bool:
    job = client.job(job_id)
    job_bar(job)
    return not job.ended


def _gain(client: Client, run: Run, twin: Run) -> list[Element]:
    honest, leaky = (each.outcome.metrics["accuracy"] for each in (run, twin))
    paired = client.compare(twin, run).figures.differences.get("accuracy")
    cells = {
        f"Accuracy, split by {run.outcome.split}": honest,
        "Accuracy, split by image": leaky,
        "Added": paired,
    }
    stats = [
        Stat(title, str(cell), cell.aside)
        for title, estimate in cells.items()
        if (cell := estimate_cell("accuracy", estimate))
    ]
    return [Stats(stats), Facts([("Split by image", run_link(twin.id))])]


def evaluations(client: Client, run: Run) -> None:
    trained = run.trained
    show(
        Text(
            "Test the final model on another data set, such as another hospital's. Classes are matched "
            "by name, and patients that it trained on are left out and counted."
        )
    )
    if client.user.may("member"):
        if others := [each for each in client.datasets() if each.id != trained.summary.dataset_id]:
            with st.container(horizontal=True, vertical_alignment="bottom", width=640):
                dataset = pick_dataset(others)
                clicked = st.button("Evaluate", type="primary")
            if dataset.locked:
                show(
                    Text(
                        "These are locked test patients. The scoring is logged, and reports count it.",
                        "warning",
                    )
                )
            if clicked:
                go("job", id=client.submit_evaluation(trained, dataset).id)
        else:
            layout.links(Action("Import another data set", "/import"))
    if done := client.runs(parent_id=trained.id, kind="evaluate", limit=layout.PAGE_SIZE):
        show(Heading("Evaluations so far"), runs_table(done))


def reviews(client: Client, run: Run) -> None:
    records, has_more = layout.read_page(partial(client.explanations, run.trained))
    if not records:
        show(
            Text(
                "Cases explained with this run will be listed here, for clinicians to agree with or correct.",
                "note",
            )
        )
        return
    if client.user.may("member") and (changed := client.reviewed_cases(run)):
        detail = f"Reviews would correct or add {counted(len(changed), 'case')}."
        show(Heading("Learn from the reviews", detail))
        save_version(
            f"{run.trained.summary.dataset_name} (reviewed)", partial(client.dataset_from_feedback, run)
        )
    show(Heading("Explained cases"), explanations_table(records))
    layout.pager(has_more)


def export(shelf: Shelf[Run]) -> None:
    run = shelf.subject
    report = "One HTML file that opens offline, with every figure and the methods paragraph."
    archive = "The report, each held-out prediction as CSV, the metrics as JSON, and the method's own tables."
    layout.part(
        "cards",
        [
            Action("Report", f"/files/run-{run.id}.html", report),
            Action("All files", f"/files/run-{run.id}.zip", archive),
        ],
    )
    heading = Heading("Methods paragraph", "Written from this run's real settings.")
    shelf.draw("methods", lambda: [heading, Text(record.methods_paragraph(run))])


def details(client: Client, shelf: Shelf[Run], summary: RunSummary) -> None:
    run = shelf.subject
    tabs: dict[str, Callable[[], None]] = {
        "Settings": partial(_settings, client, shelf),
        "Provenance": lambda: shelf.draw("provenance", lambda: _provenance(run)),
        "Tags and note": partial(_annotations, client, summary),
    }
    if client.may_change(summary.owner):
        tabs["Delete"] = lambda: offer_deletion("run", partial(client.delete_run, run.id), "runs")
    layout.subtabs(tabs)


def _settings(client: Client, shelf: Shelf[Run]) -> None:
    trained = shelf.subject.trained
    if client.user.may("member"):
        layout.links(
            Action("Train again with these settings", address("train", clone=trained.id)),
            Action("Start a new run from this one", address("train", **{"from": trained.id})),
        )
    shelf.draw("settings", lambda: record.settings(shelf.subject)[1:])


def _provenance(run: Run) -> list[Element]:
    facts = record.provenance(run)[1:]
    return [*facts, Heading("Loss curves"), Chart(training_figure(run.curves))] if run.curves else facts


def _annotations(client: Client, summary: RunSummary) -> None:
    if not client.user.may("member"):
        show(Facts([("Tags", ", ".join(summary.tags) or None), ("Note", summary.note or None)]))
        return
    with st.form(f"annotations {summary.id}", border=False, width=640):
        tags = st.multiselect(
            "Tags",
            client.tags(),
            summary.tags,
            key=f"tags {summary.id} {summary.tags}",
            accept_new_options=True,
            placeholder="Type a tag",
        )
        note = st.text_area("Note", summary.note)
        if st.form_submit_button("Save", type="primary"):
            client.annotate_run(summary, tags=tags, note=note)
            confirm("Saved.")
            st.rerun()
