from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from pellucid.cases import Case, Picture
from pellucid.errors import InputError
from pellucid.methods.protocol import Validation
from pellucid.methods.settings import RunSettings
from pellucid.progress import Progress
from pellucid.results import FINAL, Outcome, fold_name
from pellucid.study import Ancestry, cross_validate
from pellucid.study.describing import describe_protocol
from pellucid.study.diagnosing import Diagnoser
from pellucid.study.external import SEEN, evaluate


def run(toy, cases, method=None, ancestry=None, **settings):
    return cross_validate(method or toy.method(), cases, RunSettings(**settings), ancestry=ancestry)


def patients_of(cases, rows):
    return {case.patient for case in cases.take(rows)}


def assert_no_patient_is_trained_and_tested_on(study, cases):
    for each in study.predictions:
        assert each.patient not in patients_of(
            cases, study.models[fold_name(each.repeat, each.fold)].trained_on
        )


def ancestry_of(study, old, new):
    seen = {name: patients_of(old, model.trained_on) for name, model in study.models.items()}
    trained_on = {name: np.array([case.patient in ids for case in new]) for name, ids in seen.items()}
    return Ancestry(trained_on, lambda name: {"name": name.encode()})


@pytest.fixture(scope="module")
def cases(toy):
    return toy.table()


@pytest.fixture(scope="module")
def study(toy, cases):
    return run(toy, cases, repeats=2)


@pytest.fixture(scope="module")
def diagnoser(toy, study):
    return Diagnoser.load(toy.method(), study.models[FINAL].saved.parts)


def test_each_repeat_holds_every_case_out_once(study, cases):
    held = sorted((each.repeat, each.case) for each in study.predictions)
    assert held == sorted((repeat, case.key) for repeat in range(2) for case in cases)
    assert_no_patient_is_trained_and_tested_on(study, cases)
    outcome = study.outcome
    assert (outcome.cases, outcome.patients, outcome.protocol) == (90, 30, "5 folds by patient, 2 repeats")
    assert outcome.guaranteed
    assert not outcome.warnings
    assert Outcome.model_validate_json(outcome.model_dump_json()) == outcome


def test_the_figures_follow_from_the_stored_predictions(study):
    figures = []
    for repeat in range(2):
        rows = [each for each in study.predictions if each.repeat == repeat]
        labels = [each.label for each in rows]
        area = roc_auc_score(labels, [each.probabilities[1] for each in rows])
        ours, theirs = ([getattr(each, who) for each in rows] for who in ("predicted", "reference"))
        figures.append([accuracy_score(labels, ours), accuracy_score(labels, theirs), area])
    accuracy, reference, area = np.mean(figures, axis=0)
    outcome = study.outcome
    assert outcome.metrics["accuracy"].value == pytest.approx(accuracy)
    assert outcome.metrics["auc"].value == pytest.approx(area)
    assert outcome.reference_metrics["accuracy"].value == pytest.approx(reference)
    assert outcome.versus_reference["accuracy"].value == pytest.approx(accuracy - reference)


def test_the_method_sees_no_label_outside_its_task_and_inner_splits_keep_patients_whole(toy, cases):
    method = toy.method()
    run(toy, cases, method)
    assert set(method.labels_shown) == {None}
    assert sum(task.rehearsal for task in method.tasks.values()) == 5 * 4
    for task in method.tasks.values():
        for train, test in task.inner:
            assert not patients_of(task.cases, train) & patients_of(task.cases, test)


def test_nothing_in_a_model_depends_on_the_cases_it_holds_out(toy, cases, study):
    held = {each.case for each in study.predictions if (each.repeat, each.fold) == (0, 0)}
    wild = {"a": 99.0, "b": -5.0, "c": 0.0}
    altered = replace(
        cases, cases=[replace(case, values=wild) if case.key in held else case for case in cases]
    )
    again = run(toy, altered)
    assert again.models["r0f0"].saved.parts == study.models["r0f0"].saved.parts
    assert again.models["r0f1"].saved.parts != study.models["r0f1"].saved.parts
    assert all(each.unfamiliar for each in again.predictions if each.case in held)


