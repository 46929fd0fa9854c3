from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from pellucid.cache import ArrayCache
from pellucid.cases import Case, CaseSet, Column
from pellucid.data import synthetic
from pellucid.errors import InputError
from pellucid.methods import open_method
from pellucid.methods.protocol import Workspace
from pellucid.methods.semantic import view
from pellucid.methods.semantic.evidence import WordEvidence
from pellucid.methods.semantic.findings import WordFindings
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.semantic.summarising import agreement
from pellucid.pixels import MemoryPixels
from pellucid.plots.blocks import Text
from pellucid.results import FINAL
from pellucid.study import cross_validate

LESIONS = synthetic.lesions(MemoryPixels(), patients=48)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    workspace = Workspace(ArrayCache(tmp_path_factory.mktemp("cache")))

    def trained(cases, **given):
        settings = Settings.parse({"folds": 3, "inner_folds": 3, **given})
        settings.check_cases(cases)
        method = open_method("semantic", settings, workspace)
        study = cross_validate(method, cases, settings)
        return SimpleNamespace(
            settings=settings,
            outcome=study.outcome,
            findings=study.findings,
            words=WordFindings.read(study.findings),
            parts=lambda model=FINAL: study.models[model].saved.parts,
            model=method.load(study.models[FINAL].saved.parts),
        )

    return trained


@pytest.fixture(scope="module")
def run(train):
    return train(LESIONS)


def changed(cases, row, **values):
    return replace(cases, cases=[replace(cases[row], values={**cases[row].values, **values})])


def said(run, case):
    return {each.concept: each for each in WordEvidence.read(run.model.explain(case, {})).statements}


def texts(sections):
    return " ".join(b.text for section in sections for b in section.blocks() if isinstance(b, Text))


def word_table(classes=("benign", "malignant"), size=150):
    rng = np.random.default_rng(0)
    margins = ["circumscribed", "speculated", "obscured"]
    cases = []
    for number in range(size):
        label = number % len(classes)
        values = {
            "Margin": margins[label if rng.random() < 0.9 else rng.integers(3)],
            "Age": float(rng.normal(45 + 10 * label, 10)),
            "Shoe": float(rng.integers(36, 44)),
        }
        cases.append(Case(str(number), classes[label], str(number), values=values))
    cases[0] = replace(cases[0], values={})
    cases[1] = replace(cases[1], values={"Margin": "fuzzy"})
    columns = [Column(name, "feature", name != "Margin") for name in ("Margin", "Age", "Shoe")]
    return CaseSet(cases, columns, MemoryPixels())


def test_annotators_learn_the_words_that_the_lesions_were_drawn_from(run):
    assert [each.concept for each in run.words.annotators] == ["shape", "texture", "margin"]
    for each in run.words.annotators:
        assert each.chosen.cases == 48
        assert each.chosen.kappa > 0.6
        assert each.by_kind.keys() == {"svm", "tree", "knn", "bayes"}
    assert run.outcome.metrics["auc"].value > 0.85
    assert not run.words.unknown


def test_contributions_sum_to_the_score_that_decides(run):
    for row in (0, 1, 8):
        case = LESIONS.take([row])
        evidence = WordEvidence.read(run.model.explain(case, {}))
        total = np.sum([evidence.baseline, *(each.contributions for each in evidence.statements)], axis=0)
        assert total == pytest.approx(evidence.scores, abs=1e-12)
        assert softmax(total) == pytest.approx(run.model.predict(case).scores[0], abs=1e-12)
    assert "The case has no" in evidence.notes[0]


def test_a_readers_word_on_record_changes_nothing(run):
    first, second = (changed(LESIONS, 0, shape=word, margin="spiculated") for word in ("oval", "irregular"))
    assert np.array_equal(run.model.predict(first).scores, run.model.predict(second).scores)
    assert (said(run, second)["shape"].source, said(run, second)["shape"].on_record) == (
        "annotator",
        "irregular",
    )


def test_a_corrected_word_moves_the_diagnosis_by_its_own_contribution(run):
    regular, irregular = (changed(LESIONS, 0, **{"given:Shape": word}) for word in ("Oval", "irregular"))
    assert run.model.predict(irregular).scores[0, 1] > run.model.predict(regular).scores[0, 1]
    before, after = said(run, regular), said(run, irregular)
    assert (after["shape"].word, after["shape"].source) == ("irregular", "you")
    assert [name for name in after if after[name].contributions != before[name].contributions] == ["shape"]


def test_unknown_hands_a_word_back_to_its_annotator_and_forgets_one_of_the_record(run):
    found = said(run, changed(LESIONS, 0, **{"given:shape": "unknown", "given:age": "unknown"}))
    assert found["shape"].source == "annotator"
    assert (found["age"].word, found["age"].contributions) == (None, (0, 0))


