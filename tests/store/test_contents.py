from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from pellucid.cases import Case, CaseSet, Column, Picture
from pellucid.errors import InputError, NotFoundError
from pellucid.pixels import MemoryPixels, pixel_hash
from pellucid.store import deleting, tables
from pellucid.store.datasets import case_to_json
from pellucid.store.files import FileStore
from pellucid.store.identities import Identities
from pellucid.store.reading import Run


def shade(value):
    return pixel_hash(np.full((4, 6), value, np.uint8))


def stored_files(store):
    return {path.stem for path in Path(store.config.files_url).rglob("*.tif")}


def rows(store, table):
    with store.database.read() as connection:
        return connection.execute(select(table)).all()


def explain(store, claim_job, run_id, case, dataset_id=None):
    claim = claim_job("explain", {"run": run_id, "dataset": dataset_id, "case": case_to_json(case)})
    return store.explanations.publish(claim, "final", {"predicted": "benign"}, b"evidence")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32", "float64", "bool"])
@pytest.mark.parametrize("shape", [(5, 7), (3, 4), (1, 1), (9, 2, 3), (1100, 30)])
def test_pixels_come_back_exactly(tmp_path, dtype, shape):
    if dtype == "bool":
        shape = shape[:2]
    pixels = (
        (np.random.default_rng(0).random(shape) * (2 if dtype == "bool" else 250)).astype(int).astype(dtype)
    )
    files = FileStore(str(tmp_path))
    digest = files.put(pixels)
    assert pixel_hash(files.get(digest)) == digest
    assert files.preview(digest).dtype == np.uint8
    assert files.preview(digest).shape[0] == min(shape[0], 1024)


def test_a_data_set_comes_back_as_stored(store, add_dataset):
    dataset = add_dataset()
    cases = store.datasets.cases(dataset.id)
    assert cases[1] == Case(
        "case 2", "benign", "p1", (Picture(shade(2), 4, 6, box=(0, 1, 2, 3)),), {"age": 42.0}
    )
    assert cases.columns == [Column("age", "feature", True)]
    assert (dataset.counts.cases, dataset.counts.classes["benign"].patients) == (3, 2)
    assert (
        dataset.content_hash == add_dataset("again").content_hash != add_dataset("fewer", (1, 2)).content_hash
    )
    assert store.datasets.get("slides") == store.datasets.get(str(dataset.id)) == dataset
    assert store.datasets.page(dataset.id, search="%") == []
    with pytest.raises(InputError, match="exists already"):
        add_dataset()


def test_a_failed_import_leaves_nothing(store, add_dataset, monkeypatch):
    kept = add_dataset("kept", (1,))

    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(store.database, "insert_many", fail)
    with pytest.raises(OSError, match="No space"):
        add_dataset()
    assert [row.id for row in rows(store, tables.datasets)] == [kept.id]
    assert stored_files(store) == {shade(1)}


def test_a_large_blob_is_chunked_and_stored_once(store):
    content = np.random.default_rng(0).bytes(9 * 2**20)
    first, empty, second = store.blobs.put("run:1", [content, b"", bytes(bytearray(content))])
    assert first == second == store.blobs.put("run:2", [content])[0]
    assert (store.blobs.get(first), store.blobs.get(empty)) == (content, b"")
    assert len(rows(store, tables.blob_chunks)) == 4


def test_a_run_comes_back_as_stored(store, add_dataset, add_run, new_run):
    dataset = add_dataset()
    run, study = Run(store, add_run(dataset)), new_run(dataset).study
    assert (run.outcome, run.predictions, run.findings.data) == (
        study.outcome,
        study.predictions,
        {"found": 1},
    )
    assert dict(run.parts()) == study.models["final"].saved.parts
    assert (run.summary.accuracy, run.summary.auc, list(run.trained_on())) == (0.75, None, [7])
    assert [(row.name, row.low) for row in rows(store, tables.metrics)] == [("accuracy", 0.5)]
    assert [(row.concepts, store.blobs.get(row.digest)) for row in rows(store, tables.lattices)] == [
        (4, b"head")
    ]
    assert [(row.criterion, row.value) for row in rows(store, tables.choquet_indices)] == [("age", 1.0)]


