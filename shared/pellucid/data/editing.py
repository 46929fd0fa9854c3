"""New case sets made from old ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pellucid.cases import Case, CaseSet, Column, Value
from pellucid.data import names
from pellucid.data.columns import ColumnReader, checked_roles, restates_label
from pellucid.data.tables import read_table
from pellucid.data.values import (
    fold_label,
    parse_number,
    parse_value,
    tidy,
    usual_spellings,
    value_text,
    words,
)
from pellucid.errors import InputError

_OWN_FIELDS = {"label": "label", "patient": "patient", "case": "key"}


def _texts(cases: CaseSet, name: str) -> list[str | None]:
    """A column's values, or the cases' own label, patient or key, as text."""
    for column in cases.columns:
        if words(column.name) == words(name):
            return [
                value_text(case.values[column.name]) if column.name in case.values else None for case in cases
            ]
    if words(name) in _OWN_FIELDS:
        return [getattr(case, _OWN_FIELDS[words(name)]) for case in cases]
    known = [*_OWN_FIELDS, *(column.name for column in cases.columns)]
    raise InputError(f"The data set has no column {name!r}. It has {', '.join(known[:30])}.")


def _require_known(what: str, asked: Sequence[str], present: Sequence[str | None]) -> None:
    known = {fold_label(text): text for text in present if text is not None}
    for text in asked:
        if fold_label(text) not in known:
            raise InputError(
                f"No case has {what} {text!r}. There are: {', '.join(sorted(known.values())[:20])}."
            )


def filter_cases(cases: CaseSet, where: Sequence[tuple[str, str]]) -> CaseSet:
    """The cases that match every column. Several values of one column are alternatives."""
    wanted = defaultdict(list)
    for name, value in where:
        wanted[words(name)].append(value)
    kept = set(range(len(cases)))
    for name, values in wanted.items():
        texts, folded = _texts(cases, name), set(map(fold_label, values))
        _require_known(name, values, texts)
        kept &= {row for row, text in enumerate(texts) if text is not None and fold_label(text) in folded}
    if not kept:
        raise InputError("No case meets all of these conditions at once.")
    return cases.take(sorted(kept))


def _relabelled(cases: CaseSet, labels: Sequence[str | None]) -> CaseSet:
    usual = usual_spellings(filter(None, labels))
    return replace(
        cases,
        cases=[replace(case, label=usual[label]) for case, label in zip(cases, labels, strict=True) if label],
    )


def label_from_column(cases: CaseSet, name: str) -> CaseSet:
    """Cases without a value there are dropped. The column then gives the label away."""
    columns = [
        replace(each, role="leak") if words(each.name) == words(name) else each for each in cases.columns
    ]
    return replace(_relabelled(cases, _texts(cases, name)), columns=columns)


def regroup(cases: CaseSet, mapping: Mapping[str, str]) -> CaseSet:
    """Rename or merge classes. A class mapped to nothing is dropped."""
    _require_known("the class", list(mapping), [case.label for case in cases])
    new = {fold_label(old): tidy(name) for old, name in mapping.items()}
    regrouped = _relabelled(cases, [new.get(fold_label(case.label or ""), case.label) for case in cases])
    if not len(regrouped):
        raise InputError("That would drop every case. Give at least one class a name.")
    return regrouped


def change_roles(cases: CaseSet, roles: Mapping[str, str]) -> CaseSet:
    checked = checked_roles(roles, [column.name for column in cases.columns])
    return replace(
        cases, columns=[replace(each, role=checked.get(each.name, each.role)) for each in cases.columns]
    )


def conform(cases: CaseSet, columns: Sequence[Column]) -> CaseSet:
    """Newly read cases with the names and types of these columns, whatever their own file suggested."""
    targets = {words(column.name): column for column in columns} | {column.name: column for column in columns}
    sources = {each.name: targets.get(each.name) or targets.get(words(each.name)) for each in cases.columns}

    def conformed(case: Case) -> Case:
        values: dict[str, Value] = {}
        for name, value in case.values.items():
            if (target := sources.get(name)) is None:
                continue
            if target.numeric and isinstance(value, str) and target.role != "feature":
                found: Value | None = parse_number(value)
            else:
                found = (
                    value
                    if target.numeric == isinstance(value, float)
                    else parse_value(value_text(value), target)
                )
            if found is not None:
                values[target.name] = found
        return replace(case, values=values)

    return CaseSet([conformed(case) for case in cases], columns, cases.pixels)


def append_cases(cases: CaseSet, more: CaseSet) -> CaseSet:
    """The new cases take the old ones' spellings of classes, patients and words."""
    known = {words(column.name) for column in cases.columns}
    columns = [*cases.columns, *(column for column in more.columns if words(column.name) not in known)]
    old_texts = (
        text for case in cases for text in (case.label, *case.values.values()) if isinstance(text, str)
    )
    spellings = {fold_label(text): text for text in set(old_texts)} | {
        fold_label(case.label): case.label for case in cases if case.label
    }
    patients = {case.patient.casefold(): case.patient for case in cases if case.patient}
    old = {case.key: case for case in cases}
    for case in conform(more, columns):
        values = {
            name: spellings.get(fold_label(value), value) if isinstance(value, str) else value
            for name, value in case.values.items()
        }
        label, patient = (
            spellings.get(fold_label(case.label or ""), case.label),
            patients.get((case.patient or "").casefold(), case.patient),
        )
        case = replace(case, label=label, patient=patient, values=values)
        key, copy = case.key, 1
        while key in old and replace(old[key], key=case.key) != case:  # row numbers and file names repeat
            copy += 1
            key = f"{case.key} ({copy})"
        old[key] = replace(case, key=key)
    if len(old) == len(cases):
        raise InputError("The data set has all of these cases already.")
    return CaseSet(list(old.values()), columns, cases.pixels)


def join_columns(cases: CaseSet, path: Path) -> CaseSet:
    """Add a table's columns, matching its rows by case key or by patient."""
    table = read_table(path)
    by_case, by_patient = table.find(*names.CASE, *names.IMAGE, *names.ID), table.find(*names.PATIENT)
    if not (match := by_case or by_patient):
        raise InputError(f"{table.name} needs a column `case`, `image` or `patient` to match its rows by.")
    rows: dict[str, int] = {}
    for row, key in enumerate(table.columns[match]):
        if key and rows.setdefault(key.casefold(), row) != row:
            raise InputError(
                f"{table.name}, line {table.lines[row]}: the {match} {key} has two rows. Keep one."
            )
    found = [rows.get(((case.key if by_case else case.patient) or "").casefold()) for case in cases]
    if found.count(None) == len(found):
        example = cases[0].key if by_case else cases[0].patient
        raise InputError(f"No {match} in {table.name} is in the data set, whose first is {example}.")
    present = {words(column.name) for column in cases.columns} | set(_OWN_FIELDS)
    reader = ColumnReader(table)
    added = [
        reader.read(name)
        for name in table.columns
        if name not in (by_case, by_patient) and words(name) not in present
    ]
    if not added:
        raise InputError(f"{table.name} has no column that the data set lacks.")
    columns, records = list(cases.columns), [dict(case.values) for case in cases]
    for typed in added:
        values = [None if row is None else typed.values[row] for row in found]
        leaks = restates_label(values, [case.label for case in cases])
        columns.append(replace(typed.column, role="leak") if leaks else typed.column)
        for record, value in zip(records, values, strict=True):
            if value is not None:
                record[typed.column.name] = value
    joined = [replace(case, values=record) for case, record in zip(cases, records, strict=True)]
    return CaseSet(joined, columns, cases.pixels)
