"""Subprocesses that end when the command that started them ends, however it ends."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

_VARIABLE = "PELLUCID_LIFELINE"


def start(module: str, arguments: Sequence[str], environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """Run `python -m module` in a session of its own, so that Ctrl-C reaches only the parent."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        env={**environment, _VARIABLE: "stdin"},
        start_new_session=True,
    )


def stop_with_parent() -> None:
    """In a process made by `start`: send ourselves SIGTERM once the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(_VARIABLE, None):
        threading.Thread(target=watch, daemon=True).start()