def test_calibration_never_changes_or_contradicts_the_decision(toy, cases, study):
    method = toy.method()
    raw = run(toy, cases, method, repeats=2, calibrate=False)
    assert [each.predicted for each in raw.predictions] == [each.predicted for each in study.predictions]
    assert all(
        study.outcome.classes[np.argmax(each.probabilities)] == each.predicted for each in study.predictions
    )
    assert study.outcome.metrics["loss"].value < raw.outcome.metrics["loss"].value
    assert not any(task.rehearsal for task in method.tasks.values())
    assert (raw.outcome.coverage, raw.outcome.guaranteed) == (None, False)


def test_a_methods_own_validation_saves_the_refits(toy, cases):
    class Validating(toy.method):
        def fit(self, task):
            model, rows = super().fit(task), task.inner[0][1]
            model.validation = Validation(rows, model.predict(task.cases.take(rows)))
            return model

    method = Validating()
    outcome = run(toy, cases, method).outcome
    assert len(method.tasks) == 6
    assert not outcome.guaranteed
    assert "needs 9 patients of each class" in outcome.notes[-1]


def test_a_target_sensitivity_is_reached_on_held_out_patients(toy):
    cases = toy.table(patients=160, gap=1.0)
    plain, keen = run(toy, cases, calibrate=False), run(toy, cases, target_sensitivity=0.95)
    assert plain.outcome.metrics["sensitivity"].value < 0.8
    assert keen.outcome.metrics["sensitivity"].value == pytest.approx(0.95, abs=0.03)
    assert keen.outcome.reference_metrics["sensitivity"].value == pytest.approx(0.95, abs=0.03)
    assert [each.value for each in keen.outcome.class_coverage.values()] == pytest.approx(
        [0.9, 0.9], abs=0.04
    )
    diagnoses = Diagnoser.load(toy.method(), keen.models[FINAL].saved.parts).diagnose(cases)
    overruled = [each for each in diagnoses if each.probabilities[each.predicted] < 0.5]
    assert overruled
    assert all("The method alone says benign" in each.notes[-1] for each in overruled)


def test_a_stored_fold_model_repeats_its_held_out_predictions(toy, cases, study):
    rows = [each for each in study.predictions if (each.repeat, each.fold) == (1, 2)]
    held = replace(cases, cases=[case for case in cases if case.key in {each.case for each in rows}])
    diagnoses = Diagnoser.load(toy.method(), study.models["r1f2"].saved.parts).diagnose(held)
    for row, diagnosis in zip(rows, diagnoses, strict=True):
        assert tuple(diagnosis.probabilities.values()) == row.probabilities
        assert (diagnosis.predicted, diagnosis.plausible, diagnosis.refer) == (
            row.predicted,
            row.plausible,
            row.refer,
        )
        assert len({key.split("-")[0] for key in diagnosis.similar} - {row.patient}) == 6


def test_an_unfamiliar_case_is_referred_however_high_its_score(cases, diagnoser):
    [diagnosis] = diagnoser.diagnose(replace(cases, cases=[Case("far", values={"a": 50, "b": 0, "c": 0})]))
    assert diagnosis.unfamiliar
    assert diagnosis.refer
    assert "unlike the training data" in diagnosis.notes[0]


def test_unusable_and_unlabelled_cases_are_counted(toy, cases):
    extra = [Case("bare", "normal", "x"), replace(cases[0], key="unknown", label=None)]
    mixed = replace(cases, cases=[*extra, *cases])
    study = run(toy, mixed, calibrate=False)
    assert study.outcome.left_out == {"bare": "It has no measurements.", "unknown": "It has no label."}
    assert study.outcome.classes == ("benign", "malignant")
    assert study.models[FINAL].trained_on.tolist() == list(range(2, 92))


def test_a_refusal_says_when_left_out_cases_caused_it(toy, cases):
    bare = [replace(case, values={}) if case.label == "benign" else case for case in cases]
    with pytest.raises(
        InputError, match=r"45 cases had to be left out\. It has no measurements\..*Every case is"
    ):
        run(toy, replace(cases, cases=bare))


