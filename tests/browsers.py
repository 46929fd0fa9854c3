"""Driving the dashboard in a real Chromium, for tests and benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.servers import eventually

PATIENCE_MS = 90_000  # it only decides how late a failure shows
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Tab:
    """A browser tab that acts as a user does, by what is written on the page."""

    def __init__(self, context):
        self.page, self.requested, self.script_errors = context.new_page(), [], []
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        self._reruns = 0
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count_reruns))

    def settle(self):
        self.page.wait_for_selector("[data-test-script-state=notRunning]")

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text)
        self.settle()

    def text(self):
        return self.page.locator("body").inner_text()

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True).last  # the menu comes first

    def follow(self, *names):
        for name in names:
            self._redrawn(self.link(name).click)

    def visit(self, path):
        """As a link on the page would, without loading the page anew."""
        script = "path => { history.pushState(null, '', path); dispatchEvent(new PopStateEvent('popstate')) }"
        self._redrawn(lambda: self.page.evaluate(script, path))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def fill(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.blur()

    def choose(self, label, option):
        """Picks the option, or adds it where the list takes new ones."""
        field = self.page.get_by_role("combobox", name=label)
        field.hover()  # scrolls first, since that closes the list, and waits out a redraw
        self._painted()
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        field.blur()

    def upload(self, *paths, place=0):
        chooser = self.page.locator("input[type=file]").nth(place)
        self._redrawn(lambda: chooser.set_input_files(list(paths)))

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=name).first.click()
        return started.value.path()

    def sign_in(self, name, password):
        self.fill("Name", name)
        self.fill("Password", password)
        self.press("Sign in")

    def _redrawn(self, act):
        """A quick rerun leaves no mark on the page, so its end is read from the websocket."""
        self.settle()
        before = self._reruns
        act()
        eventually(lambda: self.page.wait_for_timeout(20) or self._reruns > before)
        self._painted()
        self.settle()

    def _painted(self):
        self.page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def _count_reruns(self, frame):
        message = ForwardMsg.FromString(frame)
        ended = message.WhichOneof("type") == "script_finished"
        self._reruns += ended and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
