"""A folder of class folders, with the wrappers, splits, masks and series that real ones have."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pellucid.data import dicom, formats
from pellucid.data.draft import Skipped
from pellucid.data.files import File, printable
from pellucid.data.finding import is_mask_folder
from pellucid.data.layout import Layout
from pellucid.data.masks import looks_like_mask
from pellucid.data.options import ImportOptions
from pellucid.data.scans import Plane
from pellucid.data.tables import Table, listed
from pellucid.data.values import fold, split_name
from pellucid.errors import InputError

_MASK_WORDS = r"(?:masks?|anno|annotations?|seg|segmentation|gt)"
_MASK_NAME = re.compile(
    rf"(?:{_MASK_WORDS}[-_ .](?P<after>.+)|(?:(?P<before>.+?)[-_ .])?{_MASK_WORDS}(?:[-_ ]?\d{{1,2}})?)"
)
_IMAGE_NAME = re.compile(r"(?:^|[-_ .])(?:image|img)$|^(?:image|img)[-_ ]")
_LAST_WORD = re.compile(r"(.+)[-_ .][^\W\d_]+\d{0,2}")
_IMAGE_FOLDERS = {"image", "images", "img", "imgs", "imagestr", "dicom"}
_DIAGNOSES = {
    "benign",
    "malignant",
    "normal",
    "atypical",
    "healthy",
    "tumor",
    "tumour",
    "cancer",
    "positive",
    "negative",
}


@dataclass
class _Entry:
    file: File
    levels: list[str]  # the folders above it that may mean something
    split: str
    stem: str
    in_mask_folder: bool
    mask: File | None = None


def class_folders(
    top: File, images: Sequence[File], skipped: list[Skipped], options: ImportOptions
) -> Layout:
    entries = [_entry(top, file) for file in _with_series(top, images)]
    entries = _without_masks(entries, skipped)
    notes: list[str] = []
    _unwrap(entries)
    if options.labelled:
        if entries and not any(entry.levels for entry in entries):
            raise InputError(
                f"The images in {top} are not in class folders. Put them in one folder for each class, "
                "or add a manifest.csv with the columns image and label."
            )
        reason = "It lies outside the class folders. Move it into one."
        skipped += [Skipped(str(entry.file), reason) for entry in entries if not entry.levels]
        entries = [entry for entry in entries if entry.levels]
    names = _level_names(entries, options, notes)
    records = [
        {
            "image": entry.file.relative_to(top),
            **({"mask": entry.mask.relative_to(top)} if entry.mask else {}),
            **({"split": entry.split} if entry.split else {}),
            **dict(zip(names, entry.levels, strict=False)),
        }
        for entry in entries
    ]
    name = "class folders" if names else "images"
    return Layout(name, Table.of(str(top), records), top, notes=notes, skipped=skipped)


def _with_series(top: File, images: Sequence[File]) -> list[File]:
    """A folder of slices from one DICOM series is one image."""
    by_folder = defaultdict(list)
    for file in images:
        by_folder[file.parent].append(file)
    found: list[File] = []
    for folder, files in by_folder.items():
        slices = [file for file in files if formats.is_dicom(file)]
        is_series = len(slices) > 1 and folder != top and _one_series(slices)
        found += [folder, *sorted(set(files) - set(slices), key=str)] if is_series else files
    return found


def _one_series(slices: Sequence[File]) -> bool:
    try:
        first = dicom.series_of(slices[0])
        return first is not None and all(dicom.series_of(file) == first for file in slices[1:])
    except InputError:
        return False  # each is then read alone, and the damaged one is named


def _entry(top: File, file: File) -> _Entry:
    levels, split, in_mask_folder = [], "", False
    for part in file.relative_to(top).split("/")[:-1]:
        if split_name(part):
            split = split_name(part) or ""
        elif is_mask_folder(part):
            in_mask_folder = True
        elif part.lower() not in _IMAGE_FOLDERS:
            levels.append(printable(part))
    stem = fold(file.stem if file.suffix in formats.IMAGES else file.name)
    return _Entry(file, levels, split, stem, in_mask_folder)


def _without_masks(entries: list[_Entry], skipped: list[Skipped]) -> list[_Entry]:
    """Hand each mask to its image. Masks are known by name or folder, else by being black and white."""
    if all(entry.in_mask_folder for entry in entries):  # a wrapper such as images_and_masks
        for entry in entries:
            entry.in_mask_folder = (
                is_mask_folder(entry.file.parent.name) and "image" not in entry.file.parent.name.lower()
            )
    named = [entry.in_mask_folder or bool(_MASK_NAME.fullmatch(entry.stem)) for entry in entries]
    places = defaultdict(list)
    for entry, is_named in zip(entries, named, strict=True):
        if not is_named:
            for stem in {entry.stem, _IMAGE_NAME.sub("", entry.stem), None}:
                places[(entry.split, *entry.levels, stem)].append(entry)

    def owners(mask: _Entry, *stems: str | None) -> list[_Entry]:
        groups = (places.get((mask.split, *mask.levels, stem), []) for stem in stems)
        return next(filter(None, ([one for one in group if one is not mask] for group in groups)), [])

    images = []
    # Shorter names first, so that an image with several masks gets its main one.
    for entry, is_named in sorted(
        zip(entries, named, strict=True), key=lambda pair: (not pair[1], len(pair[0].stem))
    ):
        if is_named:
            match = _MASK_NAME.fullmatch(entry.stem)
            bare = (match["before"] or match["after"] or "") if match else entry.stem
            found = owners(entry, bare) if bare else owners(entry, None)
        else:
            longer = _LAST_WORD.fullmatch(entry.stem)
            found = owners(entry, entry.stem, *(longer.groups() if longer else ()))
            if not (found and _is_two_tone(entry.file)):
                images.append(entry)
                continue
        if len(found) != 1:
            skipped.append(
                Skipped(str(entry.file), "This is a mask, and no single image has a name to match it.")
            )
        elif found[0].mask:
            skipped.append(
                Skipped(str(entry.file), f"This is a further mask of {found[0].file}; only one is used.")
            )
        else:
            found[0].mask = entry.file
    return sorted(images, key=lambda entry: entry.file.path)


def _is_two_tone(file: File) -> bool:
    try:
        scan = formats.decode(file, raw=True)
    except InputError:
        return False  # it is named when it is read as an image
    return looks_like_mask(
        scan if isinstance(scan, Plane) else Plane(scan.voxels.reshape(len(scan.voxels), -1))
    )


def _unwrap(entries: list[_Entry]) -> None:
    """Take off folders that hold everything, keeping the last if it is the only class."""
    while any(len(entry.levels) > 1 for entry in entries):
        outer = {fold(entry.levels[0]) for entry in entries if entry.levels}
        if len(outer) > 1 or outer <= _DIAGNOSES:
            return
        for entry in entries:
            entry.levels = entry.levels[1:]


def _level_names(entries: list[_Entry], options: ImportOptions, notes: list[str]) -> list[str]:
    """The column that each level of folders becomes."""
    depth = max((len(entry.levels) for entry in entries), default=0)
    names = [f"folder {level + 1}" for level in range(depth)]
    seen = [
        sorted({fold(entry.levels[level]) for entry in entries if level < len(entry.levels)})
        for level in range(depth)
    ]
    if not depth or options.label not in (None, "label"):
        return names
    label = next((level for level in range(depth) if _DIAGNOSES & set(seen[level])), 0)
    if options.labelled or _DIAGNOSES & set(seen[label]):
        names[label] = "label"
    if depth > 1 and "label" in names:
        notes.append(
            f"The classes are the folders {listed(seen[label])}. Name another level with --label 'folder N'."
        )
    for level in range(depth):
        # Patients are many and numbered; magnifications and grades are numbered too, but are few and recur.
        numbered = all(
            re.search(r"\d", name) and not re.fullmatch(r"x?[\d.]+ ?x|x\d+", name) for name in seen[level]
        )
        complete = all(level < len(entry.levels) for entry in entries)
        if (
            level != label
            and not options.patient
            and numbered
            and complete
            and len(seen[level]) > len(seen[label])
        ):
            names[level] = "patient"
            notes.append(f"The folders {listed(seen[level], 4)} are taken to be patients.")
            break
    return names
