"""What runs and explanations find, as stored and as shown."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

FINAL = "final"
"""The model fitted on all cases."""


def fold_name(repeat: int, fold: int) -> str:
    return f"r{repeat}f{fold}"


def repeat_of(name: str) -> int:
    """The repeat in a `fold_name`."""
    return int(name[1:].partition("f")[0])


def model_title(name: str) -> str:
    """What a page calls a model."""
    if not (found := re.fullmatch(r"r(\d+)f(\d+)", name)):
        return f"{name.capitalize()} model"
    repeat, fold = (int(number) + 1 for number in found.groups())
    return f"Repeat {repeat}, fold {fold}" if repeat > 1 else f"Fold {fold}"


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class Estimate(Result):
    """A metric with its 95% interval. An undefined one has no value, and `note` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


class Difference(Estimate):
    """One metric minus another on the same patients, with the two-sided p-value for no difference."""

    p_value: float | None = None


class Audit(Result):
    """Ways in which a data set could make a model look better than it is. `findings` puts them in words."""

    findings: tuple[str, ...] = ()
    test_cases: int = 0  # of the supplied split
    test_cases_of_training_patients: int = 0
    test_cases_copied_from_training: int = 0
    exact_duplicates: int = 0  # cases with the same pixels as an earlier case
    near_duplicates: int = 0  # further cases that are a flip, resize or re-save of an earlier one
    duplicates_across_patients: int = 0  # sets of copies, here and below
    duplicates_across_labels: int = 0
    examples: tuple[tuple[str, ...], ...] = ()  # case keys of the first few sets of copies, gravest first
    revealing_columns: tuple[str, ...] = ()


class Outcome(Result):
    """A run's figures, and all that a reviewer needs to read them."""

    classes: tuple[str, ...]
    positive: str
    split: str  # what was really held out together: patient, image, given or a column
    protocol: str  # such as "5 folds by patient, 2 repeats"
    cases: int
    patients: int | None
    left_out: dict[str, str] = {}  # reasons by case key, for the first few cases of each reason
    left_out_counts: dict[str, int] = {}  # by reason
    metrics: dict[str, Estimate]  # per case: accuracy, balanced_accuracy, auc and more
    patient_metrics: dict[str, Estimate] = {}
    reference_metrics: dict[str, Estimate] = {}
    notes: tuple[str, ...] = ()
    warnings: tuple[
        str, ...
    ] = ()  # why the figures may flatter the model: show them wherever the figures show
    repeats: int = 1
    folds: int = 0  # models in each repeat; 0 for an evaluation on another data set
    training_only: int = 0  # cases that were trained on and never held out
    class_metrics: dict[str, dict[str, Estimate]] = {}  # each class against the rest
    versus_reference: dict[str, Difference] = {}  # the method minus its reference
    confusion: tuple[tuple[int, ...], ...] = ()  # true class by predicted class, summed over repeats
    coverage: float | None = None  # what the conformal sets aim for; None when not calibrated
    guaranteed: bool = False  # whether that coverage can be promised
    class_coverage: dict[str, Estimate] = {}  # how often the sets did hold the true class
    referral: dict[str, Estimate] = {}  # shares `referred` and `unfamiliar`, and `accuracy_unreferred`
    permutation_p: float | None = None
    audit: Audit = Audit()


class Diagnosis(Result):
    """The verdict on one case."""

    predicted: str
    probabilities: dict[str, float]  # calibrated
    plausible: tuple[str, ...]  # the conformal set
    unfamiliar: bool
    refer: bool  # no confident diagnosis: unfamiliar, or the prediction is not the one plausible class
    similar: tuple[str, ...] = ()  # keys of the nearest training cases, of different patients
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class HeldOut:
    """One case's prediction by a model that never saw its group."""

    case: str
    patient: str | None
    group: int  # the unit of intervals and tests
    repeat: int
    fold: int
    label: str
    predicted: str
    reference: str
    probabilities: tuple[float, ...]  # in the order of the outcome's classes
    plausible: tuple[str, ...]
    unfamiliar: bool

    @property
    def refer(self) -> bool:
        return self.unfamiliar or self.plausible != (self.predicted,)
