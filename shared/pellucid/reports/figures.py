"""A run's figures: the finding, the metrics and the confusion matrix."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from pellucid.plots.blocks import Chart, Stat, Stats, Table, Text
from pellucid.plots.style import class_colours
from pellucid.reports.elements import Confusion, Element, Facts, Heading, Phrase, Row
from pellucid.results import Estimate, Outcome
from pellucid.study.describing import METRICS, PATIENT_RULE, describe_difference, format_estimate, format_p
from pellucid.wording import counted, percent

if TYPE_CHECKING:
    from pellucid.store.reading import Run

SYNTHETIC = "Synthetic data: these cases were generated, and say nothing about real patients."
_REFERENCE = "The reference is a plain logistic regression on the same inputs and folds."
_GLOSSES = {
    "accuracy": "right answers",
    "sensitivity": "{positive} cases found",
    "specificity": "other cases cleared",
    "balanced_accuracy": "classes weigh the same",
    "f1": "few misses and false calls",
    "auc": "ranking; 0.5 is chance",
}
_INTERVALS = "Brackets give the 95% interval: the range in which the true figure probably lies."


def class_labels(outcome: Outcome) -> dict[str, Phrase]:
    colours = class_colours(outcome.classes, outcome.positive)
    return {name: Phrase(name, colour=colour) for name, colour in colours.items()}


def estimate_cell(metric: str, estimate: Estimate | None) -> Phrase | None:
    if estimate is None:
        return None
    value, bracket, interval = format_estimate(metric, estimate).replace(" ", "\xa0").partition("\xa0(")
    return Phrase(value, aside=bracket.strip() + interval or estimate.note)


def cautions(run: "Run") -> list[Element]:
    """What must stand wherever the run's figures do."""
    synthetic = [Text(SYNTHETIC, "note")] if run.summary.synthetic else []
    return [*synthetic, *(Text(warning, "warning") for warning in run.outcome.warnings)]


def finding(outcome: Outcome) -> list[Element]:
    who = counted(outcome.cases, "case")
    if outcome.patients:
        who += f" from {counted(outcome.patients, 'patient')}"
    accuracy = format_estimate("accuracy", Estimate(value=outcome.metrics["accuracy"].value))
    elements: list[Element] = [
        Text(
            f"The model was right on {accuracy} of {who}, each judged by a model not trained on it.",
            "finding",
        )
    ]
    middle = ("sensitivity", "specificity") if len(outcome.classes) == 2 else ("balanced_accuracy", "f1")
    elements.append(Stats([_stat(outcome, metric) for metric in ("accuracy", *middle, "auc")]))
    sentences = []
    if versus := outcome.versus_reference.get("accuracy"):
        sentences += [_REFERENCE, describe_difference(versus, "this method", "the reference")]
    if outcome.permutation_p is not None:
        sentences.append(f"Against shuffled labels, {format_p(outcome.permutation_p)}.")
    return [*elements, Text(" ".join(sentences), "caption")] if sentences else elements


def _stat(outcome: Outcome, metric: str) -> Stat:
    cell = estimate_cell(metric, outcome.metrics[metric]) or Phrase("")
    lines = [f"95% interval {cell.aside[1:-1]}" if cell.aside.startswith("(") else cell.aside]
    if reference := estimate_cell(metric, outcome.reference_metrics.get(metric)):
        lines.append(f"Reference {reference}")
    title = Phrase(METRICS[metric].title, aside=_GLOSSES[metric].format(positive=outcome.positive))
    return Stat(title, str(cell), "\n".join(lines))


def confusion(
    outcome: Outcome, href: Callable[[int, int], str] | None = None, chosen: tuple[int, int] | None = None
) -> list[Element]:
    """`href` gives the address of the cases of a true and a predicted class."""
    counts = outcome.confusion
    filled = [(row, column) for row, line in enumerate(counts) for column, count in enumerate(line) if count]
    detail = "Right answers lie on the diagonal."
    if outcome.repeats > 1:
        detail += f" Counts are summed over {outcome.repeats} repeats."
    if href:
        detail += " Click a cell to see its cases."
    hrefs = {place: href(*place) for place in filled} if href else {}
    matrix = Confusion(list(class_labels(outcome).values()), counts, hrefs, chosen)
    return [Heading("Confusion matrix", detail), matrix]


