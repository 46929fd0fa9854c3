"""What a method provides, and what it is handed. Splits, metrics and calibration are not its job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pellucid.cache import ArrayCache
from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.progress import Progress

Rows = NDArray[np.intp]
Parts = Mapping[str, bytes]
"""A stored model: named byte strings, each read from the database only when it is looked up."""


class Checkpoints(Protocol):
    """Bytes that outlive a killed job, and are dropped when it ends."""

    def load(self, name: str) -> bytes | None: ...

    def save(self, name: str, content: bytes) -> None: ...


@dataclass(frozen=True)
class Workspace:
    cache: ArrayCache
    device: str = "cpu"
    checkpoints: Checkpoints | None = None


@dataclass(frozen=True)
class Task:
    """One model to fit. It holds training cases only."""

    name: str  # unique in the job and the same after a restart, so it can name a checkpoint
    cases: CaseSet
    labels: Rows  # indices into `classes`
    classes: tuple[str, ...]
    positive: int
    groups: Rows  # equal for cases that must stay together: a patient's, and duplicates
    inner: Sequence[tuple[Rows, Rows]]  # (train, validation) rows of `cases` that respect `groups`
    seed: int = 0
    parent: Parts | None = None  # the model of an earlier run to start from
    rehearsal: bool = False  # fitted only to predict once, for calibration: skip what only explains
    progress: Progress = field(default_factory=Progress)


@dataclass(frozen=True)
class Prediction:
    scores: NDArray[np.float64]  # (cases, classes); rows sum to 1
    predicted: Rows  # a class with the largest score: ties are the method's to break
    embedding: NDArray[np.float32]  # (cases, d), finite; finds similar cases and unfamiliar input
    cautions: Sequence[str] = ()  # if any, one per case and "" for none, such as a mismatch of scale


@dataclass(frozen=True)
class Validation:
    """Predictions for training rows, made by weights that were not fitted on them."""

    rows: Rows
    prediction: Prediction


@dataclass(frozen=True)
class LatticeSummary:
    part: str  # the part that holds the lattice's arrays
    objects: int
    attributes: int
    concepts: int


@dataclass(frozen=True)
class ChoquetIndex:
    """A Shapley value, or with `other` the interaction of a pair."""

    stage: str
    step: int
    criterion: str
    other: str | None
    value: float


@dataclass(frozen=True)
class SavedModel:
    """Equal parts are stored once: give a frozen backbone a part of its own, the same object each time."""

    parts: Parts
    lattice: LatticeSummary | None = None
    indices: Sequence[ChoquetIndex] = ()


class Model(Protocol):
    @property
    def validation(self) -> Validation | None:
        """Scores to calibrate on. With None, evaluation gets them by refitting on the inner splits."""

    def predict(self, cases: CaseSet) -> Prediction:
        """Works on cases that were never prepared, and never reads labels."""

    def embed(self, cases: CaseSet) -> NDArray[np.float32]:
        """The embedding that `predict` would give."""

    def inputs(self, cases: CaseSet) -> NDArray[np.floating[Any]]:
        """(cases, d) inputs of the method, NaN where missing, for the reference logistic regression."""

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        """The evidence for one case, for the method's view to show."""

    def save(self) -> SavedModel: ...


@dataclass(frozen=True)
class Fitted:
    """A model with what it was fitted on and what it held out."""

    name: str
    repeat: int
    model: Model
    task: Task
    held_out: CaseSet  # empty for the final model
    held_out_labels: Rows
    prediction: Prediction | None


class Method(Protocol):
    """Made as `Method(settings, workspace)`, once per job or per loaded run."""

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        """The cases that the method cannot take, by key, each with the reason."""

    def prepare(self, cases: CaseSet, parent: Parts | None, progress: Progress) -> None:
        """Do the slow work that depends on no label and no other case, such as running a frozen network.

        `parent` is given when every fit will start from that one model.
        """

    def fit(self, task: Task) -> Model: ...

    def load(self, parts: Parts) -> Model: ...

    def summarise(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        """The run's findings, for the method's view. They describe the models and change none."""
