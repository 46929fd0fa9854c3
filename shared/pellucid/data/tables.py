"""CSV, TSV and XLSX files as named columns of text, with titles and empty rows taken off."""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, Any

import charset_normalizer
import openpyxl

from pellucid.data import limits
from pellucid.data.files import File
from pellucid.data.values import Mark, fold_name, is_missing, number, tidy
from pellucid.errors import InputError, LimitError

Row = tuple[int, list[str]]
"""A row's line in its file, and its cells."""

_EXCEL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;,|"
_HEAD_ROWS = 40
_CHUNK = 2**22


@dataclass(frozen=True)
class Table:
    """`mark` is the decimal mark that the kind of file suggests, for numbers that could be read either way."""

    name: str
    columns: dict[str, list[str]]
    lines: Sequence[int]
    mark: Mark | None = "."

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that occurs, however it is spelled."""
        folded = {fold_name(column): column for column in self.columns}
        found = (name if name in self.columns else folded.get(fold_name(name)) for name in names)
        return next(filter(None, found), None)

    def named(self, name: str) -> str:
        """The column that a user asked for."""
        if column := self.find(name):
            return column
        raise InputError(f"{self.name} has no column '{name}'. Its columns are {listed(self.columns)}.")

    def has(self, *names: str) -> bool:
        return all(map(self.find, names))

    def __getitem__(self, name: str) -> list[str]:
        return self.columns[self.named(name)]

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def with_columns(self, columns: dict[str, list[str]]) -> "Table":
        return replace(self, columns=columns)

    @classmethod
    def of(cls, name: str, records: Sequence[dict[str, str]]) -> "Table":
        """A table that a layout draws up itself."""
        names = dict.fromkeys(column for record in records for column in record)
        columns = {column: [record.get(column, "") for record in records] for column in names}
        return cls(name, columns, range(1, len(records) + 1))


def listed(names: Collection[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(itertools.islice(names, most)) + rest


def read_table(file: File, sheet: str | None = None, header: Sequence[str] | None = None) -> Table:
    """The named sheet of a workbook, else its widest. `header` is for files that have none."""
    if file.suffix == ".xls":
        raise InputError(f"{file} is in Excel's old format. Save it as XLSX or CSV.")
    with file.reading("a table") as stream:
        if file.size > limits.MAX_TABLE_BYTES:
            raise _too_large(file, f"{limits.MAX_TABLE_BYTES // 10**9} GB")
        if _is_workbook(stream):
            return _table(file, _sheet_rows(_sheet(file, _workbook(file, stream), sheet)), ".", header)
        _check_lines(file, stream)
        guess = charset_normalizer.from_bytes(
            stream.read(), cp_isolation=_EXCEL_ENCODINGS, threshold=1
        ).best()
        if guess is None:
            raise InputError(f"{file} is not text in an encoding that Excel writes. Save it as CSV UTF-8.")
        lines = io.TextIOWrapper(io.BytesIO(guess.raw), guess.encoding, newline="")
        head = [line.lstrip("\ufeff") for line in itertools.islice(lines, 5 * _HEAD_ROWS)]
        separator = _separator(head)
        mark: Mark | None = {",": ".", ";": ","}.get(separator)  # type: ignore[assignment]
        return _table(file, _text_rows(file, itertools.chain(head, lines), separator), mark, header)


def sheet_names(file: File) -> list[str]:
    with file.reading("a table") as stream:
        return _workbook(file, stream).sheetnames if _is_workbook(stream) else []


def _is_workbook(stream: IO[bytes]) -> bool:
    mark = stream.read(4)
    stream.seek(0)
    return mark == b"PK\3\4"


def _check_lines(file: File, stream: IO[bytes]) -> None:
    feeds = returns = 0
    while chunk := stream.read(_CHUNK):
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        if max(feeds, returns) > limits.MAX_ROWS + _HEAD_ROWS:
            raise _too_large(file, f"{limits.MAX_ROWS:,} rows")
    stream.seek(0)


def _separator(head: list[str]) -> str:
    """The one that cuts most lines into the same number of cells; the header settles a tie."""

    def fit(separator: str) -> tuple[int, int]:
        widths = [
            len(row) for row in csv.reader(head, delimiter=separator, skipinitialspace=True) if len(row) > 1
        ]
        width, count = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(0, 0))
        return count, width

    if head and (stated := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        head[0] = ""
        return stated[1]
    return max(_SEPARATORS, key=fit)


def _text_rows(file: File, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(
        map(_closed_quotes(separator), lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{file}, line {line}, has a quotation mark that is not closed. Close or remove it."
        ) from None


def _closed_quotes(separator: str) -> Any:
    """Spaces typed after a closing quote would make the strict reader stop."""
    padding = re.compile(rf'" +(?={re.escape(separator)}|\r|$)')
    return lambda line: padding.sub('"', line) if '" ' in line else line


def _workbook(file: File, stream: IO[bytes]) -> Any:
    """Rows are counted in the raw XML, in a fraction of the time that parsing them takes."""
    archive = zipfile.ZipFile(stream)
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_TABLE_BYTES:
        raise _too_large(file, f"{limits.MAX_TABLE_BYTES // 10**9} GB unpacked")
    for member in archive.infolist():
        with archive.open(member) as xml:
            rows = sum(chunk.count(b"</row>") for chunk in iter(lambda xml=xml: xml.read(_CHUNK), b""))  # type: ignore[misc]
        if rows > limits.MAX_ROWS + _HEAD_ROWS:
            raise _too_large(file, f"{limits.MAX_ROWS:,} rows")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        return openpyxl.load_workbook(stream, read_only=True, data_only=True)


def _sheet(file: File, workbook: Any, name: str | None) -> Any:
    if name is not None:
        if name not in workbook.sheetnames:
            raise InputError(f"{file} has no sheet '{name}'. Its sheets are {listed(workbook.sheetnames)}.")
        return workbook[name]

    def shape(sheet: Any) -> tuple[str, ...]:
        head = [list(filter(None, cells)) for _, cells in itertools.islice(_sheet_rows(sheet), _HEAD_ROWS)]
        return tuple(max(head, key=len, default=()))

    headers = {sheet.title: shape(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"}
    widest = max(headers, key=lambda title: len(headers[title]))
    twins = [title for title, header in headers.items() if header == headers[widest]]
    if len(twins) > 1 and headers[widest]:
        raise InputError(
            f"{file} has the same columns on the sheets {listed(twins)}. Put the cases on one sheet."
        )
    return workbook[widest]


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id that shows as 007
    return "" if value is None else str(value)


def _table(file: File, rows: Iterator[Row], mark: Mark | None, header: Sequence[str] | None) -> Table:
    filled = ((line, cells) for line, cells in rows if any(map(str.strip, cells)))
    head = list(itertools.islice(filled, _HEAD_ROWS))
    if not head:
        raise InputError(f"{file} has no rows. Export it again.")
    if header is None:
        start = _header_row([cells for _, cells in head])
        header, head = [tidy(cell) for cell in head[start][1]], head[start + 1 :]
    cleaned = lru_cache(2**16)(_cleaned)  # also makes repeated words share their memory
    lines: list[int] = []
    columns: list[list[str]] = [[] for _ in header]
    for line, raw in itertools.chain(head, filled):
        cells = list(map(cleaned, raw))
        if any(cells[len(header) :]):
            raise InputError(
                f"{file}, line {line}, has {len(cells)} cells but the header has {len(header)}. "
                "Name every column, and put quotes round cells that contain the separator."
            )
        if cells[0] == header[0] and cells == header:  # repeated where files were pasted together
            continue
        lines.append(line)
        for column, cell in itertools.zip_longest(columns, cells[: len(header)], fillvalue=""):
            column.append(cell)  # type: ignore[union-attr]
        if len(lines) > limits.MAX_ROWS:
            raise _too_large(file, f"{limits.MAX_ROWS:,} rows")
        if len(lines) * len(header) > limits.MAX_CELLS:
            raise _too_large(file, f"{limits.MAX_CELLS:,} cells")
    if not lines:
        raise InputError(f"{file} has a header but no rows. Add one row for each case.")
    return Table(str(file), _named(file, header, columns), lines, mark)


def _cleaned(cell: str) -> str:
    """Inner spaces stay, since the cell may be a file's name."""
    text = cell.strip()
    if not text.isascii() or not text.isprintable():
        text = tidy(text)
    if text.startswith(("'=", "'+", "'-", "'@")):  # as our own exports mark text
        return text[1:]
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text  # Excel's way to keep zeros


