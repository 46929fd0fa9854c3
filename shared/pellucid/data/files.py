"""Files in a folder or in a zip behind one interface: the only place where an import opens anything."""

import os
import posixpath
import shutil
import tempfile
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, Protocol

from pellucid.data import limits
from pellucid.errors import InputError, LimitError, PellucidError

_SPOOL_BYTES = 32 * 2**20
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__", "$recycle.bin", "@eadir", "dicomdir"}


class Source(Protocol):
    """Paths are absolute, normalised and written with forward slashes."""

    def entries(self, path: str) -> dict[str, bool]:
        """What a folder holds: each name, and whether it is a folder. Empty for anything else."""
        ...

    def size(self, path: str) -> int: ...

    def open(self, path: str) -> IO[bytes]: ...

    def identity(self, path: str) -> str:
        """The same for every link to one folder."""
        ...

    def shown(self, path: str) -> str: ...


@dataclass(frozen=True, slots=True)
class File:
    """A file or a folder. It prints as users should see it: relative to what they imported."""

    source: Source
    path: str

    def __str__(self) -> str:
        return self.source.shown(self.path)

    def __truediv__(self, relative: str) -> "File":
        return File(self.source, posixpath.normpath(posixpath.join(self.path, relative)))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def suffix(self) -> str:
        """In lower case, and whole for `.nii.gz`."""
        name = self.name.lower()
        return ".nii.gz" if name.endswith(".nii.gz") else posixpath.splitext(name)[1]

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]

    @property
    def parent(self) -> "File":
        return self / ".."

    @property
    def size(self) -> int:
        return self.source.size(self.path)

    @property
    def is_clutter(self) -> bool:
        """Left by an operating system, an editor or an archiver."""
        return self.name.startswith((".", "~$")) or self.name.lower() in _CLUTTER

    def relative_to(self, folder: "File") -> str:
        return posixpath.relpath(self.path, folder.path)

    def files(self) -> list["File"]:
        return self._children(folders=False)

    def folders(self) -> list["File"]:
        return self._children(folders=True)

    def _children(self, folders: bool) -> list["File"]:
        entries = self.source.entries(self.path)
        return [self / name for name in sorted(entries) if entries[name] == folders]

    @contextmanager
    def reading(self, kind: str) -> Iterator[IO[bytes]]:
        """The open file, to be decoded as `kind`."""
        with self.blamed(kind):
            if self.size == 0:
                raise InputError(f"{self} is empty (0 bytes). Copy or export it again.")
            if self.size > limits.MAX_FILE_BYTES:
                raise LimitError(
                    f"{self} is past the limit of {limits.MAX_FILE_BYTES // 10**9} GB for one file. "
                    "Export smaller regions and import those."
                )
            with self.source.open(self.path) as stream:
                yield stream

    @contextmanager
    def blamed(self, kind: str) -> Iterator[None]:
        """Whatever a decoder raises meanwhile becomes an error that names this file."""
        try:
            yield
        except PellucidError:
            raise
        except FileNotFoundError:
            raise InputError(f"{self} does not exist. Check the path.") from None
        except PermissionError:
            raise InputError(f"{self} may not be read. Check its permissions.") from None
        except MemoryError:
            raise LimitError(f"{self} does not fit in this machine's memory. Export smaller parts.") from None
        except Exception as error:  # decoders raise every kind of error on a damaged file
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise InputError(
                f"{self} cannot be read as {kind} ({cause}). Copy or export it again."
            ) from error


class Disk:
    def __init__(self, base: Path, roots: tuple[Path, ...] | None = None) -> None:
        self._base = base.as_posix().rstrip("/") + "/"
        self._roots = None if roots is None else [root.resolve() for root in roots]

    def allows(self, path: str) -> bool:
        return self._roots is None or any(map(Path(self.identity(path)).is_relative_to, self._roots))

    def allowed(self, path: str) -> Path:
        if not self.allows(path):
            raise InputError(
                f"{self.shown(path)} lies outside the folders that imports may read. "
                "Move it into one of them, or upload it."
            )
        return Path(self.identity(path))

    def entries(self, path: str) -> dict[str, bool]:
        try:
            with os.scandir(self.allowed(path)) as found:
                # A link that leads outside is listed as a file, so that opening it gives the reason.
                return {entry.name: entry.is_dir() and self.allows(entry.path) for entry in found}
        except (OSError, ValueError):
            return {}

    def size(self, path: str) -> int:
        return self.allowed(path).stat().st_size

    def open(self, path: str) -> IO[bytes]:
        return self.allowed(path).open("rb")

    def identity(self, path: str) -> str:
        return os.path.realpath(path)

    def shown(self, path: str) -> str:
        return printable(
            posixpath.basename(path) if f"{path}/" == self._base else path.removeprefix(self._base)
        )


class Archive:
    """A zip, read in place: nothing is unpacked but the entries being decoded."""

    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive = name, archive
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._folders: dict[str, dict[str, bool]] = defaultdict(dict)
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.MAX_ZIP_BYTES:
            raise LimitError(
                f"{name} unpacks to {unpacked / 10**9:,.0f} GB, past the limit of "
                f"{limits.MAX_ZIP_BYTES // 10**9} GB. Split it, or import the unpacked folder."
            )
        for member in archive.infolist():
            self._add(member)

    def _add(self, member: zipfile.ZipInfo) -> None:
        written = PureWindowsPath(member.filename)
        if written.anchor or ".." in written.parts:
            raise InputError(
                f"{self._name} has the entry {member.filename}, which points outside the zip. "
                "Make the zip again from the folder itself."
            )
        if member.flag_bits & 1:
            raise InputError(f"{self._name} is protected by a password. Unpack it and import the folder.")
        path, is_folder = "/", member.filename.endswith(("/", "\\"))
        for depth, part in enumerate(written.parts, 1):
            self._folders[path][part] = is_folder or depth < len(written.parts)
            path = posixpath.join(path, part)
        if not is_folder:
            self._members[path] = member

    def _member(self, path: str) -> zipfile.ZipInfo:
        if path not in self._members:
            raise FileNotFoundError(path)
        return self._members[path]

    def entries(self, path: str) -> dict[str, bool]:
        return self._folders.get(path, {})

    def size(self, path: str) -> int:
        return self._member(path).file_size

    def open(self, path: str) -> IO[bytes]:
        # Decoders seek, and each backward seek in a compressed entry would inflate it from its start.
        copy = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
        with self._archive.open(self._member(path)) as entry:
            shutil.copyfileobj(entry, copy)
        copy.seek(0)
        return copy

    def identity(self, path: str) -> str:
        return path

    def shown(self, path: str) -> str:
        return path.lstrip("/") or self._name


def on_disk(path: Path | str, roots: tuple[Path, ...] | None = None) -> File:
    """A path that a user gave."""
    whole = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (a link keeps its own name)
    disk = Disk(whole if whole.is_dir() else whole.parent, roots)
    if not disk.allowed(whole.as_posix()).exists():
        raise InputError(f"{printable(str(path))} does not exist. Check the path.")
    return File(disk, whole.as_posix())


@contextmanager
def unzipped(file: File) -> Iterator[File]:
    """The top folder of a zip."""
    with ExitStack() as stack:
        with file.blamed("a zip"):
            stream = stack.enter_context(file.source.open(file.path))
            archive = Archive(str(file), zipfile.ZipFile(stream))
        yield File(archive, "/")


def printable(name: str) -> str:
    """A file name as text that a database accepts, with accents composed as they are typed."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
