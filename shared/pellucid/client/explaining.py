"""Explaining single cases."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.cases import Box, Case, Value
from pellucid.client.jobs import Watcher
from pellucid.client.runs import run_id
from pellucid.client.subjects import Subject, Subjects, with_values
from pellucid.errors import InputError, LimitError
from pellucid.store.datasets import case_to_json, pixel_hashes
from pellucid.store.explanations import ExplanationRecord
from pellucid.store.jobs import Job

if TYPE_CHECKING:
    from pellucid.client.runs import RunLike
    from pellucid.pixels import Pixels
    from pellucid.store.files import FileStore
    from pellucid.store.reading import Explanation, Run

MAX_EXPLAINED_AT_ONCE = 200


class Explaining(Subjects):
    def explanation(self, explanation_id: int) -> "Explanation":
        from pellucid.store.reading import Explanation

        return Explanation(self.store, explanation_id)

    def explanations(self, run: "RunLike | None" = None, **paging: int) -> list[ExplanationRecord]:
        """Newest first. Takes `offset` and `limit`."""
        return self.store.explanations.page(None if run is None else run_id(run), **paging)

    def explain(
        self,
        run: "RunLike",
        path: Path | str | None = None,
        *,
        watcher: Watcher | None = None,
        **details: Any,
    ) -> "Explanation":
        """Explain one case and wait for it. Takes the arguments of `submit_explanations`."""
        (job,) = self.submit_explanations(run, path, at_most=1, **details)
        return self.wait_for_explanation(job, watcher)

    def wait_for_explanation(self, job: Job, watcher: Watcher | None = None) -> "Explanation":
        return self.explanation(self.wait(job, watcher).explanation_id or 0)

    def submit_explanations(
        self,
        run: "RunLike",
        path: Path | str | None = None,
        *,
        case: str | None = None,
        box: Box | None = None,
        mask: "Path | str | Pixels | None" = None,
        modality: str | None = None,
        spacing_mm: float | None = None,
        values: Mapping[str, Value] | None = None,
        options: Mapping[str, Any] | None = None,
        at_most: int = MAX_EXPLAINED_AT_ONCE,
    ) -> list[Job]:
        """One job per case: the stored `case`, those at `path`, or a record made of `values` alone.

        `box` or `mask` marks the lesion of a single image. `values` add to the record, or correct it.
        """
        from pellucid.store.files import FileStore

        self._require("member", "explain cases")
        chosen = self.run(run)
        if path is not None and case is not None:
            raise InputError("Give either a file or a stored case's key, not both.")
        if path is None and case is None and not values:
            raise InputError("Give an image, a manifest, a stored case's key, or a record's values.")
        if box is not None and mask is not None:
            raise InputError("Give either a box or a mask, not both.")
        with self._scratch_folder() as scratch:
            files = FileStore(scratch)
            if case is not None:
                subjects = [self._stored_subject(chosen, case)]
            elif path is not None and isinstance(mask, Path | str):
                subjects, mask = [self._masked_subject(path, mask, files, spacing_mm)], None
            elif path is not None:
                subjects = self._new_subjects(chosen, path, files, spacing_mm)
            else:
                subjects = [Subject(Case("typed record"))]
            if len(subjects) > at_most:
                raise LimitError(
                    f"{path} has {len(subjects)} cases, and at most {at_most} can be explained here. "
                    "Use `predict` for many cases."
                )
            if isinstance(mask, Path | str):
                raise InputError("A mask file goes with an image file. For a stored case, give a box.")
            if box is not None or mask is not None or modality is not None:
                marked = self._marked(subjects, files, box, mask, modality)
                subjects = [replace(subjects[0], case=marked)]
            return [
                self._queue_explanation(chosen.trained, each, values, options, files) for each in subjects
            ]

    def submit_explanation_again(
        self,
        explanation: "Explanation",
        values: Mapping[str, Value] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Job:
        """The same case and model, with corrected values or other options."""
        self._require("member", "explain cases")
        request = explanation.record.request
        subject = Subject(
            explanation.case, explanation.model, request["cohort"], request["dataset"], request["notes"]
        )
        return self._queue_explanation(
            explanation.run, subject, values, {**request["options"], **(options or {})}
        )

    def segment(self, pixels: "Pixels", box: Box) -> "Pixels":
        """The contour that a worker would find in this box."""
        from pellucid.lesions import segment

        return segment(pixels, box)

    def read_image(self, path: Path | str) -> "Pixels":
        from pellucid.data import read_image

        return read_image(self._readable(path))

    def case_report(self, explanation: "Explanation") -> str:
        """A printable, self-contained HTML page."""
        from pellucid.reports import case_report

        self._record("exported", f"explanation {explanation.id}")
        return case_report(explanation)

    def _queue_explanation(
        self,
        run: "Run",
        subject: Subject,
        values: Mapping[str, Value] | None,
        options: Mapping[str, Any] | None,
        files: "FileStore | None" = None,
    ) -> Job:
        case = with_values(subject.case, values or {}, run)
        holder = f"upload:{uuid.uuid4().hex}"
        self.store.images.add(holder, pixel_hashes([case]), files)
        request = {
            "run": run.id,
            "model": subject.model,
            "cohort": subject.cohort,
            "dataset": subject.dataset_id,
        }
        request |= {"case": case_to_json(case), "options": dict(options or {}), "notes": list(subject.notes)}
        title = f"Explain a case with run {run.id}"
        job = self._submit("explain", title, request, dataset_id=subject.dataset_id, holder=holder)
        self._record("explained", f"a case with run {run.id}, job {job.id}")
        return job
