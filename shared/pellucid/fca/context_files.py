"""Contexts as files: Burmeister's .cxt, and CSV with one row per object."""

import csv
import io
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pellucid.errors import InputError
from pellucid.fca.context import Context
from pellucid.spreadsheets import csv_text, read_text

_MARKS = dict.fromkeys(["1", "1.0", "1,0", "x", "×", "true", "yes"], True) | dict.fromkeys(
    ["0", "0.0", "0,0", ".", "", "false", "no"], False
)
_OBJECT_HEADINGS = ("", "case", "id", "name", "object")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[=+\-@])")
_Records = list[tuple[int, list[str]]]  # rows of cells with their line numbers


def read_context(path: str | PathLike[str]) -> Context:
    """Read a .cxt, .csv or .tsv file."""
    path = Path(path)
    parse = _parse_cxt if _is_cxt(path) else _parse_csv
    try:
        text = read_text(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    return parse(re.sub(r"\r+\n|\r", "\n", text), path.name)


def write_context(table: Any, path: str | PathLike[str]) -> None:
    """Write anything that `Context.of` takes, as .cxt or as CSV according to the file's name."""
    path = Path(path)
    text = (context_cxt if _is_cxt(path) else context_csv)(Context.of(table))
    if path.suffix.lower() == ".tsv":
        out = io.StringIO()
        csv.writer(out, "excel-tab").writerows(csv.reader(io.StringIO(text)))
        text = out.getvalue()
    path.write_text(text, encoding="utf-8", newline="")


def context_cxt(context: Context) -> str:
    """The format has one name a line, so line breaks in names become spaces."""
    names = [" ".join(name.splitlines()) for name in context.objects + context.attributes]
    rows = ["".join(row) for row in np.where(context.table, "X", ".").tolist()]
    return "\n".join(["B", "", *map(str, context.table.shape), "", *names, *rows, ""])


def context_csv(context: Context) -> str:
    rows = zip(context.objects, context.table.astype(int).tolist(), strict=True)
    return csv_text(["case", *context.attributes], ([name, *row] for name, row in rows))


def _is_cxt(path: Path) -> bool:
    if path.suffix.lower() not in (".cxt", ".csv", ".tsv"):
        raise InputError(f"{path.name} is not named like a context file. Use a .cxt, .csv or .tsv file.")
    return path.suffix.lower() == ".cxt"


def _parse_cxt(text: str, file: str) -> Context:
    # The second line is the context's title, often empty.
    header = re.match(r"\s*B[ \t]*\n(?:.*\n)?\s*([0-9]{1,9})[ \t]*\n\s*([0-9]{1,9})[ \t]*$", text, re.M)
    if not header:
        raise InputError(
            f"{file} does not begin as a .cxt file does. It needs the line B, a title or an empty line, "
            "then the numbers of objects and of attributes on a line each."
        )
    objects, attributes = map(int, header.groups())
    numbered = list(enumerate(map(str.strip, text[header.end() :].split("\n")), header[0].count("\n") + 1))
    needed = objects + attributes + (objects if attributes else 0)
    lines = [(number, line) for number, line in numbered if line]
    if len(lines) < needed and lines and lines[-1][0] == numbered[0][0] + 1 + needed:
        lines = numbered[2 : 2 + needed]  # some names are empty
    if len(lines) != needed:
        raise InputError(
            f"{file} announces {objects} objects and {attributes} attributes, which take {needed} lines of "
            f"names and crosses, but it has {len(lines)}. Correct the two numbers, or restore the lines."
        )
    names, rows = [line for _, line in lines[: objects + attributes]], lines[objects + attributes :]
    for number, row in rows:
        if len(row) != attributes or row.strip("Xx."):
            raise InputError(
                f"Line {number} of {file} is {row[:40]!r}. Write one X or one dot for each of the "
                f"{attributes} attributes."
            )
    marks = np.frombuffer("".join(row for _, row in rows).encode(), np.uint8)
    return Context.of(marks.reshape(objects, attributes) != ord("."), names[:objects], names[objects:])


def _parse_csv(text: str, file: str) -> Context:
    records = _records(text, file)
    if not records:
        raise InputError(f"{file} is empty. Give it a row of attribute names, then one row per object.")
    (first_line, header), *rows = records
    if _is_a_row_of_marks(header):
        raise InputError(f"Line {first_line} of {file} names no attributes. Begin with a row of their names.")
    for number, row in rows:
        if len(row) != len(header):
            raise InputError(
                f"Line {number} of {file} has {len(row)} cells, but the header on line {first_line} has "
                f"{len(header)}. Give each row one cell per column."
            )
    names_at = _names_column(header, rows)
    # Spreadsheets leave empty columns at the edge of what was once used.
    columns = [
        column
        for column in range(len(header))
        if column != names_at and (header[column] or any(row[column] for _, row in rows))
    ]
    table = np.zeros((len(rows), len(columns)), bool)
    for place, (number, row) in enumerate(rows):
        marks = [_MARKS.get(row[column].lower()) for column in columns]
        if None in marks:
            column = columns[marks.index(None)]
            raise InputError(
                f"Line {number} of {file} has {row[column][:40]!r} under {header[column][:40]!r}. Write 1 or "
                "X where the object has the attribute, and 0 or nothing where it does not."
            )
        table[place] = marks
    objects = None if names_at is None else [_SPREADSHEET_GUARD.sub("", row[names_at]) for _, row in rows]
    return Context.of(table, objects, [_SPREADSHEET_GUARD.sub("", header[column]) for column in columns])


def _names_column(header: list[str], rows: _Records) -> int | None:
    if header[0].lower() in _OBJECT_HEADINGS or _has_names(rows):
        return 0
    headed = [column for column, cell in enumerate(header) if cell.lower() in _OBJECT_HEADINGS]
    return next((column for column in headed if _has_names(rows, column)), None)


def _has_names(rows: _Records, column: int = 0) -> bool:
    """One slip in a column of marks must not turn it into names, so most of it has to be other text."""
    cells = [row[column].lower() for _, row in rows if any(row)]
    return 2 * sum(cell not in _MARKS for cell in cells) > len(cells)


def _is_a_row_of_marks(header: list[str]) -> bool:
    """Attributes may be called 0 and 1, or x, but only after a heading such as `case`."""
    cells = [cell.lower() for cell in header[1:]]
    return len(cells) > 1 and header[0].lower() not in _OBJECT_HEADINGS and set(cells) <= set(_MARKS)


def _records(text: str, file: str) -> _Records:
    """The rows from the header on, split at the separator that yields the most marks."""
    readings = []
    text = re.sub(r"^sep=.$", "", text, count=1, flags=re.M)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(
                f"Line {reader.line_num} of {file} is not CSV: {error}. Look for an unclosed quote."
            ) from error
        readings.append([(number, row) for number, row in rows if row not in ([], [""])])
    records = max(readings, key=_fit)
    while records and not any(records[0][1]):
        del records[0]
    # An empty row is padding if objects have names. Otherwise it is an object without attributes.
    if _has_names(records[1:]):
        records = [(number, row) for number, row in records if any(row)]
    return records


def _fit(records: _Records) -> tuple[int, int]:
    cells = [cell.lower() for _, row in records if len(row) == len(records[-1][1]) for cell in row[1:]]
    return sum(cell in _MARKS for cell in cells), len(cells)
