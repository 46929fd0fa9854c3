"""Public image collections as they are downloaded: Warwick-QU, BreakHis, BRACS and BrEaST."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pellucid.data.columns import typed
from pellucid.data.draft import Skipped
from pellucid.data.files import File
from pellucid.data.layout import Layout
from pellucid.data.tables import Table, read_table
from pellucid.data.values import fold

_BREAKHIS_NAME = re.compile(r"SOB_([BM])_([A-Z]+)[-_](\d+-(\d+)[A-Z]*)-(40|100|200|400)-\d+", re.IGNORECASE)
_BREAKHIS_SUBTYPES = {
    "A": "adenosis",
    "F": "fibroadenoma",
    "PT": "phyllodes tumor",
    "TA": "tubular adenoma",
    "DC": "ductal carcinoma",
    "LC": "lobular carcinoma",
    "MC": "mucinous carcinoma",
    "PC": "papillary carcinoma",
}
_BRACS_GROUPS = {
    **dict.fromkeys(["N", "PB", "UDH"], "benign"),
    **dict.fromkeys(["FEA", "ADH"], "atypical"),
    **dict.fromkeys(["DCIS", "IC"], "malignant"),
}
_BRACS_NAME = re.compile(rf"(BRACS_\d+)_({'|'.join(_BRACS_GROUPS)})_\d+", re.IGNORECASE)
_BRACS_FOLDER_DEPTH = 4  # BRACS.xlsx lies beside BRACS_RoI, which holds latest_version/train/0_N
_BREAST_LEAKS = ("Interpretation", "BIRADS", "Verification", "Diagnosis")
_BREAST_FILES = (
    "CaseID",
    "Image_filename",
    "Mask_tumor_filename",
    "Mask_other_filename",
    "Pixel_size",
    "Classification",
)


def warwick(table: Table, file: File) -> Layout | None:
    if not table.has("name", "patient ID", "grade (GlaS)"):
        return None
    names = table["name"]
    stems = {fold(child.stem) for child in file.parent.files()}
    detail = table.find("grade (Sirinukunwattana et al. 2015)")
    columns = {
        "image": names,
        "mask": [f"{name}_anno" if fold(f"{name}_anno") in stems else "" for name in names],
        "label": table["grade (GlaS)"],
        "patient": table["patient ID"],
        **({"grade": table[detail]} if detail else {}),
        "split": ["train" if fold(name).startswith("train") else "test" for name in names],
        "part": [name.split("_")[0] for name in names],
    }
    note = "The supplied split puts the same patients in training and test, so prefer the split by patient."
    return Layout(
        "Warwick-QU",
        table.with_columns(columns),
        file.parent,
        {"grade": "leak", "part": "metadata"},
        spacing_mm=0.00062,
        cohort="Warwick-QU",
        notes=[note],
    )


def breast(table: Table, file: File) -> Layout | None:
    if not table.has(*_BREAST_FILES):
        return None
    folder = next(
        (one for one in file.parent.folders() if "images_and_masks" in one.name.lower()), file.parent
    )
    sizes_cm = typed(table, table.named("Pixel_size"), ()).values
    record = {
        name: cells for name, cells in table.columns.items() if name not in map(table.find, _BREAST_FILES)
    }
    columns = {
        "image": table["Image_filename"],
        "mask": table["Mask_tumor_filename"],
        "label": table["Classification"],
        "patient": table["CaseID"],
        "modality": ["ultrasound"] * len(table),
        "spacing_mm": [f"{10 * size:.10f}" if isinstance(size, float) else "" for size in sizes_cm],
        **record,
    }
    reason = "This mask marks a further finding, which has no diagnosis of its own."
    others = [name for cell in table["Mask_other_filename"] for name in cell.split("&") if name]
    return Layout(
        "BrEaST",
        table.with_columns(columns),
        folder,
        {**dict.fromkeys(record, "feature"), **{table.find(name) or name: "leak" for name in _BREAST_LEAKS}},
        cohort="BrEaST",
        skipped=[Skipped(name, reason) for name in others],
    )


def breakhis(top: File, images: Sequence[File], skipped: list[Skipped]) -> Layout | None:
    matches = _named_like(_BREAKHIS_NAME, "BreakHis", images, skipped)
    if not matches:
        return None
    records = [
        {
            "case": file.stem,
            "image": file.relative_to(top),
            "label": "benign" if match[1].upper() == "B" else "malignant",
            "patient": match[4],
            "subtype": _BREAKHIS_SUBTYPES.get(match[2].upper(), match[2]),
            "magnification": f"{match[5]}X",
            "slide": match[3],
        }
        for file, match in matches
    ]
    note = "Slides that share a case number, such as 22549AB and 22549CD, are taken to be one patient."
    return Layout(
        "BreakHis", Table.of(str(top), records), top, cohort="BreakHis", notes=[note], skipped=skipped
    )


def bracs(top: File, images: Sequence[File], skipped: list[Skipped]) -> Layout | None:
    current = [file for file in images if "previous_versions" not in file.relative_to(top).lower()]
    regions = [file for file in current if "bracs_wsi" not in file.relative_to(top).lower()]
    matches = _named_like(_BRACS_NAME, "BRACS", regions, skipped)
    if not matches:
        return None
    if len(current) < len(images):
        skipped.append(Skipped("previous_versions", "The latest version of the regions replaces these."))
    if len(regions) < len(current):
        skipped.append(Skipped("BRACS_WSI", "These are whole slides; the regions taken from them are read."))
    patients = _bracs_patients(matches[0][0])
    records = [
        {
            "case": file.stem,
            "image": file.relative_to(top),
            "label": _BRACS_GROUPS[match[2].upper()],
            "patient": patients.get(fold(match[1]), match[1]),
            "subtype": match[2].upper(),
            "slide": match[1],
            "split": file.parent.parent.name if file.parent.parent.name in ("train", "val", "test") else "",
        }
        for file, match in matches
    ]
    layout = Layout(
        "BRACS", Table.of(str(top), records), top, spacing_mm=0.00025, cohort="BRACS", skipped=skipped
    )
    unplaced = sorted({match[1] for _, match in matches if fold(match[1]) not in patients})
    if not unplaced:
        return layout
    cause = (
        f"BRACS.xlsx names no patient for {len(unplaced)} slides"
        if patients
        else "BRACS.xlsx was not found beside BRACS_RoI"
    )
    return replace(
        layout, notes=[f"{cause}, so regions are grouped by slide. One patient may have several slides."]
    )


def _bracs_patients(region: File) -> dict[str, str]:
    folder = region.parent
    for _ in range(_BRACS_FOLDER_DEPTH + 1):
        for file in folder.files():
            if file.name.lower() == "bracs.xlsx":
                table = read_table(file, "WSI_Information")
                slides = (fold(name).removesuffix(".svs") for name in table["WSI Filename"])
                return {
                    slide: patient
                    for slide, patient in zip(slides, table["Patient Id"], strict=True)
                    if patient
                }
        folder = folder.parent
    return {}


def _named_like(
    pattern: re.Pattern[str], collection: str, images: Sequence[File], skipped: list[Skipped]
) -> list[tuple[File, re.Match[str]]]:
    """Each name once, if most images have such names. Some downloads hold the whole tree twice."""
    matches = [(file, pattern.fullmatch(file.stem)) for file in images]
    if sum(match is not None for _, match in matches) <= len(images) / 2:
        return []
    kept: dict[str, tuple[File, re.Match[str]]] = {}
    for file, match in matches:
        if match is None:
            skipped.append(Skipped(str(file), f"It is not named as {collection} images are."))
        elif (first := kept.setdefault(fold(file.stem), (file, match))[0]) != file:
            skipped.append(Skipped(str(file), f"It is a second copy of {first}."))
    return list(kept.values())
