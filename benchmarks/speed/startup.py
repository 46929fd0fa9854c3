"""How quickly the command line answers, against importing pandas."""

import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.harness import speed_up
from tests.servers import PELLUCID, clean_environment


def run():
    with TemporaryDirectory() as home:
        start = partial(subprocess.check_output, env=clean_environment() | {"PELLUCID_HOME": home})
        start([*PELLUCID, "runs"])  # creates the database
        pandas = partial(start, [sys.executable, "-c", "import pandas"])
        for command in ("--help", "runs"):
            name = f"`pellucid {command}` against `import pandas` (2/3 is half as slow again)"
            yield speed_up(name, partial(start, [*PELLUCID, command]), pandas, round(2 / 3, 3), rounds=9)
