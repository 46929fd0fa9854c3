"""Training, evaluating, comparing and exporting runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.client.datasets import DatasetActions, DatasetLike
from pellucid.client.jobs import JobActions, Watcher
from pellucid.errors import InputError, NotFoundError
from pellucid.methods import settings_class
from pellucid.store.datasets import Dataset
from pellucid.store.jobs import Job
from pellucid.store.runs import RunSummary

if TYPE_CHECKING:
    from pellucid.methods.settings import RunSettings
    from pellucid.store.reading import Run
    from pellucid.study.comparing import Comparison

    RunLike = int | Run | RunSummary

_NAMED_WEIGHTS = ("pretrained", "random")


@dataclass(frozen=True)
class RunComparison:
    settings: dict[str, tuple[Any, Any]]  # those that differ
    figures: "Comparison"


def run_id(run: "RunLike") -> int:
    return run if isinstance(run, int) else run.id


class RunActions(DatasetActions, JobActions):
    def run(self, run: "RunLike") -> "Run":
        from pellucid.store.reading import Run

        return Run(self.store, run_id(run))

    def runs(self, *, limit: int | None = None, **filters: Any) -> list[RunSummary]:
        """Newest first. Takes `offset`, `sort`, `descending`, `tag`, `method`, `kind` and `dataset_id`."""
        return self.store.runs.page(limit=limit, **filters)

    def train(
        self,
        dataset: DatasetLike,
        method: str,
        settings: Mapping[str, Any] | None = None,
        *,
        parent: "RunLike | None" = None,
        where: Sequence[tuple[str, str]] = (),
        watcher: Watcher | None = None,
    ) -> "Run":
        """Cross-validate, fit the final model, and wait for the run."""
        job = self.submit_training(dataset, method, settings, parent=parent, where=where)
        return self.wait_for_run(job, watcher)

    def evaluate(self, run: "RunLike", dataset: DatasetLike, *, watcher: Watcher | None = None) -> "Run":
        """Score the final model on another data set, without the patients that it was trained on."""
        return self.wait_for_run(self.submit_evaluation(run, dataset), watcher)

    def wait_for_run(self, job: Job, watcher: Watcher | None = None) -> "Run":
        return self.run(self.wait(job, watcher).run_id or 0)

    def submit_training(
        self,
        dataset: DatasetLike,
        method: str,
        settings: Mapping[str, Any] | None = None,
        *,
        parent: "RunLike | None" = None,
        where: Sequence[tuple[str, str]] = (),
    ) -> Job:
        """`where` trains on the cases with these column values, as a new version of the data set."""
        self._require("member", "train")
        parsed = self._parse_settings(method, settings or {})
        earlier = None if parent is None else self.run(parent).trained
        chosen = self.filter_dataset(dataset, where) if where else self.dataset(dataset)
        self._check_trainable(chosen, [parsed], earlier)
        return self._queue_training(chosen, method, parsed, earlier.id if earlier else None)

    def submit_grid(
        self,
        dataset: DatasetLike,
        methods: Sequence[str],
        backbones: Sequence[str],
        settings: Mapping[str, Any] | None = None,
    ) -> list[Job]:
        """Each method on each backbone, on the same folds. Nothing is queued unless all of them can run."""
        self._require("member", "train")
        chosen = self.dataset(dataset)
        grid: list[tuple[str, RunSettings]] = []
        for method, backbone in product(methods, backbones or [""]):
            takes_one = backbone and "backbone" in settings_class(method).model_fields
            cell = (
                method,
                self._parse_settings(
                    method, {**(settings or {}), **({"backbone": backbone} if takes_one else {})}
                ),
            )
            if cell not in grid:
                grid.append(cell)
        self._check_trainable(chosen, [parsed for _, parsed in grid])
        return [self._queue_training(chosen, method, parsed, None) for method, parsed in grid]

    def submit_clone(self, run: "RunLike", **changes: Any) -> Job:
        """Train again on the same data with some settings changed, such as `split="image"`."""
        summary = self.run(run).trained.summary
        settings = summary.settings | changes
        return self.submit_training(
            self._dataset_id(summary), summary.method, settings, parent=summary.parent_id
        )

    def find_clone(self, run: "RunLike", **changes: Any) -> RunSummary | None:
        """A finished run that `submit_clone` would repeat."""
        summary = self.run(run).trained.summary
        wanted = (summary.settings | changes, summary.data_hash, summary.parent_id)
        others = self.runs(dataset_id=summary.dataset_id, method=summary.method, kind="train", limit=200)
        return next((run for run in others if (run.settings, run.data_hash, run.parent_id) == wanted), None)

    def submit_evaluation(self, run: "RunLike", dataset: DatasetLike) -> Job:
        self._require("member", "evaluate")
        trained, chosen = self.run(run).trained, self.dataset(dataset)
        action = "scored locked patients" if chosen.locked else "evaluated"
        self._record(action, f"run {trained.id} on data set {chosen.id} ({chosen.name})")
        title, request = (
            f"Evaluate run {trained.id} on {chosen.name}",
            {"run": trained.id, "dataset": chosen.id},
        )
        return self._submit("evaluate", title, request, family=chosen.family, dataset_id=chosen.id)

    def compare(self, first: "RunLike", second: "RunLike") -> RunComparison:
        from pellucid.study.comparing import compare

        a, b = self.run(first), self.run(second)
        left, right = ({"method": run.method, **run.summary.settings} for run in (a, b))
        differing = {
            key: (left.get(key), right.get(key)) for key in left | right if left.get(key) != right.get(key)
        }
        return RunComparison(differing, compare(a.outcome, a.predictions, b.outcome, b.predictions))

    def export_files(self, run: "RunLike") -> dict[str, str]:
        """The text of each export file, by name."""
        from pellucid.reports import export_files

        files = dict(export_files(self.run(run)))
        self._record("exported", f"run {run_id(run)}")
        return files

    def export(self, run: "RunLike", to: Path | str) -> list[Path]:
        """Write the report, the predictions, the metrics and the method's own tables into a folder."""
        files, folder = self.export_files(run), Path(to)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="")
        return [folder / name for name in files]

    def name_attribute(self, run: "RunLike", attribute: str, name: str) -> None:
        """The name then shows in every rule and report. An empty one removes it."""
        self._require("member", "name attributes")
        self.store.runs.name_attribute(self.run(run).trained.id, attribute, " ".join(name.split()))

    def annotate_run(
        self, run: "RunLike", *, tags: Iterable[str] | None = None, note: str | None = None
    ) -> None:
        self._require("member", "tag runs")
        summary = self.store.runs.get(run_id(run))
        if tags is not None:
            self.store.runs.set_tags(summary.id, {tag.strip() for tag in tags} - {""})
        if note is not None:
            self.store.runs.set_note(summary.id, note)

    def tags(self) -> list[str]:
        return self.store.runs.tags()

    def _dataset_id(self, run: RunSummary) -> int:
        if run.dataset_id is None:
            raise NotFoundError(f"The data set of run {run.id} has been deleted.")
        return run.dataset_id

    def _parse_settings(self, method: str, given: Mapping[str, Any]) -> "RunSettings":
        values = dict(given)
        if values.get("weights") and values["weights"] not in _NAMED_WEIGHTS:
            values["weights"] = str(self._readable(values["weights"]))
        # Workers may be on other machines, so they get a vocabulary's text and not its path.
        if values.get("vocabulary") and "\n" not in str(values["vocabulary"]):
            values["vocabulary"] = self._readable(values["vocabulary"]).read_text("utf-8-sig") + "\n"
        return settings_class(method).parse(values)

    def _check_trainable(
        self, dataset: Dataset, all_settings: Sequence["RunSettings"], earlier: "Run | None" = None
    ) -> None:
        from pellucid.store.identities import Identities
        from pellucid.store.locks import open_cases
        from pellucid.study.checks import check_trainable

        if dataset.locked:
            raise InputError(
                f"{dataset.name} holds locked test patients. Evaluate a finished run on it instead."
            )
        cases, _ = open_cases(self.store, dataset)
        seen = earlier.saw(Identities(cases, dataset.cohort)) if earlier else None
        for settings in all_settings:
            settings.check_cases(cases)
            check_trainable(cases, settings, seen)

    def _queue_training(
        self, dataset: Dataset, method: str, settings: "RunSettings", parent: int | None
    ) -> Job:
        request = {"dataset": dataset.id, "method": method, "parent": parent}
        request["settings"] = settings.model_dump(mode="json")
        title = f"Train {method} on {dataset.name}"
        job = self._submit("train", title, request, family=dataset.family, dataset_id=dataset.id)
        self._record("trained", f"{method} on data set {dataset.id} ({dataset.name}), job {job.id}")
        return job
