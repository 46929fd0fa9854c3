import pytest

from pellucid.cases import Case, CaseSet, Column
from pellucid.data import conform, editing
from pellucid.errors import InputError
from pellucid.pixels import MemoryPixels

COLUMNS = [Column("Age", "feature", True), Column("grade", "feature", False)]


@pytest.fixture
def cases():
    rows = [("benign", "007", 40.0, "2"), ("atypical", "7", 50.0, "4a"), ("malignant", "7", 50.0, "5")]
    listed = [
        Case(f"c{row}", label, patient, (), {"Age": age, "grade": grade})
        for row, (label, patient, age, grade) in enumerate(rows)
    ]
    return CaseSet(listed, COLUMNS, MemoryPixels())


@pytest.mark.parametrize(
    ("where", "keys"),
    [
        ([("patient", "007")], ["c0"]),
        ([("label", "BENIGN"), ("label", "malignant")], ["c0", "c2"]),
        ([("age", "50"), ("grade", "4A")], ["c1"]),
    ],
)
def test_filter(cases, where, keys):
    assert [case.key for case in editing.filter_cases(cases, where)] == keys


def test_a_filter_that_matches_nothing_lists_what_there_is(cases):
    with pytest.raises(InputError, match="2, 4a, 5"):
        editing.filter_cases(cases, [("grade", "3")])


def test_regroup_merges_and_drops(cases):
    assert [case.label for case in editing.regroup(cases, {"Atypical": "Malignant", "benign": ""})] == [
        "malignant"
    ] * 2


def test_a_column_that_becomes_the_label_is_no_longer_an_input(cases):
    relabelled = editing.label_from_column(cases, "grade")
    assert ([case.label for case in relabelled], relabelled.features) == (["2", "4a", "5"], COLUMNS[:1])


def test_change_roles(cases):
    assert editing.change_roles(cases, {"age": "metadata"}).features == COLUMNS[1:]
    with pytest.raises(InputError, match="a role is one of"):
        editing.change_roles(cases, {"age": "input"})


def test_one_row_takes_the_training_sets_names_and_types(tmp_path, imported):
    (tmp_path / "new.csv").write_text("AGE,Grade,other\n61,5,x\n")
    assert conform(imported(tmp_path / "new.csv", labelled=False).cases, COLUMNS)[0].values == {
        "Age": 61,
        "grade": "5",
    }


def test_append_keeps_spellings_and_both_cases_of_one_key(cases):
    more = CaseSet([cases[1], Case("c0", "BENIGN", "8", (), {"Age": 30.0})], COLUMNS, cases.pixels)
    assert [(case.key, case.label) for case in editing.append_cases(cases, more)][3:] == [
        ("c0 (2)", "benign")
    ]


def test_join_by_case_or_by_patient(cases, tmp_path):
    for text, expected in [("case,size\nc2,1.5\n", [None, None, 1.5]), ("patient,size\n7,2\n", [None, 2, 2])]:
        (tmp_path / "t.csv").write_text(text)
        assert [
            case.values.get("size") for case in editing.join_columns(cases, tmp_path / "t.csv")
        ] == expected
