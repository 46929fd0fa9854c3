import openpyxl
import pytest

from pellucid.cases import Column
from pellucid.data import parse_value, tables
from pellucid.errors import InputError, LimitError
from pellucid.spreadsheets import csv_text

CLEAN = (
    "image,label,patient,size,site\n"
    "img/é 1.png,benign,007,1.5,Zürich\n"
    "img/b.png,benign,7,,Besançon\n"
    "img/c.png,malignant,8,1200.25,Zürich\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200.25", "1.200,25")
FORMS = {
    "plain": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "semicolons": SEMICOLONS.encode(),
    "stated separator": f"sep=;\n{SEMICOLONS}".encode(),
    "quoted commas": CLEAN.replace("1.5", '"1,5"').replace("1200.25", '"1200,25"').encode(),
    "both marks": CLEAN.replace("1.5", '"1,5"').encode(),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"').encode(),
    "units": CLEAN.replace("1.5", "1.5 mm").replace(".25", ".25 mm").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "title": f"Study of 2021, second export\n\n{CLEAN}".encode(),
    "padded title": f"Study;;;;\n;;;;\n{SEMICOLONS}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n").encode(),
    "question mark": CLEAN.replace(",,", ",?,").encode(),
    "not available": CLEAN.replace(",,", ",Not available,").encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "no extensions": CLEAN.replace(".png", "").encode(),
    "no folders": CLEAN.replace("img/", "").encode(),
    "other case": CLEAN.replace("b.png", "B.PNG").replace("image,label", "Image,LABEL").encode(),
    "decomposed": CLEAN.replace("é", "e\u0301").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "spellings": CLEAN.replace("benign", "BENIGN ", 1).encode(),
    "kept zeros": CLEAN.replace("007", '="007"').encode(),
}
EXPECTED = [
    ("benign", "007", {"size": 1.5, "site": "Zürich"}),
    ("benign", "7", {"site": "Besançon"}),
    ("malignant", "8", {"size": 1200.25, "site": "Zürich"}),
]


@pytest.fixture
def folder(put):
    return put("img/é 1.png", "img/b.png", "img/c.png")


@pytest.fixture
def table(tmp_path, imported):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return imported(tmp_path / "t.csv", **options)

    return read


def summary(draft):
    return [(case.label, case.patient, case.values) for case in draft.cases]


def roles(draft):
    return {column.name: column.role for column in draft.cases.columns}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_manifest_gives_the_same_data_set(folder, imported, table, form):
    (folder / "m.csv").write_bytes(FORMS[form])
    draft = imported(folder / "m.csv")
    assert (summary(draft), draft.skipped) == (EXPECTED, [])
    assert [case.pictures for case in draft.cases] == [case.pictures for case in table(CLEAN).cases]


def test_a_workbook_with_a_title_and_an_id_shown_with_zeros(folder, imported):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("cases")
    for row in [
        ["Study of 2021"],
        [],
        ["image", "label", "patient", "size", "site"],
        ["img/é 1.png", "benign", 7, 1.5, "Zürich"],
        ["img/b.png", "Benign", 7, "?", "Besançon"],
        ["img/c.png", "malignant", 8, 1200.25, "Zürich"],
    ]:
        sheet.append(row)
    sheet["C4"].number_format = "000"
    book.save(folder / "m.XLSX")
    assert summary(imported(folder / "m.XLSX")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('label,area\na,"1,234"\nb,"2,500"\n', "line 2: '1,234' in the column area may have a decimal mark"),
        ("label;x\na;1.5\na;2,5\nb;1.234\n", "line 4: '1.234' in the column x is unclear"),
        ("label,x\n" + "".join(f"a,{n}.5\n" for n in range(8)) + "b,<5\n", "line 10: '<5' in the column x"),
        ('label,x,note\na,1,"3 inch\nb,2,fine\nb,3,fine\n', "line 2, has a quote that is not closed"),
        ("label,x\na,1\nb,2\nb,2,5\n", "line 4, has more cells"),
        ("label,x,x\na,1,2\n", "two columns named 'x'"),
        ("1,2,3\n4,5,6\n", "has no header"),
        ("label,x\n", "no rows"),
        ("x,z\n1,2\n", "--label: x, z"),
    ],
)
def test_an_ambiguous_table_names_its_line_and_cause(table, text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        table(text)


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1.234), ("0.5", 1234)])
def test_other_columns_settle_a_doubtful_number(table, other, expected):
    assert table(f"label\tx\tz\na\t1,234\t{other}\n").cases[0].values["x"] == expected


def test_rows_of_totals_and_units_are_no_cases(table):
    draft = table("id,area,label\n,mm2,\nL1,4,0.0\nL2,6,1.0\nTotal,10,1\n")
    assert [(case.key, case.label, case.values) for case in draft.cases] == [
        ("L1", "0", {"area": 4}),
        ("L2", "1", {"area": 6}),
    ]
    assert [skip.path for skip in draft.skipped] == ["t.csv, line 2", "t.csv, line 5"]


