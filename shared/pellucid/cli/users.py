"""Commands on accounts."""

import sys
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from pellucid.cli.terminal import AsJson, Limit, open_client, say, show, table

commands = typer.Typer(help="List or change accounts. The first one ends sign-in by link.")
_ROLES = "viewer|member|admin"


@commands.callback(invoke_without_command=True)
def by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_(as_json)


@commands.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the accounts."""
    rows = [{"name": user.name, "role": user.role} for user in open_client().users()]
    show(rows, table(("name", "role"), (list(row.values()) for row in rows), "No accounts yet."), as_json)


@commands.command()
def add(name: str, role: Annotated[str, typer.Option(metavar=_ROLES)] = "member") -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    user = open_client().add_user(name, role, _read_password())
    say(f"Added {user.name} as {user.role}.")


@commands.command()
def role(name: str, role: Annotated[str, typer.Argument(metavar=_ROLES)]) -> None:
    """Change an account's role."""
    open_client().set_role(name, role)


@commands.command()
def password(name: str) -> None:
    """Set a new password, which ends the account's sessions and lifts a lock-out."""
    open_client().set_password(name, _read_password())


@commands.command()
def remove(name: str) -> None:
    """Remove an account and end its sessions. Its data sets and runs stay."""
    open_client().remove_user(name)


@commands.command()
def log(limit: Limit = 100, as_json: AsJson = False) -> None:
    """Show who imported, trained, viewed, exported and deleted."""
    entries = open_client().audit_log(limit=limit)
    rows = (
        (
            f"{datetime.fromtimestamp(entry.created, UTC):%Y-%m-%d %H:%M:%S}",
            entry.owner,
            entry.action,
            entry.subject,
        )
        for entry in entries
    )
    show([asdict(entry) for entry in entries], table(("UTC", "who", "did", "what"), rows), as_json)


def _read_password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
