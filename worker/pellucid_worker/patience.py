"""Outlasting a database restart."""

import time
from collections.abc import Callable
from typing import TypeVar

from pellucid.errors import UnavailableError

T = TypeVar("T")
_OUTAGE_SECONDS = 45


def patiently(work: Callable[[], T]) -> T:
    """`work` must be safe to repeat."""
    deadline = time.monotonic() + _OUTAGE_SECONDS
    while time.monotonic() < deadline:
        try:
            return work()
        except UnavailableError:
            time.sleep(0.5)
    return work()
