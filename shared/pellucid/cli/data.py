"""Commands on data sets."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pellucid.cli.terminal import AsJson, DatasetName, open_client, pairs, progress_bar, say, show, table
from pellucid.errors import InputError
from pellucid.progress import Progress

if TYPE_CHECKING:
    from pellucid.client import Client
    from pellucid.store.datasets import Dataset

commands = typer.Typer()
Name = Annotated[str, typer.Option(help="The new data set's name.")]
Roles = Annotated[
    list[str] | None, typer.Option("--role", metavar="COLUMN=ROLE", help="feature, id, metadata or leak.")
]


@dataclass
class _Bar:
    moved: Callable[[float, str], None]

    def logged(self, line: str) -> None:
        say(line)

    def measured(self, curve: str, step: int, value: float) -> None:
        """Imports draw no curves."""


@commands.command("import")
def import_(
    path: Annotated[
        Path, typer.Argument(help="Class folders, a zip, a public data set, a manifest or a table.")
    ],
    name: Name,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column with the class.")] = None,
    patient: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column with the patient.")
    ] = None,
    cohort: Annotated[str | None, typer.Option(help="Imports of one cohort share their patient ids.")] = None,
    role: Roles = None,
    groups: Annotated[Path | None, typer.Option(help="A table of each column's modality and family.")] = None,
    spacing_mm: Annotated[float | None, typer.Option(help="Pixel size, where files do not state it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read labelled cases and store them as a data set."""
    client = open_client()
    options = {"label": label, "patient": patient, "groups": groups, "spacing_mm": spacing_mm}
    with progress_bar() as move:
        roles, progress = dict(pairs("--role", role)), Progress(_Bar(move))
        dataset = client.import_dataset(path, name, cohort=cohort, roles=roles, progress=progress, **options)
    _show_dataset(client, dataset, as_json)


@commands.command()
def derive(
    dataset: DatasetName,
    name: Name,
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep these cases.")] = None,
    regroup: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename or merge classes.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="Take the class from a column.")] = None,
    role: Roles = None,
    add_cases: Annotated[Path | None, typer.Option(help="Add the labelled cases at this path.")] = None,
    add_columns: Annotated[Path | None, typer.Option(help="Add this table's columns, by case.")] = None,
    feedback: Annotated[int | None, typer.Option(metavar="RUN", help="Apply the feedback on a run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a new version of a data set, with one kind of change."""
    if sum(map(bool, (where, regroup or label, role, add_cases, add_columns, feedback))) != 1:
        raise InputError("Give one kind of change, such as --where or --regroup. For more, derive again.")
    client = open_client()
    if where:
        child = client.filter_dataset(dataset, pairs("--where", where), name)
    elif role:
        roles: dict[str, Any] = dict(pairs("--role", role))
        child = client.change_roles(dataset, name, roles)
    elif add_cases:
        child = client.add_cases(dataset, name, add_cases)
    elif add_columns:
        child = client.add_columns(dataset, name, add_columns)
    elif feedback:
        if client.run(feedback).trained.summary.dataset_id != client.dataset(dataset).id:
            raise InputError(f"Run {feedback} was not trained on {dataset}.")
        child = client.dataset_from_feedback(feedback, name)
    else:
        child = client.regroup_dataset(dataset, name, dict(pairs("--regroup", regroup)), column=label)
    _show_dataset(client, child, as_json)


@commands.command()
def lock(
    dataset: DatasetName,
    share: Annotated[float, typer.Option(min=0.05, max=0.5, help="Share of the patients.")] = 0.2,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Lock away test patients. No run trains on them, and each evaluation on them is logged."""
    client = open_client()
    _show_dataset(client, client.lock_test_patients(dataset, share, seed), as_json)


@commands.command()
def datasets(as_json: AsJson = False) -> None:
    """List the data sets."""
    found = open_client().datasets()
    rows = (
        (
            each.id,
            each.name,
            each.counts.cases,
            each.counts.patients or None,
            ", ".join(each.counts.classes),
            _kind(each),
        )
        for each in found
    )
    lines = table(("id", "name", "cases", "patients", "classes", "kind"), rows, "No data sets yet.")
    show([_dataset_json(each) for each in found], lines, as_json)


class Deletable(StrEnum):
    dataset = "dataset"
    case = "case"
    run = "run"


@commands.command()
def delete(
    what: Deletable,
    name: Annotated[str, typer.Argument(help="The data set's name, or the run's number.")],
    key: Annotated[str | None, typer.Argument(help="For a case, its key.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a data set, a case or a run for good, after saying what depends on it."""
    if (key is None) == (what == "case") or (what == "run" and not name.isdecimal()):
        raise InputError("Use `delete dataset NAME`, `delete case DATASET KEY` or `delete run NUMBER`.")
    client = open_client()

    def act(dry_run: bool) -> Any:
        if key is not None:
            return client.delete_case(name, key, dry_run=dry_run)
        if what == "run":
            return client.delete_run(int(name), dry_run=dry_run)
        return client.delete_dataset(name, dry_run=dry_run)

    plan = act(dry_run=True)
    for line in plan.consequences:
        say(line)
    if not yes:
        typer.confirm(f"Delete {plan.subject}?", abort=True, err=True)
    act(dry_run=False)
    show(
        {"deleted": plan.subject, "runs": [run.id for run in plan.runs]},
        [f"Deleted {plan.subject}."],
        as_json,
    )


def _kind(dataset: "Dataset") -> str:
    marks = {"images": dataset.counts.images, "table": not dataset.counts.images}
    marks |= {"synthetic": dataset.synthetic, "locked": dataset.locked}
    return ", ".join(mark for mark, holds in marks.items() if holds)


def _dataset_json(dataset: "Dataset") -> dict[str, Any]:
    fields = asdict(dataset)
    return {"dataset": fields.pop("id"), **fields.pop("counts"), **fields}


def _show_dataset(client: "Client", dataset: "Dataset", as_json: bool) -> None:
    report, counts = client.import_report(dataset), dataset.counts

    def lines() -> Iterator[str]:
        patients = (
            f"{counts.patients} patients" if counts.patients else "no patient ids, so runs split by case"
        )
        yield f"Stored {dataset.name} ({dataset.origin}): {counts.cases} cases, {patients}."
        rows = ((label, count.cases, count.patients or None) for label, count in counts.classes.items())
        yield from table(("class", "cases", "patients"), rows)
        yield from (f"Skipped {path}: {reason}" for path, reason in report.skipped)
        yield from report.notes
        yield from (f"Leakage audit: {finding}" for finding in report.leaks)

    skipped = [{"path": path, "reason": reason} for path, reason in report.skipped]
    value = _dataset_json(dataset) | {"skipped": skipped, "notes": report.notes, "audit": report.leaks}
    show(value, lines(), as_json)
