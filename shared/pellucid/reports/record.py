"""What a reviewer asks of a run: how it was made, what could have leaked, and how much else was tried."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from pellucid.methods import method_view
from pellucid.plots.blocks import Cell, Table, Text
from pellucid.reports.elements import Bullets, Element, Facts, Heading, Phrase
from pellucid.study.describing import describe_protocol
from pellucid.wording import counted

if TYPE_CHECKING:
    from pellucid.store.reading import Run

NO_LEAKS = (
    "The audit found no patient on both sides of a supplied split, no duplicate images, and no input that "
    "gives the label away."
)


def utc_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%d %b %Y, %H:%M UTC")


def methods_paragraph(run: "Run") -> str:
    return f"{method_view(run.method).describe(run.trained)} {describe_protocol(run.outcome, run.settings)}"


def attempts(run: "Run") -> Text:
    tried, scorings = run.attempts.runs_trained, run.attempts.locked_scorings
    sentence = f"Runs trained on this data set and its versions so far, deleted ones included: {tried:,}."
    if scorings:
        sentence += f" Its locked test patients have been scored {counted(scorings, 'time')}."
    if tried > 1:
        sentence += " The best of many runs looks better than it is, so report this count with the figures."
    return Text(sentence, "note")


def audit(run: "Run") -> list[Element]:
    outcome, found = run.outcome, run.outcome.audit
    detail = "Leakage is anything that lets a model see its test cases, and so look better than it is."
    elements: list[Element] = [
        Heading("Leakage audit", detail),
        Bullets(found.findings) if found.findings else Text(NO_LEAKS),
    ]
    if found.examples:
        elements.append(
            Table(["Cases that are copies of one image"], [[", ".join(k)] for k in found.examples])
        )
    if outcome.left_out_counts:
        elements += [
            Heading("Cases left out"),
            Table(["Reason", "Cases"], list(outcome.left_out_counts.items())),
            Table(["Case", "Reason"], list(outcome.left_out.items())[:50]),
        ]
    return elements


def setting_cell(value: Any) -> Cell:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or None
    if isinstance(value, str) and "\n" in value:
        return f"a file of {counted(len(value.splitlines()), 'line')}"
    return value if value is None or isinstance(value, bool) else str(value)


def settings(run: "Run") -> list[Element]:
    fields = type(run.settings).model_fields
    rows = [
        [name, setting_cell(value), Phrase("", aside=(fields[name].description or "").replace("`", ""))]
        for name, value in run.summary.settings.items()
        if name in fields
    ]
    return [Heading("Settings"), Table(["Setting", "Value", "Meaning"], rows)]


def provenance(run: "Run") -> list[Element]:
    summary, made = run.summary, run.provenance
    pairs: list[tuple[str, Cell]] = [
        ("Made", f"by {summary.owner} on {utc_time(summary.created)}"),
        ("Data set", summary.dataset_name + ("" if summary.dataset_id else " (deleted)")),
        ("Data hash", summary.data_hash),
        ("Protocol", summary.protocol),
        ("Device", made["device"]),
        ("Time taken", f"{made['seconds']:,.1f} s"),
        ("Versions", ", ".join(f"{name} {version}" for name, version in made["versions"].items())),
    ]
    if parent := made.get("parent"):
        pairs.insert(1, ("Evaluates" if summary.kind == "evaluate" else "Started from", f"run {parent}"))
    return [Heading("Provenance"), Facts(pairs)]
