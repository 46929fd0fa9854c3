"""Public image sets as downloaded: Warwick-QU, BreakHis, BRACS and BrEaST."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pellucid.cases import Column
from pellucid.data.draft import Skipped
from pellucid.data.folders import split_of
from pellucid.data.listing import Entry, ImageFile, Listing
from pellucid.data.manifests import Hints, list_table
from pellucid.data.options import ImportOptions
from pellucid.data.tables import Table, read_tables
from pellucid.data.trees import IMAGE_SUFFIX, Tree, confined, stem
from pellucid.data.values import parse_number
from pellucid.errors import AccessError, InputError

_WARWICK_MM, _BRACS_MM = 0.00062, 0.00025
_BREAKHIS = re.compile(r"SOB_([BM])_([A-Z]+)-\d+-(\d+)[A-Z]*-(\d+)-\d+", re.IGNORECASE)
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
_BRACS = re.compile(r"(BRACS_\d+)_(N|PB|UDH|FEA|ADH|DCIS|IC)_\d+", re.IGNORECASE)
_BRACS_GROUPS = (
    dict.fromkeys(("N", "PB", "UDH"), "benign")
    | dict.fromkeys(("FEA", "ADH"), "atypical")
    | dict.fromkeys(("DCIS", "IC"), "malignant")
)


def list_public_manifest(table: Table, tree: Tree, options: ImportOptions) -> Listing | None:
    if table.find("grade (GlaS)") and (name := table.find("name")):
        return _warwick(table, name, tree, options)
    if table.find("Mask_tumor_filename") and table.find("Image_filename"):
        return _breast(table, tree, options)
    return None


def _warwick(table: Table, name: str, tree: Tree, options: ImportOptions) -> Listing:
    images = table.columns[name]
    annotated = {stem(file.name) for file in tree.files}
    added = {
        "mask": [f"{image}_anno" if f"{image}_anno" in annotated else "" for image in images],
        "split": ["train" if image.startswith("train") else "test" for image in images],
        "spacing mm": [str(_WARWICK_MM)] * len(images),
    }
    roles = {column: "leak" for column in table.columns if column.startswith("grade")}
    hints = Hints("Warwick-QU", label="grade (GlaS)", image=name, roles=dict.fromkeys(roles, "leak"))
    return list_table(replace(table, columns=table.columns | added), tree, options, hints)


def _breast(table: Table, tree: Tree, options: ImportOptions) -> Listing:
    columns = dict(table.columns)
    centimetres = (parse_number(cell.replace(",", ".")) for cell in columns.pop(table.require("Pixel_size")))
    columns["spacing mm"] = [f"{10 * size:.9g}" if size else "" for size in centimetres]
    further = columns.pop(table.find("Mask_other_filename") or "", ())
    hints = Hints("BrEaST", "Classification", "CaseID", "Image_filename", "Mask_tumor_filename")
    listing = list_table(replace(table, columns=columns), tree, options, hints)
    for masks in filter(None, further):
        listing.skipped.append(Skipped(masks, "It marks a further finding; only the tumour's mask is used."))
    return listing


def list_public_folder(tree: Tree) -> Listing | None:
    """BreakHis and BRACS, whose file names tell the class."""
    images = [file for file in tree.files if IMAGE_SUFFIX.search(file.name)]
    for pattern, read in ((_BREAKHIS, _breakhis), (_BRACS, _bracs)):
        matches = {file: found for file in images if (found := pattern.fullmatch(stem(file.name)))}
        if matches and (2 * len(matches) > len(images) or pattern is _BRACS):
            listing, entry_of = read(tree)
            _fill(listing, tree, matches, entry_of)
            return listing
    return None


EntryOf = Callable[[PurePosixPath, "re.Match[str]"], Entry]


def _fill(
    listing: Listing, tree: Tree, matches: "dict[PurePosixPath, re.Match[str]]", entry_of: EntryOf
) -> None:
    entries: dict[str, Entry] = {}
    for file in tree.files:
        if "previous_versions" in file.parts:
            reason = "It belongs to an earlier version of the data set."
        elif file not in matches:
            reason = f"It is not one of {listing.layout}'s images."
        elif file.name in entries:
            reason = "A file of this name was read already."
        else:
            entries[file.name] = entry_of(file, matches[file])
            continue
        listing.skipped.append(Skipped(str(file), reason))
    listing.entries = list(entries.values())
    used = {name for entry in listing.entries for name in entry.values}
    listing.columns = [column for column in listing.columns if column.name in used]


def _breakhis(tree: Tree) -> tuple[Listing, EntryOf]:
    def entry_of(file: PurePosixPath, found: "re.Match[str]") -> Entry:
        kind, subtype, number, magnification = (part.upper() for part in found.groups())
        values = {"subtype": _BREAKHIS_SUBTYPES.get(subtype, subtype), "magnification": f"{magnification}X"}
        return Entry(
            file.name,
            "benign" if kind == "B" else "malignant",
            number,
            (ImageFile(tree.root / file),),
            values,
        )

    columns = [Column("subtype", "leak", False), Column("magnification", "metadata", False)]
    note = "Slides that share a case number, such as 22549AB and 22549CD, were taken for one patient's."
    return Listing("BreakHis", columns=columns, notes=[note], cohort="BreakHis"), entry_of


def _bracs(tree: Tree) -> tuple[Listing, EntryOf]:
    patients = _bracs_patients(tree)

    def entry_of(file: PurePosixPath, found: "re.Match[str]") -> Entry:
        slide, subtype = (part.upper() for part in found.groups())
        values = {"subtype": subtype, "slide": slide}
        values |= {"split": split} if (split := split_of(file)) else {}
        image = ImageFile(tree.root / file, spacing_mm=_BRACS_MM)
        return Entry(file.name, _BRACS_GROUPS[subtype], patients.get(slide, slide), (image,), values)

    columns = [
        Column("subtype", "leak", False),
        Column("slide", "id", False),
        Column("split", "metadata", False),
    ]
    missing = (
        "BRACS.xlsx was not found, so cases are grouped by slide, and a patient may have several slides."
    )
    return Listing("BRACS", columns=columns, notes=[] if patients else [missing], cohort="BRACS"), entry_of


def _bracs_patients(tree: Tree) -> dict[str, str]:
    """From the workbook, which is downloaded apart from the images and may lie above their folder."""
    inside = [tree.root / file for file in tree.files if file.name.casefold() == "bracs.xlsx"]
    above = [folder / "BRACS.xlsx" for folder in Path(tree.root).absolute().parents[:2]]
    for path in inside + above:
        try:
            sheets = read_tables(confined(path, tree.roots))
        except (AccessError, FileNotFoundError):
            continue
        for table in sheets.values():
            if (slides := table.find("WSI Filename")) and (patients := table.find("Patient Id")):
                pairs = zip(table.columns[slides], table.columns[patients], strict=True)
                return {stem(slide).upper(): patient for slide, patient in pairs if patient}
        raise InputError(f"{path.name} has no sheet with the columns WSI Filename and Patient Id.")
    return {}
