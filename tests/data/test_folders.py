import os
import shutil
import zipfile

import pytest

from pellucid.data import archives
from pellucid.errors import AccessError, InputError, LimitError


def labels(draft):
    return {case.key: case.label for case in draft.cases}


@pytest.mark.parametrize("zipped", [False, True])
def test_clutter_makes_no_class_and_every_skip_is_listed(put, imported, tmp_path, zipped):
    good = ["train/Benign/a.png", "val/benign /b.JPG", "test/BENIGN/c.png", "train/malignant/d.png"]
    hidden = ["train/.ipynb_checkpoints/a.png", "__MACOSX/train/a.png", "preview.png"]
    top = put(*(f"set/wrapper/{name}" for name in good + hidden)) / "set"
    (top / "wrapper/train/atypical").mkdir()
    broken = {".DS_Store": b"x", "Thumbs.db": b"x", "empty.png": b"", "notes.doc": b"x"}
    broken["cut.png"] = (top / "wrapper" / good[0]).read_bytes()[:900]
    for name, content in broken.items():
        (top / "wrapper/train/malignant" / name).write_bytes(content)
    draft = imported(shutil.make_archive(tmp_path / "set", "zip", top) if zipped else top)
    assert {case.key: (case.label, case.values["split"]) for case in draft.cases} == {
        "wrapper/train/Benign/a.png": ("benign", "train"),
        "wrapper/val/benign /b.JPG": ("benign", "val"),
        "wrapper/test/BENIGN/c.png": ("benign", "test"),
        "wrapper/train/malignant/d.png": ("malignant", "train"),
    }
    skipped = {skip.path.split("/")[-1] for skip in draft.skipped}
    assert skipped == {*broken, ".ipynb_checkpoints", "__MACOSX", "preview.png", "atypical"}


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("benign/a.png", "benign/a_mask.png"),
        ("benign/a (1).png", "benign/a (1)_mask_1.png"),
        ("benign/a.png", "benign/mask_a.png"),
        ("benign/a.png", "benign/a_tumor.png"),
        ("benign/a.png", "benign/a-outline.jpg"),
        ("benign/a.jpg", "benign/a.png"),
        ("benign/a_image.png", "benign/a_label.png"),
        ("benign/p1/image.png", "benign/p1/mask.png"),
        ("benign/images/a.jpg", "benign/masks/a.png"),
        ("images/benign/a.png", "masks/benign/a.png"),
    ],
)
def test_a_mask_goes_to_its_image_and_is_no_case(put, imported, region, image, mask):
    put(image, image.replace("benign", "malignant"))
    draft = imported(put(mask, pixels=region))
    assert labels(draft) == {image: "benign", image.replace("benign", "malignant"): "malignant"}
    assert (draft.cases.pixels.get(draft.cases[0].pictures[0].mask) == region).all()
    assert draft.cases[1].pictures[0].mask is None


def test_an_image_named_like_a_finding_is_still_a_case(put, imported):
    assert len(imported(put("x/p1.png", "x/p1_tumor.png", "z/p2.png")).cases) == 3


def test_a_bad_mask_costs_only_the_mask(put, imported, region):
    put("x/a_mask.png", "x/orphan_mask.png", pixels=region[:40])
    draft = imported(put("x/a.png"))
    assert [case.pictures[0].mask for case in draft.cases] == [None]
    assert len(draft.skipped) == 2
    assert "64 × 40 but its image is 64 × 48" in draft.skipped[-1].reason


@pytest.mark.parametrize("pattern", ["{label}/P{number}/a.png", "P{number}/{label}/a.png"])
def test_numbered_folders_are_patients_above_or_below_the_classes(put, imported, pattern):
    expected = {(("benign", "malignant")[number % 2], f"P{number}") for number in range(6)}
    top = put(*(pattern.format(label=label, number=patient[1]) for label, patient in expected))
    assert {(case.label, case.patient) for case in imported(top).cases} == expected


def test_named_folders_are_not_patients(put, imported):
    top = put(*(f"{label}/{label}-{kind}/a.png" for label in ("benign", "malignant") for kind in "abc"))
    assert {case.patient for case in imported(top).cases} == {None}
    assert imported(top, label="folder").cases[0].label == "benign-a"


def test_a_flat_folder_is_for_predicting(put, imported):
    top = put("a.png", "b.png")
    assert labels(imported(top, labelled=False)) == {"a.png": None, "b.png": None}
    assert imported(top / "b.png", labelled=False).cases[0] == imported(top, labelled=False).cases[1]
    with pytest.raises(InputError, match="no class folders"):
        imported(top)


def test_a_folder_of_slides_says_what_to_do(tmp_path, imported):
    (tmp_path / "benign").mkdir()
    for name in (".DS_Store", "Thumbs.db", "benign/a.svs"):
        (tmp_path / name).write_bytes(b"II*\0")
    with pytest.raises(InputError, match=r"a\.svs is a whole slide. Export regions"):
        imported(tmp_path)


def test_a_name_that_is_not_text_is_skipped(put, imported):
    top = put("x/a.png", os.fsdecode(b"x/caf\xe9.png"))
    assert [skip.path for skip in imported(top).skipped] == ["x/caf?.png"]


@pytest.mark.parametrize("name", ["../out.png", "/out.png", "x\\..\\..\\out.png", "C:\\out.png"])
def test_a_zip_entry_may_not_leave_its_folder(tmp_path, imported, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), b"x")
    with pytest.raises(InputError, match="leads out of its folder"):
        imported(tmp_path / "a.zip")


def test_a_zip_past_the_limit_is_refused_unopened(tmp_path, imported, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("x/a.png", b"x")
        archive.filelist[0].file_size = 201 * 10**9
    monkeypatch.setattr(archives, "_extract", lambda *_: pytest.fail("it was unpacked"))
    with pytest.raises(LimitError, match="201 GB, past the limit of 200 GB"):
        imported(tmp_path / "a.zip")


def test_a_zip_is_confined_to_itself(put, imported):
    top = put("outside.png")
    with zipfile.ZipFile(top / "a.zip", "w") as archive:
        archive.writestr("manifest.csv", f"image,label\n{top / 'outside.png'},benign\n")
    with pytest.raises(AccessError, match=r"outside\.png"):
        imported(top / "a.zip")


def test_nothing_outside_the_roots_is_read(put, imported):
    top = put("allowed/x/a.png", "private/b.png")
    allowed = top / "allowed"
    (allowed / "x/link.png").symlink_to(top / "private/b.png")
    (allowed / "z").symlink_to(top / "private")
    assert labels(imported(allowed, roots=(allowed,))) == {"x/a.png": "x"}
    assert len(imported(allowed).cases) == 3
    for row in ("../private/b.png,", "x/link.png,", "x/a.png,../private/b.png"):
        (allowed / "m.csv").write_text(f"label,image,mask\nx,{row}\n")
        with pytest.raises(AccessError):
            imported(allowed / "m.csv", roots=(allowed,))
