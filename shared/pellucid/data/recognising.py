"""Which layout a path has."""

from dataclasses import replace

from pellucid.data import formats, public_images, public_tables, roles
from pellucid.data.draft import Skipped
from pellucid.data.files import File
from pellucid.data.finding import walk
from pellucid.data.folders import class_folders
from pellucid.data.layout import Layout
from pellucid.data.options import ImportOptions
from pellucid.data.tables import Table, listed, read_table
from pellucid.data.values import is_missing
from pellucid.errors import InputError, LimitError

_MOST_TABLES = 20  # more than this in one folder are per-image results, not descriptions of the folder


def file_layout(file: File, options: ImportOptions) -> Layout:
    if not formats.is_image(file):
        return _table_layout(file)
    if options.labelled:
        formats.decode(file)  # a whole slide or a damaged file has a more useful message
        raise InputError(f"{file} is a single image. Import a folder of class folders, a zip or a manifest.")
    return Layout("images", Table.of(str(file), [{"image": file.name}]), file.parent)


def folder_layout(top: File, options: ImportOptions) -> Layout:
    skipped: list[Skipped] = []
    images, others = [], []
    for file in walk(top, skipped):
        (images if formats.is_image(file) else others).append(file)
    tables = [file for file in others if file.suffix in formats.TABLES]
    if images:
        # A table in a class folder describes part of the images at most.
        tables = [file for file in tables if _covers(file.parent, images)]
    if layout := _described(top, tables[:_MOST_TABLES], bool(images)):
        return replace(layout, skipped=[*skipped, *layout.skipped])
    if not images:
        raise InputError(f"{top} holds no images and no table. Check the path.")
    skipped += [
        Skipped(str(file), "It is not an image, nor a manifest with an image column.") for file in others
    ]
    return (
        public_images.breakhis(top, images, skipped)
        or public_images.bracs(top, images, skipped)
        or class_folders(top, images, skipped, options)
    )


def _covers(folder: File, images: list[File]) -> bool:
    prefix = folder.path.rstrip("/") + "/"
    return sum(image.path.startswith(prefix) for image in images) > 0.9 * len(images)


def _described(top: File, tables: list[File], has_images: bool) -> Layout | None:
    """The layout of the one table that describes a folder."""
    tables = [file for file in tables if file.stem.lower() == "manifest"] or tables
    layouts = {}
    for file in tables:
        try:
            layouts[str(file)] = _table_layout(file)
        except InputError as error:
            # Notes and logs lie in folders too, but a broken manifest must not pass for one.
            if file.suffix != ".txt" and (isinstance(error, LimitError) or len(tables) == 1):
                raise
    usable = {name: layout for name, layout in layouts.items() if layout.folder or not has_images}
    if len(usable) > 1 and all(layout.cohort == "CBIS-DDSM" for layout in usable.values()):
        return public_tables.cbis([read_table(file) for file in tables if str(file) in usable])
    if len(usable) > 1:
        raise InputError(
            f"{top} holds several tables that list cases: {listed(usable)}. Import the one you mean."
        )
    for name, layout in usable.items():
        return replace(layout, notes=[f"Cases are read from {name}.", *layout.notes])
    return None


def _table_layout(file: File) -> Layout:
    if layout := public_tables.uci_masses(file) or public_tables.cdd_cesm(file):
        return layout
    table = read_table(file)
    if public_tables.is_cbis(table):
        return public_tables.cbis([table])
    if layout := public_images.warwick(table, file) or public_images.breast(table, file):
        return layout
    return (
        Layout("manifest", table, file.parent)
        if _names_images(table)
        else Layout("feature table", table, None)
    )


def _names_images(table: Table) -> bool:
    """A column called image does. One called file or path may only say where measurements came from."""
    column = table.find(*roles.IMAGE)
    if column is None or column == table.find("image"):
        return column is not None
    return table.has("mask") or (len(table.columns) < 20 and not all(map(is_missing, table.columns[column])))
