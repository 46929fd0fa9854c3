"""Whether a column holds numbers, and whether it may be an input."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

from pellucid.cases import Column, Role, Value
from pellucid.data.names import role_by_name
from pellucid.data.tables import Table, read_table
from pellucid.data.values import parse_number, usual_spellings, words
from pellucid.errors import InputError

_DECIMAL_COMMA = re.compile(r"[+-]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|[\d.]+\.\d{3},\d+)([eE][+-]?\d+)?%?")
_WITH_UNIT = re.compile(r"(.*\d) ?(mm|cm|µm|ml|kg|years|yrs|y)")
_CASES_TO_JUDGE = 30
_FEWEST_MEASUREMENTS = 6  # distinct numbers; fewer may be grades, among which 4a is no slip


@dataclass(frozen=True)
class TypedColumn:
    column: Column
    values: Sequence[Value | None]
    caution: str = ""


class ColumnReader:
    def __init__(self, table: Table) -> None:
        self._table = table

    def read(self, name: str, role: Role | None = None) -> TypedColumn:
        """Without a `role`, it follows from the name and the values."""
        cells = self._table.columns[name]
        distinct = set(cells) - {""}
        first = [
            number for cell in cells[:50] if (number := parse_number(cell.replace(",", "."))) is not None
        ]
        named = role_by_name(words(name), bool(first))
        is_measured = named == "id" and not all(number.is_integer() for number in first)
        role = role or (None if is_measured else named)
        numbers = {} if role == "id" else self._numbers(name, distinct, strict=role in (None, "feature"))
        if len(numbers) == len(distinct) and role != "id":
            values: list[Value | None] = [numbers.get(cell) for cell in cells]
            counts_rows = len(cells) >= _CASES_TO_JUDGE and values[0] in (0, 1) and _counts_up(values)
            return TypedColumn(Column(name, role or ("id" if counts_rows else "feature"), True), values)
        free_text = len(distinct) > max(_CASES_TO_JUDGE, len(cells) / 2)
        spellings = (
            {cell: cell for cell in distinct} if role == "id" else usual_spellings(filter(None, cells))
        )
        column = Column(name, role or ("metadata" if free_text else "feature"), False)
        caution = ""
        if numbers and role in (None, "feature"):
            stray = self._where(name, distinct - numbers.keys())
            caution = f"{stray} is no number, so that column is read as words."
        return TypedColumn(column, [spellings.get(cell) for cell in cells], caution)

    def _numbers(self, name: str, distinct: set[str], strict: bool) -> dict[str, float]:
        """The cells that are numbers, by the decimal mark that makes more of them so."""
        as_point = _parsed(distinct, ".")
        numbers = as_point
        if self._table.decimal_mark is None and (self._has_commas or len(as_point) < len(distinct)):
            as_comma = _parsed(distinct, ",")
            if len(distinct) > max(len(as_point), len(as_comma)) and len(as_point | as_comma) == len(
                distinct
            ):
                numbers = self._mixed(name, as_point, as_comma)
            elif len(as_comma) > len(as_point):
                numbers = as_comma
            elif len(as_comma) == len(as_point) and as_comma != as_point:
                doubtful = {cell for cell in distinct if as_point.get(cell) != as_comma.get(cell)}
                numbers = as_comma if self._uses_decimal_comma(name, doubtful) else as_point
        if len(numbers) < len(distinct) and (plain := _without_unit(distinct)):
            return plain
        strays = distinct - numbers.keys()
        if strict and strays and len(numbers) >= max(_FEWEST_MEASUREMENTS, 2 * len(strays)):
            raise InputError(
                f"{self._where(name, strays)} is not a number, as the rest of that column is. Correct it, "
                f"leave it empty, or give the column another role (--role '{name}=metadata')."
            )
        return numbers

    def _mixed(self, name: str, as_point: dict[str, float], as_comma: dict[str, float]) -> dict[str, float]:
        """Typed by several hands: 1.5 beside 2,5 is clear, and 1.234 beside both is not."""
        if doubtful := {cell for cell in as_point.keys() & as_comma if as_point[cell] != as_comma[cell]}:
            raise InputError(
                f"{self._where(name, doubtful)} is unclear, as that column has both decimal points and "
                "decimal commas. Use points throughout."
            )
        return as_point | as_comma

    @cached_property
    def _has_commas(self) -> bool:
        return any("," in "".join(cells) for cells in self._table.columns.values())

    @cached_property
    def _shown_marks(self) -> set[str]:
        """The decimal marks of numbers that can be read only one way."""
        cells = {cell for column in self._table.columns.values() for cell in column[:200]}
        swapped = (cell.translate({ord(","): ".", ord("."): ","}) for cell in cells)
        return {
            mark for mark, own in ((",", cells), (".", swapped)) if any(map(_DECIMAL_COMMA.fullmatch, own))
        }

    def _uses_decimal_comma(self, name: str, doubtful: set[str]) -> bool:
        """For a column of values such as 1,234 or 1.234, by what the other columns show."""
        if len(self._shown_marks) == 1:
            return "," in self._shown_marks
        has_comma = any("," in cell for cell in doubtful)
        if not self._shown_marks and (not has_comma or self._table.separator == ";"):
            return has_comma
        if not has_comma and self._table.separator == ",":
            return False
        raise InputError(
            f"{self._where(name, doubtful)} may have a decimal mark or a thousands separator. "
            "Save the table with decimal points and no separators."
        )

    def _where(self, name: str, cells: set[str]) -> str:
        row, cell = next((row, cell) for row, cell in enumerate(self._table.columns[name]) if cell in cells)
        return f"{self._table.name}, line {self._table.lines[row]}: {cell!r} in the column {name}"


def _parsed(cells: Iterable[str], decimal_mark: str) -> dict[str, float]:
    return {cell: number for cell in cells if (number := parse_number(cell, decimal_mark)) is not None}


def _without_unit(cells: set[str]) -> dict[str, float]:
    """`12 mm` as 12, if all the cells that name a unit name the same one."""
    parts = {
        cell: found.groups() if (found := _WITH_UNIT.fullmatch(cell)) else (cell, None) for cell in cells
    }
    if len({unit for _, unit in parts.values()} - {None}) != 1:
        return {}
    numbers = {cell: parse_number(digits.replace(",", ".")) for cell, (digits, _) in parts.items()}
    if any(re.search(r",\d{3}", cell) for cell in cells) or None in numbers.values():
        return {}
    return {cell: number for cell, number in numbers.items() if number is not None}


def _counts_up(values: Sequence[Value | None]) -> bool:
    start = int(values[0] == 1)
    return all(value == row for row, value in enumerate(values, start))


def restates_label(values: Sequence[Value | None], labels: Sequence[str | None]) -> bool:
    """Whether a few values, each met often, tell every case's class."""
    classes, known = defaultdict(set), 0
    for value, label in zip(values, labels, strict=True):
        if value is not None and label is not None:
            classes[value].add(label)
            known += 1
            if len(classes[value]) > 1 or len(classes) > len(values) / 8:
                return False
    return known >= max(_CASES_TO_JUDGE, len(values) / 2) and len(set().union(*classes.values())) > 1


