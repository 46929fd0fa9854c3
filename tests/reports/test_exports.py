import csv
import io
import json
import re

import numpy as np
import pytest

from pellucid import Client
from pellucid.plots.blocks import Gallery, Photo, Stat, Stats, Table, Text
from pellucid.reports import case_report, export_files
from pellucid.reports.elements import Bullets, Facts, Heading, Phrase
from pellucid.reports.markup import elements_html
from tests.tables import write_table


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return Client(home=tmp_path_factory.mktemp("reports"))


@pytest.fixture(scope="module")
def run(client):
    table = write_table(client.config.home / "table.csv")
    table.write_text(table.read_text().replace("\nc", "\n=c"))
    return client.train(client.import_dataset(table, "Table"), "choquet", {"folds": 3, "repeats": 2})


@pytest.fixture(scope="module")
def files(run):
    return export_files(run)


def visible(page):
    return re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)


def test_predictions_agree_with_the_metrics(files):
    rows = list(csv.DictReader(io.StringIO(files["predictions.csv"])))
    columns = "case patient repeat fold label predicted reference p_benign p_malignant"
    assert list(rows[0]) == columns.split()
    assert len(rows) == len({(row["case"], row["repeat"]) for row in rows}) == 160
    assert all(row["case"].startswith("'=c") for row in rows)
    assert [float(row["p_benign"]) + float(row["p_malignant"]) for row in rows] == pytest.approx([1] * 160)
    stored = json.loads(files["metrics.json"])
    for column, metrics in {"predicted": "metrics", "reference": "reference_metrics"}.items():
        right = np.mean([row[column] == row["label"] for row in rows])
        assert stored[metrics]["accuracy"]["value"] == pytest.approx(right)


def test_the_report_stands_alone_and_states_the_real_settings(files):
    page, text = files["report.html"], visible(files["report.html"])
    assert page.count("* plotly.js v") == 1
    assert all(address.startswith(("data:", "#")) for address in re.findall(r'(?:src|href)="(.*?)"', text))
    assert "For research use only" in text
    assert "3 folds by patient, 2 repeats" in text
    assert "deleted ones included: 1." in text
    assert "indices.csv" in files


def test_an_evaluation_shows_its_own_figures_and_the_trained_model(client, run):
    other = client.import_dataset(write_table(client.config.home / "other.csv", 10, seed=1), "Other")
    files = export_files(client.evaluate(run, other))
    assert set(files) == {"report.html", "predictions.csv", "metrics.json"}
    assert "20 cases from 10 patients" in files["report.html"]
    assert f"(run {run.id})</h2>" in files["report.html"]


@pytest.mark.parametrize(
    ("changes", "headline", "has_probabilities"),
    [
        ({"refer": False}, "malignant", True),
        ({"refer": True}, "Uncertain: refer", True),
        ({"refer": True, "unfamiliar": True}, "Unlike the training data: refer", False),
    ],
)
def test_only_a_confident_case_is_given_a_diagnosis(client, run, changes, headline, has_probabilities):
    explanation = client.explain(run, case="=c2")
    update = {"predicted": "malignant", "unfamiliar": False} | changes
    explanation.diagnosis = explanation.diagnosis.model_copy(update=update)
    page = visible(case_report(explanation))
    assert re.search(r'class="verdict.*?<h2>(.*?)</h2>', page, re.DOTALL)[1] == headline
    assert ('class="bars"' in page) == has_probabilities


def test_every_string_of_every_element_is_escaped():
    bad = '"><script>'
    phrase, pixels = Phrase(bad, href=bad, colour=bad, aside=bad), np.zeros((4, 4), np.uint8)
    page = elements_html(
        [
            Text(bad),
            Heading(phrase, bad),
            Bullets([bad]),
            Facts([(bad, phrase)]),
            Stats([Stat(bad, bad, bad)]),
            Table([bad], [[bad], [phrase]]),
            Gallery([Photo(pixels, bad), Photo(pixels, phrase)], bad),
        ]
    )
    assert "<script" not in page and "&lt;script&gt;" in page


def test_cells_are_written_for_reading():
    cells = [None, float("nan"), True, np.False_, 12345, 0.123456, 7]
    page = elements_html([Table(list("abcdefg"), [cells])])
    assert re.findall(r"<td.*?>(.*?)</td>", page) == ["–", "–", "yes", "no", "12,345", "0.1235", "7"]
