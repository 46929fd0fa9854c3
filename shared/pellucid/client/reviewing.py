"""What clinicians say of diagnoses, and the data set that follows from it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pellucid.cases import GIVEN, Case
from pellucid.client.explaining import Explaining
from pellucid.errors import InputError
from pellucid.store.datasets import Dataset

if TYPE_CHECKING:
    from pellucid.client.runs import RunLike
    from pellucid.store.reading import Explanation


class Reviewing(Explaining):
    def give_feedback(self, explanation: "Explanation", label: str | None = None, note: str = "") -> None:
        """Agree with the diagnosis, or correct it to `label`."""
        self._require("member", "give feedback")
        predicted, classes = explanation.diagnosis.predicted, explanation.run.outcome.classes
        if label is not None and label not in classes:
            raise InputError(f"{label!r} is not a class of this run. Choose one of {', '.join(classes)}.")
        label = label or predicted
        self.store.explanations.add_feedback(explanation.id, self.user.name, label == predicted, label, note)

    def reviewed_cases(self, run: "RunLike") -> list[Case]:
        """The cases whose feedback would change the run's data set, each with its latest label."""
        trained = self.run(run).trained
        latest = {
            item.explanation_id: item.label for item in self.store.explanations.feedback(run_id=trained.id)
        }
        reviewed = {}
        for explanation_id, label in latest.items():
            explanation = self.explanation(explanation_id)
            case = explanation.case
            own = explanation.record.dataset_id == trained.summary.dataset_id
            if stored := own and trained.case(case.key):
                reviewed[case.key] = replace(stored, label=label)
            else:
                # Uploads often share a file name, so the key takes in the image's hash.
                mark = case.pictures[0].pixels[:8] if case.pictures else explanation_id
                record = {name: value for name, value in case.values.items() if not name.startswith(GIVEN)}
                key = f"{case.key} ({mark})"
                reviewed[key] = replace(case, key=key, label=label, values=record)
        return [case for key, case in reviewed.items() if case != trained.case(key)]

    def dataset_from_feedback(self, run: "RunLike", name: str) -> Dataset:
        """A new version of the run's data set, with labels corrected and reviewed uploads added."""
        trained = self.run(run).trained
        dataset_id = self._dataset_id(trained.summary)
        reviewed = {case.key: case for case in self.reviewed_cases(trained)}
        if not reviewed:
            raise InputError(f"No feedback on run {trained.id} changes its data set yet.")
        origin = f"{len(reviewed)} cases corrected or added from feedback on run {trained.id}"
        cases = list(({case.key: case for case in trained.cases} | reviewed).values())
        return self._derive(dataset_id, name, origin, replace(trained.cases, cases=cases))
