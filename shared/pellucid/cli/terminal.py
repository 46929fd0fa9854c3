"""What commands share: results go to standard output, everything else to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pellucid.errors import InputError

if TYPE_CHECKING:
    from pellucid.client import Client
    from pellucid.store.jobs import Job

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Detach = Annotated[bool, typer.Option("--detach", help="Queue the job and return.")]
RunId = Annotated[int, typer.Argument(metavar="RUN", help="A run's number.", max=2**31 - 1)]
DatasetName = Annotated[str, typer.Argument(metavar="DATASET", help="A data set's name or number.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")]


def open_client() -> "Client":
    from pellucid.client import Client

    return Client()


def pairs(option: str, texts: Sequence[str] | None) -> list[tuple[str, str]]:
    split = [text.partition("=") for text in texts or ()]
    for key, sign, _ in split:
        if not sign or not key.strip():
            raise InputError(f"{option} takes NAME=VALUE, not {key!r}.")
    return [(key.strip(), value.strip()) for key, _, value in split]


def say(line: str) -> None:
    print(_printable(line), file=sys.stderr)


def show(value: Any, lines: Iterable[str], as_json: bool) -> None:
    print(json.dumps(value) if as_json else "\n".join(map(_printable, lines)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> Iterator[str]:
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        yield empty
        return
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    for row in (header, *cells):
        yield "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _printable(line: str) -> str:
    """Names and labels must not reach the terminal as control codes."""
    return line if line.isprintable() else "".join(each if each.isprintable() else " " for each in line)


def show_queued(client: "Client", jobs: Sequence["Job"], as_json: bool) -> None:
    if not client.has_worker(jobs[0].queue):
        say("No worker is up, so nothing runs yet. Start one with `pellucid up` or `pellucid worker`.")
    value = {"job": jobs[0].id, "jobs": [job.id for job in jobs]}
    show(value, (f"Queued job {job.id}: {job.title}" for job in jobs), as_json)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """On a terminal a bar; in a log, a line for each tenth."""
    if not sys.stderr.isatty():
        tenths = set()

        def write(fraction: float, message: str) -> None:
            if message and int(fraction * 10) not in tenths:
                tenths.add(int(fraction * 10))
                say(f"{fraction:4.0%} {message}")

        yield write
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn())
    text = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, text, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Waiting for a worker", total=1)
        yield lambda fraction, message: bar.update(task, completed=fraction, description=message or None)


def wait(client: "Client", job: "Job") -> "Job":
    try:
        with progress_bar() as move:
            return client.wait(job, lambda now: move(now.progress, now.message))
    except KeyboardInterrupt:
        if not client.job(job.id).ended:
            say(f"Job {job.id} goes on in the worker. `pellucid cancel {job.id}` stops it.")
        raise
