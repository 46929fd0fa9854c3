"""A manifest or a feature table as cases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pellucid.cases import Column, Role, Value
from pellucid.data import names
from pellucid.data.columns import ColumnReader, TypedColumn, checked_roles, restates_label
from pellucid.data.draft import Skipped
from pellucid.data.listing import Entry, ImageFile, Listing
from pellucid.data.options import ImportOptions
from pellucid.data.tables import Table
from pellucid.data.trees import Tree
from pellucid.data.values import fold_label, parse_box, parse_number, usual_spellings, words
from pellucid.errors import InputError


@dataclass(frozen=True)
class Hints:
    """What is known of a public data set's table beyond its column names."""

    layout: str = ""
    label: str | None = None
    patient: str | None = None
    image: str | None = None
    mask: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)


def list_table(table: Table, tree: Tree, options: ImportOptions, hints: Hints = Hints()) -> Listing:
    return _TableReader(table, tree, options, hints).read()


class _TableReader:
    def __init__(self, table: Table, tree: Tree, options: ImportOptions, hints: Hints) -> None:
        self.table, self.tree, self.options, self.hints = table, tree, options, hints
        self.taken: set[str] = set()
        self.listing = Listing(hints.layout, cohort=hints.layout or None)

    def take(self, asked: str | None, usual: Sequence[str]) -> Sequence[str]:
        """The cells of a column with a meaning of its own, which is then no part of the record."""
        name = self.table.require(asked) if asked else self.table.find(*usual)
        if name is None or (name in self.taken and not asked):
            return [""] * len(self.table.lines)
        self.taken.add(name)
        return self.table.columns[name]

    def read(self) -> Listing:
        table, options, hints, listing = self.table, self.options, self.hints, self.listing
        label_name = options.label or hints.label or table.find(*names.LABEL)
        if label_name is None and options.labelled:
            raise InputError(
                f"{table.name} has no column `label`. Name the class column with --label: {table.listing()}."
            )
        labels = self.take(label_name, ())
        patients = self.take(options.patient or hints.patient, names.PATIENT)
        if not any(patients) and (near := [name for name in table.columns if "patient" in name.casefold()]):
            listing.notes.append(
                f"No column was taken for the patient. If it is {near[0]}, say so with --patient."
            )
        if label_name and options.labelled and not options.label and label_name.casefold() != "label":
            listing.notes.append(f"The class was taken from the column {label_name}.")
        images = self.take(self.image_column(), ())
        modalities = _respelled(
            self.take(None, ("modality",) if table.find(*names.CASE) or any(images) else ())
        )
        if summaries := _summary_rows(table):
            labels = ["" if row in summaries else label for row, label in enumerate(labels)]
        keys, patients = self.keys(images, patients, labels if options.labelled else ())
        label_of = {key: label for key, label in zip(keys, labels, strict=True) if label}
        labels = [label or label_of.get(key, "") for key, label in zip(keys, labels, strict=True)]
        listing.layout = listing.layout or ("manifest" if any(images) else "feature table")

        has_images = any(images)
        files = self.files(images, modalities) if has_images else {}
        rows_of = defaultdict(list)
        for row, key in enumerate(keys):
            if row in summaries:
                listing.skipped.append(Skipped(self.place(row), "It sums up the other rows."))
            elif options.labelled and not labels[row]:
                listing.skipped.append(Skipped(self.place(row, images[row]), "It has no class."))
            elif row in files or not has_images:
                rows_of[key].append(row)
        for key, rows in rows_of.items():
            rows_of[key] = self.one_case(key, rows, labels, patients, modalities)
        record = self.record(list(rows_of.values()), labels, modalities)
        listing.columns = [each.column for each in record]
        for position, (key, rows) in enumerate(rows_of.items()):
            values = {
                each.column.name: value for each in record if (value := each.values[position]) is not None
            }
            patient = next(filter(None, (patients[row] for row in rows)), None)
            own = tuple(files[row] for row in rows if row in files)
            listing.entries.append(Entry(key, labels[rows[0]] or None, patient, own, values))
        return listing

    def place(self, row: int, image: str = "") -> str:
        return image or f"{self.table.name}, line {self.table.lines[row]}"

    def image_column(self) -> str | None:
        """A feature table may name its rows' files too, so another name counts only if a file is there."""
        if name := self.hints.image or self.table.find("image"):
            return name
        if name := self.table.find(*names.IMAGE):
            for written in filter(None, self.table.columns[name][:20]):
                try:
                    return name if self.tree.locate(written) else None
                except InputError:
                    continue
        return None

    def keys(
        self, images: Sequence[str], patients: Sequence[str], labels: Sequence[str]
    ) -> tuple[Sequence[str], Sequence[str]]:
        numbers = [str(row + 1) for row in range(len(images))]
        cases = self.take(None, names.CASE)
        if any(cases) or any(images):
            return [
                case or image or self.place(row)
                for row, (case, image) in enumerate(zip(cases, images, strict=True))
            ], patients
        name = self.table.find(*names.ID, *names.IMAGE)
        ids = self.table.columns[name] if name else numbers
        used = [key for key, label in zip(ids, labels, strict=True) if label] if labels else ids
        if all(used) and len(set(used)) == len(used):
            self.taken.add(name or "")
            return ids, patients
        if not any(patients) and len(set(filter(None, used))) < sum(map(bool, used)):
            self.listing.notes.append(f"Rows with the same {name} were taken for one patient's.")
            return numbers, ids
        return numbers, patients

    def files(self, images: Sequence[str], modalities: Sequence[str]) -> dict[int, ImageFile]:
        masks, boxes = self.take(self.hints.mask, names.MASK), self.take(None, ("box", "bbox"))
        spacings = self.take(None, names.SPACING)
        files = {}
        for row, image in enumerate(images):
            try:
                if not image:
                    raise InputError("It names no image.")
                spacing = parse_number(spacings[row].replace(",", "."))
                if spacings[row] and not (spacing and spacing > 0):
                    raise InputError(f"The pixel spacing {spacings[row]!r} is not a number of millimetres.")
                box = parse_box(boxes[row]) if boxes[row] else None
                files[row] = ImageFile(self.tree.locate(image), None, box, modalities[row], spacing)
            except InputError as error:
                self.listing.skipped.append(Skipped(self.place(row, image), str(error)))
                continue
            try:
                files[row] = replace(files[row], mask=self.tree.locate(masks[row]) if masks[row] else None)
            except InputError as error:
                self.listing.skipped.append(Skipped(masks[row], str(error)))
        return files

    def one_case(
        self,
        key: str,
        rows: list[int],
        labels: Sequence[str],
        patients: Sequence[str],
        modalities: Sequence[str],
    ) -> list[int]:
        """The rows of a case, one per modality, without exact repeats."""
        if len(rows) == 1:
            return rows
        distinct: dict[tuple[str, ...], int] = {}
        for row in rows:
            if distinct.setdefault(tuple(cells[row] for cells in self.table.columns.values()), row) != row:
                self.listing.skipped.append(Skipped(self.place(row), "It repeats an earlier row."))
        rows = list(distinct.values())
        where = (
            f"{self.table.name}, lines {' and '.join(str(self.table.lines[row]) for row in rows[:4])}: {key}"
        )
        for what, cells in (("classes", labels), ("patients", patients)):
            if len({fold_label(cells[row]) for row in rows} - {""}) > 1:
                raise InputError(
                    f"{where} has two {what}. Correct one, or tell them apart in a column `case`."
                )
        if len({modalities[row] for row in rows}) < len(rows):
            raise InputError(
                f"{where} has several rows for one modality. Give each its own `case`, and put what they "
                "share in the column `patient`."
            )
        return rows

    def record(
        self, cases: Sequence[Sequence[int]], labels: Sequence[str], modalities: Sequence[str]
    ) -> list[TypedColumn]:
        """The other columns, with one value per case."""
        free = [name for name in self.table.columns if name not in self.taken]
        roles = {found: role for name, role in self.hints.roles.items() if (found := self.table.find(name))}
        roles |= checked_roles(self.options.roles, free)
        # A row of totals or of units is no case, and must not decide what its columns hold.
        kept = {row for rows in cases for row in rows}
        table = self.table if len(kept) == len(labels) else self.table.only(kept)
        reader, record = ColumnReader(table), []
        classes = [fold_label(labels[rows[0]]) or None for rows in cases]
        for name in free:
            if name == self.table.find(*names.SPLIT) and (split := _split(table.columns[name])):
                typed = split
            else:
                typed = reader.read(name, roles.get(name))
            if typed.caution:
                self.listing.notes.append(typed.caution)
            for each in _by_case(typed, cases, modalities):
                if (
                    name not in roles
                    and each.column.role == "feature"
                    and restates_label(each.values, classes)
                ):
                    self.listing.notes.append(
                        f"The column {name} tells every case's class, so it is no input."
                    )
                    each = replace(each, column=replace(each.column, role="leak"))
                record.append(each)
        return record


