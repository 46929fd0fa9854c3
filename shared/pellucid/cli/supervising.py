"""`pellucid up`: the dashboard and the workers as subprocesses that live and die with it."""

import signal
import socket
import subprocess
import time
from contextlib import suppress

from pellucid import lifeline
from pellucid.cli.terminal import say
from pellucid.client import Client
from pellucid.errors import InputError, PellucidError
from pellucid.store.jobs import QUEUES

_STOP_SECONDS = 10
_RESTART_PAUSE_SECONDS = 3


def serve(client: Client, host: str, port: int, *, workers: bool, demo: bool) -> None:
    _require_free(host, port)
    environment = client.config.environment()
    commands = {"dashboard": ("pellucid_dashboard", [host, str(port)])}
    commands |= {f"{queue} worker": ("pellucid_worker", [queue]) for queue in QUEUES if workers}
    processes: dict[str, subprocess.Popen[bytes]] = {}
    # SIGINT too: a shell starts background commands with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        processes |= {name: lifeline.start(*command, environment) for name, command in commands.items()}
        _announce(client, processes["dashboard"], host, port)
        if demo:
            from pellucid.client.demo import load_demo

            load_demo(client, say)
        while True:
            time.sleep(_RESTART_PAUSE_SECONDS)
            for name, process in processes.items():
                if process.poll() is not None:
                    say(f"The {name} stopped with status {process.returncode}. Starting it again.")
                    processes[name] = lifeline.start(*commands[name], environment)
    except KeyboardInterrupt:
        say("Stopping. Unfinished jobs go on at the next start.")
    finally:
        _stop(list(processes.values()))


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise InputError(f"Cannot listen on {host}:{port}: {cause}. Choose another --port.") from None


def _announce(client: Client, dashboard: "subprocess.Popen[bytes]", host: str, port: int) -> None:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        if dashboard.poll() is not None:
            raise PellucidError("The dashboard could not start. Its error is above.")
        with suppress(OSError), socket.create_connection((reachable, port), 1):
            break
        time.sleep(0.1)
    address = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    if client.has_accounts():
        print(f"Pellucid is up. Sign in at {address}/", flush=True)
    else:
        link = f"{address}/sign-in?token={client.new_link_token()}"
        print(f"Pellucid is up. Open this link, and keep it to yourself:\n\n    {link}\n", flush=True)


def _stop(processes: "list[subprocess.Popen[bytes]]") -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
