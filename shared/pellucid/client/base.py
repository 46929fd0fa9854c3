"""What all of the client's actions share: the store, the user, and the user's rights."""

import shutil
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from pellucid.config import Config
from pellucid.errors import AccessError, InputError
from pellucid.store import Store
from pellucid.store.accounts import LOCAL_USER, Role, User
from pellucid.store.holds import DAY

_open_stores: "weakref.WeakValueDictionary[Config, Store]" = weakref.WeakValueDictionary()


class ClientBase:
    def __init__(self, user: User | str | None = None, *, home: Path | str | None = None) -> None:
        """Act as an account, or by default as whoever holds the database URL, who is an admin."""
        self.config = Config.load(home)
        self.store = _open_stores.get(self.config) or _open_stores.setdefault(self.config, Store(self.config))
        self.user = self.store.accounts.user(user) if isinstance(user, str) else user or LOCAL_USER
        self._uploads: set[Path] = set()

    def may_change(self, owner: str) -> bool:
        """Members change and delete what they own; admins, anything."""
        return self.user.may("member" if owner == self.user.name else "admin")

    def _require(self, role: Role, action: str) -> None:
        if not self.user.may(role):
            raise AccessError(f"A {self.user.role} cannot {action}. Ask an admin for the {role} role.")

    def _require_ownership(self, owner: str, action: str) -> None:
        self._require("member", action)
        if not self.may_change(owner):
            raise AccessError(f"Only {owner} or an admin can {action}.")

    def _record(self, action: str, subject: str) -> None:
        self.store.accounts.record(self.user.name, action, subject)

    @contextmanager
    def received(self, files: Iterable[tuple[str, bytes]]) -> Iterator[Path]:
        """A folder of these uploads, by relative name, that this client may read until the block ends."""
        self._require("member", "upload files")
        with self._scratch_folder() as name:
            folder = Path(name)
            for file_name, content in files:
                parts = PurePosixPath(file_name.replace("\\", "/")).parts
                if not parts or parts[0].startswith("/") or ".." in parts or "\0" in file_name:
                    raise InputError(f"{file_name!r} is not a plain file name. Rename the file.")
                target = folder.joinpath(*parts)
                if target.exists():
                    raise InputError(
                        f"Two uploaded files are named {file_name}. Rename one, or upload a zip."
                    )
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
            self._uploads.add(folder)
            try:
                yield folder
            finally:
                self._uploads.discard(folder)

    def _readable_roots(self) -> tuple[Path, ...] | None:
        """Accounts read only their uploads and the configured folders. The local user owns the machine."""
        return (*self.config.import_roots, *self._uploads) if self.user.has_account else None

    def _readable(self, path: Path | str) -> Path:
        resolved = Path(path).expanduser().resolve()
        roots = self._readable_roots()
        if roots is not None and not any(resolved.is_relative_to(root) for root in roots):
            allowed = ", ".join(map(str, self.config.import_roots)) or "none are set"
            raise AccessError(
                f"{path} is outside the server's import folders ({allowed}). "
                "Upload it, or ask an admin to add its folder to PELLUCID_IMPORT_ROOTS."
            )
        if not resolved.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        # A link keeps its own name and neighbours.
        return Path(path).expanduser().absolute()

    def _scratch_folder(self) -> "tempfile.TemporaryDirectory[str]":
        scratch = self.config.home / "scratch"
        scratch.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            for folder in scratch.iterdir():
                if folder.stat().st_mtime < time.time() - DAY:  # left by a killed process
                    shutil.rmtree(folder, ignore_errors=True)
        return tempfile.TemporaryDirectory(dir=scratch)
