"""Public tables as downloaded: CBIS-DDSM, CDD-CESM and UCI's mammographic masses."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pellucid.data import names
from pellucid.data.manifests import Hints
from pellucid.data.tables import Table, read_tables
from pellucid.data.values import words

_UCI_HEADER = ("BI-RADS", "age", "shape", "margin", "mass density", "severity")
_UCI_CODES = {
    "shape": ("round", "oval", "lobular", "irregular"),
    "margin": ("circumscribed", "microlobulated", "obscured", "ill-defined", "spiculated"),
    "mass density": ("high", "iso", "low", "fat-containing"),
}
_CESM_SHEETS = ("mass_description", "mass enhancement_description")
_CESM_LABEL = "Pathology Classification/ Follow up"


def open_table(path: Path, label: str | None) -> tuple[Table, Hints, list[str]]:
    """The table of cases in a file, what is known of it, and notes on how it was chosen."""
    if path.name.casefold() == "mammographic_masses.data":
        return _uci(read_tables(path, _UCI_HEADER)[""]), Hints("UCI mammographic masses"), []
    sheets = read_tables(path)
    if all(sheet in sheets for sheet in _CESM_SHEETS):
        note = "Each view of a breast with a mass is one case, with the words of both modalities."
        return _cesm([sheets[sheet] for sheet in _CESM_SHEETS]), Hints("CDD-CESM", _CESM_LABEL), [note]
    usable = [name for name, table in sheets.items() if table.find(*([label] if label else names.LABEL))]
    sheet = (usable or list(sheets))[0]
    table = sheets[sheet]
    notes = [f"Of the workbook's {len(sheets)} sheets, only {sheet} was read."] if len(sheets) > 1 else []
    if table.find("abnormality id") and table.find("subtlety") and (pathology := table.find("pathology")):
        classes = [words(cell).removesuffix(" without callback") for cell in table.columns[pathology]]
        context = ("left or right breast", "subtlety", "abnormality type")
        hints = Hints("CBIS-DDSM", pathology, roles=dict.fromkeys(context, "metadata"))
        return replace(table, columns=table.columns | {pathology: classes}), hints, notes
    return table, Hints(), notes


def _uci(table: Table) -> Table:
    codes = {
        name: {str(code): word for code, word in enumerate(each, 1)} for name, each in _UCI_CODES.items()
    }
    codes["severity"] = {"0": "benign", "1": "malignant"}
    decoded = {name: [known.get(cell, "") for cell in table.columns[name]] for name, known in codes.items()}
    return replace(table, columns=table.columns | decoded)


def _cesm(sheets: list[Table]) -> Table:
    """The two sheets as one table with a row per view and modality."""
    rows: dict[tuple[str, str], tuple[int, dict[str, str]]] = {}
    classes = defaultdict(set)
    for sheet, modality in zip(sheets, ("DM", "CESM"), strict=True):
        for line, *cells in zip(sheet.lines, *sheet.columns.values(), strict=True):
            row = dict(zip(sheet.columns, cells, strict=True))
            case = re.sub("_[DC]M", "", row.pop("Image_name"))
            del row["Type"]
            classes[case].add(row[_CESM_LABEL].casefold())
            if case:
                rows.setdefault((case, modality), (line, row | {"case": case, "modality": modality}))
    cells_by_row = [row for _, row in rows.values()]
    for row in cells_by_row:  # a lesion that either modality shows to be malignant is malignant
        row[_CESM_LABEL] = next(
            (name for name in ("malignant", "benign", "normal") if name in classes[row["case"]]), ""
        )
    columns = {name: [row.get(name, "") for row in cells_by_row] for name in cells_by_row[0]}
    return replace(sheets[0], columns=dict(columns), lines=[line for line, _ in rows.values()])
