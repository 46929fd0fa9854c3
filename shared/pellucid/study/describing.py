"""An outcome in words, for pages, reports and the command line."""

from dataclasses import dataclass

from pellucid.methods.settings import RunSettings
from pellucid.results import Difference, Estimate, Outcome
from pellucid.wording import counted, listed, percent

PATIENT_RULE = (
    "Per patient, a patient counts once for each label that they have, and is given the class predicted "
    "for most of their cases with that label; mean probability settles a tie."
)


@dataclass(frozen=True)
class Term:
    title: str
    meaning: str  # {positive} stands for the positive class


METRICS = {
    "accuracy": Term("Accuracy", "The share of cases given the right class."),
    "balanced_accuracy": Term("Balanced accuracy", "Accuracy within each class, averaged over the classes."),
    "sensitivity": Term("Sensitivity", "The share of {positive} cases that were found."),
    "specificity": Term("Specificity", "The share of the other cases that were not called {positive}."),
    "ppv": Term("PPV", "Positive predictive value: the share of cases called {positive} that really are."),
    "npv": Term(
        "NPV", "Negative predictive value: the share of cases not called {positive} that really are not."
    ),
    "precision": Term("Precision", "PPV; with more than two classes, its average over the classes."),
    "recall": Term("Recall", "Sensitivity; with more than two classes, its average over the classes."),
    "f1": Term("F1", "The harmonic mean of precision and recall; with more than two classes, its average."),
    "auc": Term(
        "AUC", "How often a case of a class scores higher for it than another case does. 0.5 is chance."
    ),
    "loss": Term("Loss", "Cross-entropy: it punishes confident mistakes. Lower is better."),
}


def format_estimate(metric: str, estimate: Estimate) -> str:
    """Such as `94.5% (83.1 to 98.2)`, `0.97 (0.88 to 0.99)` or `undefined`."""
    if estimate.value is None:
        return "undefined"
    scale, digits, unit = (1, 3, "") if metric in ("auc", "loss") else (100, 1, "%")
    sign = "+" if isinstance(estimate, Difference) else ""
    value, low, high = (
        None if number is None else f"{scale * number:{sign}.{digits}f}"
        for number in (estimate.value, estimate.low, estimate.high)
    )
    unit = " points" if sign and unit else unit
    return f"{value}{unit} ({low} to {high})" if low and high else f"{value}{unit}"


def format_p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def describe_difference(accuracy: Difference, first: str, second: str) -> str:
    if accuracy.p_value is None:
        return accuracy.note
    verdict = "More than chance would explain." if accuracy.p_value < 0.05 else "Chance could explain that."
    gap = format_estimate("accuracy", accuracy)
    return f"Accuracy of {first} minus that of {second}: {gap}, {format_p(accuracy.p_value)}. {verdict}"


def describe_protocol(outcome: Outcome, settings: RunSettings) -> str:
    """The evaluation's sentences in a methods paragraph."""
    who = counted(outcome.cases, "case")
    if outcome.patients:
        who += f" from {counted(outcome.patients, 'patient')}"
    sentences = [
        f"The classes were {listed(outcome.classes, 30)}, with {outcome.positive} as the positive class."
    ]
    if outcome.folds:
        sentences += [f"Predictions for {who} were made by models that held them out: {outcome.protocol}."]
        sentences += _training_sentences(outcome, settings)
    else:
        sentences.append(
            f"The final model was applied unchanged to {who} of another data set, without any case of a "
            "patient whom it was known to have trained on."
        )
    if left_out := sum(outcome.left_out_counts.values()):
        sentences.append(f"This leaves out {counted(left_out, 'case')}.")
    pooling = (
        "pooled over folds and averaged over repeats"
        if outcome.repeats > 1
        else "pooled over all held-out cases"
    )
    sentences.append(
        f"Metrics are {pooling}. The 95% intervals come from a Bayesian bootstrap of whole "
        f"{'patients' if outcome.patients else 'cases'}, with a mid-p correction for small samples."
    )
    if outcome.patient_metrics:
        sentences.append(PATIENT_RULE)
    if outcome.permutation_p is not None:
        sentences.append(
            f"Balanced accuracy was tested against chance by repeating the study "
            f"{settings.permutations:,} times "
            f"with shuffled labels ({format_p(outcome.permutation_p)})."
        )
    return " ".join([*sentences, *outcome.warnings])


def _training_sentences(outcome: Outcome, settings: RunSettings) -> list[str]:
    copies = ", and copies of an image were kept together" if settings.group_duplicates else ""
    sentences = [
        f"Every step was fitted on training cases alone, with up to {settings.inner_folds} inner folds "
        f"(seed {settings.seed}){copies if outcome.split in ('patient', 'image') else ''}.",
        "The reference was an L2-regularised logistic regression on the same inputs and folds, with its "
        "penalty chosen on the inner folds.",
    ]
    if outcome.coverage is not None:
        promise = "" if outcome.guaranteed else ", without a guarantee"
        sentences.append(
            "Probabilities were calibrated by temperature scaling, "
            "and class-conditional conformal sets aimed at "
            f"{percent(outcome.coverage)} coverage{promise}."
        )
    if settings.target_sensitivity is not None:
        sentences.append(
            f"The decision threshold was fitted in the training folds for "
            f"{percent(settings.target_sensitivity)} "
            "sensitivity."
        )
    return sentences
