"""CSV, TSV and XLSX files as people save them, read into columns of tidy text."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

from pellucid.data.limits import MAX_CELLS, MAX_ROWS, MAX_TABLE_BYTES
from pellucid.data.names import HEADER_NAMES
from pellucid.data.values import MISSING, parse_number, tidy, words
from pellucid.errors import InputError, LimitError
from pellucid.spreadsheets import read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_ROWS = 100
_SPARE_LINES = 1000  # titles and empty rows

Row = tuple[int, list[str]]
"""A line number and its cells."""


@dataclass(frozen=True)
class Table:
    """A missing cell is the empty string."""

    name: str
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]
    decimal_mark: str | None = None  # if the kind of file settles it
    separator: str = ""

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, in any letter case or punctuation."""
        found = (name if name in self.columns else self._by_words.get(words(name)) for name in names)
        return next(filter(None, found), None)

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return {words(name): name for name in self.columns}

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise InputError(f"{self.name} has no column {name!r}. Its columns are {self.listing()}.")

    def only(self, rows: Container[int]) -> "Table":
        """With every other row's cells missing."""
        columns: dict[str, Sequence[str]] = {
            name: [cell if row in rows else "" for row, cell in enumerate(cells)]
            for name, cells in self.columns.items()
        }
        return replace(self, columns=columns)

    def listing(self) -> str:
        names = list(self.columns)
        return ", ".join(names if len(names) <= 16 else [*names[:10], "...", *names[-5:]])


def read_tables(path: Path, header: Sequence[str] = ()) -> dict[str, Table]:
    """By sheet; a text file has one, named "". `header` is for a file that has none."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise _too_large(path.name)
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path.name} is in a format that Pellucid does not read. Save it as XLSX or CSV.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path)
    return {"": _read_delimited(path, header)}


def read_table(path: Path) -> Table:
    return next(iter(read_tables(path).values()))


def _too_large(name: str) -> LimitError:
    limits = f"{MAX_ROWS:,} rows, {MAX_CELLS:,} cells or {MAX_TABLE_BYTES // 10**9} GB"
    return LimitError(f"{name} is past the limit of {limits}. Import a part of it.")


def _read_delimited(path: Path, header: Sequence[str]) -> Table:
    with path.open("rb") as file:
        feeds, returns, *separators = _counts(file, [b"\n", b"\r", b",", b";", b"\t"])
    if (feeds or returns) > MAX_ROWS + _SPARE_LINES or max(separators) > MAX_CELLS:
        raise _too_large(path.name)
    lines = re.findall(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", read_text(path))
    try:
        separator = max(",;\t|", key=lambda each: _regularity(lines, each))
        rows = _closed(path.name, _split(lines, separator), separator)
        return _table(path.name, chain([(0, list(header))], rows), None, separator)
    except csv.Error as error:
        raise InputError(f"{path.name} is not a readable table: {error}. Check its quotes.") from None


def _counts(file: IO[bytes], marks: Sequence[bytes]) -> list[int]:
    """A table's size, told from its bytes in a fraction of the time and memory that parsing takes."""
    counts = [0] * len(marks)
    while chunk := file.read(2**24):
        counts = [count + chunk.count(mark) for count, mark in zip(counts, marks, strict=True)]
    return counts


