"""What a method shows with widgets, beyond the sections of its view.

`panels/<method>.py` may have `run_tabs(client, run)` and `case_panel(client, run, explanation)`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from pellucid.client import Client
from pellucid.store.reading import Explanation, Run


@cache
def _panel(method: str) -> ModuleType | None:
    name = f"{__name__}.{method}"
    return import_module(name) if find_spec(name) else None


def run_tabs(client: Client, run: Run) -> dict[str, Callable[[], None]]:
    """Each replaces the view's section of the same title, if there is one."""
    tabs = getattr(_panel(run.method), "run_tabs", None)
    return tabs(client, run) if tabs else {}


def case_panel(client: Client, run: Run, explanation: Explanation) -> None:
    if panel := getattr(_panel(run.method), "case_panel", None):
        panel(client, run, explanation)