def overview(run: "Run", href: Callable[[int, int], str] | None = None) -> list[Element]:
    outcome = run.outcome
    matrix, referrals = confusion(outcome, href), _referrals(outcome)
    middle: Sequence[Element] = [Row([matrix, referrals])] if len(outcome.classes) < 4 else matrix + referrals
    notes = [Text(note, "note") for note in outcome.notes]
    return [
        *finding(outcome),
        *_beside_parent(run),
        *middle,
        *_all_metrics(outcome),
        *_by_class(outcome),
        *notes,
    ]


def _beside_parent(run: "Run") -> list[Element]:
    """Such as a network's own figures beside those of the lattice built on it."""
    if run.parent is None:
        return []
    metrics = ("accuracy", "balanced_accuracy", "auc")
    rows = [
        [
            f"{each.id}: {each.settings.TITLE}",
            each.summary.dataset_name,
            each.summary.protocol,
            *(estimate_cell(metric, each.outcome.metrics.get(metric)) for metric in metrics),
        ]
        for each in (run, run.parent)
    ]
    origin = "it evaluates" if run.summary.kind == "evaluate" else "it started from"
    header = ["Run", "Data set", "Held out", *(METRICS[metric].title for metric in metrics)]
    return [Heading(f"Beside the run that {origin}", _INTERVALS), Table(header, rows)]


def _referrals(outcome: Outcome) -> list[Element]:
    titles = {
        "referred": "Referred to a person",
        "unfamiliar": "Of all cases, unlike the training data",
        "accuracy_unreferred": "Accuracy on those not referred",
    }
    pairs = [(title, estimate_cell(name, outcome.referral.get(name))) for name, title in titles.items()]
    pairs += [
        (f"True class kept as plausible, {name}", estimate_cell("coverage", estimate))
        for name, estimate in outcome.class_coverage.items()
    ]
    if outcome.coverage is None:
        promise = Text("The run was not calibrated, so only unfamiliar cases are referred.", "caption")
    elif outcome.guaranteed:
        promise = Text(
            f"The aim is to keep the true class in {percent(outcome.coverage)} of cases.", "caption"
        )
    else:
        promise = Text(
            f"The aim is to keep the true class in {percent(outcome.coverage)} of cases, but there is no "
            "guarantee of it on these patients.",
            "warning",
        )
    detail = "A case is referred when another class stays plausible, or when it is unlike the training data."
    return [Heading("When the model is unsure", detail), Facts(pairs), promise]


def _all_metrics(outcome: Outcome) -> list[Element]:
    offered = {
        "Per case": outcome.metrics,
        "Per patient": outcome.patient_metrics,
        "Reference, per case": outcome.reference_metrics,
    }
    columns = {title: estimates for title, estimates in offered.items() if estimates}
    rows = [
        [
            term.title,
            *(estimate_cell(metric, estimates.get(metric)) for estimates in columns.values()),
            Phrase("", aside=term.meaning.format(positive=outcome.positive)),
        ]
        for metric, term in METRICS.items()
        if metric in outcome.metrics
    ]
    heading = Heading("All metrics", f"The positive class is {outcome.positive}. {_INTERVALS}")
    rule = [Text(PATIENT_RULE, "caption")] if outcome.patient_metrics else []
    return [heading, Table(["Metric", *columns, "Meaning"], rows), *rule]


def _by_class(outcome: Outcome) -> list[Element]:
    if len(outcome.classes) < 3:
        return []
    labels, shown = class_labels(outcome), ("sensitivity", "specificity", "ppv", "npv", "f1", "auc")
    rows = [[labels[name], *metric_cells(found, shown)] for name, found in outcome.class_metrics.items()]
    table = Table(["Class", *(METRICS[metric].title for metric in shown)], rows)
    return [Heading("Each class against the rest"), table]


def metric_cells(estimates: Mapping[str, Estimate], metrics: Sequence[str]) -> list[Phrase | None]:
    return [estimate_cell(metric, estimates.get(metric)) for metric in metrics]


def curves(run: "Run") -> list[Element]:
    from pellucid.plots.metrics import calibration_figure, precision_recall_figure, roc_figure

    drawn = [
        ("ROC", "Cases found against false alarms, at every threshold. Top left is best.", roc_figure),
        (
            "Precision and recall",
            "How often a call is right, as more of the cases are found. Top right is best.",
            precision_recall_figure,
        ),
        (
            "Calibration",
            "Whether 80% sure means right 80% of the time. Points on the diagonal say yes.",
            calibration_figure,
        ),
    ]
    return [Row([[Heading(*text), Chart(draw(run.outcome, run.predictions))] for *text, draw in drawn])]