def _closed(name: str, rows: Iterable[Row], separator: str) -> Iterator[Row]:
    """A quote that is never closed swallows the rows below it, which then look like lines of one cell."""
    previous = width = 0
    for line, cells in rows:
        if line > previous + 1 and width > 1:
            inner = (text for cell in cells for text in cell.splitlines()[1:])
            if any(text.count(separator) >= width - 1 for text in inner):
                raise InputError(
                    f"{name}, line {previous + 1}, has a quote that is not closed. Close or remove it."
                )
        previous, width = line, max(width, len(cells))
        yield line, cells


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def _regularity(lines: Sequence[str], separator: str) -> tuple[int, int]:
    """How many of the first rows the separator cuts into the same number of cells, and that number."""
    sample = islice((line for line in lines if line.strip() and not line.startswith("sep=")), _SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in _split(sample, separator) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _read_workbook(path: Path) -> dict[str, Table]:
    import openpyxl

    tables, refusals = {}, []
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 2 * MAX_TABLE_BYTES:
                raise _too_large(path.name)
            for entry in archive.infolist():
                with archive.open(entry) as xml:
                    row_count, cell_count = _counts(xml, [b"</row>", b"</c>"])
                if row_count > MAX_ROWS + _SPARE_LINES or cell_count > MAX_CELLS:
                    raise _too_large(path.name)
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs write wrong ones
                rows = enumerate(([_cell_text(cell) for cell in row] for row in sheet.iter_rows()), 1)
                try:
                    if sheet.sheet_state == "visible":
                        tables[sheet.title] = _table(path.name, rows, ".", "")
                except LimitError:
                    raise
                except InputError as error:
                    refusals.append(error)
    except LimitError:
        raise
    except Exception as error:  # the zip and XML readers raise every kind of error on a damaged file
        raise InputError(
            f"{path.name} is not a readable workbook ({error}). Save it again as XLSX."
        ) from None
    if not tables:
        raise refusals[0] if refusals else InputError(f"{path.name} has no visible sheet.")
    return tables


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # patient 7 that Excel shows as 007
    return str(cell.value)


def _table(name: str, numbered: Iterable[Row], decimal_mark: str | None, separator: str) -> Table:
    clean = lru_cache(maxsize=2**16)(_unmarked)  # also makes equal cells share one string
    rows = (row for line, cells in numbered if any((row := (line, list(map(clean, cells))))[1]))
    sample = list(islice(rows, _SAMPLE_ROWS))
    start = _header_position(name, [cells for _, cells in sample])
    header = sample[start][1]
    body, lines, size = [], [], 0
    for line, cells in chain(sample[start + 1 :], rows):
        if any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}, has more cells than the header's {len(header)}. "
                "Name the extra column, or put quotes around a value that contains the separator."
            )
        if cells != header:  # repeated where files were joined
            body.append(["" if cell.casefold() in MISSING else cell for cell in cells[: len(header)]])
            lines.append(line)
        size += len(header)
        if len(body) > MAX_ROWS or size > MAX_CELLS:
            raise _too_large(name)
    if not body:
        raise InputError(f"{name} has a header and no rows.")
    columns: dict[str, Sequence[str]] = {}
    for position, (title, *cells) in enumerate(zip_longest(header, *body, fillvalue="")):
        if title in columns:
            raise InputError(f"{name} has two columns named {title!r}. Rename one.")
        if title or any(cells):
            columns[title or f"unnamed {position + 1}"] = cells
    return Table(name, columns, lines, decimal_mark, separator)


def _unmarked(cell: str) -> str:
    """Without the marks that keep a spreadsheet from computing a cell, as in our own exports."""
    text = tidy(cell)
    if text.startswith(("'=", "'+", "'-", "'@")):
        return text[1:]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _header_position(name: str, sample: Sequence[Sequence[str]]) -> int:
    """The first row that names the columns in use. Titles above it fill only a cell or two."""
    if not sample:
        raise InputError(f"{name} is empty.")
    filled = [{position for position, cell in enumerate(cells) if cell} for cells in sample]
    lower = filled[len(filled) // 2 :]
    used = {position for position, count in Counter(chain(*lower)).items() if 2 * count > len(lower)}
    # A saved index has no name, so one column may lack it.
    wide = [row for row, own in enumerate(filled) if len(own & used) >= max(len(used) - 1, min(len(used), 2))]
    named = [row for row in wide[:5] if any(words(cell) in HEADER_NAMES for cell in sample[row])]
    position = (named or wide or [0])[0]
    if all(cell.casefold() in MISSING or parse_number(cell) is not None for cell in sample[position]):
        raise InputError(f"{name} has no header: its first row is numbers. Add a row of column names.")
    return position
