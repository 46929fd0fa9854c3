"""The demo's data, written as the ordinary files that a user would import."""

from pathlib import Path

import numpy as np
from PIL import Image

from pellucid.cases import CaseSet
from pellucid.data import synthetic
from pellucid.pixels import MemoryPixels
from pellucid.spreadsheets import csv_text


def write_tissue(folder: Path, seed: int = 0, patients: int = 30) -> Path:
    """Synthetic H&E-like regions, four a patient."""
    return write_manifest(synthetic.tissue(MemoryPixels(), patients=patients, seed=seed), folder)


def write_lesions(folder: Path, seed: int = 0, patients: int = 90) -> Path:
    """Synthetic masses in two modalities, with masks and a clinical record."""
    return write_manifest(synthetic.lesions(MemoryPixels(), patients=patients, seed=seed), folder)


def write_wdbc(folder: Path) -> Path:
    """The Wisconsin diagnostic breast cancer table (Wolberg, Street, Mangasarian), from scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    wdbc = load_breast_cancer()
    rows = (
        [wdbc.target_names[label], *row] for label, row in zip(wdbc.target, wdbc.data.tolist(), strict=True)
    )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "wdbc.csv"
    path.write_text(csv_text(["label", *wdbc.feature_names], rows), encoding="utf-8", newline="")
    return path


def write_manifest(cases: CaseSet, folder: Path) -> Path:
    """Save synthetic cases as PNG files with a manifest that marks them as synthetic. Returns the folder."""
    for subfolder in ("images", "masks"):
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    rows = []
    for case in cases:
        for picture in case.pictures:
            name = f"{'-'.join(filter(None, (case.key, picture.modality)))}.png"
            Image.fromarray(cases.pixels.get(picture.pixels)).save(folder / "images" / name, compress_level=1)
            if picture.mask:
                Image.fromarray(cases.pixels.get(picture.mask) * np.uint8(255)).save(folder / "masks" / name)
            files = [f"images/{name}", picture.mask and f"masks/{name}", picture.modality, picture.spacing_mm]
            record = [case.values.get(column.name) for column in cases.columns]
            rows.append([case.key, case.label, case.patient, *files, *record, "yes"])
    header = ["case", "label", "patient", "image", "mask", "modality", "spacing_mm"]
    header += [*(column.name for column in cases.columns), "synthetic"]
    (folder / "manifest.csv").write_text(csv_text(header, rows), encoding="utf-8", newline="")
    return folder
