"""What a study is given about an earlier run, and what it hands back to be stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pellucid.documents import Document
from pellucid.methods.protocol import Parts, Rows, SavedModel
from pellucid.results import HeldOut, Outcome


@dataclass(frozen=True)
class Ancestry:
    """The run that a study starts from."""

    trained_on: Mapping[str, NDArray[np.bool_]]
    """For each of its models, which of the study's cases belong to patients that it or its ancestors saw."""

    parts: Callable[[str], Parts]


@dataclass(frozen=True)
class TrainedModel:
    saved: SavedModel
    trained_on: Rows  # of the cases that the study was given
    parent: str | None = None  # the model of the earlier run that it started from


@dataclass(frozen=True)
class Study:
    outcome: Outcome
    predictions: list[HeldOut]
    findings: Document = field(default_factory=Document)
    models: dict[str, TrainedModel] = field(default_factory=dict)  # by `fold_name` and `FINAL`
