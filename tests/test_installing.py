"""Installed outside the checkout, `pellucid` does the main job. The dependencies are this environment's."""

import csv
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from pellucid.data.examples import write_tissue
from tests.servers import clean_environment

ROOT = Path(__file__).parents[1]
TINY = [
    "--set",
    "backbone=test_resnet",
    "--set",
    "weights=random",
    "--set",
    "image_size=96",
    "--set",
    "folds=2",
]


def install(requirement, folder):
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    # A plain path adds the dependencies, and not the checkout that their editable install points to.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([folder / "bin/python", "-m", "pip", "install", *options, requirement], check=True)
    return packages


def installed_files(packages):
    files = (
        path
        for name in ("pellucid", "pellucid_worker", "pellucid_dashboard")
        for path in (packages / name).rglob("*")
    )
    return {
        path.relative_to(packages): path.read_bytes()
        for path in files
        if path.is_file() and path.suffix != ".pyc"
    }


def test_a_wheel_and_a_git_url_install_the_same_working_product(tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path / "clone", check=True
    )
    from_wheel = install(next((tmp_path / "clone/dist").glob("*.whl")), tmp_path / "wheel")
    from_git = install(f"git+{ROOT.as_uri()}", tmp_path / "git")
    assert installed_files(from_wheel) == installed_files(from_git)
    shutil.rmtree(tmp_path / "clone")

    def pellucid(*arguments):
        command = [tmp_path / "wheel/bin/pellucid", *map(str, arguments), "--json"]
        environment = clean_environment() | {"PELLUCID_HOME": str(tmp_path / "home")}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    for name, seed in (("first", 0), ("second", 1)):
        pellucid("import", write_tissue(tmp_path / name, patients=8, seed=seed), "--name", name)
    run = pellucid("train", "first", "--method", "lattice", *TINY)["run"]
    assert pellucid("evaluate", run, "second")["cases"] == pellucid("datasets")[0]["cases"]
    image = tmp_path / "second" / next(csv.DictReader((tmp_path / "second/manifest.csv").open()))["image"]
    explanation = pellucid("explain", run, image, "--out", "case.html")
    assert explanation["predicted"] in explanation["reason"].lower()
    assert "research" in (tmp_path / "case.html").read_text()
    exported = {Path(file).name for file in pellucid("export", run, "--to", "out")["files"]}
    assert exported >= {
        "predictions.csv",
        "metrics.json",
        "context.csv",
        "context.cxt",
        "rules.csv",
        "report.html",
    }
    with (tmp_path / "out/predictions.csv").open() as predictions:
        assert (
            next(predictions).strip()
            == "case,patient,repeat,fold,label,predicted,reference,p_benign,p_malignant"
        )
