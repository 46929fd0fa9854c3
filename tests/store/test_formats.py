"""A store of each released format opens whole, and its models predict what they predicted then."""

import json
import zipfile
from pathlib import Path

import pytest

from pellucid import Client
from pellucid.methods import open_method
from pellucid.methods.protocol import Workspace
from pellucid.results import fold_name
from pellucid.store.tables import FORMAT_VERSION
from pellucid.study.diagnosing import Diagnoser

SAMPLES = sorted(Path(__file__).parent.glob("format-*.zip"))


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda path: path.stem)
def client(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("sample")
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(home)
    return Client(home=home)


def test_the_current_format_has_a_small_sample():
    assert Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip").stat().st_size < 2_000_000


@pytest.mark.parametrize("method", ["lattice", "cnn", "choquet", "semantic"])
def test_a_stored_run_predicts_and_reads_as_it_did(client, method):
    (summary,) = client.runs(method=method, tag="sample")
    run = client.run(summary)
    opened = open_method(method, run.settings, Workspace(client.store.cache))
    rows = {case.key: row for row, case in enumerate(run.cases)}
    assert len(run.predictions) == len(rows)
    for fold in range(2):
        stored = [each for each in run.predictions if each.fold == fold]
        diagnoser = Diagnoser.load(opened, run.parts(fold_name(0, fold)))
        found = diagnoser.diagnose(run.cases.take(rows[each.case] for each in stored))
        assert [each.predicted for each in found] == [each.predicted for each in stored]
        for new, old in zip(found, stored, strict=True):
            assert tuple(new.probabilities.values()) == pytest.approx(old.probabilities, abs=0.01)

    (record,) = client.explanations(run)
    explanation = client.explanation(record.id)
    assert explanation.reason == json.loads((client.config.home / "reasons.json").read_text())[method]
    assert [each.note for each in explanation.feedback] == ["A sample note"]
    assert explanation.case.key in client.case_report(explanation)
    assert client.export_files(run)["predictions.csv"].count("\n") == len(rows) + 1
