"""Recently used models, kept ready for the next case."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from pellucid.store import Store
from pellucid_worker.device import choose_device

if TYPE_CHECKING:
    from pellucid.methods.protocol import Checkpoints, Method, Workspace
    from pellucid.store.identities import Marks
    from pellucid.store.reading import Run
    from pellucid.study.diagnosing import Diagnoser


@dataclass(frozen=True)
class Loaded:
    run: "Run"
    method: "Method"
    diagnoser: "Diagnoser"
    trained_on: "Marks"


class LoadedModels:
    """Runs never change and their numbers are never reused, so nothing here goes stale."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open = lru_cache(maxsize=3)(self._open_run)
        self.get = lru_cache(maxsize=12)(self._load)

    @cached_property
    def device(self) -> str:
        return choose_device(self._store.config.device)

    def workspace(self, checkpoints: "Checkpoints | None" = None) -> "Workspace":
        from pellucid.methods.protocol import Workspace

        return Workspace(self._store.cache, self.device, checkpoints)

    def _open_run(self, run_id: int) -> "tuple[Run, Method]":
        from pellucid.methods import open_method
        from pellucid.store.reading import Run

        run = Run(self._store, run_id)
        return run, open_method(run.method, run.settings, self.workspace())

    def _load(self, run_id: int, model: str) -> Loaded:
        from pellucid.study.diagnosing import Diagnoser

        run, method = self._open(run_id)
        return Loaded(run, method, Diagnoser.load(method, run.parts(model)), run.trained_on(model))
