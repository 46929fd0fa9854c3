"""Real servers for tests and load benchmarks, each on a free loopback port."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg

PELLUCID = [sys.executable, "-m", "pellucid"]


class MissingProgramError(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=120):
    """The condition's first true value. The limit is long since it only decides how late a failure shows."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def program(name):
    debian = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
    if found := shutil.which(name) or shutil.which(name, path=debian):
        return found
    raise MissingProgramError(f"{name} is not installed")


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith("PELLUCID_")}


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        for each in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


class Postgres:
    def __init__(self):
        self._initdb, self._pg_ctl = program("initdb"), program("pg_ctl")
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="pellucid-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            os.chown(self._folder, pwd.getpwnam(self._user).pw_uid, -1)
        self._run(self._initdb, "-D", "data", "-U", "pellucid", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self._folder} -h 127.0.0.1 -F"
        self._run(self._pg_ctl, "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self._run(self._pg_ctl, "-D", "data", "-m", "immediate", "-w", "stop")

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        server, name = f"postgresql://pellucid@127.0.0.1:{self.port}", f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, *command):
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """Keeps nothing on disk, so it restarts empty."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(lambda: listens(self.port))

    def close(self):
        kill_tree(self.process)


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    link: str  # the sign-in link, or the address when there are accounts


@contextmanager
def running_server(home, *arguments, env=None):
    """`pellucid up`, stopped by Ctrl-C."""
    port = free_port()
    environment = clean_environment() | {"PELLUCID_HOME": str(home)} | (env or {})
    command = [*PELLUCID, "up", "--port", str(port), *arguments]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        links = (found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
        yield Server(process, f"http://127.0.0.1:{port}", next(links))
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        kill_tree(process)
        process.stdout.close()


def start_worker(config, queue="batch"):
    return subprocess.Popen([*PELLUCID, "worker", "--queue", queue], env=config.environment())


def workers_ready(client, count):
    """Wait until so many workers have done their imports."""
    eventually(lambda: sum(worker.device != "starting" for worker in client.workers()) >= count)
