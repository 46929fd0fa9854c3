"""From a path to cases: find the layout, list what it has, then decode one image at a time."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pellucid.cases import Case, CaseSet, Column
from pellucid.data import names
from pellucid.data.archives import unpack
from pellucid.data.columns import checked_roles, grouped
from pellucid.data.draft import Draft, Skipped
from pellucid.data.folders import list_folders
from pellucid.data.images import read_picture
from pellucid.data.listing import Entry, ImageFile, Listing
from pellucid.data.manifests import list_table
from pellucid.data.options import ImportOptions
from pellucid.data.public_images import list_public_folder, list_public_manifest
from pellucid.data.public_tables import open_table
from pellucid.data.tables import TABLE_SUFFIXES, read_tables
from pellucid.data.trees import Tree, confined, is_image
from pellucid.data.values import usual_spellings
from pellucid.errors import InputError
from pellucid.pixels import PixelStore
from pellucid.progress import Progress

_MOST_CLASSES = 100
_MOST_NOTES = 20
_THREADS = min(4, os.cpu_count() or 1)  # decoders release the interpreter's lock
_LARGE_FILE_BYTES = 32 * 2**20
_ONE_LARGE_IMAGE = threading.Lock()  # at 400 megapixels, each takes gigabytes
_SLICE = Column("slice used", "metadata", False)


def read_dataset(
    path: Path | str,
    pixels: PixelStore,
    options: ImportOptions = ImportOptions(),
    progress: Progress = Progress(),
) -> Draft:
    """Read class folders, a zip, a public data set, a manifest or a feature table."""
    path = confined(Path(path), options.roots)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if options.groups:
        confined(options.groups, options.roots)
    if options.spacing_mm is not None and not options.spacing_mm > 0:
        raise InputError("The pixel spacing must be more than 0 mm.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        return _decode(path.name, _list(path, options), pixels, options, progress)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, path.stem or "zip")
        folder.mkdir()
        damaged = unpack(path, folder, progress.part(0, 0.2))
        listing = _list(folder, replace(options, roots=(folder,)))
        listing.skipped += damaged
        return _decode(path.name, listing, pixels, replace(options, roots=(folder,)), progress.part(0.2, 1))


def _list(path: Path, options: ImportOptions) -> Listing:
    if path.is_dir():
        return _list_folder(Tree(path, options.roots), options)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _list_table(path, options)
    if not is_image(path):
        raise InputError(f"{path.name} is not an image, a zip, or a CSV, TSV or XLSX table.")
    if options.labelled:
        raise InputError(f"{path.name} is one image. Import a folder of class folders, or a manifest.")
    return Listing("image", [Entry(path.name, files=(ImageFile(path),))])


def _list_table(path: Path, options: ImportOptions) -> Listing:
    table, hints, notes = open_table(path, options.label)
    tree = Tree(path.parent, options.roots)
    listing = list_public_manifest(table, tree, options) or list_table(table, tree, options, hints)
    listing.notes[:0] = notes
    return listing


def _list_folder(tree: Tree, options: ImportOptions) -> Listing:
    tables = [file for file in tree.files if file.suffix.lower() in TABLE_SUFFIXES]
    manifests = [file for file in tables if file.stem.casefold() == "manifest"]
    if not manifests and (public := list_public_folder(tree)):
        listing = public
    elif manifests := manifests or [file for file in tables[:20] if _is_manifest(tree.root / file, options)]:
        if len(manifests) > 1:
            raise InputError(
                f"{tree.root.name} has several manifests, {manifests[0]} and {manifests[1]}. "
                "Import one by its path."
            )
        listing = _list_table(tree.root / manifests[0], options)
        listing.notes.append(f"The cases are those that {manifests[0]} lists.")
        return listing
    elif len(tables) == 1 and not any(is_image(tree.root / file) for file in tree.files):
        return _list_table(tree.root / tables[0], options)
    else:
        listing = list_folders(tree, options.labelled)
    listing.skipped += tree.skipped
    return _with_column_options(listing, options)


def _is_manifest(path: Path, options: ImportOptions) -> bool:
    """Whether a table that lies among images says which is which."""
    try:
        sheets = read_tables(path).values()
    except InputError:
        return False  # it is then listed among the skipped files
    labels = [options.label] if options.label else names.LABEL
    return any(
        table.find("grade (GlaS)")
        or (table.find(*names.IMAGE) and (table.find(*labels) or not options.labelled))
        for table in sheets
    )


def _with_column_options(listing: Listing, options: ImportOptions) -> Listing:
    """--label, --patient and --role for layouts whose columns come from file names."""
    own = {column.name.casefold(): column.name for column in listing.columns}
    for asked in filter(None, (options.label, options.patient)):
        if asked.casefold() not in own:
            known = f"only {', '.join(own)}" if own else "no columns; a manifest can give it some"
            raise InputError(f"There is no column {asked!r}: this layout ({listing.layout}) has {known}.")

    def stated(entry: Entry, asked: str | None, otherwise: str | None) -> str | None:
        return str(entry.values.get(own[asked.casefold()], "")) or None if asked else otherwise

    listing.entries = [
        replace(
            each,
            label=stated(each, options.label, each.label),
            patient=stated(each, options.patient, each.patient),
        )
        for each in listing.entries
    ]
    roles = checked_roles(options.roles, own.values())
    listing.columns = [
        replace(column, role=roles.get(column.name, column.role)) for column in listing.columns
    ]
    return listing


def _decode(
    name: str, listing: Listing, pixels: PixelStore, options: ImportOptions, progress: Progress
) -> Draft:
    entries = listing.entries
    labels = usual_spellings(entry.label for entry in entries if entry.label)
    if options.labelled and len(set(labels.values())) > _MOST_CLASSES:
        raise InputError(
            f"{name} has {len(set(labels.values())):,} classes, past the limit of {_MOST_CLASSES}. "
            "Is the class column the right one?"
        )
    spellings = {patient: patient.casefold() for entry in entries if (patient := entry.patient)}
    patients = {folded: patient for patient, folded in sorted(spellings.items(), reverse=True)}
    columns = grouped(listing.columns, options.groups) if options.groups else listing.columns

    cases, skipped, notes = [], list(listing.skipped), []
    read = partial(_read_entry, pixels=pixels, options=options)
    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(entries), 32):
            progress.update(start / len(entries), f"Reading {len(entries):,} cases")
            batch = entries[start : start + 32]
            results = pool.map(read, batch) if batch[0].files else map(read, batch)
            for entry, (case, problems, remarks) in zip(batch, results, strict=True):
                skipped += problems
                notes += remarks
                if case is not None:
                    patient = patients[spellings[entry.patient]] if entry.patient else case.patient
                    cases.append(replace(case, label=labels.get(entry.label or ""), patient=patient))
    if not cases:
        # Why the images failed says more than which system files lay among them.
        raise _nothing_read(name, skipped[len(listing.skipped) :] or skipped)
    if any(_SLICE.name in case.values for case in cases) and _SLICE not in columns:
        columns = [*columns, _SLICE]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"And {len(notes) - _MOST_NOTES:,} more notes on single files."]
    sizes = Counter(case.label for case in cases if case.label)
    if len(cases) > 2 * len(sizes) and (lone := [label for label, size in sizes.items() if size == 1]):
        notes.append(f"A class of one case may be a slip of the keyboard: {', '.join(lone[:10])}.")
    synthetic = all(str(case.values.get("synthetic")).casefold() in ("yes", "true") for case in cases)
    return Draft(
        CaseSet(cases, columns, pixels),
        skipped,
        listing.notes + notes,
        listing.layout,
        listing.cohort,
        synthetic,
    )


def _nothing_read(name: str, skipped: list[Skipped]) -> InputError:
    causes = [
        each.reason if each.path in each.reason else f"{each.path}: {each.reason}" for each in skipped[:3]
    ]
    more = [f"{len(skipped) - 3:,} more were skipped."] if skipped[3:] else []
    return InputError(" ".join([f"No case could be read from {name}.", *causes, *more]))


def _read_entry(
    entry: Entry, pixels: PixelStore, options: ImportOptions
) -> tuple[Case | None, list[Skipped], list[str]]:
    """An unreadable image costs its case only that modality, and an unusable mask only the mask."""
    pictures, skipped, notes, slices, patient = [], [], [], [], None
    for file in entry.files:
        try:
            is_large = file.path.is_file() and file.path.stat().st_size > _LARGE_FILE_BYTES
            with _ONE_LARGE_IMAGE if is_large else nullcontext():
                found = read_picture(file, pixels, options)
        except InputError as error:
            skipped.append(Skipped(entry.key, str(error)))
            continue
        pictures.append(found.picture)
        if found.slice_name:
            slices.append(f"{file.modality} {found.slice_name}".strip())
        patient = patient or found.patient
        notes += [f"{entry.key}: {found.note}"] * bool(found.note)
        if found.mask_problem and file.mask:
            skipped.append(Skipped(file.mask.name, found.mask_problem))
    if entry.files and not pictures:
        return None, skipped, notes
    values = {**entry.values, _SLICE.name: "; ".join(slices)} if slices else entry.values
    return Case(entry.key, entry.label, patient, tuple(pictures), values), skipped, notes
