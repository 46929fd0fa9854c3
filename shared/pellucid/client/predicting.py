"""Diagnosing many unlabelled cases at once."""

import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.client.jobs import Watcher
from pellucid.client.runs import RunActions
from pellucid.errors import NotFoundError
from pellucid.store.datasets import case_to_json, pixel_hashes
from pellucid.store.jobs import Job

if TYPE_CHECKING:
    from pellucid.client.runs import RunLike


class Predicting(RunActions):
    def submit_prediction(self, run: "RunLike", path: Path | str, **import_options: Any) -> Job:
        """Diagnose every case of an unlabelled folder, zip, manifest or table."""
        from pellucid.data import conform
        from pellucid.documents import Document

        trained = self.run(run).trained
        staged = self.stage_import(path, labelled=False, **import_options)
        holder = f"upload:{uuid.uuid4().hex}"
        with staged.folder:
            cases = conform(staged.draft.cases, trained.columns)
            self.store.images.add(holder, pixel_hashes(cases), staged.files)
        given = Document({"cases": [case_to_json(case) for case in cases], "skipped": staged.report.skipped})
        (digest,) = self.store.blobs.put(holder, [given.to_bytes()])
        self._record("predicted", f"{len(cases)} cases with run {trained.id}")
        request = {"run": trained.id, "cases": digest, "cohort": staged.draft.cohort or ""}
        return self._submit(
            "predict", f"Predict {len(cases)} cases with run {trained.id}", request, holder=holder
        )

    def prediction_csv(self, job: Job) -> str:
        """The result of a finished prediction job, which is kept for a week."""
        if job.output is None:
            raise NotFoundError(f"Job {job.id} has no predictions.")
        self._record("exported", f"predictions of job {job.id}")
        return self.store.blobs.get(job.output).decode()

    def predict(
        self,
        run: "RunLike",
        path: Path | str,
        out: Path | str,
        *,
        watcher: Watcher | None = None,
        **options: Any,
    ) -> Path:
        return self.save_predictions(self.wait(self.submit_prediction(run, path, **options), watcher), out)

    def save_predictions(self, job: Job, out: Path | str) -> Path:
        text, target = self.prediction_csv(job), Path(out)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8", newline="")
        return target
