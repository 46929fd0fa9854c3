"""Whether a column holds numbers or words, and with which decimal mark."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pellucid.cases import Value
from pellucid.data.tables import Table
from pellucid.data.values import Mark, is_missing, number, spellings, tidy, without_unit
from pellucid.errors import InputError

_CODE = re.compile(r"0\d+|\d{16,}")  # 007, and ids too long for a float to hold
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_FEWEST_MEASUREMENTS = 6  # distinct numbers; fewer may be grades, among which 4a is no slip


@dataclass(frozen=True)
class Typed:
    numeric: bool
    values: list[Value | None]


def as_words(cells: list[str]) -> list[str | None]:
    spelling = spellings(cell for cell in cells if not is_missing(cell))
    return [spelling.get(cell) for cell in cells]


def typed(table: Table, name: str, marks: Collection[Mark], strict: bool = True) -> Typed:
    """`marks` are those that the table's other numbers use. `strict` refuses a few words among numbers."""
    cells = table.columns[name]
    seen = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    parts = {
        cell: without_unit(tidy(cell)) if cell[-1] > "9" or cell[-1] == "%" else (cell, "") for cell in seen
    }
    readings = {cell: _readings(digits) for cell, (digits, _) in parts.items()}
    words = [cell for cell, pair in readings.items() if pair == (None, None)]
    units = {unit for cell, (_, unit) in parts.items() if unit and readings[cell] != (None, None)}

    def refusal(cell: str, problem: str) -> InputError:
        return InputError(f"{table.place(cells.index(cell))}: '{cell}' in the column {name} {problem}")

    if words or len(units) > 1:
        measurements = len(seen) - len(words)
        if strict and measurements >= max(_FEWEST_MEASUREMENTS, 2 * len(words)):
            odd = words[0] if words else next(cell for cell in seen if parts[cell][1] == min(units))
            raise refusal(
                odd,
                "is not a plain number like the others. Correct it, leave the cell empty, "
                "or give the column the role metadata.",
            )
        return Typed(False, [*as_words(cells)])
    if not strict and any(map(_CODE.fullmatch, seen)):
        return Typed(False, [*as_words(cells)])

    own = {"." if comma is None else "," for point, comma in readings.values() if None in (point, comma)}
    numbers: dict[str, float | None] = {}
    for cell, (point, comma) in readings.items():
        if None in (point, comma) or point == comma:
            numbers[cell] = comma if point is None else point
        elif mark := _settled("." if "." in cell else ",", own, marks, table.mark):
            numbers[cell] = point if mark == "." else comma
        elif strict:
            raise refusal(
                cell,
                f"may mean {point:g} or {comma:g}. Save the numbers with a decimal point "
                "and no thousands marks.",
            )
        else:
            return Typed(False, [*as_words(cells)])
    return Typed(True, [numbers.get(cell) for cell in cells])


def _settled(written: str, own: Collection[str], others: Collection[str], usual: Mark | None) -> str | None:
    """The decimal mark of a number like 1,234, by its column, else its table, else its kind of file."""
    if len(own) == 1:
        return next(iter(own))
    if own or len(others) > 1:
        return None
    if written in others or (not others and written == (usual or ".")):
        return written
    return "." if usual == "." and "." in others else None


def _readings(text: str) -> tuple[float | None, float | None]:
    """Its value with a decimal point and with a decimal comma."""
    if (
        text.isascii()
        and text.replace(".", "", 1).removeprefix("-").isdigit()
        and len(text) < 99
        and "-" not in text[1:]
    ):
        if "." not in text:
            return float(text), float(text)
        if not _EITHER_WAY.fullmatch(text):
            return float(text), None
    return number(text, "."), number(text, ",")


def decimal_marks(table: Table) -> set[Mark]:
    """The marks that the table's first rows use where a number can be read only one way."""
    marks: set[Mark] = set()
    for cells in table.columns.values():
        pairs = [_readings(cell) for cell in cells[:200] if not is_missing(cell)]
        if (None, None) not in pairs:
            marks.update("." if comma is None else "," for point, comma in pairs if None in (point, comma))
    return marks
