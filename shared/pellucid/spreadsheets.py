"""Text as spreadsheets save it, and CSV that they open without running anything."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_text(path: Path) -> str:
    """In any encoding that Excel writes: UTF-8 or UTF-16 with a byte order mark, UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that would start a formula gets the apostrophe by which spreadsheets mark text."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return out.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or not cell.startswith(_FORMULA_STARTS):
        return cell
    is_negative_number = cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal()
    return cell if is_negative_number else f"'{cell}"
