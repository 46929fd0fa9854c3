from collections import Counter

import openpyxl
import pytest

from pellucid.data import importing, read_dataset
from pellucid.data.options import ImportOptions


def classes(cases):
    return Counter(case.label for case in cases)


def features(cases):
    return {column.name for column in cases.features}


class Sizes:
    """A store that keeps nothing."""

    def put(self, pixels):
        return str(pixels.shape)


def test_warwick_as_downloaded_in_bmp(put, imported, region):
    put("train_1_anno.bmp", "testA_1_anno.bmp", pixels=region)
    top = put("train_1.bmp", "testA_1.bmp")
    (top / "Grade.csv").write_bytes(
        b"name,patient ID, grade (GlaS)\rtestA_1,4, benign\rtrain_1,9, malignant\r"
    )
    draft = imported(top)
    assert [(case.key, case.label, case.patient, case.values["split"]) for case in draft.cases] == [
        ("testA_1", "benign", "4", "test"),
        ("train_1", "malignant", "9", "train"),
    ]
    assert {(one.spacing_mm, bool(one.mask)) for case in draft.cases for one in case.pictures} == {
        (0.00062, True)
    }


def test_warwick(real_data):
    draft = read_dataset(real_data / "warwick-qu", Sizes())
    assert classes(draft.cases) == {"benign": 74, "malignant": 91}
    assert (len({case.patient for case in draft.cases}), draft.skipped, features(draft.cases)) == (
        16,
        [],
        set(),
    )
    assert all(case.pictures[0].mask for case in draft.cases)


def test_breast(real_data):
    cases = read_dataset(real_data / "breast-usg", Sizes()).cases
    assert classes(cases) == {"benign": 154, "malignant": 98, "normal": 4}
    assert Counter(case.label for case in cases if not case.pictures[0].mask) == {"normal": 4}
    assert sum("Age" not in case.values for case in cases if case.label != "normal") == 41
    assert cases[0].pictures[0].spacing_mm == 0.078125
    assert {"Age", "Shape", "Margin"} <= features(cases)
    assert not {"Interpretation", "Verification", "Diagnosis", "BIRADS", "CaseID"} & features(cases)


def test_the_whole_breakhis_tree(real_data, tmp_path):
    for name in (real_data / "breakhis/all-file-names.txt").read_text().split():
        slide, magnification, _ = name.rsplit("-", 2)
        folder = tmp_path / "BreaKHis_v1/BreaKHis_v1/histology_slides/breast" / slide / f"{magnification}X"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    entries = importing._list(tmp_path, ImportOptions()).entries
    assert classes(entries) == {"benign": 2480, "malignant": 5429}
    assert len({entry.patient for entry in entries}) == 70
    assert len({entry.values["subtype"] for entry in entries}) == 8
    magnifications = Counter(entry.values["magnification"] for entry in entries)
    assert magnifications == {"40X": 1995, "100X": 2081, "200X": 2013, "400X": 1820}


@pytest.mark.parametrize("start", ["", "BRACS_RoI", "BRACS_RoI/latest_version"])
def test_bracs(put, imported, start):
    names = ["test/6_IC/BRACS_3_IC_1.png", "train/0_N/BRACS_1_N_1.png", "val/4_ADH/BRACS_2_ADH_10.png"]
    put("BRACS_RoI/previous_versions/v1/train/0_N/BRACS_9_N_1.png")
    top = put(*(f"BRACS_RoI/latest_version/{name}" for name in names))
    by_slide = imported(top / start)
    assert [case.patient for case in by_slide.cases] == ["BRACS_3", "BRACS_1", "BRACS_2"]
    assert "grouped by slide" in by_slide.notes[0]
    book = openpyxl.Workbook()
    book.active.title = "WSI_Information"
    book.active.append(["WSI Filename", "Patient Id", "WSI label"])
    for slide, patient in [(1, 50), (2, 50), (3, 51)]:
        book.active.append([f"BRACS_{slide}", patient, "IC"])
    book.save(top / "BRACS.xlsx")
    cases = imported(top / start).cases
    assert [(case.label, case.patient, case.values["subtype"], case.values["split"]) for case in cases] == [
        ("malignant", "51", "IC", "test"),
        ("benign", "50", "N", "train"),
        ("atypical", "50", "ADH", "val"),
    ]
    assert cases[0].pictures[0].spacing_mm == 0.00025


@pytest.mark.parametrize(
    ("name", "count", "inputs"),
    [
        ("fusco2022.csv", 54, 192),
        ("worc-lipo.csv", 114, 1015),
        ("mammographic_masses.data", 961, 4),
        ("mass_case_description_train_set.csv", 1318, 3),
        ("mass_case_description_test_set.csv", 378, 3),
    ],
)
def test_tables(real_data, imported, name, count, inputs):
    cases = imported(real_data / "tables" / name).cases
    assert (len(cases), len(classes(cases)), len(cases.features)) == (count, 2, inputs)
    assert not {"ID", "assessment", "BI-RADS"} & features(cases)


def test_cdd_cesm(real_data, imported):
    words = imported(real_data / "cdd-cesm/Radiology manual annotations.xlsx").cases
    assert sum({"Findings (DM)", "Findings (CESM)"} <= set(case.values) for case in words) == 250
    assert not [name for name in features(words) if name.startswith(("BIRADS", "Findings"))]
    pairs = imported(real_data / "cdd-cesm").cases
    assert [[one.modality for one in case.pictures if one.mask] for case in pairs] == [["DM", "CM"]] * 21
