"""Claiming jobs and seeing each to an end."""

import logging
import multiprocessing
import os
import signal
import socket
import uuid
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait

from pellucid.errors import UnavailableError
from pellucid.store import Store
from pellucid.store.claims import Claim
from pellucid_worker.attempt import Setback, attempt, attempt_in_child
from pellucid_worker.device import describe_device
from pellucid_worker.loaded import LoadedModels
from pellucid_worker.patience import patiently

_log = logging.getLogger(__name__)
_CANCEL_CHECK_SECONDS = 0.5


def _send_device(setting: str, result: "Connection[str, None]") -> None:
    with suppress(BrokenPipeError):  # the worker was killed while it started
        result.send(describe_device(setting))


class Runner:
    """Explanations run in this process, which keeps their models loaded.

    Other jobs run in a child process group, so that one kill cancels them and frees the GPU. Children are
    forked from a server that has done the slow imports and has never touched CUDA.
    """

    def __init__(self, store: Store) -> None:
        self.name = f"{uuid.uuid4().hex[:6]}@{socket.gethostname()}"
        self.device_name = "starting"
        self.claim: Claim | None = None
        self._store = store
        self._models = LoadedModels(store)
        self._stopping = False
        self._processes = multiprocessing.get_context("forkserver")

    def warm_up(self, queue: str) -> None:
        """Do the slow imports before the first job instead of during it."""
        if queue == "interactive":
            import_module("pellucid_worker.preload")
            self.device_name = describe_device(self._store.config.device)
        else:
            self._processes.set_forkserver_preload(["pellucid_worker.preload"])
            receiver, sender = self._processes.Pipe(duplex=False)
            self._processes.Process(target=_send_device, args=(self._store.config.device, sender)).start()
            sender.close()
            self.device_name = receiver.recv()

    def stop(self) -> None:
        """Give back the running job and take no more. Safe in a signal handler."""
        self._stopping = True

    def drain(self, queue: str) -> None:
        try:
            while not self._stopping and (claim := self._store.claims.claim_next(queue, self.name)):
                self._run(claim)
        except UnavailableError as error:
            _log.warning("%s The sweeper will ring again.", error)

    def run_one(self, job_id: int) -> None:
        if not self._stopping and (claim := patiently(lambda: self._store.claims.claim(job_id, self.name))):
            self._run(claim)

    def _run(self, claim: Claim) -> None:
        self.claim, claims = claim, self._store.claims
        try:
            if claim.kind == "explain":
                setback = attempt(self._store, claim, self._models)
            else:
                setback = self._run_in_child(claim)
            if setback is None:
                return
            if self._stopping and setback.passing:
                claims.give_back(claim)
            elif setback.passing:
                patiently(lambda: claims.lose(claim, setback.cause))
            else:
                patiently(lambda: claims.fail(claim, setback.cause, setback.details))
        finally:
            self.claim = None

    def _run_in_child(self, claim: Claim) -> Setback | None:
        # This counts only if it starts the fork server, as a private worker's first job does.
        method = [f"pellucid.methods.{claim.request['method']}.method"] if claim.kind == "train" else []
        self._processes.set_forkserver_preload(["pellucid_worker.handlers", *method])
        receiver, sender = self._processes.Pipe(duplex=False)
        child = self._processes.Process(target=attempt_in_child, args=(self._store.config, claim, sender))
        child.start()
        sender.close()
        try:
            while not wait([receiver], _CANCEL_CHECK_SECONDS):
                with suppress(UnavailableError):
                    if self._stopping or not self._store.claims.holds(claim):
                        return Setback("The worker stopped.", passing=True)
            return receiver.recv()
        except EOFError:
            cause = (
                "Its process was killed, most often for lack of memory. Try a smaller batch or image size."
            )
            return Setback(cause, passing=True)
        finally:
            if child.pid:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.join()
            receiver.close()
