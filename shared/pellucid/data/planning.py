"""From a layout's rows to cases with their values and files. No image is opened yet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pellucid.cases import Case, Column, Role, Value
from pellucid.data import roles
from pellucid.data.columns import Typed, as_words, decimal_marks, typed
from pellucid.data.draft import Skipped
from pellucid.data.files import printable
from pellucid.data.finding import Finder
from pellucid.data.images import PictureFiles
from pellucid.data.layout import Layout
from pellucid.data.options import ImportOptions
from pellucid.data.tables import listed
from pellucid.data.values import Mark, fold, is_missing, parse_box, split_name, tidy
from pellucid.errors import InputError

_BOX_SIDES = ("top", "left", "bottom", "right")
_ROLE_NOTES = {
    "id": "identify cases",
    "metadata": "describe how cases were collected",
    "leak": "give the label away",
}


@dataclass
class Plan:
    """`files` holds, for each case, where its pictures will come from."""

    cases: list[Case] = field(default_factory=list)
    files: list[Sequence[PictureFiles]] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_cases(layout: Layout, options: ImportOptions) -> Plan:
    return _Planner(layout, options).plan()


class _Planner:
    def __init__(self, layout: Layout, options: ImportOptions) -> None:
        self.layout, self.options, self.table = layout, options, layout.table
        self.result = Plan(skipped=list(layout.skipped), notes=list(layout.notes))
        self.marks: set[Mark] = decimal_marks(self.table)
        self.claimed: set[str] = set()
        table, has_files = self.table, layout.folder is not None
        self.label = self._claim(table.named(options.label) if options.label else table.find(*roles.LABEL))
        self.patient = self._claim(
            table.named(options.patient) if options.patient else table.find(*roles.PATIENT)
        )
        self.image = self._claim(table.find(*roles.IMAGE)) if has_files else None
        self.case = self._claim(table.find(*roles.CASE[: 1 if has_files else None]))
        self.mask, self.box, self.spacing, self.modality = (
            self._claim(table.find(*names)) if has_files else None
            for names in (roles.MASK, roles.BOX, roles.SPACING, ("modality",))
        )
        self.sides = (
            [self._claim(table.find(side)) for side in _BOX_SIDES]
            if has_files and table.has(*_BOX_SIDES)
            else []
        )
        if self.label is None and options.labelled:
            raise InputError(
                f"{table.name} has no column called label. Name the one that holds the class (--label); "
                f"its columns are {listed(table.columns)}."
            )
        if self.label and not options.label and fold(self.label) != "label":
            self.result.notes.append(f"The class is taken from the column {self.label}.")

    def _claim(self, name: str | None) -> str | None:
        if name:
            self.claimed.add(name)
        return name

    def _words(self, name: str | None) -> list[str | None]:
        return as_words(self.table.columns[name]) if name else [None] * len(self.table)

    def plan(self) -> Plan:
        labels, patients = self._words(self.label), self._words(self.patient)
        files = self._files()
        groups = self._rows_by_case(labels, files)
        columns = self._columns(labels, list(groups.values()))
        for key, rows in groups.items():
            label = self._agreed(key, rows, labels, "classes")
            if label is None and self.options.labelled:
                self._skip(rows[0], f"It has no class in the column {self.label}. Fill it in.")
                continue
            values = {
                name: cells[row] for name, cells in columns.items() for row in rows if cells[row] is not None
            }
            patient = self._agreed(key, rows, patients, "patients")
            self.result.cases.append(Case(key, label, patient, (), values))  # type: ignore[arg-type]
            self.result.files.append([files[row] for row in rows] if self.image else ())
        return self.result

    def _skip(self, row: int, reason: str) -> None:
        written = self.table.columns[self.image][row] if self.image else ""
        self.result.skipped.append(Skipped(printable(written) or self.table.place(row), reason))

    def _agreed(self, key: str, rows: Sequence[int], cells: Sequence[str | None], what: str) -> str | None:
        stated = {cells[row]: row for row in rows if cells[row] is not None}
        if len(stated) > 1:
            first, second = (
                f"{cell} (line {self.table.lines[row]})" for cell, row in list(stated.items())[:2]
            )
            raise InputError(f"{self.table.name} gives {key} two {what}: {first} and {second}. Correct one.")
        return next(iter(stated), None)

    def _files(self) -> dict[int, PictureFiles]:
        if self.image is None or self.layout.folder is None:
            return {}
        table, finder, files = self.table, Finder(self.layout.folder), {}
        modalities = self._words(self.modality)
        spacings = (
            typed(table, self.spacing, self.marks) if self.spacing else Typed(True, [None] * len(table))
        )
        if not spacings.numeric:
            raise InputError(
                f"The column {self.spacing} of {table.name} holds words. Give millimetres, such as 0.5."
            )
        for row, written in enumerate(table.columns[self.image]):
            mask = table.columns[self.mask][row] if self.mask else ""
            sides = [table.columns[side][row].replace(",", ".") for side in self.sides if side]
            box = (
                table.columns[self.box][row] if self.box else " ".join(s for s in sides if not is_missing(s))
            )
            spacing = spacings.values[row]
            if is_missing(written):
                self.result.skipped.append(Skipped(table.place(row), "This row names no image."))
                continue
            try:
                files[row] = PictureFiles(
                    finder.find(written),
                    None if is_missing(mask) else finder.find(mask, is_mask=True),
                    None if is_missing(box) else parse_box(box),
                    modalities[row] or "",
                    None if spacing is None else float(spacing),
                )
            except InputError as error:
                self._skip(row, str(error))
        return files

    def _rows_by_case(
        self, labels: Sequence[str | None], files: dict[int, PictureFiles]
    ) -> dict[str, list[int]]:
        if self.image is None:
            return {key: [row] for row, key in enumerate(self._table_keys())}
        names, written = self._words(self.case), self.table.columns[self.image]
        groups: dict[str, list[int]] = defaultdict(list)
        earlier: dict[PictureFiles, int] = {}
        uses: Counter[str] = Counter()
        for row, picture in files.items():
            key = names[row] or printable(written[row])
            first = earlier.setdefault(picture, row)
            if first != row and names[first] == names[row]:
                self._agreed(key, [first, row], labels, "classes")
                self._skip(row, f"Line {self.table.lines[row]} repeats line {self.table.lines[first]}.")
                continue
            uses[key] += 1
            if names[row] is None and uses[key] > 1:  # another lesion on the same image
                key = f"{key} #{uses[key]}"
            if any(files[other].modality == picture.modality for other in groups[key]):
                raise InputError(
                    f"{self.table.place(row)}: the case {key} has a second image of the same modality. "
                    "Give each "
                    "image of a case its own modality or, if the column case means the patient, "
                    "rename it patient."
                )
            groups[key].append(row)
        return groups

    def _table_keys(self) -> list[str]:
        """The id column where it tells all rows apart, else the row's number."""
        name = self.case or self.table.find(*roles.ID, *roles.IMAGE)
        cells = [tidy(cell) for cell in self.table.columns[name]] if name else []
        if cells and len(set(cells)) == len(cells) and not any(map(is_missing, cells)):
            return cells
        if name:
            self.claimed -= {name} - {self.label, self.patient}
            advice = "" if self.patient else f" If it names the patient, say so (--patient {name})."
            self.result.notes.append(
                f"The column {name} repeats or has gaps, so cases go by row number.{advice}"
            )
        return [str(row + 1) for row in range(len(self.table))]

    def _columns(
        self, labels: Sequence[str | None], groups: list[list[int]]
    ) -> dict[str, list[Value | None]]:
        table = self.table
        chosen = {table.named(name): role for name, role in self.options.roles.items()}
        stated = {table.find(name): role for name, role in self.layout.roles.items()} | chosen
        split = self._split_column()
        values: dict[str, list[Value | None]] = {}
        for name in table.columns:
            if name in self.claimed:
                if chosen.get(name) == "feature":
                    raise InputError(
                        f"The column {name} gives the class, the patient or a file, so "
                        "it cannot be a feature."
                    )
                continue
            if name == split:
                self.result.columns.append(Column("split", "metadata", False))
                values["split"] = [word and (split_name(word) or word) for word in self._words(name)]
                continue
            role: Role = stated.get(name) or roles.role_by_name(name)
            cells = (
                Typed(False, [*self._words(name)])
                if role == "id"
                else typed(table, name, self.marks, role == "feature")
            )
            if role == "feature" and name not in stated:
                role = roles.role_by_content(name, cells.values, labels)
            column = Column(name, role, cells.numeric, self.layout.modalities.get(name, ""))
            for part, part_values in self._by_modality(column, cells.values, groups):
                self.result.columns.append(part)
                values[part.name] = part_values
        for role_name, meaning in _ROLE_NOTES.items():
            if names := [column.name for column in self.result.columns if column.role == role_name]:
                self.result.notes.append(f"Not used as inputs, as they {meaning}: {listed(names)}.")
        return values

    def _split_column(self) -> str | None:
        """A column called split, or one of another usual name that holds only train, val and test."""
        name = self.table.find(*roles.SPLIT)
        if name is None or fold(name) == "split":
            return name
        return name if all(map(split_name, filter(None, set(self._words(name))))) else None

    def _by_modality(
        self, column: Column, values: list[Value | None], groups: list[list[int]]
    ) -> list[tuple[Column, list[Value | None]]]:
        """A column on which the rows of one case differ describes each modality, and becomes one for each."""
        if self.modality is None or all(len({values[row] for row in rows} - {None}) < 2 for rows in groups):
            return [(column, values)]
        modalities = [modality or "" for modality in self._words(self.modality)]
        return [
            (
                replace(column, name=f"{column.name} ({wanted})", modality=wanted),
                [
                    value if modality == wanted else None
                    for value, modality in zip(values, modalities, strict=True)
                ],
            )
            for wanted in dict.fromkeys(modalities)
        ]
