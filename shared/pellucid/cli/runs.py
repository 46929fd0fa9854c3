"""Commands on runs."""

import tomllib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pellucid.cli.terminal import (
    AsJson,
    DatasetName,
    Detach,
    Limit,
    RunId,
    open_client,
    pairs,
    say,
    show,
    show_queued,
    table,
    wait,
)
from pellucid.errors import InputError
from pellucid.methods import method_names, settings_class

if TYPE_CHECKING:
    from pellucid.client import Client
    from pellucid.results import Estimate
    from pellucid.store.jobs import Job
    from pellucid.store.runs import RunSummary

commands = typer.Typer()
_METHODS = "|".join(method_names())
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="`pellucid settings METHOD` lists them."),
]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Settings; --set wins over them.")]


@commands.command()
def train(
    dataset: DatasetName,
    method: Annotated[str, typer.Option(metavar=_METHODS)],
    set_: Set = None,
    config: ConfigFile = None,
    parent: Annotated[int | None, typer.Option("--from", metavar="RUN", help="Start from this run.")] = None,
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only these cases.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Cross-validate a method by patient, then fit it on all cases."""
    client = open_client()
    settings = _read_settings(config, set_)
    job = client.submit_training(dataset, method, settings, parent=parent, where=pairs("--where", where))
    _finish(client, job, detach, as_json)


@commands.command()
def grid(
    dataset: DatasetName,
    method: Annotated[list[str], typer.Option(metavar=_METHODS, help="Repeat for each method.")],
    backbone: Annotated[list[str] | None, typer.Option(help="Repeat for each backbone.")] = None,
    set_: Set = None,
    config: ConfigFile = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Train each method on each backbone, on the same folds."""
    client = open_client()
    jobs = client.submit_grid(dataset, method, backbone or [], _read_settings(config, set_))
    if detach:
        return show_queued(client, jobs, as_json)
    found = [client.run(wait(client, job).run_id or 0).summary for job in jobs]
    say("The best of several runs is partly luck. Confirm it on locked test patients: see `pellucid lock`.")
    return _show_runs(found, as_json)


@commands.command()
def evaluate(run: RunId, dataset: DatasetName, detach: Detach = False, as_json: AsJson = False) -> None:
    """Score a run on another data set, leaving out the patients that it was trained on."""
    client = open_client()
    _finish(client, client.submit_evaluation(run, dataset), detach, as_json)


@commands.command()
def export(run: RunId, to: Annotated[Path, typer.Option(metavar="DIR")], as_json: AsJson = False) -> None:
    """Write a run's report, predictions, metrics and tables."""
    files = [str(path) for path in open_client().export(run, to)]
    show({"run": run, "files": files}, files, as_json)


@commands.command()
def compare(first: RunId, second: RunId, as_json: AsJson = False) -> None:
    """Compare two runs: their settings, a paired test by patient, and the cases where they disagree."""
    comparison = open_client().compare(first, second)
    rows = ((name, *values) for name, values in comparison.settings.items())
    lines = [*table(("setting", f"run {first}", f"run {second}"), rows, "The settings are the same."), ""]
    value = {
        "runs": [first, second],
        "settings": comparison.settings,
        **comparison.figures.model_dump(mode="json"),
    }
    show(value, [*lines, *comparison.figures.summary], as_json)


@commands.command()
def runs(limit: Limit = None, tag: str | None = None, as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    _show_runs(open_client().runs(limit=limit, tag=tag), as_json)


@commands.command()
def annotate(
    run: RunId,
    attribute: Annotated[list[str] | None, typer.Option(metavar="ID=NAME", help="Name an attribute.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Repeat for each; replaces the run's tags.")] = None,
    note: str | None = None,
) -> None:
    """Name a run's attributes, or give it tags or a note."""
    client = open_client()
    for identifier, name in pairs("--attribute", attribute):
        client.name_attribute(run, identifier, name)
    client.annotate_run(run, tags=tag, note=note)


@commands.command()
def settings(method: Annotated[str, typer.Argument(metavar=_METHODS)], as_json: AsJson = False) -> None:
    """List a method's settings, with their defaults."""
    chosen = settings_class(method)
    lines = (f"{name}={field.default}\t{field.description}" for name, field in chosen.model_fields.items())
    show(chosen.model_json_schema(), (line.expandtabs(32) for line in lines), as_json)


def _read_settings(config: Path | None, assignments: list[str] | None) -> dict[str, Any]:
    try:
        from_file = tomllib.loads(config.read_text("utf-8-sig")) if config else {}
    except ValueError as error:
        raise InputError(f"{config} is not TOML: {error}.") from None
    return from_file | dict(pairs("--set", assignments))


def _finish(client: "Client", job: "Job", detach: bool, as_json: bool) -> None:
    if detach:
        return show_queued(client, [job], as_json)
    run = client.run(wait(client, job).run_id or 0)
    outcome = run.outcome

    def lines() -> Iterator[str]:
        synthetic = " (synthetic data)" if run.summary.synthetic else ""
        yield f"Run {run.id}: {run.method} on {run.summary.dataset_name}{synthetic}, {outcome.protocol}."
        levels = (outcome.metrics, outcome.patient_metrics, outcome.reference_metrics)
        rows = ((name, *(_interval(level.get(name)) for level in levels)) for name in outcome.metrics)
        yield from table(("metric (95% interval)", "per case", "per patient", "logistic regression"), rows)
        yield from outcome.notes

    return show(_run_json(run.summary) | outcome.model_dump(mode="json"), lines(), as_json)


def _interval(estimate: "Estimate | None") -> str | None:
    if estimate is None or estimate.value is None:
        return None if estimate is None else "undefined"
    bounds = "" if estimate.low is None else f" ({estimate.low:.3f} to {estimate.high:.3f})"
    return f"{estimate.value:.3f}{bounds}"


def _run_json(summary: "RunSummary") -> dict[str, Any]:
    fields = asdict(summary)
    return {
        "run": fields.pop("id"),
        "job": fields.pop("job_id"),
        "dataset": fields.pop("dataset_name"),
        **fields,
    }


def _show_runs(found: "list[RunSummary]", as_json: bool) -> None:
    header = ("run", "method", "backbone", "data set", "protocol", "accuracy", "reference", "AUC", "tags")
    rows = (
        (
            run.id,
            run.method,
            run.settings.get("backbone"),
            run.dataset_name,
            run.protocol,
            run.accuracy,
            run.reference_accuracy,
            run.auc,
            ", ".join(run.tags),
        )
        for run in found
    )
    show([_run_json(run) for run in found] if as_json else None, table(header, rows, "No runs yet."), as_json)
