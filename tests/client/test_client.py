"""The Python client, through the worker that it starts for itself."""

import csv
import io

import pytest

from pellucid import Client
from pellucid.errors import AccessError, InputError, JobError, NotFoundError
from tests.tables import write_table

PASSWORD = "a long test password"
QUICK = {"folds": 3}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("client")


@pytest.fixture(scope="module")
def client(folder):
    client = Client(home=folder / "home")
    client.import_dataset(write_table(folder / "first.csv"), "first", cohort="lab")
    return client


@pytest.fixture(scope="module")
def run(client):
    return client.train("first", "choquet", QUICK)


@pytest.fixture(scope="module")
def account(client):
    for name, role in {"viewer": "viewer", "member": "member", "colleague": "member"}.items():
        client.add_user(name, role, PASSWORD)
    return lambda name: Client(name, home=client.config.home)


def test_a_stored_case_is_explained_by_the_model_that_held_it_out(client, run):
    for held_out in run.predictions[:6:2]:
        explanation = client.explain(run, case=held_out.case)
        assert explanation.model == f"r0f{held_out.fold}"
        assert tuple(explanation.diagnosis.probabilities.values()) == pytest.approx(held_out.probabilities)
        assert not any("trained on" in note for note in explanation.diagnosis.notes)


def test_a_typed_record_is_explained_by_the_final_model(client, run):
    found = [client.explain(run, values={"size": size, "Roughness": size}) for size in ("-0.5", "3")]
    assert [(each.model, each.diagnosis.predicted) for each in found] == [
        ("final", "benign"),
        ("final", "malignant"),
    ]
    with pytest.raises(InputError, match="It reads size"):
        client.explain(run, values={"sise": 1})


def test_evaluation_leaves_out_the_patients_that_were_trained_on(client, run, folder):
    mixed = client.add_cases("first", "mixed", write_table(folder / "second.csv", 10, seed=1, prefix="d"))
    evaluation = client.evaluate(run, mixed)
    assert {row.case for row in evaluation.predictions} == {f"d{row}" for row in range(20)}
    assert sum(evaluation.outcome.left_out_counts.values()) == 80
    again = client.import_dataset(folder / "first.csv", "another cohort")
    with pytest.raises(JobError, match="trained on"):
        client.evaluate(run, again)


def test_predictions_mark_cases_that_were_in_training(client, run, folder):
    rows = list(csv.DictReader(client.predict(run, folder / "first.csv", folder / "out.csv").open()))
    assert [row["case"] for row in rows] == [f"c{row}" for row in range(80)]
    assert {row["in_training"] for row in rows} == {"True"}
    assert all(float(row[f"p_{row['predicted']}"]) >= 0.5 for row in rows)


def test_locked_patients_are_never_trained_on_and_each_scoring_is_logged(client, folder):
    dataset = client.import_dataset(write_table(folder / "third.csv", seed=2), "third")
    locked = client.lock_test_patients(dataset, 0.25)
    keys = {case.key for case in client.cases(locked)}
    assert len(keys) == 20
    run = client.train(dataset, "choquet", QUICK, where=[("site", "north"), ("site", "south")])
    assert sum(run.outcome.left_out_counts.values()) == 20 and keys.isdisjoint(
        row.case for row in run.predictions
    )
    with pytest.raises(InputError, match="locked"):
        client.submit_training(locked, "choquet")
    with pytest.raises(InputError, match="Locked away"):
        client.explain(run, case=min(keys))
    with pytest.raises(JobError):
        client.evaluate(run, dataset)
    evaluation = client.evaluate(run, locked)
    assert {row.case for row in evaluation.predictions} == keys
    client.delete_run(evaluation.id)
    assert (client.run(run).attempts.runs_trained, client.run(run).attempts.locked_scorings) == (1, 1)


def test_feedback_becomes_a_new_version(client, run):
    client.give_feedback(client.explain(run, case="c0"), "malignant", "Reviewed")
    client.give_feedback(client.explain(run, case="c2"), "malignant")
    before, after = client.cases("first"), client.cases(client.dataset_from_feedback(run, "reviewed"))
    assert [(new.key, new.label) for old, new in zip(before, after, strict=True) if old != new] == [
        ("c0", "malignant")
    ]


def test_a_clone_is_found_and_compared(client, run):
    assert client.find_clone(run, split="image") is None
    clone = client.wait_for_run(client.submit_clone(run, split="image"))
    assert client.find_clone(run, split="image").id == clone.id
    assert client.compare(run, clone).settings == {"split": ("patient", "image")}


def test_bad_requests_are_refused_when_submitted(client):
    jobs = len(client.jobs())
    with pytest.raises(InputError, match="Did you mean folds"):
        client.submit_training("first", "choquet", {"fold": 3})
    with pytest.raises(InputError, match="class"):
        client.submit_training("first", "choquet", where=[("label", "benign")])
    with pytest.raises(InputError):
        client.submit_grid("first", ["choquet", "cnn"], ["resnet18"])
    with pytest.raises(NotFoundError, match="no data set 'missing'"):
        client.submit_training("missing", "choquet")
    assert len(client.jobs()) == jobs


def test_a_viewer_reads_and_changes_nothing(account, run, folder):
    viewer = account("viewer")
    assert len(list(csv.reader(io.StringIO(viewer.export_files(run)["predictions.csv"])))) == 81
    for action in (
        lambda: viewer.import_dataset(folder / "first.csv", "mine"),
        lambda: viewer.submit_training("first", "choquet"),
        lambda: viewer.submit_evaluation(run, "first"),
        lambda: viewer.submit_explanations(run, case="c0"),
        lambda: viewer.submit_prediction(run, folder / "first.csv"),
        lambda: viewer.filter_dataset("first", [("site", "north")]),
        lambda: viewer.name_attribute(run, "A1", "mine"),
        lambda: viewer.annotate_run(run, note="mine"),
        lambda: viewer.delete_run(run.id),
        lambda: viewer.add_user("mine", "admin", PASSWORD),
        viewer.audit_log,
    ):
        with pytest.raises(AccessError, match="viewer cannot"):
            action()


def test_a_member_reads_only_uploads_and_changes_only_their_own(client, account, folder):
    member, colleague = account("member"), account("colleague")
    with pytest.raises(AccessError, match="outside the server's import folders"):
        member.import_dataset(folder / "first.csv", "mine")
    with pytest.raises(AccessError, match="outside the server's import folders"):
        member.submit_training("first", "semantic", {"vocabulary": str(folder / "first.csv")})
    with pytest.raises(InputError, match="not a plain file name"), member.received([("../up.csv", b"")]):
        pass
    with member.received([("table.csv", (folder / "first.csv").read_bytes())]) as uploads:
        dataset = member.import_dataset(uploads / "table.csv", "mine")
    job = member.submit_training(dataset, "choquet")
    for action in (lambda: colleague.cancel(job.id), lambda: colleague.delete_dataset(dataset)):
        with pytest.raises(AccessError, match="Only member or an admin"):
            action()
    member.delete_dataset(dataset)
    assert client.job(job.id).state == "cancelled"
    assert [entry.action for entry in client.audit_log() if entry.owner == "member"] == [
        "deleted",
        "trained",
        "imported",
    ]
    assert list((client.config.home / "scratch").iterdir()) == []
