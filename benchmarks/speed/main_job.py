"""From Warwick-QU's files to a stored five-fold result, against a plain script on the same backbone.

Times are of whole commands. Ours also calibrates, fits a reference and a final model, and stores them.
"""

import subprocess
import sys
from functools import partial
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


def run():
    folder, defaults = real_data("warwick-qu"), settings_class("lattice")()
    script = Path(__file__).parents[1] / "plain_script.py"
    peer = [sys.executable, script, folder, ZOO[defaults.backbone], str(SIZES[defaults.backbone])]
    with TemporaryDirectory() as home:
        commands(home, folder)  # downloads weights and compiles kernels, which happens once per install
    plain = seconds(lambda: subprocess.check_output(peer))
    with TemporaryDirectory() as home:
        times = {"no server": commands(home, folder)}
    with TemporaryDirectory() as home, running_server(home):
        workers_ready(Client(home=home), 2)
        times["server up"] = commands(home, folder)
    for state, pair in times.items():
        for what, ours, target in zip(("Import and first run", "Second run"), pair, (2, 10), strict=True):
            detail = f"{ours:.3g} s against {plain:.3g} s"
            yield Figure(
                f"{what} on Warwick-QU, {state}, against a plain script", plain / ours, target, detail=detail
            )
