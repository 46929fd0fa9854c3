"""The record of a selection: every step's criteria, indices and rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pellucid.choquet.capacity import Floats
from pellucid.documents import Document

Stop = Literal["few", "all-important", "rate-fell", "size"]
"""Fewer than three were left; none was below 1/n; the rate fell; the size asked for was reached."""


@dataclass(frozen=True)
class Step:
    """One capacity. Criteria are indices into `Selection.names`."""

    criteria: Sequence[int]
    shapley: Floats
    interactions: Floats
    rate: float  # share recognised
    loss: float  # log loss, with classes weighted equally


@dataclass(frozen=True)
class Stage:
    """One backward elimination. Steps after `chosen` were tried and taken back."""

    name: str
    steps: Sequence[Step]
    chosen: int
    stop: Stop

    @property
    def kept(self) -> Sequence[int]:
        return self.steps[self.chosen].criteria


@dataclass(frozen=True)
class Selection:
    names: Sequence[str]  # of all criteria offered
    screened: Sequence[int]  # those that passed screening
    stages: Sequence[Stage]
    final: Step  # the classifier's own capacity

    @property
    def kept(self) -> Sequence[int]:
        return self.final.criteria

    def to_document(self) -> Document:
        steps = [*(step for stage in self.stages for step in stage.steps), self.final]
        stages = [[stage.name, len(stage.steps), stage.chosen, stage.stop] for stage in self.stages]
        data = {
            "names": list(self.names),
            "screened": list(self.screened),
            "stages": stages,
            "steps": [[list(step.criteria), step.rate, step.loss] for step in steps],
        }
        # Each step's table has the Shapley values on the diagonal that interactions leave empty.
        tables = [(step.interactions + np.diag(step.shapley)).ravel() for step in steps]
        return Document(data, {"indices": np.concatenate(tables)})

    @classmethod
    def from_document(cls, document: Document) -> "Selection":
        data, start, steps = document.data, 0, []
        for criteria, rate, loss in data["steps"]:
            n = len(criteria)
            table = document.arrays["indices"][start : start + n * n].reshape(n, n)
            steps.append(Step(criteria, table.diagonal(), table - np.diag(table.diagonal()), rate, loss))
            start += n * n
        remaining = iter(steps)
        stages = [
            Stage(name, [next(remaining) for _ in range(count)], chosen, stop)
            for name, count, chosen, stop in data["stages"]
        ]
        return cls(data["names"], data["screened"], stages, next(remaining))
