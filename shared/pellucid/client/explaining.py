"""Explaining single cases, predicting many, and what clinicians say of the results."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.cases import GIVEN, Box, Case, CaseSet, Value
from pellucid.client.jobs import Watcher
from pellucid.client.runs import RunActions, run_id
from pellucid.errors import InputError, LimitError, NotFoundError
from pellucid.store.datasets import Dataset, case_to_json, pixel_hashes
from pellucid.store.explanations import ExplanationRecord
from pellucid.store.jobs import Job

if TYPE_CHECKING:
    from pellucid.client.runs import RunLike
    from pellucid.pixels import Pixels, PixelStore
    from pellucid.store.files import FileStore
    from pellucid.store.reading import Explanation, Run

MAX_EXPLAINED_AT_ONCE = 200


@dataclass(frozen=True)
class _Subject:
    """A case to explain, and the model to explain it."""

    case: Case
    model: str = "final"
    cohort: str = ""
    dataset_id: int | None = None


class Explaining(RunActions):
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
                subjects, mask = [_Subject(self._masked_case(path, mask, files, spacing_mm))], None
            elif path is not None:
                subjects = [_Subject(each) for each in self._new_cases(chosen, path, files, spacing_mm)]
            else:
                subjects = [_Subject(Case("typed record"))]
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
        subject = _Subject(explanation.case, explanation.model, request["cohort"], request["dataset"])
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

    def case_report(self, explanation: "Explanation") -> str:
        """A printable, self-contained HTML page."""
        from pellucid.reports import case_report

        self._record("exported", f"explanation {explanation.id}")
        return case_report(explanation)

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

    def _stored_subject(self, run: "Run", key: str) -> _Subject:
        from pellucid.data import conform
        from pellucid.results import FINAL, fold_name
        from pellucid.store.locks import open_cases

        dataset_id = self._dataset_id(run.summary)
        case = self.case(dataset_id, key)
        held_out = self.store.runs.predictions(run.id, key)
        if not held_out and (lock := open_cases(self.store, self.dataset(dataset_id))[1].get(key)):
            raise InputError(f"{key}: {lock} Evaluate the run on those patients first.")
        model = FINAL
        if run.trained is not run:
            case = conform(CaseSet([case], self.columns(dataset_id), self.store.images.files), run.columns)[0]
        elif held_out:
            model = fold_name(held_out[0]["repeat"], held_out[0]["fold"])
        return _Subject(case, model, run.summary.cohort, dataset_id)

    def _new_cases(
        self, run: "Run", path: Path | str, files: "PixelStore", spacing_mm: float | None
    ) -> CaseSet:
        from pellucid.data import conform, read_dataset

        draft = read_dataset(
            self._readable(path), files, self._import_options(labelled=False, spacing_mm=spacing_mm)
        )
        for skipped in draft.skipped:
            raise InputError(f"{skipped.path}: {skipped.reason}")
        return conform(draft.cases, run.columns)

    def _masked_case(
        self, path: Path | str, mask: Path | str, files: "PixelStore", spacing_mm: float | None
    ) -> Case:
        """Read together, since a volume's mask chooses its slice."""
        from pellucid.data.images import read_picture
        from pellucid.data.listing import ImageFile

        file = ImageFile(self._readable(path), self._readable(mask))
        found = read_picture(file, files, self._import_options(spacing_mm=spacing_mm))
        if found.mask_problem:
            raise InputError(found.mask_problem)
        return Case(file.path.name, pictures=(found.picture,))

    def _marked(
        self,
        subjects: Sequence[_Subject],
        files: "PixelStore",
        box: Box | None,
        mask: "Pixels | None",
        modality: str | None,
    ) -> Case:
        from pellucid.data.images import checked_box

        case = subjects[0].case
        if len(subjects) > 1 or len(case.pictures) != 1:
            raise InputError(
                "A box or mask marks a single image. For several, use a manifest's mask or box column."
            )
        picture = case.pictures[0]
        shape = (picture.height, picture.width)
        if box is not None:
            picture = replace(picture, box=checked_box(box, shape), mask=None)
        if mask is not None:
            region = mask.astype(bool)
            if region.shape != shape or not region.any():
                raise InputError(f"The mask must mark a region in {shape[0]} rows and {shape[1]} columns.")
            picture = replace(picture, mask=files.put(region), box=None)
        return replace(case, pictures=(replace(picture, modality=modality or picture.modality),))

    def _queue_explanation(
        self,
        run: "Run",
        subject: _Subject,
        values: Mapping[str, Value] | None,
        options: Mapping[str, Any] | None,
        files: "FileStore | None" = None,
    ) -> Job:
        case = _with_values(subject.case, values or {}, run)
        holder = f"upload:{uuid.uuid4().hex}"
        self.store.images.add(holder, pixel_hashes([case]), files)
        request = {
            "run": run.id,
            "model": subject.model,
            "cohort": subject.cohort,
            "dataset": subject.dataset_id,
        }
        request |= {"case": case_to_json(case), "options": dict(options or {})}
        title = f"Explain a case with run {run.id}"
        job = self._submit("explain", title, request, dataset_id=subject.dataset_id, holder=holder)
        self._record("explained", f"a case with run {run.id}, job {job.id}")
        return job


def _with_values(case: Case, values: Mapping[str, Value], run: "Run") -> Case:
    if not values:
        return case
    from pellucid.data import parse_value

    columns = {column.name.casefold(): column for column in run.columns}
    correctable = {name.casefold(): name for name in run.findings.data.get("correctable", ())}
    record = dict(case.values)
    for typed, text in values.items():
        column, name = columns.get(typed.strip().casefold()), correctable.get(typed.strip().casefold())
        if name is None and (column is None or column.role != "feature"):
            inputs = [*correctable.values(), *(each.name for each in run.columns if each.role == "feature")]
            known = ", ".join(get_close_matches(typed, inputs) or inputs[:30]) or "no columns"
            raise InputError(f"Run {run.id} has no input {typed!r}. It reads {known}.")
        value = parse_value(str(text), column) if column else str(text)
        for key in ([column.name] if column else []) + [f"{GIVEN}{name or typed}"]:
            record.pop(key, None)
            if value is not None:
                record[key] = value
    return replace(case, values=record)
