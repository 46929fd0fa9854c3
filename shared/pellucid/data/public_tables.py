"""Public tables of radiologists' words as they are downloaded: CBIS-DDSM, CDD-CESM and the UCI masses."""

from collections.abc import Sequence

from pellucid.cases import Role
from pellucid.data.files import File
from pellucid.data.layout import Layout
from pellucid.data.tables import Table, read_table, sheet_names
from pellucid.data.values import fold, is_missing

_CBIS_ROLES: dict[str, Role] = {
    "assessment": "leak",
    "pathology": "leak",
    "abnormality id": "id",
    **dict.fromkeys(["left or right breast", "image view", "abnormality type", "subtlety"], "metadata"),
}
_CDD_PATTERN = "Mass density/enhancement pattern"
_CDD_SHEETS = {
    "mass_description": (
        "DM",
        {"Mass shape": "Mass shape", "Mass margin": "Mass margin", _CDD_PATTERN: "Mass density"},
    ),
    "mass enhancement_description": (
        "CESM",
        {
            "Mass shape": "Enhancement shape",
            "Mass margin": "Enhancement margin",
            _CDD_PATTERN: "Enhancement pattern",
        },
    ),
}
_CDD_SHARED = {
    "Patient_ID": "patient",
    "Age": "Age",
    "Breast density (ACR)": "Breast density",
    "Single/Multiple": "Single/Multiple",
    "Side": "Side",
    "View": "View",
    "Machine": "Machine",
}
_UCI_CODES = {
    "BI-RADS": {},
    "Age": {},
    "Shape": dict(zip("1234", ["round", "oval", "lobular", "irregular"], strict=True)),
    "Margin": dict(
        zip(
            "12345", ["circumscribed", "microlobulated", "obscured", "ill-defined", "spiculated"], strict=True
        )
    ),
    "Mass density": dict(zip("1234", ["high", "iso", "low", "fat-containing"], strict=True)),
    "label": {"0": "benign", "1": "malignant"},
}


def is_cbis(table: Table) -> bool:
    return table.has("patient_id", "abnormality id", "assessment", "pathology", "ROI mask file path")


def cbis(tables: Sequence[Table]) -> Layout:
    """One case for each view of an abnormality, from the training file, the test file or both."""
    records = []
    for table in tables:
        kept = [name for name in table.columns if "path" not in name.lower().split()]
        for row, finding in enumerate(table["pathology"]):
            parts = (
                table[name][row]
                for name in ("patient_id", "left or right breast", "image view", "abnormality id")
            )
            records.append(
                {
                    "case": "_".join(parts),
                    "label": fold(finding).removesuffix("_without_callback"),
                    "split": "test" if "-test_" in fold(table["ROI mask file path"][row]) else "train",
                    **{name: table.columns[name][row] for name in kept},
                }
            )
    return Layout("CBIS-DDSM", Table.of(tables[0].name, records), None, _CBIS_ROLES, cohort="CBIS-DDSM")


def cdd_cesm(file: File) -> Layout | None:
    """One case for each view with a mass, with its words from low-energy (DM) and contrast (CESM) images."""
    if file.suffix != ".xlsx" or not set(_CDD_SHEETS) <= set(sheet_names(file)):
        return None
    views: dict[str, dict[str, str]] = {}
    modalities, disputed = {}, 0
    for sheet, (modality, words) in _CDD_SHEETS.items():
        table = read_table(file, sheet)
        own = {**words, "BIRADS": f"BIRADS ({modality})", "Findings": f"Findings ({modality})"}
        modalities.update(dict.fromkeys(own.values(), modality))
        for row, image in enumerate(table["Image_name"]):
            key = image.replace("_DM_", "_").replace("_CM_", "_")
            label = fold(table["Pathology Classification/ Follow up"][row])
            view = views.setdefault(key, {"case": key, "label": label, "described on": modality})
            if view["described on"] != modality:
                view["described on"] = "both"
            if view["label"] != label:
                view["label"], disputed = "", disputed + 1
            for source, name in {**_CDD_SHARED, **own}.items():
                if not is_missing(table[source][row]):
                    view.setdefault(name, table[source][row])
    roles: dict[str, Role] = {name: "leak" for name in modalities if name.startswith(("BIRADS", "Findings"))}
    notes = ["Views described on one modality only are kept. The column 'described on' tells them apart."]
    if disputed:
        notes.append(f"{disputed} views have different diagnoses on the two sheets, and so no class.")
    table = Table.of(str(file), list(views.values()))
    return Layout(
        "CDD-CESM",
        table,
        None,
        {**roles, "described on": "metadata"},
        modalities,
        cohort="CDD-CESM",
        notes=notes,
    )


def uci_masses(file: File) -> Layout | None:
    """The file has no header, and numbers that stand for words."""
    if file.name.lower() != "mammographic_masses.data":
        return None
    table = read_table(file, header=list(_UCI_CODES))
    columns = {name: [words.get(cell, cell) for cell in table[name]] for name, words in _UCI_CODES.items()}
    return Layout(
        "UCI mammographic masses", table.with_columns(columns), None, cohort="UCI mammographic masses"
    )
