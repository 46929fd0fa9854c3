"""The docs' examples run, and their generated page is current."""

import os
import re
import subprocess
import sys
from pathlib import Path

from pellucid.data.examples import write_lesions, write_tissue, write_wdbc
from tests.servers import clean_environment

ROOT = Path(__file__).parents[1]
# Only the network differs from what a reader would run.
TINY = "--set backbone=test_resnet --set weights=random --set image_size=96 --set folds=2"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_tutorial_runs(tmp_path):
    write_tissue(tmp_path / "tissue", patients=10)
    write_tissue(tmp_path / "other-tissue", seed=1, patients=2)
    write_lesions(tmp_path / "lesions", patients=24)
    write_wdbc(tmp_path / "wdbc")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = clean_environment() | {"PELLUCID_HOME": str(tmp_path / "home"), "PATH": path}
    _setup, *steps = blocks("docs/tutorial.md", "sh")
    script = re.sub(r"--method (lattice|cnn)", rf"\g<0> {TINY}", "".join(steps))
    subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, check=True)
    program = "".join(blocks("docs/tutorial.md", "python"))
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert "crowded glands" in (tmp_path / "results/report.html").read_text()
    assert (tmp_path / "diagnoses.csv").read_text().count("\n") == 9


def test_the_settings_page_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "docs/write_settings.py"], text=True)
    assert generated == (ROOT / "docs/settings.md").read_text(), "run `make docs`"


def test_every_link_leads_to_a_file():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
