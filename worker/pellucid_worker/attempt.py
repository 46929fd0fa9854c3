"""One attempt at a job, and how whatever goes wrong is put into a sentence."""

import errno
import multiprocessing
import os
import signal
import threading
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection

from pellucid.config import Config
from pellucid.errors import PellucidError, UnavailableError
from pellucid.store import Store
from pellucid.store.claims import Claim, ClaimLostError
from pellucid_worker.loaded import LoadedModels

_DISK_FULL = "The disk is full. Free some space, then retry the job."


@dataclass(frozen=True)
class Setback:
    cause: str
    details: str = ""
    passing: bool = False  # another attempt may succeed


def attempt(store: Store, claim: Claim, models: LoadedModels) -> Setback | None:
    """None once the job is published, or is no longer ours."""
    from pellucid_worker.handlers import HANDLERS
    from pellucid_worker.session import Session

    try:
        with Session(store, claim, models) as session:
            HANDLERS[claim.kind](session)
    except ClaimLostError:
        return None
    except Exception as error:
        return _setback(error)
    return None


def attempt_in_child(config: Config, claim: Claim, result: "Connection[Setback | None, None]") -> None:
    os.setsid()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        store = Store(config)
        result.send(attempt(store, claim, LoadedModels(store)))
    except Exception as error:
        result.send(_setback(error))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)


def _setback(error: Exception) -> Setback:
    details = "".join(traceback.format_exception(error))
    if isinstance(error, UnavailableError):
        return Setback(str(error), passing=True)
    if isinstance(error, PellucidError):
        return Setback(str(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Setback(_DISK_FULL, details)
    if isinstance(error, MemoryError):
        return Setback("The worker ran out of memory. Try a smaller batch or image size.", details)
    cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
    return Setback(f"Pellucid met an unexpected error ({cause}). The job's log has the details.", details)
