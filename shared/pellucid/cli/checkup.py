"""What `pellucid doctor` tries. Each check stands alone, and none prints a password."""

import shutil
import socket
import subprocess
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass

import fsspec
from kombu import Connection
from sqlalchemy import make_url

from pellucid.client import Client
from pellucid.config import Config
from pellucid.errors import PellucidError
from pellucid.store.tables import FORMAT_VERSION

_LOW_DISK_GB = 1


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def check_everything() -> list[Check]:
    config = Config.load()
    checks = {
        "database": _database,
        "broker": _broker,
        "file store": _files,
        "disk": _disk,
        "workers": _workers,
        "device": _device,
    }
    return [_try(name, check, config) for name, check in checks.items()]


def check_own_worker() -> Check:
    """For a container's health check."""
    names = [worker.name for worker in Client().workers() if worker.name.endswith(f"@{socket.gethostname()}")]
    return Check("worker", bool(names), ", ".join(names) or "none is up on this host")


def _try(name: str, check: Callable[[Config], str], config: Config) -> Check:
    try:
        return Check(name, True, check(config))
    except Exception as error:  # every library has its own errors, and each is a finding here
        return Check(name, False, (str(error) or type(error).__name__).splitlines()[0])


def _database(config: Config) -> str:
    with Client().store.database.write():
        return f"{make_url(config.database_url).set(query={})}, storage format {FORMAT_VERSION}"


def _broker(config: Config) -> str:
    with Connection(config.broker_url, connect_timeout=5) as connection:
        if connection.transport.driver_type == "redis":
            connection.transport_options = {"socket_timeout": 5, "socket_connect_timeout": 5}
        connection.ensure_connection(max_retries=0)
        return connection.as_uri()


def _files(config: Config) -> str:
    files, root = fsspec.core.url_to_fs(config.files_url)
    probe = f"{root}/doctor-{uuid.uuid4().hex}"
    files.makedirs(root, exist_ok=True)
    files.pipe_file(probe, b"probe")
    files.cat_file(probe)
    files.rm_file(probe)
    return f"{root} can be written and read"


def _disk(config: Config) -> str:
    free = shutil.disk_usage(config.home).free / 2**30
    if free < _LOW_DISK_GB:
        raise PellucidError(f"Only {free:.1f} GB are free in {config.home}.")
    return f"{free:.0f} GB free in {config.home}"


def _workers(_: Config) -> str:
    found = [f"{worker.name} ({worker.queue}; {worker.device})" for worker in Client().workers()]
    return ", ".join(found) or "none is up; commands start their own"


def _device(config: Config) -> str:
    command = [sys.executable, "-P", "-m", "pellucid_worker.device"]
    result = subprocess.run(command, env=config.environment(), capture_output=True, text=True)
    if result.returncode:
        raise PellucidError(result.stderr.strip().rpartition("\n")[2])
    return result.stdout.strip()
