"""CSV that a spreadsheet opens without running anything."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