def _summary_rows(table: Table) -> set[int]:
    """The rows of totals and means that people add at the bottom."""
    first, rows = next(iter(table.columns.values())), set()
    for row in reversed(range(1, len(first))):
        if words(first[row]) not in names.SUMMARIES or first.count(first[row]) > 1:
            break
        rows.add(row)
    return rows


def _respelled(cells: Sequence[str]) -> list[str]:
    usual = usual_spellings(cells)
    return [usual[cell] for cell in cells]


def _split(cells: Sequence[str]) -> TypedColumn | None:
    parts = [names.SPLITS.get(cell.casefold()) for cell in cells]
    if not any(parts) or any(cell and not part for cell, part in zip(cells, parts, strict=True)):
        return None
    return TypedColumn(Column("split", "metadata", False), parts)


def _by_case(
    typed: TypedColumn, cases: Sequence[Sequence[int]], modalities: Sequence[str]
) -> list[TypedColumn]:
    """A column whose value differs between a case's modalities becomes one column per modality."""

    def stated(rows: Sequence[int], modality: str | None = None) -> set[Value | None]:
        return {typed.values[row] for row in rows if modality in (None, modalities[row])} - {None}

    if all(len(rows) == 1 for rows in cases):
        return [replace(typed, values=[typed.values[row] for (row,) in cases])]
    if all(len(stated(rows)) < 2 for rows in cases):
        return [replace(typed, values=[next(iter(stated(rows)), None) for rows in cases])]
    return [
        TypedColumn(
            replace(typed.column, name=f"{typed.column.name} ({modality})", modality=modality),
            [next(iter(stated(rows, modality)), None) for rows in cases],
        )
        for modality in sorted(set(modalities))
    ]
