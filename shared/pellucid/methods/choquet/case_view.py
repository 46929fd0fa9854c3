"""One case's contributions, on pages and in reports."""

from collections.abc import Sequence

from pellucid.choquet.degrees import NEUTRAL as NO_EVIDENCE
from pellucid.methods.choquet.evidence import ChoquetEvidence, Contribution
from pellucid.plots import choquet as plots
from pellucid.plots.blocks import Block, Cell, Chart, Table, Text
from pellucid.plots.style import NEUTRAL, class_colours
from pellucid.wording import listed

_NAMED = 3
_NOTICEABLE = 0.0005


def contribution_reason(evidence: ChoquetEvidence, classes: Sequence[str], predicted: str) -> str:
    label = classes.index(predicted)
    if all(one.missing for one in evidence.contributions):
        return (
            "The case has no usable value for any criterion that the model kept, so this diagnosis rests on "
            f"no evidence. Give {_listed(evidence.contributions, values=False)}."
        )
    ranked = sorted(evidence.contributions, key=lambda one: -one.push(label))
    support = [one for one in ranked if one.push(label) > _NOTICEABLE][:_NAMED]
    against = [one for one in reversed(ranked) if one.push(label) < -_NOTICEABLE][:1]
    missing = [one for one in ranked if one.missing]
    sentences = [
        f"The strongest evidence for {predicted} comes from {_listed(support)}."
        if support
        else f"No criterion speaks for {predicted}: the score of {evidence.scores[label]:.2f} only just "
        "allows it."
    ]
    if against:
        sentences.append(f"The most against it comes from {_listed(against)}.")
    if missing:
        sentences.append(f"There was no usable value for {_listed(missing, values=False)}.")
    return " ".join(sentences)


def contribution_blocks(
    evidence: ChoquetEvidence, classes: Sequence[str], positive: str, predicted: str
) -> list[Block]:
    """With two classes, the positive one's score is shown. With more, the predicted one's."""
    subject = positive if len(classes) == 2 else predicted
    label, colours = classes.index(subject), class_colours(classes, positive)
    other = next(name for name in classes if name != subject)
    score = evidence.scores[label]
    ranked = sorted(evidence.contributions, key=lambda one: -abs(one.push(label)))

    finding = f"The score for {subject} is {score:.3f}, on a scale from 0 to 1."
    if evidence.cut_off is not None:
        finding += f" The model calls a case {subject} from {evidence.cut_off:.3f} up."
    elif len(classes) > 2:
        others = (
            f"{name} {value:.3f}"
            for name, value in zip(classes, evidence.scores, strict=True)
            if name != subject
        )
        finding += f" The others: {', '.join(others)}."
    figure = plots.contribution_waterfall(
        [f"{one.criterion}: {one.value}" for one in ranked],
        [one.push(label) for one in ranked],
        subject,
        (colours[subject], colours[other] if len(classes) == 2 else NEUTRAL),
        evidence.cut_off,
    )
    header = ["Criterion", "Value", "Confidence", "Weight", "Contribution", "Move", "What it measures"]
    rows: list[list[Cell]] = [
        [
            one.criterion,
            one.value,
            *_rounded(one.degrees[label], one.weights[label], one.amount(label), one.push(label)),
            one.meaning,
        ]
        for one in ranked
    ]
    rows.append(["Score", "", None, 1.0, *_rounded(score, score - NO_EVIDENCE), ""])
    width = len(header) if any(one.meaning for one in ranked) else len(header) - 1
    return [
        Text(finding, "finding"),
        Chart(figure),
        Text(
            "The score starts at 0.5, where no criterion says anything, and each bar moves it. "
            "A missing value moves it nowhere.",
            "caption",
        ),
        Table(header[:width], [row[:width] for row in rows]),
        Text(
            f"Confidence is how far a criterion's value lies towards {subject}, from 0 to 1: 0.5 is neutral. "
            "Its weight in this case depends on which others agree with it. A contribution is confidence "
            "times weight, and the contributions add up to the score exactly. A move is the bar above: what "
            "the criterion adds beyond a neutral value.",
            "caption",
        ),
    ]


def _rounded(*numbers: float) -> list[float]:
    return [round(number, 4) for number in numbers]


def _listed(contributions: Sequence[Contribution], values: bool = True) -> str:
    names = [
        f"{one.criterion} ({one.value})" if values and not one.meaning else one.criterion
        for one in contributions
    ]
    return listed(names)
