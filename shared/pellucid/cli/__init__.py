"""The command line: a thin layer over the client. Commands import it themselves, so that help is quick."""

import gc
import sys

import typer

from pellucid.cli import cases, data, jobs, runs, server, users
from pellucid.errors import PellucidError

app = typer.Typer(
    help="Explainable cancer-image diagnosis, for research. Not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _group in (data, runs, cases, jobs, server):
    app.add_typer(_group.commands)
app.add_typer(users.commands, name="users")


def main() -> None:
    gc.set_threshold(200_000)  # imports make no garbage, and looking for it is a sixth of their time
    try:
        app(prog_name="pellucid")
    except (PellucidError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the collections at exit
