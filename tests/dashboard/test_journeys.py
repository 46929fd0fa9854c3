"""The main job, and a radiologist's, from the browser through real workers."""

import csv
import io
import json
import re
import shutil
import zipfile

import psutil
from playwright.sync_api import expect

from pellucid.data.examples import write_lesions, write_tissue
from pellucid.methods import settings_class
from pellucid_dashboard.settings_form import label_of
from tests.servers import eventually


def setting(name):
    return label_of(name, settings_class("lattice").model_fields[name])


def test_from_slides_to_a_diagnosis_with_its_picture(site, tab_of, tmp_path):
    write_tissue(tmp_path / "slides", patients=12)
    others = write_tissue(site.inbox / "others", seed=1, patients=4)
    next((tmp_path / "slides" / "images").iterdir()).write_bytes(b"")
    tab = tab_of("mia")

    tab.follow("Data sets", "Import a data set")
    tab.upload(shutil.make_archive(tmp_path / "Slides", "zip", tmp_path / "slides"))
    tab.press("Read the files")
    tab.sees("What was read")
    assert re.search(r"Patients\s+12", tab.text())
    assert tab.page.locator(".gallery img").count() == 12
    assert "Skipped: 1" in tab.text()
    assert "Slides" not in [dataset.name for dataset in site.client.datasets()]
    tab.press("Store the data set")
    tab.sees("Overview")

    tab.follow("Train a run")
    tab.choose(setting("backbone"), "test_resnet")
    tab.sees("backbone = test_resnet")
    tab.page.get_by_text("More settings").click()
    tab.fill(setting("weights"), "random")
    tab.sees("weights = random")
    tab.fill(setting("image_size"), "96")
    tab.sees("image_size = 96")
    tab.press("Start training")
    tab.sees("Progress")
    tab.sees("Confusion matrix")
    run = site.client.run(int(tab.page.url.rpartition("=")[2]))
    assert f"right on {run.outcome.metrics['accuracy'].value:.1%}" in tab.text()
    assert "Synthetic data" in tab.text()

    tab.page.locator(".confusion a").first.click()
    tab.sees(f"{run.outcome.confusion[0][0]} cases, the most confident first")
    tab.follow("How it decides")
    tab.fill("Pattern 1", "round glands")
    eventually(lambda: site.client.run(run).names == {"pattern 1": "round glands"})
    for section in reversed(tab.page.locator(".pills a").all_inner_texts()):
        tab.follow(section)
        assert tab.page.locator(".problem").all_inner_texts() == []
    tab.follow("Lattice")
    expect(tab.page.locator(".js-plotly-plot .point").first).to_be_visible()

    tab.follow("Export")
    with zipfile.ZipFile(tab.download("All files")) as archive:
        assert {"report.html", "predictions.csv", "context.cxt", "rules.csv"} <= set(archive.namelist())
        assert json.loads(archive.read("metrics.json"))["run"] == run.id

    tab.follow("Explain a case")
    tab.upload(next(site.inbox.glob("others/images/*.png")))
    tab.press("Explain")
    tab.sees("Similar cases")
    explanation = site.client.explanation(site.client.explanations(run)[0].id)
    assert tab.page.url.endswith(f"/case?id={explanation.id}")
    assert explanation.reason in tab.text()
    assert tab.page.locator(".problem").all_inner_texts() == []
    with tab.page.context.expect_page() as opened:
        tab.link("Printable report").click()
    expect(opened.value.locator("body")).to_contain_text("For research use only")
    expect(opened.value.locator("body")).to_contain_text(explanation.reason)
    opened.value.close()

    other = next(name for name in run.outcome.classes if name != explanation.diagnosis.predicted)
    tab.fill("Note (optional)", "Glands are intact")
    tab.choose("Your diagnosis", other)
    tab.press("Record it" if explanation.diagnosis.refer else "Correct it")
    tab.sees(f"Corrects to {other}")
    tab.visit(f"/run?id={run.id}&tab=Reviews")
    tab.press("Make the new version")
    tab.sees("Overview")
    assert site.client.dataset("Slides (reviewed)").counts.cases == run.outcome.cases + 1

    site.client.import_dataset(others, "Other slides")
    tab.visit(f"/run?id={run.id}&tab=Other data")
    tab.press("Evaluate")
    tab.sees(f"Evaluation of run {run.id} on Other slides")
    tab.sees("from 4 patients")

    tab.visit(f"/explain?run={run.id}&tab=Many cases to CSV")
    tab.page.get_by_text("Path on the server").click()
    tab.fill("Folder, zip, manifest or table", str(others))
    tab.press("Predict")
    rows = list(csv.DictReader(io.StringIO(tab.download("Download the predictions").read_text())))
    assert len(rows) == site.client.dataset("Other slides").counts.cases

    tab.visit("/train")
    tab.page.get_by_text("More settings").click()
    tab.choose(setting("normalisation"), "stain")
    tab.sees("As imported")
    assert_never_loaded_torch(site)


def test_from_a_box_on_a_new_image_to_a_diagnosis_in_words(site, tab_of, tmp_path):
    dataset = site.client.import_dataset(write_lesions(tmp_path, patients=24), "Lesions")
    run = site.client.train(dataset, "semantic", {"folds": 2, "calibrate": False})
    contrast, mri = sorted((tmp_path / "images").iterdir())[:2]
    tab = tab_of("mia", f"/explain?run={run.id}")
    tab.upload(mri, place=2)
    tab.upload(tmp_path / "masks" / mri.name, place=3)
    tab.upload(contrast, place=0)
    tab.press("Explain")
    tab.sees("mark the lesion in it")

    area = tab.page.locator(".nsewdrag").bounding_box()
    for share, act in ((0.15, tab.page.mouse.down), (0.85, tab.page.mouse.up)):
        tab.page.mouse.move(area["x"] + share * area["width"], area["y"] + share * area["height"], steps=4)
        act()
    tab.press("Accept the outline")
    tab.sees("Outline accepted")
    tab.fill("age", "61")
    tab.press("Explain")
    tab.sees("Similar cases")
    first = site.client.explanation(site.client.explanations(run)[0].id)
    marked = {picture.modality: (bool(picture.box), bool(picture.mask)) for picture in first.case.pictures}
    assert marked == {"CESM": (True, False), "MRI": (False, True)}
    assert first.case.values["age"] == 61

    tab.choose("Margin", "indistinct")
    tab.press("Diagnose with these words")
    tab.page.wait_for_url(f"**/case?id={first.id + 1}")
    expect(tab.page.locator(".verdict")).to_be_in_viewport()
    assert site.client.explanation(first.id + 1).case.values["given:margin"] == "indistinct"
    assert_never_loaded_torch(site)


def assert_never_loaded_torch(site):
    children = psutil.Process(site.server.process.pid).children()
    (dashboard,) = (child for child in children if "pellucid_dashboard" in child.cmdline())
    libraries = [region.path for region in dashboard.memory_maps()]
    assert any("numpy" in path for path in libraries)
    assert not any("torch" in path for path in libraries)
