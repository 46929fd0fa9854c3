import json
import subprocess
import sys

import pytest

from tests.servers import PELLUCID, clean_environment
from tests.tables import write_table


@pytest.fixture(scope="module")
def pellucid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command-line")
    environment = clean_environment() | {"PELLUCID_HOME": str(folder / "home")}

    def run(*arguments, **options):
        command = [*PELLUCID, *map(str, arguments)]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, **options)

    write_table(folder / "table.csv")
    (folder / "settings.toml").write_text("folds = 3\nseed = 5\n")
    assert json.loads(run("import", "table.csv", "--name", "table", "--json").stdout)["patients"] == 40
    return run


def test_a_file_and_set_give_the_settings(pellucid):
    result = pellucid(
        "train", "table", "--method", "choquet", "--config", "settings.toml", "--set", "seed=6", "--json"
    )
    trained = json.loads(result.stdout)
    assert (trained["settings"]["folds"], trained["settings"]["seed"]) == (3, 6)
    assert json.loads(pellucid("runs", "--json").stdout)[0]["run"] == trained["run"]
    assert json.loads(pellucid("compare", trained["run"], trained["run"], "--json").stdout)["settings"] == {}


def test_a_detached_job_waits_for_a_worker_and_can_be_cancelled(pellucid):
    result = pellucid("train", "table", "--method", "choquet", "--detach", "--json")
    job = json.loads(result.stdout)["job"]
    assert "No worker is up" in result.stderr
    for state in ("queued", "cancelled"):
        newest = json.loads(pellucid("jobs", "--json").stdout)[0]
        assert (newest["job"], newest["state"], newest["run"]) == (job, state, None)
        pellucid("cancel", job)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "missing.csv", "--name", "x"], "missing.csv does not exist"),
        (["import", "table.csv", "--name", "table"], "exists already"),
        (["train", "table", "--method", "forest"], "no method 'forest'"),
        (["train", "table", "--method", "choquet", "--set", "folds"], "--set takes NAME=VALUE"),
        (["train", "table", "--method", "choquet", "--set", "folds=1"], "folds=1"),
        (["train", "table", "--method", "choquet", "--config", "table.csv"], "is not TOML"),
        (["export", "99", "--to", "out"], "no run 99"),
    ],
)
def test_an_error_is_one_sentence(pellucid, arguments, cause):
    result = pellucid(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_deleting_asks_first(pellucid):
    pellucid("derive", "table", "--name", "north", "--where", "site=north")
    for answer, left in (("n\n", True), ("y\n", False)):
        pellucid("delete", "dataset", "north", input=answer)
        assert ("north" in pellucid("datasets").stdout) == left


def test_accounts_take_their_password_from_standard_input(pellucid):
    pellucid("users", "add", "reader", "--role", "viewer", input="a long test password\n", check=True)
    assert json.loads(pellucid("users", "--json").stdout) == [{"name": "reader", "role": "viewer"}]


def test_listing_runs_loads_no_heavy_library():
    script = (
        "import sys; from pellucid.cli import app; app(['runs'], standalone_mode=False); print(*sys.modules)"
    )
    for _ in range(2):  # the first creates the database
        loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"numpy", "pandas", "celery", "alembic", "torch", "rich"})
