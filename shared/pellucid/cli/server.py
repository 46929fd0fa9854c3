"""Commands that run and look after a server."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pellucid.cli.terminal import AsJson, open_client, say, show, table

commands = typer.Typer()


class Queue(StrEnum):
    batch = "batch"
    interactive = "interactive"


@commands.command()
def up(
    demo: Annotated[bool, typer.Option("--demo", help="Load the examples and train on them.")] = False,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[bool, typer.Option(help="Start a training and an explanation worker too.")] = True,
) -> None:
    """Start the dashboard and its workers. Ctrl-C stops them all."""
    from pellucid.cli.supervising import serve

    serve(open_client(), host, port, workers=workers, demo=demo)


@commands.command()
def worker(
    queue: Annotated[
        Queue, typer.Option(help="`interactive` explains cases; `batch` does the rest.")
    ] = Queue.batch,
    device: Annotated[
        str | None, typer.Option(help="Such as cuda:1. By default CUDA, if it is there.")
    ] = None,
) -> None:
    """Run one worker, here or on another machine."""
    environment = open_client().config.environment() | ({"PELLUCID_DEVICE": device} if device else {})
    say(f"Starting a worker for the {queue} queue.")
    os.execve(sys.executable, [sys.executable, "-P", "-m", "pellucid_worker", queue], environment)


@commands.command()
def backup(archive: Annotated[Path, typer.Argument(metavar="FILE.zip")], as_json: AsJson = False) -> None:
    """Write the database and the images into one archive. The server may keep running."""
    open_client().backup(archive)
    show({"archive": str(archive)}, [f"Wrote {archive}."], as_json)


@commands.command()
def restore(archive: Annotated[Path, typer.Argument(metavar="FILE.zip")], as_json: AsJson = False) -> None:
    """Fill an empty store, on either database, from a backup."""
    open_client().restore(archive)
    show({"archive": str(archive)}, [f"Restored {archive}."], as_json)


@commands.command()
def doctor(
    worker: Annotated[
        bool, typer.Option("--worker", help="Only check for a live worker on this host.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the database, the broker, the file store, the workers and the GPU."""
    from pellucid.cli.checkup import check_everything, check_own_worker

    checks = [check_own_worker()] if worker else check_everything()
    rows = (("ok" if check.ok else "FAILED", check.name, check.detail) for check in checks)
    show([vars(check) for check in checks], table(("", "part", "found"), rows), as_json)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)