def test_a_word_among_a_few_numbers_is_pointed_out(table):
    draft = table("label,score\na,3\nb,4a\n")
    assert [case.values["score"] for case in draft.cases] == ["3", "4a"]
    assert any("line 3: '4a'" in note for note in draft.notes)


def test_markup_and_formulas_stay_text_through_an_export(table):
    labels = ["=1+1", "**bold**", "<b>x</b>", "@home"]
    draft = table(csv_text(["label", "x"], [[label, -1.5] for label in labels]))
    assert [(case.label, case.values["x"]) for case in draft.cases] == [(label, -1.5) for label in labels]


def test_roles_follow_names_and_contents(table):
    header = (
        "Patient_ID,label,age at diagnosis,BI-RADS,BI-RADS density,site,original_glcm_Id,ward,lesion id,area"
    )
    rows = [f"p{n},{n % 2},{40 + n},4,b,A,0.{n + 1},{'xy'[n % 2]},{n},{n % 2 * 100 + n}" for n in range(40)]
    text = "\n".join([header, *rows])
    features = dict.fromkeys(["age at diagnosis", "BI-RADS density", "original_glcm_Id", "area"], "feature")
    assert roles(table(text)) == features | {"BI-RADS": "leak", "ward": "leak", "site": "metadata"}
    assert roles(table(text, roles={"WARD": "feature"}))["ward"] == "feature"


@pytest.mark.parametrize("name", ["patient_num", "Patient", "pat_id", "study patient"])
def test_a_patient_column_is_never_a_feature(table, name):
    assert not table(f"label,{name}\na,11\nb,12\n").cases.features


def test_named_columns_are_used_or_refused(table):
    text = "label,kind,who\na,x,p\nb,y,q\n"
    assert [(one.label, one.patient) for one in table(text, label="Kind", patient="who").cases] == [
        ("x", "p"),
        ("y", "q"),
    ]
    assert not table(text, label="kind", patient="who").cases.features
    with pytest.raises(InputError, match="no column 'person'"):
        table(text, patient="person")


def test_rows_of_one_case_are_its_modalities(folder, table):
    draft = table(
        "case,modality,image,box,label,age,shape,split\n"
        'L1,MRI,img/b.png,"1,2,30,40",benign,50,oval,Training\n'
        "L1,CESM,img/c.png,,,,round,Training\n"
        "L2,mri,img/c.png,,malignant,61,irregular,validation\n"
        "L2,CESM,img/gone.png,,malignant,61,irregular,validation\n"
    )
    first, second = draft.cases
    assert [(one.modality.upper(), one.box) for one in first.pictures] == [
        ("MRI", (1, 2, 30, 40)),
        ("CESM", None),
    ]
    assert [one.modality for one in second.pictures] == [first.pictures[0].modality]
    mri = f"shape ({first.pictures[0].modality})"
    assert first.values == {"age": 50, "shape (CESM)": "round", mri: "oval", "split": "train"}
    assert [skip.path for skip in draft.skipped] == ["img/gone.png"]


def test_one_image_with_two_classes_is_refused(folder, table):
    with pytest.raises(InputError, match=r"lines 2 and 3: img/b\.png has two classes"):
        table("image,label\nimg/b.png,benign\nimg/b.png,malignant\n")


def test_a_name_that_fits_two_files_is_not_guessed(put, table):
    put("a.png", "x/b.png", "y/b.png")
    (skip,) = table("image,label\na,benign\nb,benign\n").skipped
    assert "could be x/b.png or y/b.png" in skip.reason


def test_a_table_of_groups(tmp_path, table):
    (tmp_path / "g.csv").write_text("feature,modality,family\nx,MRI,shape\n")
    columns = table("label,x,z\na,1,2\n", groups=tmp_path / "g.csv").cases.columns
    assert columns == [Column("x", "feature", True, "MRI", "shape"), Column("z", "feature", True)]


def test_a_group_spelt_two_ways_is_one_group(tmp_path, table):
    (tmp_path / "g.csv").write_text("feature,family\nx,shape\nz,Shape \n")
    columns = table("label,x,z\na,1,2\n", groups=tmp_path / "g.csv").cases.columns
    assert [column.family for column in columns] == ["shape", "shape"]


def test_too_many_rows_are_refused_before_parsing(tmp_path, table, imported, monkeypatch):
    monkeypatch.setattr(tables, "_table", lambda *_: pytest.fail("it was parsed"))
    with pytest.raises(LimitError, match="1,000,000 rows"):
        table("label,x\n" + "a,1\n" * 1_002_000)
    monkeypatch.setattr(tables, "MAX_ROWS", 10)
    book = openpyxl.Workbook()
    for _ in range(1100):
        book.active.append([1])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(LimitError):
        imported(tmp_path / "t.xlsx")


def test_typed_values():
    age = Column("age", "feature", True)
    assert [parse_value(text, age) for text in ("54", " 54,5", "not available")] == [54, 54.5, None]
    for text in ("old", "1,234"):
        with pytest.raises(InputError, match="age"):
            parse_value(text, age)