def _header_row(head: list[list[str]]) -> int:
    """The first row that is nearly as full as the fullest, unless a fuller row of names follows it."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in head]
    start = next(
        row for row, count in enumerate(filled) if count >= max(0.6 * max(filled), min(2, max(filled)))
    )
    # A header leaves at most the index column unnamed, so a row with more gaps is a title or a banner.
    while start + 1 < len(head) and filled[start] < filled[start + 1] - (not head[start][0].strip()):
        below = [cell.strip() for cell in head[start + 1] if cell.strip()]
        if any(
            is_missing(cell) or number(cell, ".") is not None or re.search(r"\.\w{3,4}$", cell)
            for cell in below
        ):
            break
        start += 1
    return start


def _named(file: File, header: Sequence[str], columns: list[list[str]]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for position, (name, cells) in enumerate(zip(header, columns, strict=True), 1):
        if not name and not any(cells):
            continue
        name = _cleaned(name) or f"Unnamed: {position}"
        if named.setdefault(name, cells) != cells:
            raise InputError(
                f"{file} has two columns named '{name}'. Rename one, or add a header row if there is none."
            )
    return named


def _too_large(file: File, limit: str) -> LimitError:
    return LimitError(f"{file} is past the limit of {limit} for a table. Split it, or leave part of it out.")
