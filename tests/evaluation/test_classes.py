import pytest

from pellucid.errors import InputError
from pellucid.evaluation.classes import match_classes, order_classes, positive_class, positive_is_evident

PAIRS = (
    "benign|malignant B|M b|m 0|1 BENIGN|Malignant normal|cancer healthy|carcinoma normal|tumour "
    "no_tumor|tumor "
    "non-cancer|cancer NonMalignant|Malignant nonmalignant|malignant negative|positive no|yes False|True "
    "benign_tumor|malignant_tumor normal|abnormal normal|adenocarcinoma bénin|malin benigno|maligno "
    "gutartig|bösartig cancer-free|cancer notumor|glioma non-invasive|invasive non-IDC|IDC benign|atypical "
    "nevus|melanoma lipoma|liposarcoma benign|non-benign normal|lesion 0_N|6_IC premalignant|malignant "
    "normal|non-small-cell_carcinoma benign|invasive_carcinoma_of_no_special_type colon_n|colon_aca"
)


@pytest.mark.parametrize("pair", PAIRS.split())
def test_the_graver_class_is_positive_in_either_order(pair):
    mild, grave = pair.split("|")
    assert (positive_class([mild, grave]), positive_class([grave, mild])) == (1, 0)
    assert positive_is_evident([mild, grave])


def test_classes_run_from_mild_to_grave():
    assert order_classes(["malignant", "atypical", "benign", "normal"]) == (
        "normal",
        "benign",
        "atypical",
        "malignant",
    )
    assert order_classes(["grade 10", "grade 2", "grade 1"]) == ("grade 1", "grade 2", "grade 10")
    assert order_classes(["1", "-1"]) == ("-1", "1")


def test_names_that_say_nothing_are_not_evident():
    assert not positive_is_evident(["left", "right"])
    assert not positive_is_evident(["carcinoma", "sarcoma"])


def test_the_positive_class_can_be_chosen():
    assert positive_class(["benign", "malignant"], "Benign") == 0
    with pytest.raises(InputError, match="Choose one of benign, malignant"):
        positive_class(["benign", "malignant"], "atypical")


@pytest.mark.parametrize(
    ("names", "classes", "expected"),
    [
        (["MALIGNANT", "Benign"], ["benign", "malignant"], {"MALIGNANT": "malignant", "Benign": "benign"}),
        (["B", "M"], ["benign", "malignant"], {"B": "benign", "M": "malignant"}),
        (["0", "1"], ["benign", "malignant"], {"0": "benign", "1": "malignant"}),
        (["0", "1", "2"], ["benign", "malignant"], {}),
        (["normal", "cancer"], ["benign", "atypical", "malignant"], {"cancer": "malignant"}),
        (["tumour", "malignant"], ["benign", "malignant"], {"malignant": "malignant"}),
        (["low_grade_in"], ["Low-grade IN", "High-grade IN"], {"low_grade_in": "Low-grade IN"}),
        (["her2+", "her2-"], ["HER2-", "HER2+"], {"her2+": "HER2+", "her2-": "HER2-"}),
        (["A", "B"], ["benign", "malignant"], {}),
    ],
)
def test_classes_match_by_name(names, classes, expected):
    assert match_classes(names, classes) == expected
