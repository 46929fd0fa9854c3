"""One explained case: the diagnosis and its confidence, the reason, and similar cases."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pellucid.methods import method_view
from pellucid.plots.blocks import Gallery, Photo, Table, Text
from pellucid.plots.style import NEUTRAL
from pellucid.reports.elements import Bars, Element, Facts, Phrase, Row, Verdict
from pellucid.reports.figures import SYNTHETIC, class_labels
from pellucid.reports.held_out import CaseHref, case_photo, no_href, probability_text
from pellucid.reports.record import utc_time
from pellucid.results import FINAL, Diagnosis
from pellucid.study.describing import format_estimate

if TYPE_CHECKING:
    from pellucid.store.reading import Explanation, Run

_MOST_VALUES = 10


def headline(diagnosis: Diagnosis) -> str:
    if diagnosis.unfamiliar:
        return "Unlike the training data: refer"
    return "Uncertain: refer" if diagnosis.refer else diagnosis.predicted


def _verdict(diagnosis: Diagnosis, labels: Mapping[str, Phrase], calibrated: bool) -> Verdict:
    title = headline(diagnosis)
    if diagnosis.unfamiliar:
        detail = "Check that this is the kind of case that the run was trained on."
        return Verdict("withheld", Phrase(title, aside="No diagnosis"), detail, Bars([]))
    bars = Bars(
        [
            (
                Phrase(
                    name,
                    colour=NEUTRAL if diagnosis.refer else labels[name].colour,
                    aside=probability_text(p),
                ),
                p,
            )
            for name, p in sorted(diagnosis.probabilities.items(), key=lambda item: -item[1])
        ]
    )
    if diagnosis.refer:
        detail = f"The model leans to {diagnosis.predicted}, but a person should decide."
        return Verdict("withheld", Phrase(title, aside="No confident diagnosis"), detail, bars)
    sure = probability_text(diagnosis.probabilities[diagnosis.predicted])
    detail = f"Probability {sure}. No other class is plausible." if calibrated else f"Raw score {sure}."
    return Verdict("confident", Phrase(title, colour=labels[title].colour, aside="Diagnosis"), detail, bars)


def finding(run: "Run", explanation: "Explanation") -> list[Element]:
    """The diagnosis and its reason, beside the case itself."""
    diagnosis = explanation.diagnosis
    reason = method_view(run.method).reason(run, explanation)
    if diagnosis.unfamiliar:
        why = Text(f"Not to be relied on, the model's own reasoning: {reason}", "caption")
    else:
        why = Text(reason, "finding")
    verdict = _verdict(diagnosis, class_labels(run.outcome), run.outcome.coverage is not None)
    notes = [Text(" ".join(diagnosis.notes), "caption")] if diagnosis.notes else []
    synthetic = [Text(SYNTHETIC, "note")] if run.summary.synthetic else []
    return [*synthetic, Row([[verdict, why, *notes], _the_case(run, explanation)])]


def _the_case(run: "Run", explanation: "Explanation") -> list[Element]:
    case = explanation.case
    photos = [Photo(run.preview(picture.pixels), picture.modality) for picture in case.pictures]
    inputs = {column.name for column in run.columns if column.role == "feature"}
    record = [(name, value) for name, value in case.values.items() if name in inputs]
    known = [("Patient", case.patient), ("Recorded label", case.label)]
    pairs = [(name, value) for name, value in known if value] + record[:_MOST_VALUES]
    elements: list[Element] = [Gallery(photos, per_row=min(len(photos), 2))] if photos else []
    if pairs:
        elements.append(Facts(pairs))
    if len(record) > _MOST_VALUES:
        elements.append(Text(f"And {len(record) - _MOST_VALUES:,} more values.", "caption"))
    return elements


def similar_cases(run: "Run", explanation: "Explanation", href: CaseHref = no_href) -> list[Element]:
    labels = class_labels(run.outcome)
    cases = [case for key in explanation.diagnosis.similar if (case := run.case(key))]
    if not cases:
        return [Text("There are none to show: the run's training cases have been deleted.", "caption")]
    photos, rows = [], []
    for case in cases:
        label = labels.get(case.label or "", Phrase(""))
        caption = Phrase(label, href=href(case.key), colour=label.colour, aside=case.key)
        if photo := case_photo(run, case, caption):
            photos += photo
        else:
            rows.append([Phrase(case.key, href=caption.href), case.patient, label])
    return [
        Text("The nearest training cases, each from another patient, with their recorded labels.", "caption"),
        *([Gallery(photos)] if photos else []),
        *([Table(["Case", "Patient", "Label"], rows)] if rows else []),
    ]


def reviews(explanation: "Explanation") -> list[Element]:
    rows = [
        [
            each.owner,
            f"{'Agrees:' if each.agrees else 'Corrects to'} {each.label}",
            each.note,
            utc_time(each.created),
        ]
        for each in explanation.feedback
    ]
    return [Table(["Reviewer", "Opinion", "Note", "When"], rows)] if rows else []


def about_the_model(run: "Run", explanation: "Explanation") -> list[Element]:
    which = "final model" if explanation.model == FINAL else "model that was not trained on this case"
    accuracy = format_estimate("accuracy", run.outcome.metrics["accuracy"])
    sentence = (
        f"Explained by the {which}, of run {run.id} ({run.settings.TITLE}, on {run.summary.dataset_name}). "
        f"The run's held-out accuracy was {accuracy}: {run.outcome.protocol}."
    )
    return [Text(sentence, "caption"), *(Text(warning, "warning") for warning in run.outcome.warnings)]
