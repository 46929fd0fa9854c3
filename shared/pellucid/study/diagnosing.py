"""Diagnoses from a stored model."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

from pellucid.cases import CaseSet
from pellucid.methods.protocol import Method, Model, Parts, Prediction
from pellucid.progress import Progress
from pellucid.results import Diagnosis
from pellucid.study.cohort import blinded
from pellucid.study.safeguards import PART, Safeguards, Verdicts
from pellucid.wording import listed, percent

_SIMILAR = 6
_BATCH = 128


@dataclass(frozen=True)
class Diagnoser:
    model: Model
    safeguards: Safeguards

    @classmethod
    def load(cls, method: Method, parts: Parts) -> "Diagnoser":
        return cls(method.load(parts), Safeguards.from_bytes(parts[PART]))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.safeguards.classes

    def diagnose(self, cases: CaseSet, progress: Progress = Progress()) -> list[Diagnosis]:
        return [
            self._diagnosis(prediction, verdicts, row)
            for _, prediction, verdicts in self.batches(cases, progress, _SIMILAR)
            for row in range(len(verdicts.predicted))
        ]

    def batches(
        self, cases: CaseSet, progress: Progress, similar: int = 0
    ) -> Iterator[tuple[range, Prediction, Verdicts]]:
        for start in range(0, len(cases), _BATCH):
            rows = range(start, min(start + _BATCH, len(cases)))
            progress.update(start / len(cases), f"Diagnosing case {start + 1:,} of {len(cases):,}")
            prediction = self.model.predict(blinded(cases.take(rows)))
            yield rows, prediction, self.safeguards.judge(prediction, similar)

    def _diagnosis(self, prediction: Prediction, verdicts: Verdicts, row: int) -> Diagnosis:
        classes, calibration = self.classes, self.safeguards.calibration
        predicted, own = classes[verdicts.predicted[row]], classes[prediction.predicted[row]]
        plausible = tuple(compress(classes, verdicts.plausible[row]))
        unfamiliar = bool(verdicts.unfamiliar[row])
        notes = []
        if unfamiliar:
            notes.append("This case is unlike the training data, so the model's answer cannot be relied on.")
        elif not plausible:
            notes.append("Uncertain: the case is not typical enough of any class.")
        elif plausible != (predicted,):
            others = [name for name in plausible if name != predicted]
            notes.append(f"Uncertain: {listed(others)} cannot be ruled out.")
        if prediction.cautions and prediction.cautions[row]:
            notes.append(prediction.cautions[row])
        if calibration is None:
            notes.append("The run was not calibrated, so these are raw scores and not probabilities.")
        elif not calibration.guaranteed:
            cause = (
                "there were too few patients"
                if calibration.exchangeable
                else "the model had met the patients"
            )
            notes.append(f"The plausible classes carry no guarantee: {cause} to calibrate on.")
        if calibration and calibration.threshold is not None and predicted != own:
            notes.append(
                f"The method alone says {own}. The run's target sensitivity decided instead: it calls a case "
                f"{classes[self.safeguards.positive]} from a probability of "
                f"{percent(calibration.threshold)} up."
            )
        return Diagnosis(
            predicted=predicted,
            probabilities=dict(zip(classes, verdicts.probabilities[row].tolist(), strict=True)),
            plausible=plausible,
            unfamiliar=unfamiliar,
            refer=unfamiliar or plausible != (predicted,),
            similar=tuple(self.safeguards.keys[point] for point in verdicts.similar[row]),
            notes=tuple(notes),
        )
