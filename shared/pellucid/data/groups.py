"""A table that sorts a feature table's columns by modality and family."""

from collections.abc import Sequence
from dataclasses import replace

from pellucid.cases import Column
from pellucid.data.columns import as_words
from pellucid.data.files import File
from pellucid.data.tables import listed, read_table
from pellucid.data.values import fold_name
from pellucid.errors import InputError


def grouped(columns: Sequence[Column], file: File, notes: list[str]) -> list[Column]:
    table = read_table(file)
    names, modality, family = (
        table.find("feature", "column", "name"),
        table.find("modality"),
        table.find("family", "group"),
    )
    if names is None or not (modality or family):
        raise InputError(
            f"{file} needs the column feature, and modality or family. Its columns are "
            f"{listed(table.columns)}."
        )
    modalities, families = (
        as_words(table[name]) if name else [None] * len(table) for name in (modality, family)
    )
    rows = {fold_name(name): row for row, name in enumerate(table[names])}
    found = {
        column.name: rows[fold_name(column.name)] for column in columns if fold_name(column.name) in rows
    }
    if not found:
        raise InputError(f"{file} names none of the data set's columns. Check that it belongs to this table.")
    if unused := [table[names][row] for row in sorted(set(rows.values()) - set(found.values()))]:
        notes.append(f"{file} names columns that the data set lacks: {listed(unused)}.")
    if left := [column.name for column in columns if column.role == "feature" and column.name not in found]:
        notes.append(f"{file} gives no group for {listed(left)}.")
    return [
        replace(
            column,
            modality=modalities[found[column.name]] or column.modality,
            family=families[found[column.name]] or "",
        )
        if column.name in found
        else column
        for column in columns
    ]