def test_tags_notes_and_names_live_beside_a_run(store, add_dataset, add_run):
    dataset = add_dataset()
    first, second = add_run(dataset), add_run(dataset)
    store.runs.set_tags(first, {"paper", "'; --"})
    store.runs.set_note(first, "=1+1")
    store.runs.name_attribute(first, "A1", "crowded glands")
    assert [(run.id, run.tags, run.note) for run in store.runs.page(tag="paper")] == [
        (first, ("'; --", "paper"), "=1+1")
    ]
    assert [run.id for run in store.runs.page(sort="accuracy", limit=1)] == [second]
    assert (store.runs.names(first), store.runs.names(second)) == ({"A1": "crowded glands"}, {})


def test_a_shared_part_goes_with_its_last_run(store, add_dataset, add_run):
    dataset = add_dataset()
    first = add_run(dataset)
    second = add_run(dataset, head=b"other head", parent_id=first)
    deleting.delete_run(store, first)
    assert dict(Run(store, second).parts()) == {"backbone": b"shared weights", "lattice": b"other head"}
    deleting.delete_run(store, second)
    assert rows(store, tables.blob_chunks) == rows(store, tables.predictions) == []
    assert add_run(dataset) > second


def test_deleting_a_data_set_removes_pixels_caches_and_uploads(store, add_dataset, add_run, claim_job):
    dataset, other = add_dataset(), add_dataset("other", (3, 4))
    run_id = add_run(dataset)
    upload = explain(store, claim_job, run_id, Case("upload", pictures=(Picture(shade(1), 4, 6),)))
    waiting = store.jobs.add("train", "a", "A job", {"any": 1}, dataset_id=dataset.id)
    for value in (1, 3):
        store.cache.put(shade(value), "features", {"maps": np.ones(2)})
    deleting.delete_dataset(store, dataset)
    assert stored_files(store) == {shade(3), shade(4)}
    assert [path.name for path in store.cache.folder.iterdir()] == [shade(3)]
    assert store.datasets.all() == [other]
    assert store.jobs.get(waiting.id).state == "cancelled"
    assert (Run(store, run_id).outcome.cases, len(Run(store, run_id).cases)) == (3, 0)
    with pytest.raises(NotFoundError):
        store.explanations.get(upload)


def test_a_deleted_case_leaves_every_data_set(store, add_dataset, add_run, claim_job):
    dataset = add_dataset()
    datasets = [dataset, add_dataset("version", (2, 3), family="slides"), add_dataset("copy", (2, 5))]
    case = store.datasets.case(dataset.id, "case 2")
    explain(store, claim_job, add_run(dataset), case, dataset.id)
    deleting.delete_cases(store, deleting.copies_of_case(store, dataset, case))
    assert [store.datasets.get(each.id).counts.cases for each in datasets] == [2, 1, 1]
    assert stored_files(store) == {shade(1), shade(3), shade(5)}
    assert rows(store, tables.explanations) == []
    assert not any("case 2" in str(row) for row in rows(store, tables.jobs))


def test_the_sweeper_drops_only_what_has_expired(store, add_dataset, add_run):
    run_id = add_run(add_dataset())
    abandoned, fresh = store.blobs.put("attempt:9:1", [b"old"]) + store.blobs.put("attempt:9:2", [b"new"])
    with store.database.write() as connection:
        holds = tables.blob_holds
        connection.execute(holds.update().where(holds.c.digest == abandoned).values(expires=0))
    deleting.sweep(store)
    assert (store.blobs.get(fresh), Run(store, run_id).parts()["lattice"]) == (b"new", b"head")
    with pytest.raises(NotFoundError):
        store.blobs.get(abandoned)


def test_patients_are_known_by_cohort_pixels_or_measurements():
    columns = [Column(name, "feature", True) for name in "abcd"]
    measured, scored = dict(zip("abcd", (0.1, 0.2, 0.3, 0.4), strict=True)), dict.fromkeys("abcd", 1.0)
    trained = [
        Case("1", patient="7", pictures=(Picture("x", 1, 1),)),
        Case("2", values=measured),
        Case("3", values=scored),
    ]
    marks = Identities(CaseSet(trained, columns, MemoryPixels()), "lab").marks()
    asked = [
        Case("same id", patient="7"),
        Case("other id", patient="007"),
        Case("same image", patient="8", pictures=(Picture("x", 1, 1),)),
        Case("that patient's other image", patient="8", pictures=(Picture("y", 1, 1),)),
        Case("same measurements", values=measured),
        Case("same scores", values=scored),
    ]
    cases = CaseSet(asked, columns, MemoryPixels())
    assert Identities(cases, "lab").among(marks).tolist() == [True, False, True, True, True, False]
    assert Identities(cases, "elsewhere").among(marks).tolist() == [False, False, True, True, True, False]
