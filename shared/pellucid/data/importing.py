"""Reading a whole data set: recognise its layout, plan its cases, then decode its images."""

import os
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from pellucid.cases import Case, CaseSet, Column
from pellucid.data.dicom import pseudonym
from pellucid.data.draft import Draft, Skipped
from pellucid.data.files import on_disk, unzipped
from pellucid.data.groups import grouped
from pellucid.data.images import PictureFiles, Reading, read_picture
from pellucid.data.options import ImportOptions
from pellucid.data.planning import Plan, plan_cases
from pellucid.data.recognising import file_layout, folder_layout
from pellucid.data.tables import listed
from pellucid.errors import InputError, LimitError
from pellucid.pixels import PixelStore
from pellucid.progress import Progress

_THREADS = min(4, os.cpu_count() or 1)
_LARGE_FILE_BYTES = 32 * 2**20
_MOST_NOTES = 20


def read_dataset(
    path: Path | str,
    pixels: PixelStore,
    options: ImportOptions = ImportOptions(),
    progress: Progress = Progress(),
) -> Draft:
    """Read a folder, a zip, a manifest or a feature table, putting each image in `pixels` as it is decoded.

    A bad image is listed in the draft and the rest are read. A bad table, or no good case, is an error.
    """
    progress.update(0, "Looking through the files")
    top = on_disk(path, options.roots)
    with ExitStack() as stack:
        if Path(top.path).is_dir():
            layout = folder_layout(top, options)
        elif top.suffix == ".zip":
            layout = folder_layout(stack.enter_context(unzipped(top)), options)
        else:
            layout = file_layout(top, options)
        if not len(layout.table):
            raise _nothing(str(top), layout.skipped, [])
        plan = plan_cases(layout, options)
        if options.groups:
            plan.columns = grouped(plan.columns, on_disk(options.groups, options.roots), plan.notes)
        errors: list[InputError] = []
        if layout.folder:
            readings = _readings(plan.files, pixels, options.spacing_mm or layout.spacing_mm)
            plan.cases = list(_with_pictures(plan, readings, options, errors, progress))
    if not plan.cases:
        raise _nothing(str(top), plan.skipped, errors)
    notes = [*plan.notes[:_MOST_NOTES], *_patient_notes(plan.cases, options), *_class_notes(plan.cases)]
    progress.update(1, f"Read {len(plan.cases):,} cases")
    synthetic = layout.table.has("synthetic") and set(layout.table["synthetic"]) == {"yes"}
    return Draft(
        CaseSet(plan.cases, plan.columns, pixels), plan.skipped, notes, layout.name, layout.cohort, synthetic
    )


def _readings(
    files: Sequence[Sequence[PictureFiles]], pixels: PixelStore, spacing_mm: float | None
) -> Iterator[Reading | InputError]:
    """In order, with only a few images in memory, and of very large ones only one."""
    one_at_a_time = threading.Lock()

    def read(picture: PictureFiles) -> Reading | InputError:
        is_large = False
        with suppress(OSError, ValueError):  # reading it will say what is wrong
            is_large = picture.image.size > _LARGE_FILE_BYTES
        try:
            with one_at_a_time if is_large else nullcontext():
                return read_picture(picture, pixels, spacing_mm)
        except InputError as error:
            return type(error)(str(error))  # without the traceback, which holds the pixels

    with ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[Future[Reading | InputError]] = deque()
        for pictures in files:
            for picture in pictures:
                waiting.append(pool.submit(read, picture))
                if len(waiting) > 2 * _THREADS:
                    yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _with_pictures(
    plan: Plan,
    readings: Iterator[Reading | InputError],
    options: ImportOptions,
    errors: list[InputError],
    progress: Progress,
) -> Iterator[Case]:
    for done, (case, pictures) in enumerate(zip(plan.cases, plan.files, strict=True)):
        progress.update(done / len(plan.cases), f"Reading images: {done:,} of {len(plan.cases):,} cases")
        good = []
        for files, reading in zip(pictures, readings, strict=False):
            if isinstance(reading, InputError):
                errors.append(reading)
                plan.skipped.append(Skipped(str(files.image), str(reading)))
                continue
            if reading.mask_error:
                plan.skipped.append(
                    Skipped(str(files.mask), f"{reading.mask_error} The image is kept without it.")
                )
            plan.notes += reading.notes
            good.append(reading)
        if good:
            yield _completed(case, good, plan, options)


def _completed(case: Case, readings: Sequence[Reading], plan: Plan, options: ImportOptions) -> Case:
    values, patient = dict(case.values), case.patient
    for reading in readings:
        if patient is None and reading.patient_id:
            patient = pseudonym(reading.patient_id, options.pseudonym_key)
        if reading.slice_name:
            modality = reading.picture.modality
            column = Column(
                f"slice used ({modality})" if modality else "slice used", "metadata", False, modality
            )
            values[column.name] = reading.slice_name
            if column.name not in (known.name for known in plan.columns):
                plan.columns.append(column)
    return replace(case, patient=patient, pictures=tuple(one.picture for one in readings), values=values)


def _patient_notes(cases: Sequence[Case], options: ImportOptions) -> list[str]:
    unknown = sum(case.patient is None for case in cases)
    if not unknown or not options.labelled:
        return []
    if unknown < len(cases):
        return [f"{unknown:,} of {len(cases):,} cases name no patient. Each counts as a patient of its own."]
    return ["No patients are named, so cases of one patient may fall on both sides of a split."]


def _class_notes(cases: Sequence[Case]) -> list[str]:
    counts = Counter(case.label for case in cases if case.label is not None)
    single = [label for label, count in counts.items() if count == 1]
    if single and len(cases) >= 20:
        return [f"These classes have one case each, and may be slips of the keyboard: {listed(single)}."]
    return []


def _nothing(name: str, skipped: Sequence[Skipped], errors: Sequence[InputError]) -> InputError:
    reasons = [str(error) for error in errors] or [f"{one.path}: {one.reason}" for one in reversed(skipped)]
    more = f" ({len(reasons) - 3:,} more were skipped.)" if len(reasons) > 3 else ""
    kind = LimitError if errors and all(isinstance(error, LimitError) for error in errors) else InputError
    return kind(f"No case could be read from {name}. {' '.join(reasons[:3])}{more}")
