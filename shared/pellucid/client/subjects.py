"""From what a user gives, a key, a file, a box or typed values, to the case to explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from pellucid.cases import GIVEN, Box, Case, CaseSet, Value
from pellucid.client.runs import RunActions
from pellucid.errors import InputError

if TYPE_CHECKING:
    from pellucid.pixels import Pixels, PixelStore
    from pellucid.store.reading import Run

_SKIPS_NAMED = 5


@dataclass(frozen=True)
class Subject:
    """A case to explain, and the model to explain it."""

    case: Case
    model: str = "final"
    cohort: str = ""
    dataset_id: int | None = None
    notes: Sequence[str] = ()  # on how its files were read


class Subjects(RunActions):
    def _stored_subject(self, run: "Run", key: str) -> Subject:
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
        return Subject(case, model, run.summary.cohort, dataset_id)

    def _new_subjects(
        self, run: "Run", path: Path | str, files: "PixelStore", spacing_mm: float | None
    ) -> list[Subject]:
        from pellucid.data import conform, read_dataset

        draft = read_dataset(
            self._readable(path), files, self._import_options(labelled=False, spacing_mm=spacing_mm)
        )
        skipped = [f"Skipped {each.path}: {each.reason}" for each in draft.skipped]
        if len(skipped) > _SKIPS_NAMED:
            skipped[_SKIPS_NAMED:] = [f"{len(skipped) - _SKIPS_NAMED} more files were skipped."]
        return [
            Subject(
                case, notes=[*(note for note in draft.notes if note.startswith(f"{case.key}: ")), *skipped]
            )
            for case in conform(draft.cases, run.columns)
        ]

    def _masked_subject(
        self, path: Path | str, mask: Path | str, files: "PixelStore", spacing_mm: float | None
    ) -> Subject:
        """Read together, since a volume's mask chooses its slice."""
        from pellucid.data.images import read_picture
        from pellucid.data.listing import ImageFile

        file = ImageFile(self._readable(path), self._readable(mask))
        found = read_picture(file, files, self._import_options(spacing_mm=spacing_mm))
        if found.mask_problem:
            raise InputError(found.mask_problem)
        notes = [f"{file.path.name}: {found.note}"] if found.note else []
        return Subject(Case(file.path.name, pictures=(found.picture,)), notes=notes)

    def _marked(
        self,
        subjects: Sequence[Subject],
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


def with_values(case: Case, values: Mapping[str, Value], run: "Run") -> Case:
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
