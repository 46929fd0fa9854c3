"""Commands that diagnose cases."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pellucid.cli.terminal import AsJson, Detach, RunId, open_client, pairs, show, show_queued, wait

if TYPE_CHECKING:
    from pellucid.store.reading import Explanation

commands = typer.Typer()


@commands.command()
def explain(
    run: RunId,
    path: Annotated[Path | None, typer.Argument(metavar="[IMAGE | MANIFEST]", show_default=False)] = None,
    case: Annotated[str | None, typer.Option(metavar="KEY", help="A case of the run's data set.")] = None,
    box: Annotated[str | None, typer.Option(metavar="T,L,B,R", help="A box around the lesion.")] = None,
    mask: Annotated[Path | None, typer.Option(metavar="FILE", help="The lesion's mask.")] = None,
    modality: Annotated[
        str | None, typer.Option(help="The image's modality, if the run has several.")
    ] = None,
    spacing_mm: Annotated[
        float | None, typer.Option(help="Pixel size, if the file does not state it.")
    ] = None,
    value: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="From the record, or a corrected word.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For the method's maps.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Write a printable report.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Diagnose a case and give the reason. A manifest may hold several."""
    client = open_client()
    corners = None
    if box is not None:
        from pellucid.data import parse_box

        corners = parse_box(box)
    jobs = client.submit_explanations(
        run,
        path,
        case=case,
        box=corners,
        mask=mask,
        modality=modality,
        spacing_mm=spacing_mm,
        values=dict(pairs("--value", value)),
        options=dict(pairs("--option", option)),
    )
    if detach:
        return show_queued(client, jobs, as_json)
    found = [client.explanation(wait(client, job).explanation_id or 0) for job in jobs]
    values = [_explanation_json(explanation) for explanation in found]
    if out is not None:
        out.parent.mkdir(parents=True, exist_ok=True)
        for number, (explanation, item) in enumerate(zip(found, values, strict=True), 1):
            target = out if len(found) == 1 else out.with_stem(f"{out.stem}-{number}")
            target.write_text(client.case_report(explanation), encoding="utf-8")
            item["report"] = str(target)
    return show(
        values[0] if len(values) == 1 else values, (line for item in values for line in _lines(item)), as_json
    )


@commands.command()
def predict(
    run: RunId,
    path: Annotated[Path, typer.Argument(help="A folder, zip, manifest or table. It needs no labels.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv")],
    spacing_mm: Annotated[float | None, typer.Option(help="Pixel size, where files do not state it.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Diagnose many cases into a CSV file. After --detach, fetch it with `pellucid jobs JOB --out FILE`."""
    client = open_client()
    job = client.submit_prediction(run, path, spacing_mm=spacing_mm)
    if detach:
        return show_queued(client, [job], as_json)
    client.save_predictions(wait(client, job), out)
    return show({"job": job.id, "out": str(out)}, [f"Wrote {out}."], as_json)


def _explanation_json(explanation: "Explanation") -> dict[str, Any]:
    names = {"explanation": explanation.id, "run": explanation.run.id, "case": explanation.case.key}
    return (
        names
        | {"model": explanation.model, "reason": explanation.reason}
        | explanation.diagnosis.model_dump()
    )


def _lines(item: dict[str, Any]) -> Iterator[str]:
    leaning = f"{item['predicted']} ({item['probabilities'][item['predicted']]:.0%})"
    if item["unfamiliar"]:
        yield f"{item['case']}: unlike the training data, so no diagnosis is given."
    else:
        yield f"{item['case']}: {f'uncertain: refer. It leans to {leaning}' if item['refer'] else leaning}."
    yield item["reason"]
    yield from item["notes"]
    if "report" in item:
        yield f"Wrote {item['report']}."
