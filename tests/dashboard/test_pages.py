"""Pages beyond the main journeys, on small tables."""

import pytest
from playwright.sync_api import expect

from pellucid.methods import method_names, settings_class
from pellucid_dashboard.settings_form import baseline, changes, label_of
from tests.tables import write_table

BOLD = "<b>bold</b> **x** $y$ :smile:"
LINKED = "[a](/runs) www.lab.example <img src=x> -> %{x}"


def assert_only_text(tab):
    page = tab.page.locator("body")
    assert page.locator(".problem").all_inner_texts() == []
    assert page.locator("strong, .katex, img[src=x], a[href*='lab.example'], b:text-is('bold')").count() == 0
    assert page.locator("tspan[style*=bold]:text-is('bold'), a:text-is('a')").count() == 0
    assert "😄" not in tab.text()


def test_markup_in_names_stays_text(site, tab_of, new_tab):
    table = write_table(site.inbox / "markup.csv")
    text = table.read_text().replace("benign", BOLD).replace("malignant", LINKED).replace("size", BOLD)
    table.write_text(text.replace("\nc0,", f"\n{LINKED},"))
    dataset = site.client.import_dataset(table, BOLD)
    run = site.client.train(dataset, "choquet", {"folds": 3})
    site.client.annotate_run(run, tags=[LINKED], note=BOLD)
    explanation = site.client.explain(run, case=LINKED)
    site.client.give_feedback(explanation, note=BOLD)

    tab = tab_of("mia")
    for path in (
        *("/datasets", "/runs", "/jobs", f"/case?id={explanation.id}", f"/explain?run={run.id}"),
        *(f"/run?id={run.id}&tab={title}" for title in ("Results", "How it decides", "Mistakes", "Curves")),
        f"/dataset?id={dataset.id}&tab=Edit&view=Regroup labels",
    ):
        tab.visit(path)
        tab.sees(BOLD)
        assert_only_text(tab)
    labels = tab.page.locator(".stTextInput label").all_inner_texts()
    assert {f"{BOLD} becomes", f"{LINKED} becomes"} <= {label.replace("\u2060", "") for label in labels}

    report = new_tab()
    (saved := site.inbox / "report.html").write_text(site.client.export_files(run)["report.html"], "utf-8")
    report.page.goto(saved.as_uri())
    expect(report.page.locator(".legendtext, .ytick").filter(has_text=BOLD).first).to_be_visible()
    assert_only_text(report)


def test_a_clone_keeps_its_settings_and_is_compared_in_pairs(site, table_run, tab_of):
    tab = tab_of("mia", f"/run?id={table_run.id}&tab=Details")
    tab.follow("Train again with these settings")
    tab.sees("Changed: folds = 3")
    tab.choose(label_of("preset", settings_class("choquet").model_fields["preset"]), "paper")
    tab.sees("preset = paper")
    tab.press("Start training")
    tab.sees("Confusion matrix")
    (clone,) = site.client.runs(limit=1)
    paper = settings_class("choquet").parse({"preset": "paper", "folds": 3})
    assert clone.settings == paper.model_dump(mode="json")

    tab.visit(f"/compare?first={clone.id}&second={table_run.id}")
    tab.sees("The test pairs 40 patients")
    expect(tab.page.get_by_role("row").filter(has_text="preset")).to_contain_text("paper")

    tab.visit(f"/run?id={clone.id}&tab=Details&view=Tags and note")
    tab.choose("Tags", "candidate")
    tab.press("Save")
    tab.sees("Saved.")
    tab.follow("Runs", "Accuracy")
    shown = [float(text[:-1]) for text in tab.page.locator("tbody td:nth-child(5)").all_inner_texts()]
    assert len(shown) > 1 and shown == sorted(shown, reverse=True)
    tab.choose("All tags", "candidate")
    expect(tab.page.locator("tbody tr")).to_have_count(1)


def test_a_run_is_broken_down_and_split_by_image_on_request(site, table_run, tab_of):
    tab = tab_of("mia", f"/run?id={table_run.id}&tab=Breakdown")
    tab.choose("Break the figures down by", "site")
    expect(tab.page.locator("tbody td:first-child")).to_have_text(["north", "south"])
    tab.follow("Audit")
    tab.press("Train it again, split by image")
    tab.sees("Accuracy, split by image")
    assert site.client.find_clone(table_run, split="image")


def test_a_job_is_cancelled_and_tried_again(site, table_run, tab_of):
    job = site.client.submit_clone(table_run, permutations=10_000)
    tab = tab_of("ada", f"/job?id={job.id}")
    for _ in range(2):
        tab.press("Cancel the job")
        tab.sees("Cancelled")
        assert site.client.jobs(limit=1)[0].state == "cancelled"
        if site.client.jobs(limit=1)[0].id == job.id:
            tab.press("Try again")
    assert site.client.jobs(limit=1)[0].id == job.id + 1


def test_what_another_process_deletes_leaves_the_page(site, tab_of):
    dataset = site.client.import_dataset(write_table(site.inbox / "doomed.csv", seed=2), "Doomed")
    run = site.client.train(dataset, "choquet", {"folds": 3})
    cell = f"/run?id={run.id}&tab=Mistakes&truth=0&said=0"
    tab = tab_of("mia", cell)
    key = tab.page.locator(".table tbody a").first.inner_text()
    site.client.delete_case(dataset, key)
    tab.visit(cell)
    tab.sees(f"{key} deleted")
    site.client.delete_run(run.id)
    tab.visit(cell)
    tab.sees(f"There is no run {run.id}.")


@pytest.mark.parametrize("method", method_names())
@pytest.mark.parametrize("given", [{}, {"preset": "paper"}, {"preset": "paper", "folds": 3, "seed": 7}])
def test_the_form_shows_the_settings_that_will_run(method, given):
    kind = settings_class(method)
    settings = kind.parse(given)
    assert kind.parse(baseline(kind, given) | given) == settings
    assert kind.parse(changes(settings)) == settings
