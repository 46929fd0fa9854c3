"""Seconds for each feature, on newly generated data of the usual size and of ten times that.

A server is up, as it is for the dashboard, whose clicks make the same calls as Python does here. Python goes
first, on cold caches. The command line then repeats each step on warm ones, and pays for its own start.
"""

import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, seconds
from pellucid import Client
from pellucid.data.examples import write_lesions, write_tissue
from tests.servers import PELLUCID, clean_environment, running_server, workers_ready

_CASES = 160
_DATA = {"lattice": (write_tissue, 4), "cnn": (write_tissue, 4)} | dict.fromkeys(
    ("choquet", "semantic"), (write_lesions, 1)
)


def run():
    with TemporaryDirectory() as folder, running_server(Path(folder, "home")):
        client = Client(home=Path(folder, "home"))
        workers_ready(client, 2)
        for seed, (method, (write, per_patient)) in enumerate(_DATA.items(), 100):
            times = []
            for scale in (1, 10):
                place, patients = Path(folder, f"{method}{scale}"), scale * _CASES // per_patient
                cases = write(place / "cases", 100 * seed + scale, patients)
                others = write(place / "others", 100 * seed + scale + 1, patients // 10)
                times.append(dict(_steps(client, method, cases, others)))
            for step, usual in times[0].items():
                large = times[1][step]
                detail = (
                    f"Python, cold: {usual[0]:.2f} and {large[0]:.2f} s; "
                    f"command line, warm: {usual[1]:.2f} and {large[1]:.2f} s"
                )
                name = f"{method}, {step}: time for {10 * _CASES:,} cases over that for {_CASES}"
                yield Figure(name, large[0] / usual[0], detail=detail)


def _steps(client, method, cases, others):
    name, out = cases.parent.name, cases.parent / "out"
    environment = clean_environment() | {"PELLUCID_HOME": str(client.config.home)}

    def both(call, *words):
        command = partial(subprocess.run, [*PELLUCID, *map(str, words)], env=environment)
        return seconds(call), seconds(lambda: command(check=True, capture_output=True))

    yield (
        "import",
        both(lambda: client.import_dataset(cases, name), "import", cases, "--name", f"{name} again"),
    )
    yield "train", both(lambda: client.train(name, method), "train", name, "--method", method)
    trained = client.runs(limit=1)[0].id
    key = client.cases(name, limit=1)[0].key
    yield "explain", both(lambda: client.explain(trained, case=key), "explain", trained, "--case", key)
    yield "export", both(lambda: client.export(trained, out), "export", trained, "--to", out)
    other, table = client.import_dataset(others, f"{name} others"), out / "others.csv"
    yield "evaluate", both(lambda: client.evaluate(trained, other), "evaluate", trained, other.name)
    yield (
        "predict",
        both(lambda: client.predict(trained, others, table), "predict", trained, others, "--out", table),
    )
