"""From a click to the redrawn page in Chromium: against a trivial Streamlit page, and as the store grows."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Browser, Page
from sqlalchemy import Table, select
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.harness import Figure
from pellucid import Client
from pellucid.data.examples import write_tissue
from pellucid.store import tables
from pellucid.store.datasets import Dataset, ImportReport, NewDataset
from pellucid_dashboard.web.server import OPTIONS
from tests import browsers, servers

_ROUNDS = 3
_TRIVIAL = """
import streamlit as st
st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
st.button("Again")
st.write(st.session_state["clicks"])
"""
_FINISHED = list(ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY).SerializeToString())
# A quick rerun leaves no mark on the page, so its end is read from the websocket.
_HEAR_THE_END = """window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", ({data}) => {
      if (data.byteLength < 200 && `${new Uint8Array(data).slice(-2)}` === `${FINISHED}`) window.onEnd?.();
    });
  }
}""".replace("FINISHED", str(_FINISHED))
# Until the script has ended, and the browser has painted its charts and pictures.
_TIME_A_CLICK = """async target => {
  let element = document.querySelector(".stButton button");
  if (target) {
    element = document.querySelector(".menu").appendChild(document.createElement("a"));
    element.href = target;
  }
  const unfinished = `[data-test-script-state]:not([data-test-script-state=notRunning]),
    [data-testid*=Skeleton], .stPlotlyChart:not(:has(.main-svg))`;
  const start = performance.now();
  await new Promise(done => { window.onEnd = done; element.click(); });
  do await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
  while (document.querySelector(unfinished) || [...document.images].some(image => !image.complete));
  const taken = performance.now() - start;
  if (target) element.remove();
  if (document.querySelector(".problem")) throw new Error(document.querySelector(".problem").innerText);
  return taken;
}"""


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, browsers.chromium() as browser:
        home = Path(folder)
        small, large = Client(home=home / "small"), Client(home=home / "large")
        _fill(small, home)
        small.backup(home / "backup.zip")
        large.restore(home / "backup.zip")
        _repeat_run(small, 9)
        _repeat_run(large, 4999)
        big = _many_cases(large, 100_000)
        with (
            servers.running_server(small.config.home, "--no-workers") as small_server,
            servers.running_server(large.config.home, "--no-workers") as large_server,
            _trivial_page(home) as trivial_url,
        ):
            trivial, few, many = (
                _open(browser, url) for url in (trivial_url, small_server.link, large_server.link)
            )
            yield from _against_trivial(few, trivial)
            yield from _against_few(many, few, big)


def _fill(client: Client, home: Path) -> None:
    dataset = client.import_dataset(write_tissue(home / "tissue", patients=12), "Tissue")
    settings = {
        "backbone": "test_resnet",
        "weights": "random",
        "image_size": 96,
        "folds": 3,
        "calibrate": False,
    }
    trained = client.train(dataset, "lattice", settings)
    client.explain(trained, case=trained.predictions[0].case)


def _repeat_run(client: Client, copies: int) -> None:
    """Copies of the rows that lists read, since training thousands of runs would take hours."""

    def repeated(table: Table) -> Iterator[dict[str, object]]:
        with client.store.database.read() as connection:
            row = dict(connection.execute(select(table).where(table.c.id == 1)).mappings().one())
        del row["id"]
        return (
            row | ({"accuracy": n * 7919 % 1000 / 1000} if "accuracy" in row else {}) for n in range(copies)
        )

    for table in (tables.runs, tables.jobs):
        client.store.database.insert_many(table, repeated(table))


def _many_cases(client: Client, count: int) -> Dataset:
    few = client.run(1).cases
    cases = [replace(few[n % len(few)], key=f"case {n}", patient=str(n // 5)) for n in range(count)]
    new = NewDataset(name="Large", owner="local", origin="repeated", cohort="large", family="large")
    return client.store.datasets.add(new, replace(few, cases=cases), ImportReport())


@contextmanager
def _trivial_page(home: Path) -> Iterator[str]:
    """With the dashboard's own options, some of which make Streamlit quicker."""
    (script := home / "trivial.py").write_text(_TRIVIAL)
    port = servers.free_port()
    options = {**OPTIONS, "server.address": "127.0.0.1", "server.port": port}
    flags = [f"--{name}={value}" for name, value in options.items()]
    process = subprocess.Popen([sys.executable, "-m", "streamlit", "run", str(script), *flags])
    try:
        servers.eventually(lambda: servers.listens(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        servers.kill_tree(process)


def _open(browser: Browser, url: str) -> Page:
    """In a window of its own, since the browser slows a tab that is behind another."""
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.add_init_script(_HEAR_THE_END)
    page.goto(url)
    page.wait_for_selector("[data-test-script-state=notRunning] :is(h1, .stButton)")
    return page


def _click(tab: Page, target: str | None) -> float:
    return tab.evaluate(_TIME_A_CLICK, target)


def _against_trivial(tab: Page, trivial: Page) -> Iterator[Figure]:
    """A click that redraws the page that is open, and one that opens it from another page."""
    views = {
        "start": "/",
        "data sets": "/datasets",
        "a data set's pictures": "/dataset?id=1&tab=Cases",
        "train": "/train",
        "jobs": "/jobs",
        "runs": "/runs",
        "a run's results": "/run?id=1",
        "a run's attributes": "/run?id=1&tab=How it decides",
        "a run's lattice": "/run?id=1&tab=How it decides&view=Lattice",
        "a confusion cell": "/run?id=1&tab=Mistakes&truth=0&said=0",
        "a run's curves": "/run?id=1&tab=Curves",
        "explain": "/explain",
        "a case": "/case?id=1",
    }
    times: dict[str, list[tuple[float, float, float]]] = {name: [] for name in views}
    for _ in range(1 + _ROUNDS):
        for name, target in views.items():
            times[name].append((_click(trivial, None), _click(tab, target), _click(tab, target)))
    peer = statistics.median(plain for rounds in times.values() for plain, _, _ in rounds[1:])
    for column, verb in ((2, "Redrawing"), (1, "Opening")):
        for name, (first, *later) in times.items():
            ours = statistics.median(each[column] for each in later)
            cold = f"; {first[1]:.0f} ms the first time" if verb == "Opening" else ""
            detail = f"{ours:.0f} ms against {peer:.0f} ms{cold}"
            yield Figure(f"{verb} {name}, over a trivial page's rerun", ours / peer, at_most=3, detail=detail)


def _against_few(many: Page, few: Page, big: Dataset) -> Iterator[Figure]:
    last_page = big.counts.cases - 24
    views = {
        "start": ("/", "/"),
        "runs, by accuracy": ("/runs?sort=accuracy", "/runs?sort=accuracy"),
        "a run": ("/run?id=1", "/run?id=1"),
        "jobs": ("/jobs", "/jobs"),
        "a data set": (f"/dataset?id={big.id}", "/dataset?id=1"),
        "its last cases": (
            f"/dataset?id={big.id}&tab=Cases&skip={last_page}",
            "/dataset?id=1&tab=Cases&skip=24",
        ),
        "train": ("/train", "/train"),
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in views}
    for _ in range(1 + _ROUNDS):
        for name, (there, here) in views.items():
            times[name].append((_click(many, there), _click(few, here)))
    for name, (first, *later) in times.items():
        large, small = map(statistics.median, zip(*later, strict=True))
        detail = f"{large:.0f} ms against {small:.0f} ms; {first[0]:.0f} ms the first time"
        yield Figure(
            f"Opening {name}: 5,000 runs and 100,000 cases, over 10 runs",
            large / small,
            at_most=2,
            detail=detail,
        )
