"""Where state lives and how workers pace themselves, from `PELLUCID_*` environment variables."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pellucid.errors import InputError


# A plain dataclass: pydantic-settings would add half again to the start of every command.
@dataclass(frozen=True)
class Config:
    home: Path
    database_url: str
    broker_url: str
    files_url: str
    import_roots: tuple[Path, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    device: str = "auto"
    cache_gb: float = 20.0
    lease_seconds: float = 20.0
    sweep_seconds: float = 4.0
    visibility_seconds: float = 3600.0
    max_attempts: int = 3

    @classmethod
    def load(cls, home: Path | str | None = None, environ: Mapping[str, str] = os.environ) -> "Config":
        folder = Path(home or environ.get("PELLUCID_HOME") or "~/.pellucid").expanduser().resolve()
        values: dict[str, Any] = {
            "database_url": f"sqlite:///{folder / 'pellucid.db'}",
            "broker_url": f"sqla+sqlite:///{folder / 'broker.db'}",
            "files_url": str(folder / "files"),
        }
        for name, parse in _PARSERS.items():
            if text := environ.get(_variable(name)):
                try:
                    values[name] = parse(text)
                except ValueError:
                    raise InputError(f"{_variable(name)} is {text!r}. Set it to a number.") from None
        return cls(folder, **values)

    def environment(self) -> dict[str, str]:
        """The variables that give a subprocess this same configuration."""
        texts = {field.name: str(getattr(self, field.name)) for field in fields(self)}
        texts["import_roots"] = os.pathsep.join(map(str, self.import_roots))
        texts["allowed_hosts"] = ",".join(self.allowed_hosts)
        return os.environ | {_variable(name): text for name, text in texts.items()}

    @property
    def cache_folder(self) -> Path:
        return self.home / "cache"


def _variable(name: str) -> str:
    return f"PELLUCID_{name.upper()}"


_PARSERS: dict[str, Callable[[str], Any]] = {
    "database_url": str,
    "broker_url": str,
    "files_url": str,
    "import_roots": lambda text: tuple(Path(root).resolve() for root in text.split(os.pathsep) if root),
    "allowed_hosts": lambda text: tuple(host.strip().lower() for host in text.split(",")),
    "device": str,
    "cache_gb": float,
    "lease_seconds": float,
    "sweep_seconds": float,
    "visibility_seconds": float,
    "max_attempts": int,
}
