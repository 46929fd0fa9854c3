"""Writes the sample store of a new storage format: `python -m tests.store.write_format_sample`.

A sample of a released format is never written again. Its data is synthetic, and its backbone tiny and random.
"""

import json
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from pellucid import Client
from pellucid.data import synthetic
from pellucid.data.examples import write_manifest
from pellucid.pixels import MemoryPixels
from pellucid.store.tables import FORMAT_VERSION

TINY = {"backbone": "test_convnext", "weights": "random", "image_size": 64, "precision": "full"}
RUNS = {
    "lattice": ("tissue", TINY),
    "cnn": ("tissue", TINY | {"epochs": 2}),
    "choquet": ("lesions", {}),
    "semantic": ("lesions", {}),
}


def write(folder, target):
    client = Client(home=folder / "home")
    tissue = synthetic.tissue(MemoryPixels(), patients=10, per_patient=2, size=64)
    for name, cases in {"tissue": tissue, "lesions": synthetic.lesions(MemoryPixels(), patients=16)}.items():
        client.import_dataset(write_manifest(cases, folder / name), name)
    reasons = {}
    for method, (dataset, settings) in RUNS.items():
        run = client.train(dataset, method, settings | {"folds": 2})
        explanation = client.explain(run, case=run.predictions[0].case)
        client.give_feedback(explanation, note="A sample note")
        client.annotate_run(run, tags=["sample"])
        reasons[method] = explanation.reason
    with client.store.database.read() as connection:
        connection.exec_driver_sql("UPDATE jobs SET worker = 'sample'")
        connection.exec_driver_sql(f"VACUUM INTO '{folder / 'pellucid.db'}'")
    with zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
        archive.write(folder / "pellucid.db", "pellucid.db")
        archive.writestr("reasons.json", json.dumps(reasons))
        for path in sorted((folder / "home/files").rglob("*.tif")):
            archive.write(path, path.relative_to(folder / "home"))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        write(Path(temporary), Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip"))
