"""What runs and explanations find, as stored and as shown."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

FINAL = "final"
"""The model fitted on all cases."""


def fold_name(repeat: int, fold: int) -> str:
    return f"r{repeat}f{fold}"


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class Estimate(Result):
    """A metric with its 95% interval. An undefined one has no value, and `note` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


class Outcome(Result):
    """A run's figures, and all that a reviewer needs to read them."""

    classes: tuple[str, ...]
    positive: str
    split: str  # what was really held out together: patient, image, given or a column
    protocol: str  # such as "5 folds by patient, 2 repeats"
    cases: int
    patients: int | None
    left_out: dict[str, str] = {}  # reasons by case key
    metrics: dict[str, Estimate]  # per case: accuracy, balanced_accuracy, auc and more
    patient_metrics: dict[str, Estimate] = {}
    reference_metrics: dict[str, Estimate] = {}
    notes: tuple[str, ...] = ()


class Diagnosis(Result):
    """The verdict on one case."""

    predicted: str
    probabilities: dict[str, float]  # calibrated
    plausible: tuple[str, ...]  # the conformal set
    unfamiliar: bool
    refer: bool  # no confident diagnosis: unfamiliar, or not exactly one plausible class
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
