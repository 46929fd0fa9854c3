"""What a handler works with: its claim, a progress bar and checkpoints."""

import platform
import threading
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, Self

from pellucid.errors import UnavailableError
from pellucid.progress import Progress
from pellucid.store import Store
from pellucid.store.claims import Claim, ClaimLostError
from pellucid.store.jobs import Curves
from pellucid_worker.loaded import LoadedModels
from pellucid_worker.patience import patiently

_REPORT_SECONDS = 0.5


@cache
def versions() -> dict[str, str]:
    libraries = ("pellucid", "torch", "torchvision", "timm", "numpy", "scikit-learn", "scikit-image", "numba")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


class Session:
    """Progress is written by a thread, twice a second, so that reporting it never slows the work."""

    def __init__(self, store: Store, claim: Claim, models: LoadedModels) -> None:
        self.store = store
        self.claim = claim
        self.models = models
        self.progress = Progress(self)
        self._started = time.monotonic()
        self._position = (0.0, "Starting")
        self._lines: list[str] = []
        # A resumed job keeps the curves of the epochs that it does not repeat.
        self._curves: Curves = store.jobs.curves(claim.job_id) if claim.attempt > 1 else {}
        self._changed = False
        self._flushing = threading.Lock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_reporting, daemon=True).start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._ended.set()
        if error_type:
            self.flush()

    def provenance(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._started, 2)
        return {"versions": versions(), "device": self.models.device, "seconds": seconds}

    def moved(self, fraction: float, message: str) -> None:
        self._position, self._changed = (min(1.0, max(float(fraction), self._position[0])), message), True

    def logged(self, line: str) -> None:
        self._lines.append(line)
        self._changed = True

    def measured(self, curve: str, step: int, value: float) -> None:
        earlier = [point for point in self._curves.get(curve, []) if point[0] < step]
        self._curves = self._curves | {curve: [*earlier, (int(step), float(value))]}
        self._changed = True

    def flush(self) -> None:
        with self._flushing, suppress(UnavailableError, ClaimLostError):
            if self._changed:
                self._changed, lines = False, self._lines[:]
                self.store.claims.report(self.claim, *self._position, lines, self._curves)
                del self._lines[: len(lines)]

    def load(self, name: str) -> bytes | None:
        return patiently(lambda: self.store.claims.load_checkpoint(self.claim, name))

    def save(self, name: str, content: bytes) -> None:
        patiently(lambda: self.store.claims.save_checkpoint(self.claim, name, content))

    def _keep_reporting(self) -> None:
        while not self._ended.wait(_REPORT_SECONDS):
            self.flush()
