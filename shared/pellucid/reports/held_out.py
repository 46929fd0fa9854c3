"""Lists of held-out cases: with their pictures where they have any."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pellucid.cases import Case
from pellucid.plots.blocks import Gallery, Photo, Table, Text
from pellucid.reports.elements import Element, Heading, Phrase
from pellucid.reports.figures import class_labels
from pellucid.results import HeldOut, Outcome
from pellucid.wording import counted

if TYPE_CHECKING:
    from pellucid.store.reading import Run

CaseHref = Callable[[str], str]
_MISTAKES = 12


def no_href(key: str) -> str:
    return ""


def probability_text(probability: float) -> str:
    """Never 0% or 100%, which no model can know."""
    if probability > 0.995:
        return ">99%"
    return "<1%" if probability < 0.005 else f"{probability:.0%}"


def _confidence(outcome: Outcome, prediction: HeldOut) -> float:
    return prediction.probabilities[outcome.classes.index(prediction.predicted)]


def most_confident(run: "Run", keep: Callable[[HeldOut], bool]) -> list[HeldOut]:
    """Each case once, in its most confident repeat."""
    ranked = sorted(filter(keep, run.predictions), key=lambda each: -_confidence(run.outcome, each))
    first: dict[str, HeldOut] = {}
    for prediction in ranked:
        first.setdefault(prediction.case, prediction)
    return list(first.values())


def case_photo(run: "Run", case: Case | None, caption: Phrase) -> list[Photo]:
    """Empty for a case that is deleted, or is a row of a table."""
    return [Photo(run.preview(case.pictures[0].pixels), caption)] if case and case.pictures else []


def case_list(run: "Run", predictions: Sequence[HeldOut], href: CaseHref = no_href) -> list[Element]:
    labels = class_labels(run.outcome)
    photos, rows = [], []
    for each in predictions:
        case, sure = run.case(each.case), probability_text(_confidence(run.outcome, each))
        address = href(each.case) if case else ""
        said = f"Truly {each.label}. Called {each.predicted}, {sure}{', but referred' if each.refer else ''}."
        caption = Phrase(each.case, href=address, colour=labels[each.label].colour, aside=said)
        if photo := case_photo(run, case, caption):
            photos += photo
        else:
            key = Phrase(each.case, href=address, aside="" if case else "deleted")
            rows.append([key, each.patient, labels[each.label], labels[each.predicted], sure, each.refer])
    header = ["Case", "Patient", "True class", "The model said", "Probability", "Referred"]
    return [*([Gallery(photos)] if photos else []), *([Table(header, rows)] if rows else [])]


def mistakes(run: "Run", href: CaseHref = no_href) -> list[Element]:
    wrong = most_confident(run, lambda each: each.predicted != each.label)
    if not wrong:
        return [Text("The model made no mistake on the held-out cases.", "note")]
    detail = (
        f"{counted(len(wrong), 'case')} went wrong. A confident mistake may be a wrong label, a poor "
        "image, or a kind of case that the training data lacks."
    )
    return [Heading("Most confident mistakes", detail), *case_list(run, wrong[:_MISTAKES], href)]
