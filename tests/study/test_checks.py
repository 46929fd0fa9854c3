import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pellucid import data
from pellucid.cases import Case, CaseSet, Column, Picture
from pellucid.data.fingerprints import fingerprint
from pellucid.errors import InputError
from pellucid.methods.settings import RunSettings
from pellucid.pixels import MemoryPixels, pixel_hash
from pellucid.study.checks import audit, check_trainable, patients_to_lock


def edited(cases, **changes):
    return replace(cases, cases=[replace(case, **changes) for case in cases])


def with_column(cases, column, value_of):
    values = [{**case.values, column.name: value_of(row, case)} for row, case in enumerate(cases)]
    filled = [
        replace(c, values={k: v for k, v in each.items() if v is not None})
        for c, each in zip(cases, values, strict=True)
    ]
    return replace(cases, cases=filled, columns=[*cases.columns, column])


def pictured(key, label, patient, pixels, **marks):
    picture = Picture(pixel_hash(pixels), *pixels.shape[:2], fingerprint=fingerprint(pixels), **marks)
    return Case(key, label, patient, (picture,))


def blobs(seed):
    coarse = np.random.default_rng(seed).integers(256, size=(12, 12), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((96, 96), Image.Resampling.BICUBIC))


def resaved(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=60)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"label": None}, {}, "No case has a label"),
        ({"label": "benign"}, {}, "Every case is benign.*Add cases of another class"),
        ({"patient": "7"}, {}, r"one patient \(7\).*Add patients"),
        ({}, {"folds": 6}, "benign has 5 patients, too few for 6 folds. Set folds=5"),
        ({}, {"split": "given"}, "needs a column `split`"),
        ({}, {"split": "scanner"}, "no such column.*site"),
        ({}, {"split": "site", "repeats": 2}, "Set repeats=1"),
        ({}, {"positive": "atypical"}, "no such class"),
        ({}, {"test_size": 0.99}, "too few cases of .* are left to train on"),
        ({"pictures": (Picture("blank", 8, 8),)}, {}, "group_duplicates=false"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_remedy(toy, changes, settings, message):
    with pytest.raises(InputError, match=message):
        check_trainable(edited(toy.table(patients=10), **changes), RunSettings(**settings))


def test_a_site_that_holds_a_whole_class_is_refused(toy):
    cases = with_column(toy.table(), Column("lab", "metadata", False), lambda _, case: case.label)
    with pytest.raises(InputError, match="too few cases of benign"):
        check_trainable(cases, RunSettings(split="lab"))


@pytest.mark.parametrize(
    "settings",
    [
        {"leave_one_out": True, "repeats": 2},
        {"split": "given", "test_size": 0.2},
        {"target_sensitivity": 0.9, "calibrate": False},
    ],
)
def test_settings_that_contradict_each_other_are_refused(settings):
    with pytest.raises(InputError, match=list(settings)[1]):
        RunSettings.parse(settings)


def test_a_clean_data_set_has_no_findings(toy):
    assert audit(toy.table()).findings == ()


def test_the_audit_finds_copies_however_they_were_filed():
    cases = [
        *(pictured(f"own{seed}", "benign", str(seed), blobs(seed)) for seed in range(6)),
        pictured("again", "benign", "0", blobs(0)),
        pictured("flipped", "benign", "9", blobs(1)[::-1]),
        pictured("resaved", "malignant", "2", resaved(blobs(2))),
        pictured("second lesion", "malignant", "3", blobs(3), box=(0, 0, 9, 9)),
    ]
    found = audit(CaseSet(cases, [], MemoryPixels()))
    assert (found.exact_duplicates, found.near_duplicates) == (2, 2)
    assert (found.duplicates_across_patients, found.duplicates_across_labels) == (1, 1)
    assert found.examples[:2] == (("own2", "resaved"), ("own1", "flipped"))
    assert len(found.findings) == 4


def test_rows_of_measurements_are_copies_but_rows_of_grades_are_not():
    columns = [Column(name, "feature", True) for name in "abcdef"]
    for numbers, copies in [(np.arange(6) + 0.5, 1), (np.arange(6.0), 0)]:
        cases = [Case(key, values=dict(zip("abcdef", numbers.tolist(), strict=True))) for key in "xy"]
        assert audit(CaseSet(cases, columns, MemoryPixels())).exact_duplicates == copies


@pytest.mark.parametrize(
    ("numeric", "value_of", "reveals"),
    [
        (False, lambda row, case: f"{case.label} type {row % 4 if row > 20 else row + 9}", True),
        (True, lambda row, case: row + 1000.0 * (case.label == "benign"), True),
        (True, lambda row, case: float(row) if case.label == "malignant" else None, True),
        (False, lambda row, case: f"note {row}", False),
        (True, lambda row, case: float(row // 3), False),  # one value a patient
    ],
)
def test_a_column_that_gives_the_label_away(toy, numeric, value_of, reveals):
    found = audit(with_column(toy.table(patients=60), Column("extra", "feature", numeric), value_of))
    assert found.revealing_columns == (("extra",) if reveals else ())


def test_the_official_warwick_split_leaks(real_data):
    found = audit(data.read_dataset(real_data / "warwick-qu", MemoryPixels()).cases)
    assert "79 of the 80 test images" in found.findings[0]


def test_locked_patients_are_whole_and_stratified(toy):
    cases = toy.table()
    locked = cases.take(patients_to_lock(cases, 0.2, seed=0))
    assert (len(locked), len({case.patient for case in locked})) == (18, 6)
    assert sum(case.label == "benign" for case in locked) == 9


def test_what_pages_and_the_command_line_call_is_light():
    heavy = "{'scipy', 'sklearn', 'torch', 'pandas', 'numba'} & set(sys.modules)"
    code = f"import sys, pellucid.study.checks, pellucid.study.comparing; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_small_class_that_the_method_leaves_out_is_no_obstacle(toy):
    class Picky(RunSettings):
        def left_out(self, cases):
            return {case.key: "It has no lesion." for case in cases if case.label == "normal"}

    cases = toy.table()
    cases = replace(cases, cases=[*cases, Case("clear", "normal", "x")])
    check_trainable(cases, Picky())
    with pytest.raises(InputError, match="normal has 1 patient"):
        check_trainable(cases, RunSettings())
