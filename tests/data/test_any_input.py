"""Any input gives a data set or one of our errors."""

import math
import shutil
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pellucid.errors import PellucidError

quick = settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
NAMES = ["image", "label", "patient", "case", "modality", "mask", "box", "split", "spacing_mm", "id", "x", ""]
CELLS = [
    "a.png",
    "b",
    "m.png",
    ".",
    "/",
    "",
    "?",
    "benign",
    "1",
    "1,5",
    "1.234",
    "1e999",
    '"',
    "0 0 9 9",
    "train",
    "a" * 300,
]
PARTS = ["benign", "Benign ", "train", "masks", "images", "__MACOSX", "p1", "é", "previous_versions"]
FILES = [
    "a.png",
    "a_mask.png",
    "mask.nii",
    "a.jpg",
    "IM1",
    "manifest.csv",
    "x.xlsx",
    "BRACS_1_N_1.png",
    "BRACS.xlsx",
]


def check(imported, path, **options):
    with suppress(PellucidError):
        cases = imported(path, **options).cases
        numeric = {column.name: column.numeric for column in cases.columns}
        assert 0 < len(cases) == len({case.key for case in cases})
        assert len(numeric) == len(cases.columns)
        for case in cases:
            assert case.label or options
            for name, value in case.values.items():
                assert math.isfinite(value) if numeric[name] else isinstance(value, str)


@quick
@given(st.data())
def test_any_manifest(put, imported, region, data):
    put("m.png", pixels=region)
    path = put("a.png", "b.png") / "m.csv"
    header = ["label", *data.draw(st.lists(st.sampled_from(NAMES), max_size=5, unique=True))]
    cell = st.sampled_from(CELLS) | st.text(max_size=4)
    rows = data.draw(st.lists(st.lists(cell, min_size=len(header) - 1, max_size=len(header)), max_size=5))
    path.write_text(
        "\n".join(map(data.draw(st.sampled_from(",;\t")).join, [header, *rows])), encoding="utf-8"
    )
    check(imported, path)
    check(imported, path, labelled=False)


@quick
@given(
    st.binary(max_size=60), st.sampled_from(["a.csv", "a.xlsx", "a.zip", "a.dcm", "a.nrrd", "a.nii.gz", "a"])
)
def test_any_bytes(tmp_path, imported, content, name):
    (tmp_path / name).write_bytes(content)
    check(imported, tmp_path / name, labelled=False)


@quick
@given(st.lists(st.tuples(st.lists(st.sampled_from(PARTS), max_size=3), st.sampled_from(FILES)), max_size=6))
def test_any_folder(put, imported, files):
    sample = put("sample.png") / "sample.png"
    top = sample.parent / "top"
    shutil.rmtree(top, ignore_errors=True)
    top.mkdir()
    for folders, name in files:
        top.joinpath(*folders).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample, top.joinpath(*folders, name))
    check(imported, top)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["x/a.png", "x/a.tif", "x/a.jpg", "a.dcm", "t.xlsx", "z.zip"])
def test_any_damage_to_a_good_file(put, dicom, imported, colour, name):
    top = put("x/a.png", "x/a.tif", "x/a.jpg", pixels=colour[:8, :8])
    dicom("a.dcm", colour[:4, :4], "RGB")
    shutil.make_archive(top / "z", "zip", top, "x")
    book = openpyxl.Workbook()
    for row in (["label", "x"], ["a", 1]):
        book.active.append(row)
    book.save(top / "t.xlsx")
    good, rng = np.fromfile(top / name, np.uint8), np.random.default_rng(0)
    for _ in range(60):
        damaged = good.copy()
        damaged[rng.integers(len(good), size=2)] = rng.integers(256, size=2)
        damaged.tofile(top / name)
        check(imported, top / name, labelled=False)
