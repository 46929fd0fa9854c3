"""Commands on jobs."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pellucid.cli.terminal import AsJson, Detach, Limit, open_client, show, show_queued, table, wait

if TYPE_CHECKING:
    from pellucid.store.jobs import Job

commands = typer.Typer()
JobId = Annotated[int, typer.Argument(metavar="JOB", max=2**31 - 1)]


@commands.command()
def jobs(
    job: Annotated[int | None, typer.Argument(help="Show this job, with its log.", max=2**31 - 1)] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Save a prediction job's result.")
    ] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List the jobs, newest first."""
    client = open_client()
    if job is None:
        found = client.jobs(limit=limit)
        return show([_job_json(each) for each in found], _lines(found), as_json)
    one = client.job(job)
    if out is not None:
        client.save_predictions(one, out)
    log = [line for _, entry in client.job_log(job) for line in entry.splitlines()]
    return show(_job_json(one) | {"log": log}, [*_lines([one]), *log], as_json)


@commands.command()
def cancel(job: JobId, as_json: AsJson = False) -> None:
    """Cancel a queued or running job."""
    now = open_client().cancel(job)
    show(_job_json(now), [f"Job {job} is {now.state}."], as_json)


@commands.command()
def retry(job: JobId, detach: Detach = False, as_json: AsJson = False) -> None:
    """Run a failed or cancelled job again. A network resumes from its last epoch."""
    client = open_client()
    again = client.retry(job)
    if detach:
        return show_queued(client, [again], as_json)
    done = wait(client, again)
    return show(_job_json(done), _lines([done]), as_json)


def _job_json(job: "Job") -> dict[str, Any]:
    fields = asdict(job) | {"seconds_left": job.seconds_left}
    return {"job": fields.pop("id"), "run": fields.pop("run_id"), **fields}


def _lines(found: "list[Job]") -> list[str]:
    def progress(job: "Job") -> str:
        return f"{job.progress:.0%}" + (f", {job.seconds_left:.0f} s left" if job.seconds_left else "")

    rows = (
        (job.id, job.state, progress(job), job.run_id, job.owner, job.title, job.error or job.message)
        for job in found
    )
    return list(table(("job", "state", "progress", "run", "owner", "title", "status"), rows, "No jobs yet."))