def checked_roles(roles: Mapping[str, str], names: Iterable[str]) -> dict[str, Role]:
    """What a user asked for, by the columns' own names."""
    own = {words(name): name for name in names}
    known: dict[str, Role] = {role: role for role in get_args(Role)}
    for name, role in roles.items():
        if words(name) not in own:
            raise InputError(
                f"There is no column {name!r} to give a role. "
                f"There are: {', '.join(list(own.values())[:30])}."
            )
        if role not in known:
            raise InputError(f"{name}={role}: a role is one of {', '.join(known)}.")
    return {own[words(name)]: known[role] for name, role in roles.items()}


def grouped(columns: Sequence[Column], path: Path) -> list[Column]:
    """The columns with the modality and family that a table of them gives."""
    table = read_table(path)
    names = table.columns[table.find("feature", "column", "name") or next(iter(table.columns))]
    if not table.find("modality", "family"):
        raise InputError(f"{table.name} needs a column `modality` or `family` beside the columns' names.")
    modalities, families = (
        table.columns.get(table.find(key) or "", [""] * len(names)) for key in ("modality", "family")
    )
    usual = usual_spellings(modalities), usual_spellings(families)
    groups = {
        name.casefold(): {"modality": usual[0][modality], "family": usual[1][family]}
        for name, modality, family in zip(names, modalities, families, strict=True)
    }
    for name in groups.keys() - {column.name.casefold() for column in columns}:
        raise InputError(f"{table.name} names the column {name!r}, which the data does not have.")
    return [
        replace(column, modality=group["modality"], family=group["family"])
        if (group := groups.get(column.name.casefold()))
        else column
        for column in columns
    ]
