"""What evaluation adds to each model: calibration, conformal sets, a decision threshold and novelty."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from pellucid.documents import Document
from pellucid.evaluation.calibration import Temperature, fit_temperature
from pellucid.evaluation.conformal import Cutoff, class_cutoffs, cutoff, decide_at, plausible
from pellucid.evaluation.groups import Floats, Rows
from pellucid.evaluation.novelty import Neighbours
from pellucid.evaluation.standardising import Standardiser
from pellucid.methods.protocol import Prediction
from pellucid.methods.settings import RunSettings

PART = "safeguards"


@dataclass(frozen=True)
class Calibration:
    temperature: Temperature
    coverage: float
    cutoffs: list[Cutoff]
    exchangeable: bool  # its scores came from patients whom the model, and those before it, never saw
    threshold: float | None  # of the positive class's probability, for a target sensitivity

    @classmethod
    def fit(
        cls,
        scores: Floats,
        labels: Rows,
        groups: Rows,
        positive: int,
        settings: RunSettings,
        exchangeable: bool,
    ) -> "Calibration":
        temperature = fit_temperature(scores, labels, groups)
        probabilities = temperature(scores)
        cutoffs = class_cutoffs(probabilities, labels, groups, settings.coverage)
        threshold = sensitivity_threshold(probabilities, labels, groups, positive, settings)
        return cls(temperature, settings.coverage, cutoffs, exchangeable, threshold)

    @property
    def guaranteed(self) -> bool:
        return self.exchangeable and all(each.guaranteed for each in self.cutoffs)


def sensitivity_threshold(
    probabilities: Floats, labels: Rows, groups: Rows, positive: int, settings: RunSettings
) -> float | None:
    if settings.target_sensitivity is None:
        return None
    ill = labels == positive
    return cutoff(probabilities[ill, positive], groups[ill], settings.target_sensitivity).value


@dataclass(frozen=True)
class Verdicts:
    probabilities: Floats
    predicted: Rows
    plausible: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]
    similar: list[Rows]  # into `Safeguards.keys`


@dataclass(frozen=True)
class Safeguards:
    classes: tuple[str, ...]
    positive: int
    calibration: Calibration | None
    neighbours: Neighbours
    keys: list[str]  # of the neighbours' cases

    def judge(self, prediction: Prediction, similar: int = 0) -> Verdicts:
        probabilities, predicted = prediction.scores, prediction.predicted
        if self.calibration is None:
            sets = np.eye(len(self.classes), dtype=bool)[predicted]
        else:
            probabilities = self.calibration.temperature(probabilities)
            sets = plausible(probabilities, self.calibration.cutoffs)
            if self.calibration.threshold is not None:
                predicted = decide_at(probabilities, self.positive, self.calibration.threshold)
        return Verdicts(probabilities, predicted, sets, *self.neighbours.query(prediction.embedding, similar))

    def to_bytes(self) -> bytes:
        data = {
            "classes": self.classes,
            "positive": self.positive,
            "calibration": self.calibration and asdict(self.calibration),
            "limit": self.neighbours.limit,
            "keys": self.keys,
        }
        arrays = {
            **asdict(self.neighbours.standardise),
            "points": self.neighbours.points.astype(np.float16),
            "groups": self.neighbours.groups,
        }
        return Document(data, arrays).to_bytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Safeguards":
        document = Document.from_bytes(content)
        data, arrays = document.data, document.arrays
        standardise = Standardiser(arrays["mean"], arrays["spread"])
        neighbours = Neighbours(
            standardise, arrays["points"].astype(np.float32), arrays["groups"], data["limit"]
        )
        calibration = None
        if stored := data["calibration"]:
            stored["temperature"] = Temperature(**stored["temperature"])
            stored["cutoffs"] = [Cutoff(**each) for each in stored["cutoffs"]]
            calibration = Calibration(**stored)
        return cls(tuple(data["classes"]), data["positive"], calibration, neighbours, data["keys"])
