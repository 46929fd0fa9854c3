"""Deleting, which first says what depends on the thing."""

from dataclasses import dataclass

from pellucid.client.datasets import DatasetLike
from pellucid.client.runs import RunActions
from pellucid.store import deleting, tables
from pellucid.store.datasets import Dataset
from pellucid.store.runs import RunSummary


@dataclass(frozen=True)
class Deletion:
    """What a deletion takes with it, in sentences, and the runs that depend on the thing."""

    subject: str
    consequences: list[str]
    runs: list[RunSummary]


class Deleting(RunActions):
    def delete_dataset(self, dataset: DatasetLike, *, dry_run: bool = False) -> Deletion:
        chosen = self.dataset(dataset)
        self._require_ownership(chosen.owner, "delete this data set")
        consequences = ["Its images, cached features and explanations are deleted."]
        versions = [
            other.name for other in self.datasets() if other.family == chosen.family and other != chosen
        ]
        if versions:
            consequences.append(f"Images that its other versions have too stay: {', '.join(versions)}.")
        plan = self._plan(f"data set {chosen.id} ({chosen.name})", consequences, [chosen])
        if not dry_run:
            deleting.delete_dataset(self.store, chosen)
            self._record("deleted", plan.subject)
        return plan

    def delete_case(self, dataset: DatasetLike, key: str, *, dry_run: bool = False) -> Deletion:
        """From every version of the data set, and from any other that has the same image."""
        chosen = self.dataset(dataset)
        self._require_ownership(chosen.owner, "delete this case")
        copies = deleting.copies_of_case(self.store, chosen, self.case(chosen, key))
        for other, _ in copies:
            if other.family != chosen.family:
                self._require_ownership(other.owner, f"delete this case, which {other.name} has too")
        names = ", ".join(dict.fromkeys(other.name for other, _ in copies))
        consequences = [f"Its images, cached features and explanations are deleted, from {names}."]
        subject = f"a case of data set {chosen.id} ({chosen.name})"
        plan = self._plan(subject, consequences, [other for other, _ in copies])
        if not dry_run:
            deleting.delete_cases(self.store, copies)
            self._record("deleted", subject)
        return plan

    def delete_run(self, run: int, *, dry_run: bool = False) -> Deletion:
        summary = self.store.runs.get(run)
        self._require_ownership(summary.owner, "delete this run")
        children = self.runs(parent_id=run)
        consequences = ["Its models, predictions, explanations and feedback are deleted."]
        if evaluations := _numbers([child for child in children if child.kind == "evaluate"]):
            consequences.append(f"Its evaluations are deleted too: {evaluations}.")
        if successors := _numbers([child for child in children if child.kind == "train"]):
            consequences.append(f"Runs that started from it stay whole: {successors}.")
        if not dry_run:
            deleting.delete_run(self.store, run)
            self._record("deleted", f"run {run}")
        return Deletion(f"run {run}", consequences, children)

    def delete_explanation(self, explanation_id: int) -> None:
        """With its feedback, and its image if that was an upload."""
        self._require_ownership(self.store.explanations.get(explanation_id).owner, "delete this explanation")
        deleting.delete_explanation(self.store, explanation_id)
        self._record("deleted", f"explanation {explanation_id}")

    def _plan(self, subject: str, consequences: list[str], datasets: list[Dataset]) -> Deletion:
        runs = self.store.runs.where(tables.runs.c.dataset_id.in_({dataset.id for dataset in datasets}))
        if runs:
            consequences.append(
                f"These runs depend on it: {_numbers(runs)}. They keep their figures, and their models keep "
                "what they learned, but lose its pictures. Delete the runs to remove that too."
            )
        return Deletion(subject, consequences, runs)


def _numbers(runs: list[RunSummary]) -> str:
    return ", ".join(str(run.id) for run in runs)
