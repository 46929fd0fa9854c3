"""The files of a run's export, and the printable report on one case."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

from pellucid.methods import method_view
from pellucid.plots.blocks import Text
from pellucid.reports import diagnosis, figures, held_out, record
from pellucid.reports.elements import Element
from pellucid.reports.markup import STYLE, elements_html, templates
from pellucid.spreadsheets import csv_text

if TYPE_CHECKING:
    from pellucid.store.reading import Explanation, Run

RESEARCH_ONLY = "For research use only. Not for diagnosis or treatment."


def export_files(run: "Run") -> Mapping[str, str]:
    """An evaluation has no tables of the method's own: those belong to the run that it evaluates."""
    own = method_view(run.method).export_files(run) if run.trained is run else {}
    return {
        "report.html": run_report(run),
        "predictions.csv": _predictions_csv(run),
        "metrics.json": _metrics_json(run),
        **own,
    }


def run_title(run: "Run") -> str:
    summary = run.summary
    if summary.kind == "evaluate":
        return f"Evaluation of run {run.trained.id} on {summary.dataset_name}"
    return f"{run.settings.TITLE} on {summary.dataset_name}"


def run_report(run: "Run") -> str:
    own = method_view(run.method).run_sections(run.trained)
    whose = "" if run.trained is run else f" (run {run.trained.id})"
    sections: list[tuple[str, Sequence[Element]]] = [
        ("Results", [*figures.cautions(run), *figures.overview(run), record.attempts(run)]),
        ("Curves", figures.curves(run)),
        ("Mistakes", held_out.mistakes(run)),
        *((section.title + whose, section.blocks()) for section in own),
        ("Audit", record.audit(run)),
        ("Methods", [Text(record.methods_paragraph(run)), *record.settings(run), *record.provenance(run)]),
    ]
    return _report("run", run_title(run), f"Run {run.id} · {run.summary.protocol}", sections)


def case_report(explanation: "Explanation") -> str:
    run = explanation.run
    own = method_view(run.method).case_sections(run, explanation)
    sections: list[tuple[str, Sequence[Element]]] = [
        ("Finding", diagnosis.finding(run, explanation)),
        *((section.title, section.blocks()) for section in own),
        ("Similar cases", diagnosis.similar_cases(run, explanation)),
        ("Reviews", diagnosis.reviews(explanation)),
        ("The model", diagnosis.about_the_model(run, explanation)),
    ]
    when = record.utc_time(explanation.record.created)
    made = f"Explanation {explanation.id} · {explanation.record.owner} · {when}"
    return _report("case", f"Case {explanation.case.key}", made, sections)


def _report(
    kind: Literal["run", "case"], title: str, subtitle: str, sections: Sequence[tuple[str, Sequence[Element]]]
) -> str:
    from plotly.offline import get_plotlyjs

    bodies = [(heading, elements_html(elements)) for heading, elements in sections if elements]
    has_charts = any('<div class="chart">' in body for _, body in bodies)
    return templates.get_template("report.html").render(
        kind=kind,
        title=title,
        subtitle=subtitle,
        sections=bodies,
        style=STYLE,
        plotly=get_plotlyjs() if has_charts else "",
        research_only=RESEARCH_ONLY,
        written=record.utc_time(time.time()),
    )


def _predictions_csv(run: "Run") -> str:
    columns = ("case", "patient", "repeat", "fold", "label", "predicted", "reference")
    rows = ([*(getattr(each, name) for name in columns), *each.probabilities] for each in run.predictions)
    return csv_text([*columns, *(f"p_{name}" for name in run.outcome.classes)], rows)


def _metrics_json(run: "Run") -> str:
    summary = run.summary
    content = {
        "run": run.id,
        "kind": summary.kind,
        "method": run.method,
        "dataset": summary.dataset_name,
        "data_hash": summary.data_hash,
        "synthetic": summary.synthetic,
        **run.outcome.model_dump(mode="json"),
        "attempts": asdict(run.attempts),
        "settings": summary.settings,
        "provenance": run.provenance,
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
