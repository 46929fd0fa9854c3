"""Tables of runs, jobs and explained cases, as several pages show them."""

from collections.abc import Callable, Sequence

from pellucid.plots.blocks import Cell, Table
from pellucid.plots.style import ACCENT, NEUTRAL
from pellucid.reports.diagnosis import headline
from pellucid.reports.elements import Phrase
from pellucid.reports.held_out import probability_text
from pellucid.results import Diagnosis
from pellucid.store.explanations import ExplanationRecord
from pellucid.store.jobs import Job
from pellucid.store.runs import RunSummary
from pellucid_dashboard.addresses import address
from pellucid_dashboard.layout import when
from pellucid_dashboard.picking import method_title
from pellucid_dashboard.waiting import duration, status

_STATE_COLOURS = {
    "queued": NEUTRAL,
    "running": ACCENT,
    "done": "#2e8b57",
    "failed": "#b93a2b",
    "cancelled": NEUTRAL,
}
_RUN_COLUMNS = {
    "Run": "id",
    "Method": "method",
    "Data set": "dataset_name",
    "Held out": None,
    "Accuracy": "accuracy",
    "Reference": None,
    "Balanced": "balanced_accuracy",
    "AUC": "auc",
    "By": "owner",
    "Tags and note": None,
}


def run_link(run_id: int) -> Phrase:
    return Phrase(f"Run\xa0{run_id}", href=address("run", id=run_id))


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def runs_table(runs: Sequence[RunSummary], sortable: Callable[[str, str], str] | None = None) -> Table:
    """`sortable` makes a column's title from its name and its sort key."""
    header = [sortable(name, key) if sortable and key else name for name, key in _RUN_COLUMNS.items()]
    return Table(header, [_run_row(run) for run in runs])


def _run_row(run: RunSummary) -> list[Cell]:
    traits = (
        [f"run {run.parent_id} evaluated"] if run.kind == "evaluate" else [run.settings.get("backbone", "")]
    )
    traits.append("as published" if run.settings.get("preset") == "paper" else "")
    note = run.note if len(run.note) < 80 else f"{run.note[:78]}…"
    return [
        run_link(run.id),
        Phrase(method_title(run.method), aside=", ".join(filter(None, traits))),
        Phrase(run.dataset_name, aside="synthetic" if run.synthetic else ""),
        run.protocol,
        _percent(run.accuracy),
        _percent(run.reference_accuracy),
        _percent(run.balanced_accuracy),
        None if run.auc is None else f"{run.auc:.3f}",
        run.owner,
        Phrase(", ".join(run.tags), aside=note),
    ]


def job_result(job: Job) -> Phrase | None:
    if job.run_id:
        return run_link(job.run_id)
    if job.explanation_id:
        return Phrase("Explanation", href=address("case", id=job.explanation_id))
    return Phrase("Predictions (CSV)", href=f"/files/predictions-{job.id}.csv") if job.output else None


def job_state(job: Job) -> Phrase:
    if job.state == "running":
        aside = f"{job.progress:.0%} · {status(job)}"
    else:
        aside = job.error or (f"in {duration(job.elapsed)}" if job.state == "done" and job.elapsed else "")
    return Phrase(job.state.capitalize(), colour=_STATE_COLOURS[job.state], aside=aside)


def jobs_table(jobs: Sequence[Job]) -> Table:
    rows = [
        [
            Phrase(job.title, href=address("job", id=job.id), aside=f"job {job.id}"),
            job_state(job),
            job_result(job),
            job.owner,
            when(job.created),
        ]
        for job in jobs
    ]
    return Table(["Job", "State", "Result", "By", "Submitted"], rows)


def explanations_table(records: Sequence[ExplanationRecord]) -> Table:
    rows = []
    for record in records:
        diagnosis = Diagnosis.model_validate(record.diagnosis)
        sure = "" if diagnosis.refer else probability_text(diagnosis.probabilities[diagnosis.predicted])
        rows.append(
            [
                Phrase(record.case_key, href=address("case", id=record.id)),
                Phrase(headline(diagnosis), aside=sure),
                run_link(record.run_id),
                record.owner,
                when(record.created),
            ]
        )
    return Table(["Case", "Diagnosis", "Run", "By", "Explained"], rows)
