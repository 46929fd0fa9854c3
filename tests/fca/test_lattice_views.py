import csv
import io
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from pellucid.cases import Case, Picture
from pellucid.documents import Document
from pellucid.fca import Context, Lattice, read_context
from pellucid.fca.decision_fitting import fit_decider
from pellucid.fca.rules import RuleFigures
from pellucid.fca.scaling import Scaling
from pellucid.methods.lattice_views import sections
from pellucid.methods.lattice_views.case import flip_sentence, reason
from pellucid.methods.lattice_views.concepts import concept_blocks
from pellucid.methods.lattice_views.display import LatticeDisplay, lattice_document, share
from pellucid.plots.blocks import Chart, Gallery, Stats, Table

CLASSES = ("benign", "malignant")


def display_of(table, labels, names, scaling=None, patients=True, rule="holding"):
    groups = np.arange(len(table)) // 2
    cases = [
        Case(f"case {row}", patient=f"P{group}" if patients else None) for row, group in enumerate(groups)
    ]
    lattice = Lattice.from_context(Context.of(table, attributes=names))
    decider = fit_decider(lattice, labels, 2, groups, rule=rule, positive=1)
    task = SimpleNamespace(cases=cases, labels=np.asarray(labels), classes=CLASSES, positive=1)
    content = lattice_document(decider, task, scaling).to_bytes()
    return LatticeDisplay.load(Document.from_bytes(content), {"a": "crowded glands", "b": "dark nuclei"})


@pytest.fixture(scope="module")
def tissue():
    table = np.repeat([[1, 1, 0], [0, 0, 1]], [10, 8], axis=0)
    return display_of(table, [1] * 9 + [0] * 9, ["a", "b", "=round"])


@pytest.fixture(scope="module")
def run():
    def case(key):
        return None if key == "case 2" else Case(key, pictures=(Picture(key, 4, 4),))

    return SimpleNamespace(case=case, preview=lambda pixels: np.zeros((4, 4), np.uint8))


def blocks_of(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def test_the_reason_and_the_smallest_flip(tissue):
    row = np.array([True, True, False])
    assert reason(tissue, row) == (
        "Malignant, because crowded glands and dark nuclei are present. "
        "9 of 10 training cases with both, from 5 patients, were malignant."
    )
    assert "of which the case lacks dark nuclei" in reason(tissue, np.array([True, False, False]))
    assert re.search(r"flip the diagnosis: with.* it would be benign", flip_sentence(tissue, row))


@pytest.mark.parametrize("rule", ["holding", "nearest"])
def test_a_reason_claims_only_what_is_true_of_the_case(rule):
    rng = np.random.default_rng(0)
    table = rng.random((60, 8)) < 0.5
    display = display_of(table, (table[:, :3].sum(axis=1) > 1).astype(int), None, rule=rule)
    for row in rng.random((60, 8)) < 0.5:
        text = reason(display, row)
        assert text.lower().startswith(CLASSES[display.decider.decide(row).predicted[0]])
        is_present = "lacks" not in text
        claim = text.split("of which the case lacks")[-1]
        assert all(row[int(number)] == is_present for number in re.findall(r"m(\d)", claim))


def test_a_concepts_patients_and_images(tissue, run):
    blocks = concept_blocks(run, tissue, 1)
    assert [stat.value for stat in blocks_of(Stats, blocks)[0].items] == ["malignant", "10", "5", "over 0.99"]
    assert blocks_of(Table, blocks)[0].rows[4] == ["P4", "1 malignant, 1 benign", "case 8, case 9"]
    # One case of each patient but the deleted one, and the exception.
    shown = [photo.caption.split()[-1] for photo in blocks_of(Gallery, blocks)[0].photos]
    assert shown == ["0", "4", "6", "8", "9"]


def test_rules_show_training_counts_beside_held_out_figures(tissue):
    rules = sections.run_sections(tissue, RuleFigures((10, 4), (5, 4), (5, 1)))[0].blocks()
    assert [stat.value for stat in blocks_of(Stats, rules)[0].items] == ["67%", "50%", "100%"]
    table = blocks_of(Table, rules)[0]
    assert table.header[3:5] == ["Training patients", "Training confidence"]
    assert table.rows[1][1:5] == ["crowded glands", "malignant", 5, "90% (9 of 10)"]
    assert (share(999, 1000), share(1, 1000)) == ("99%", "1%")


def test_exports_read_back(tissue, tmp_path):
    files = sections.export_files(tissue)
    for name in ("context.csv", "context.cxt"):
        (tmp_path / name).write_text(files[name], "utf-8", newline="")
        assert read_context(tmp_path / name) == Context.of(tissue.lattice.context, attributes=tissue.names)
    benign, malignant = csv.DictReader(io.StringIO(files["rules.csv"]))
    assert (benign["premise"], malignant["training_confidence"]) == ("'=round", "0.9")
    assert "dark nuclei" in files["lattice.svg"] and "dark nuclei" in files["lattice.dot"]


def test_cuts_of_one_column_are_not_spelled_out_twice():
    ages = {"age": np.arange(20, 80)}
    scaling = Scaling.fit(ages, given_cuts={"age": [25, 50]})
    display = display_of(scaling.apply(ages), (ages["age"] >= 50).astype(int), scaling.names, scaling, False)
    assert reason(display, scaling.apply({"age": [60]})[0]) == (
        "Malignant, because age ≥ 50. 30 of 30 training cases with this were malignant."
    )
    assert sections.run_sections(display)[2].blocks()[-1].text.startswith("No attribute always comes")


@pytest.mark.parametrize("table", [np.zeros((4, 0)), np.zeros((4, 2)), np.ones((4, 2)), np.eye(4)])
@pytest.mark.parametrize("rule", ["holding", "nearest"])
def test_useless_attributes_still_give_every_section(run, table, rule):
    display = replace(display_of(table, [0, 1, 1, 0], None, rule=rule), patients=[None, "P", "P", None])
    row = table[0].astype(bool)
    shown = [*sections.run_sections(display), *sections.case_sections(run, display, row)]
    assert len(blocks_of(Chart, [block for section in shown for block in section.blocks()])) == 2
    assert "training case" in reason(display, row) and len(sections.export_files(display)) == 5


def test_switching_attributes_shows_the_new_diagnosis(tissue):
    def page(display):
        from pellucid_dashboard.panels.lattice_explorer import what_if

        what_if(display, display.lattice.context.table[0], "1")

    app = AppTest.from_function(page, args=(tissue,), default_timeout=60).run()
    app.button_group[0].set_value([2]).run()
    assert "would change from malignant to benign" in app.get("html")[-1].proto.body
    app.button[0].click().run()
    assert app.button_group[0].value == [0, 1]
