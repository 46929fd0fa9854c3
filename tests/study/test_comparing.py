from dataclasses import replace

import numpy as np
import pytest

from pellucid.errors import InputError
from pellucid.methods.settings import RunSettings
from pellucid.plots.metrics import calibration_figure, precision_recall_figure, roc_figure, training_figure
from pellucid.study import cross_validate
from pellucid.study.comparing import breakdown, compare


def run(toy, cases, **settings):
    study = cross_validate(toy.method(), cases, RunSettings(calibrate=False, **settings))
    return study.outcome, study.predictions


@pytest.fixture(scope="module")
def good(toy):
    return run(toy, toy.table(gap=4), repeats=2)


def test_a_better_run_wins_the_paired_test_whatever_its_folds_and_spelling(toy, good):
    poor = run(toy, toy.table(gap=0, classes=("B", "M")), folds=3, seed=1)
    comparison = compare(*good, *poor)
    for name, difference in comparison.differences.items():
        assert difference.value == pytest.approx(good[0].metrics[name].value - poor[0].metrics[name].value)
        assert difference.low > 0
        assert difference.p_value < 0.05
    assert "pairs 30 patients" in comparison.summary[1]
    wrong = {each.case for each in poor[1] if each.predicted != each.label}
    assert {each.case for each in comparison.disagreements if each.first == each.label} <= wrong
    assert len(comparison.disagreements) > 30


def test_a_run_does_not_differ_from_itself(good):
    comparison = compare(*good, *good)
    assert (comparison.differences["accuracy"].value, comparison.differences["accuracy"].p_value) == (0, 1)
    assert comparison.disagreements == ()


def test_other_cases_or_labels_are_not_paired(good):
    outcome, predictions = good
    fewer = compare(*good, outcome, [each for each in predictions if each.patient != "p0"])
    assert (fewer.paired, fewer.differences) == (False, {})
    assert "90 and 87, with 87 shared" in fewer.summary[0]
    assert not compare(*good, outcome, [replace(each, label="benign") for each in predictions]).paired


def test_metrics_by_a_text_column(good):
    outcome, predictions = good
    values = {each.case: ["100X", "40X", None][int(each.case[-1])] for each in predictions}
    strata = breakdown(outcome, predictions, values)
    assert [(each.value, each.cases, each.patients) for each in strata] == [
        (name, 30, 30) for name in ("40X", "100X", "(missing)")
    ]
    right = [each.predicted == each.label for each in predictions if values[each.case] == "40X"]
    assert strata[0].metrics["accuracy"].value == pytest.approx(np.mean(right))


def test_many_numbers_are_cut_into_quartiles_and_many_words_refused(good):
    ages = {each.case: 40.0 + int(each.patient[1:]) for each in good[1]}
    assert [each.value for each in breakdown(*good, ages)] == ["40 to 47", "48 to 54", "55 to 62", "63 to 69"]
    with pytest.raises(InputError, match="90 different values"):
        breakdown(*good, {key: key for key in ages})


def test_the_roc_curve_encloses_the_auc_and_marks_the_decisions(toy):
    outcome, predictions = run(toy, toy.table())
    _, curve, decision = roc_figure(outcome, predictions).data
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(outcome.metrics["auc"].value)
    assert decision.y[0] == pytest.approx(outcome.metrics["sensitivity"].value)
    assert precision_recall_figure(outcome, predictions).data[2].y[0] == pytest.approx(
        outcome.metrics["ppv"].value
    )


@pytest.mark.parametrize("draw", [roc_figure, precision_recall_figure, calibration_figure])
def test_figures_keep_class_names_as_text_and_say_when_undefined(toy, draw):
    outcome, predictions = run(toy, toy.table(classes=("<b>x", "y", "z")))
    assert any(trace.name.startswith("&lt;b&gt;x") for trace in draw(outcome, predictions).data)
    alone = draw(outcome, [each for each in predictions if each.label == "y"])
    assert alone.layout.annotations[0].text.startswith("Undefined")


def test_training_curves():
    [curve] = training_figure({"fold 1": [(1, 0.7), (2, 0.4)]}).data
    assert (curve.name, curve.x, curve.y) == ("fold 1", (1, 2), (0.7, 0.4))