def test_splitting_by_image_is_labelled_and_intervals_still_count_patients(toy, cases):
    study = run(toy, cases, split="image", test_size=0.25, repeats=3)
    assert (study.outcome.split, study.outcome.guaranteed) == ("image", False)
    assert study.outcome.protocol == "25% held out by case, 3 repeats"
    assert "Split by image" in describe_protocol(study.outcome, RunSettings())
    assert len({each.group for each in study.predictions}) == study.outcome.patients


def test_without_patient_ids_the_outcome_says_that_the_split_is_by_image(toy, cases):
    outcome = run(
        toy, replace(cases, cases=[replace(c, patient=None) for c in cases]), calibrate=False
    ).outcome
    assert (outcome.split, outcome.patients, outcome.patient_metrics) == ("image", None, {})
    assert "no patient ids, so the split is by image" in outcome.warnings[0]


def test_copies_under_two_patients_stay_in_one_fold(toy, cases):
    pictured = [
        replace(c, pictures=(Picture("same" if i % 30 == 0 else c.key, 8, 8),)) for i, c in enumerate(cases)
    ]
    study = run(toy, replace(cases, cases=pictured), calibrate=False, repeats=3)
    linked = [each for each in study.predictions if each.patient in ("p0", "p10", "p20")]
    assert len({(each.repeat, each.fold, each.group) for each in linked}) == 3
    assert study.outcome.audit.duplicates_across_patients == 1


def test_a_leaking_supplied_split_is_used_only_when_asked_for_and_then_labelled(toy, cases):
    marked = [
        replace(c, values={**c.values, "split": "train" if i % 3 else "test"}) for i, c in enumerate(cases)
    ]
    supplied = replace(cases, cases=marked)
    assert_no_patient_is_trained_and_tested_on(run(toy, supplied, calibrate=False), supplied)
    outcome = run(toy, supplied, split="given").outcome
    assert (outcome.cases, outcome.training_only, outcome.guaranteed) == (30, 60, False)
    assert "30 of its 30 test cases share a patient" in outcome.warnings[0]


def test_a_site_is_held_out_with_all_its_patients(toy, cases):
    moved = replace(
        cases, cases=[replace(cases[0], values={**cases[0].values, "site": "east"}), *cases.cases[1:]]
    )
    study = run(toy, moved, split="site", calibrate=False)
    site = {case.key: case.values["site"] for case in moved}
    assert len({(each.fold, site[each.case]) for each in study.predictions}) == study.outcome.folds == 3
    assert_no_patient_is_trained_and_tested_on(study, moved)


def test_leave_one_patient_out(toy):
    study = run(toy, toy.table(patients=8), leave_one_out=True, calibrate=False)
    assert len({(each.fold, each.patient) for each in study.predictions}) == study.outcome.folds == 8


def test_the_smallest_accepted_study_runs(toy):
    assert run(toy, toy.table(patients=6, per_patient=1), folds=3).outcome.cases == 6


def test_the_permutation_test_tells_signal_from_noise(toy):
    signal, noise = (run(toy, toy.table(gap=gap), permutations=19, calibrate=False).outcome for gap in (3, 0))
    assert signal.permutation_p == 1 / 20
    assert noise.permutation_p > 0.1


def test_progress_only_moves_forward(toy, cases):
    class Listener(list):
        def moved(self, fraction, message):
            self.append(round(fraction, 9))

        def logged(self, line):
            pass

    moves = Listener([0])
    cross_validate(toy.method(), cases, RunSettings(permutations=2), progress=Progress(moves))
    assert moves == sorted(moves)
    assert 0.9 < moves[-1] <= 1


def test_on_other_patients_every_fit_starts_from_the_parents_final_model(toy, cases, study):
    other, method = toy.table(prefix="q"), toy.method()
    child = run(toy, other, method, ancestry_of(study, cases, other))
    assert (
        {task.parent["name"] for task in method.tasks.values()}
        == {method.prepared_from["name"]}
        == {b"final"}
    )
    assert child.outcome.guaranteed


