"""Signing in and out, and what each role can see and do."""

from playwright.sync_api import expect

from pellucid import Client


def controls(tab):
    page = tab.page.locator(".stMainBlockContainer")
    return set(page.locator("a, [data-testid^=stBaseButton]").all_inner_texts())


def test_a_viewer_reads_everything_and_is_offered_no_change(site, table_run, new_tab):
    explanation = site.client.explain(table_run, case="c0")
    tab = new_tab()
    tab.page.goto(f"{site.url}/case?id={explanation.id}")
    tab.sign_in("vera", "not her password")
    expect(tab.page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    tab.sign_in("vera", site.password)
    tab.sees("Similar cases")
    tab.page.reload()
    tab.sees("Similar cases")
    assert tab.page.evaluate("document.cookie").count("pellucid") == 0

    offered = controls(tab)
    for path in (f"/run?id={table_run.id}", f"/dataset?id={table_run.summary.dataset_id}", "/jobs"):
        tab.visit(path)
        for title in tab.page.locator(".tabs a").all_inner_texts():
            tab.follow(title)
            assert tab.page.locator(".problem").all_inner_texts() == []
            assert tab.page.locator(".stButton, .stForm").count() == 0, title
            offered |= controls(tab)
    assert offered >= {"Download report", "Printable report"}
    assert not offered & {"Train", "Explain", "Admin", "Edit", "Delete", "Explain a case", "I agree"}
    for path in ("/train", "/import", "/explain", "/admin"):
        tab.visit(path)
        tab.sees("This page needs the")
    views = [(entry.action, entry.subject) for entry in site.client.audit_log() if entry.owner == "vera"]
    assert views.count(("viewed", f"run {table_run.id}")) == 1


def test_a_member_changes_only_their_own_work(site, table_run, tab_of, tmp_path):
    tab = tab_of("mia", f"/run?id={table_run.id}&tab=Details")
    assert "Delete" not in controls(tab) and "Admin" not in controls(tab)
    tab.follow("Data sets", "Import a data set")
    tab.page.get_by_text("Path on the server").click()
    tab.fill("Folder, zip, manifest or table", str(tmp_path))
    tab.press("Read the files")
    tab.sees("is outside the server's import folders")

    tab.visit(f"/dataset?id={table_run.summary.dataset_id}&tab=Edit")
    assert "Delete" not in controls(tab)
    tab.choose("Column", "site")
    tab.choose("Values to keep", "north")
    tab.fill("Name of the new version", "North")
    tab.press("Make the new version")
    tab.sees("40 cases")
    tab.follow("Delete")
    tab.page.get_by_text("I understand").click()
    tab.press("Delete the data set")
    tab.sees("Deleted data set")
    assert "North" not in [dataset.name for dataset in site.client.datasets()]


def test_an_admin_manages_accounts_and_reads_the_audit_log(site, tab_of):
    tab = tab_of("ada", "/admin")
    tab.fill("Name", "Noor")
    tab.fill("Password", site.password)
    tab.press("Add the account")
    tab.sees("Added noor.")
    session = site.client.sign_in("noor", site.password, "tests")
    tab.choose("Account", "noor")
    tab.page.get_by_text("Remove…").click()
    tab.press("Remove the account")
    tab.sees("Removed noor.")
    assert site.client.session_user(session) is None
    tab.follow("Audit log")
    expect(tab.page.get_by_role("row").filter(has_text="removed account")).to_contain_text("ada")


def test_signing_out_ends_the_other_open_tab(site, tab_of, new_tab):
    first, second = tab_of("mia"), new_tab()
    second.page.goto(f"{site.url}/jobs")
    second.sees("Jobs run on the workers")
    first.press("Sign out")
    expect(second.button("Sign in")).to_be_visible()
    second.sign_in("mia", site.password)
    second.sees("Jobs run on the workers")


def test_a_new_password_ends_the_session(site, tab_of):
    site.client.add_user("omar", "viewer", site.password)
    tab = tab_of("omar", "/account")
    tab.fill("Current password", site.password)
    for label in ("New password", "New password again"):
        tab.fill(label, "another long password")
    tab.press("Change the password")
    tab.sign_in("omar", "another long password")
    tab.sees("Current password")


def test_without_accounts_the_printed_link_signs_in_until_the_first_account(start_server, new_tab, tmp_path):
    with start_server(tmp_path, "--no-workers") as server:
        tab = new_tab()
        tab.page.goto(f"{server.url}/sign-in?token=guessed")
        expect(tab.page.get_by_role("alert")).to_contain_text("This sign-in link is not valid")
        tab.page.goto(server.link)
        tab.sees("1. Import cases")
        assert tab.page.url == f"{server.url}/"
        for title in ("Data sets", "Train", "Runs", "Explain", "Cases", "Jobs"):
            tab.follow(title)
            assert tab.page.locator(".note").count() == 1, f"the empty page {title} should say what to do"
        Client(home=tmp_path).add_user("ada", "admin", "a long enough password")
        expect(tab.page.get_by_label("Password")).to_be_visible()
