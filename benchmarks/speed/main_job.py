"""From Warwick-QU's files to a stored five-fold result, against a plain script on the same backbone.

Times are of whole commands. Ours also calibrates, fits a reference and a final model, and stores them.
"""

import statistics
import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, real_data, seconds
from pellucid import Client
from pellucid.methods import settings_class
from pellucid.vision.zoo import SIZES, ZOO
from tests.servers import PELLUCID, clean_environment, running_server, workers_ready


def commands(home, folder):
    """Seconds for an import with a first run, and for a second run with other lattice settings."""
    environment = clean_environment() | {"PELLUCID_HOME": home}
    start = partial(subprocess.run, env=environment, check=True, capture_output=True)
    train = [*PELLUCID, "train", "warwick", "--method", "lattice"]
    first = seconds(lambda: (start([*PELLUCID, "import", folder, "--name", "warwick"]), start(train)))
    return first, seconds(lambda: start([*train, "--set", "attributes=12"]))


def with_server(folder):
    with TemporaryDirectory() as home, running_server(home):
        workers_ready(Client(home=home), 2)
        return commands(home, folder)


def without_server(folder):
    with TemporaryDirectory() as home:
        return commands(home, folder)


def run():
    folder, defaults = real_data("warwick-qu"), settings_class("lattice")()
    script = Path(__file__).parents[1] / "plain_script.py"
    peer = [sys.executable, script, folder, ZOO[defaults.backbone], str(SIZES[defaults.backbone])]
    without_server(folder)  # downloads weights and compiles kernels, which happens once per install
    rounds = [
        (seconds(lambda: subprocess.check_output(peer)), *with_server(folder), *without_server(folder))
        for _ in range(3)
    ]
    plain, *times = map(statistics.median, zip(*rounds, strict=True))
    kinds = product(("server up", "no server"), (("Import and first run", 2), ("Second run", 10)))
    for ours, (state, (what, target)) in zip(times, kinds, strict=True):
        name = f"{what} on Warwick-QU, {state}, against a plain script"
        yield Figure(name, plain / ours, target, detail=f"{ours:.3g} s against {plain:.3g} s")
