"""Unpacking a zip, after checking all that its directory promises."""

import errno
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from pellucid.data.draft import Skipped
from pellucid.data.limits import MAX_ZIP_BYTES
from pellucid.errors import InputError, LimitError
from pellucid.progress import Progress


def unpack(path: Path, folder: Path, progress: Progress) -> list[Skipped]:
    """Damaged entries are skipped. A link becomes a plain file, so nothing can lead out of `folder`."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(f"{path.name} is not a whole zip. Download or make it again.") from None
    with archive:
        entries = {PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in archive.infolist()}
        size = sum(entry.file_size for entry in entries.values())
        if size > MAX_ZIP_BYTES:
            raise LimitError(
                f"{path.name} unpacks to {size / 1e9:,.0f} GB, past the limit of {MAX_ZIP_BYTES // 10**9} GB."
            )
        for name, entry in entries.items():
            if ".." in name.parts or PureWindowsPath(name).anchor:
                raise InputError(
                    f"{path.name} has the entry {name}, which leads out of its folder. Zip it again."
                )
            if entry.flag_bits & 1:
                raise InputError(f"{path.name} needs a password. Unpack it and import the folder.")
        if size > shutil.disk_usage(folder).free:
            raise LimitError(
                f"{path.name} unpacks to {size / 1e9:,.1f} GB, more than {folder.parent} has free. "
                "Set TMPDIR to a larger disk."
            )
        skipped = []
        for number, (name, entry) in enumerate(entries.items()):
            progress.update(number / len(entries), "Unpacking")
            target = folder / name
            try:
                if entry.filename.endswith(("/", "\\")):
                    target.mkdir(parents=True, exist_ok=True)
                else:
                    _extract(archive, entry, target)
            except (
                zipfile.BadZipFile,
                zlib.error,
                EOFError,
                NotImplementedError,
                OSError,
                ValueError,
            ) as error:
                if getattr(error, "errno", None) == errno.ENOSPC:
                    raise
                skipped.append(
                    Skipped(str(name), f"It cannot be unpacked: {getattr(error, 'strerror', error)}.")
                )
    return skipped


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as source, target.open("wb") as out:
        try:
            shutil.copyfileobj(source, out)
        except Exception:
            target.unlink()  # half an image might still decode
            raise