def test_on_shared_patients_each_fold_starts_from_the_model_that_held_them_out(toy, cases, study):
    grown, method = toy.table(patients=40), toy.method()
    ancestry = ancestry_of(study, cases, grown)
    ancestry.trained_on[FINAL][:3] = True
    for saw in ancestry.trained_on.values():
        saw[0] = True  # as if an ancestor of every model had met this patient
    child = run(toy, grown, method, ancestry, repeats=2, seed=5)
    assert (child.outcome.patients, child.outcome.training_only, child.outcome.guaranteed) == (39, 3, False)
    assert_no_patient_is_trained_and_tested_on(child, grown)
    for each in child.predictions:
        name = fold_name(each.repeat, each.fold)
        parent = child.models[name].parent
        assert (
            method.tasks[name].parent["name"] == method.tasks[f"{name}i0"].parent["name"] == parent.encode()
        )
        assert each.patient not in patients_of(grown, np.flatnonzero(ancestry.trained_on[parent]))
    assert method.prepared_from is None


def test_after_a_hold_out_most_new_patients_are_trained_on(toy, cases):
    parent, grown = run(toy, cases, test_size=0.2, calibrate=False), toy.table(patients=60)
    child = run(toy, grown, ancestry=ancestry_of(parent, cases, grown), calibrate=False)
    assert {each.case for each in parent.predictions} < {each.case for each in child.predictions}
    assert child.outcome.patients == 12


def test_a_parent_that_saw_everyone_is_refused(toy, cases):
    parent = run(toy, cases, split="image", test_size=0.1, calibrate=False)
    with pytest.raises(InputError, match="nothing is left to test on"):
        run(toy, cases, ancestry=ancestry_of(parent, cases, cases))


def test_another_data_set_is_mapped_by_name_without_the_patients_that_were_seen(toy, diagnoser):
    other = toy.table(classes=("B", "Malignant ", "normal"), gap=2, seed=1)
    study = evaluate(diagnoser, toy.method(), other, np.arange(90) == 0)
    assert study.outcome.left_out_counts == {SEEN: 3, "The model has no class normal.": 30}
    assert {each.label for each in study.predictions} == {"benign", "malignant"}
    assert study.outcome.cases == 57
    assert study.outcome.metrics["accuracy"].value > 0.75
    assert "applied unchanged to 57 cases from 19 patients" in describe_protocol(study.outcome, RunSettings())


def test_one_class_leaves_metrics_undefined_with_the_cause(toy, cases, diagnoser):
    benign = replace(cases, cases=[case for case in cases if case.label == "benign"])
    metrics = evaluate(diagnoser, toy.method(), benign, np.zeros(45, bool)).outcome.metrics
    assert (metrics["sensitivity"].value, metrics["auc"].value) == (None, None)
    assert metrics["sensitivity"].note == "Undefined: no held-out case is malignant."
    assert metrics["specificity"].value == metrics["accuracy"].value


def test_an_evaluation_with_nothing_to_score_is_refused(toy, cases, diagnoser):
    with pytest.raises(InputError, match="90 cases: The model trained on its patient"):
        evaluate(diagnoser, toy.method(), cases, np.ones(90, bool))
    with pytest.raises(InputError, match="Regroup its labels"):
        evaluate(diagnoser, toy.method(), toy.table(classes=("left", "right")), np.zeros(90, bool))


def test_a_methods_cautions_and_a_shift_in_the_data_are_passed_on(toy, cases, diagnoser):
    class Wary:
        def predict(self, cases):
            cautions = ["Another scale." if case.patient == "p0" else "" for case in cases]
            return replace(diagnoser.model.predict(cases), cautions=cautions)

    wary = replace(diagnoser, model=Wary())
    assert ["Another scale." in each.notes for each in wary.diagnose(cases.take([0, 3]))] == [True, False]
    assert (
        evaluate(wary, toy.method(), toy.table(gap=30), np.zeros(90, bool)).outcome.warnings[0]
        == "3 cases: Another scale."
    )
    assert (
        "unlike the model's"
        in evaluate(diagnoser, toy.method(), toy.table(gap=30), np.zeros(90, bool)).outcome.warnings[0]
    )