@pytest.mark.parametrize(("key", "entry"), [("given:shape", "wobbly"), ("given:age", 500.0)])
def test_a_correction_that_is_no_word_is_refused_with_the_choices(run, key, entry):
    with pytest.raises(InputError, match=r"one of (regular, irregular|under 25)"):
        run.model.predict(changed(LESIONS, 0, **{key: entry}))


def test_without_readers_words_annotators_are_equated_with_the_diagnosis_and_the_page_says_so(train, run):
    bare = train(replace(LESIONS, columns=LESIONS.columns[:1]))
    assert [(each.concept, each.stand_in) for each in bare.words.annotators] == [
        ("shape", True),
        ("texture", True),
    ]
    assert "equated with the diagnosis" in view.describe(bare)
    assert "equated with the diagnosis" in texts(view.run_sections(bare)[:1])
    assert "equated" not in view.describe(run)


@pytest.mark.parametrize("columns", [LESIONS.columns, LESIONS.columns[:1]], ids=["readers", "equated"])
def test_random_labels_give_chance(train, columns):
    aucs = []
    for seed in range(3):
        labels = np.random.default_rng(seed).permutation([case.label for case in LESIONS])
        cases = [replace(case, label=str(label)) for case, label in zip(LESIONS, labels, strict=True)]
        aucs.append(
            train(CaseSet(cases, columns, LESIONS.pixels), annotator="svm").outcome.metrics["auc"].value
        )
    assert np.mean(aucs) < 0.62


def test_the_paper_preset_selects_and_keeps_to_the_papers_words(train):
    paper = train(LESIONS, preset="paper", compare=True, folds=2)
    assert list(paper.words.meanings) == ["shape", "texture", "density", "contrast enhancement", "age"]
    assert {each.kind for each in paper.words.annotators} == {"svm"}
    assert "Words" in str(paper.findings.data["comparison"])
    assert "indices.csv" in view.export_files(paper)


@pytest.mark.parametrize("classes", [("benign", "malignant"), ("benign", "malignant", "uncertain")])
def test_readers_words_diagnose_a_table_alone(train, classes):
    cases = word_table(classes)
    found = train(cases, words="reader")
    assert found.outcome.cases == 150
    assert found.outcome.metrics["accuracy"].value > 0.85
    assert (found.words.unknown, found.words.unread_columns) == ((("Margin", "fuzzy", 1),), ("Shoe",))
    assert "margin is spiculated" in view.export_files(found)["rules.csv"]
    assert "“margin: spiculated” speaks most for malignant" in texts(view.run_sections(found)[:1])
    assert "“fuzzy”" in WordEvidence.read(found.model.explain(cases.take([1]), {})).notes[0]


def test_data_that_the_settings_cannot_use_is_refused_with_the_remedy(train):
    table = word_table()
    with pytest.raises(InputError, match="Set words=reader"):
        train(table)
    with pytest.raises(InputError, match="no feature column is named"):
        train(replace(table, columns=table.columns[2:]), words="reader")
    with pytest.raises(InputError, match="'4' in Margin"):
        train(replace(table, cases=[replace(c, values={"Margin": 4.0}) for c in table]), words="reader")


def test_agreement_matches_scikit_learn():
    rng = np.random.default_rng(0)
    words = rng.integers(0, 3, 200)
    confidences = softmax(rng.normal(size=(200, 3)) + np.eye(3)[words], axis=1)
    found = agreement(np.vstack([confidences, [1, 0, 0]]), np.append(words, -1))
    assert found.kappa == pytest.approx(cohen_kappa_score(words, confidences.argmax(axis=1)))
    assert found.auc == pytest.approx(
        roc_auc_score(words, confidences, multi_class="ovr", average="weighted")
    )


def test_words_that_never_differ_give_chance_and_no_rules(train):
    table = word_table(size=30)
    same = train(
        replace(table, cases=[replace(c, values={"Margin": "obscured"}) for c in table]), words="reader"
    )
    assert same.outcome.metrics["auc"].value == pytest.approx(0.5, abs=0.1)
    assert "no rules" in texts(view.run_sections(same))


@pytest.mark.parametrize("words", ["annotator", "reader"])
def test_an_image_without_a_lesion_is_known_to_be_left_out_at_submit(words):
    normal = Case("normal", "normal", pictures=(replace(LESIONS[0].pictures[0], mask=None),))
    assert list(Settings(words=words).left_out(replace(LESIONS, cases=[*LESIONS, normal]))) == ["normal"]
