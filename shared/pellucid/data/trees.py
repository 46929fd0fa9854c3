"""Finding files, without leaving the folders that may be read."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from pellucid.data.draft import Skipped
from pellucid.data.values import tidy
from pellucid.errors import AccessError, InputError

IMAGE_SUFFIX = re.compile(
    r"\.(png|jpe?g|jfif|jp2|bmp|gif|tiff?|p[gbpn]m|webp|dcm|dicom|ima|nii|nii\.gz|nrrd|nhdr|"
    r"svs|ndpi|mrxs|scn|bif|vms|vmu|vsi|czi|isyntax|qptiff)$",
    re.IGNORECASE,
)
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir", "dicomdir")
Roots = Sequence[Path] | None


def confined(path: Path, roots: Roots) -> Path:
    if roots is not None and not any(path.resolve().is_relative_to(root.resolve()) for root in roots):
        raise AccessError(f"{path.name} leads outside the folders that may be imported from.")
    return path


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _CLUTTER


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    # Files from before the mark was required open with a tag of group 8.
    return start[128:] == b"DICM" or (start[:2] == b"\x08\0" and start[3:4] == b"\0")


def is_image(path: Path) -> bool:
    """Scanners often write DICOM without an extension."""
    return bool(IMAGE_SUFFIX.search(path.name)) or is_dicom(path)


def stem(name: str) -> str:
    return IMAGE_SUFFIX.sub("", name)


class Tree:
    """A folder's files, by their relative paths."""

    def __init__(self, root: Path, roots: Roots) -> None:
        self.root = confined(root, roots)
        self.roots = roots
        self.skipped: list[Skipped] = []

    @cached_property
    def files(self) -> list[PurePosixPath]:
        return self._walk(PurePosixPath(), (self.root.resolve(),))

    def _walk(self, folder: PurePosixPath, above: tuple[Path, ...]) -> list[PurePosixPath]:
        found = []
        with os.scandir(self.root / folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        if not entries and folder.parts:
            self.skipped.append(Skipped(str(folder), "The folder is empty."))
        for entry in entries:
            relative, path = folder / entry.name, Path(entry.path)
            try:
                if is_clutter(entry.name):
                    raise InputError("It is a system file.")
                if entry.name != _storable(entry.name):
                    raise InputError("Its name is not valid UTF-8. Rename it.")
                if entry.is_symlink():
                    confined(path, self.roots)
                if entry.is_file():
                    found.append(relative)
                elif not entry.is_dir() or path.resolve() in above:
                    raise InputError("It is a broken or circular link, or no ordinary file.")
                else:
                    found += self._walk(relative, (*above, path.resolve()))
            except (InputError, AccessError, OSError) as error:
                self.skipped.append(Skipped(_storable(str(relative)), _storable(str(error))))
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[PurePosixPath]]:
        index = defaultdict(list)
        for file in self.files:
            name = tidy(file.name).casefold()
            for key in {name, stem(name)}:
                index[key].append(file)
        return index

    def locate(self, written: str) -> Path:
        """The file that a manifest means: in any letter case, with backslashes, or without its extension."""
        wanted = PurePosixPath(written.replace("\\", "/"))
        with suppress(OSError):  # a cell may be too long to be a path
            if (exact := confined(self.root / wanted, self.roots)).exists():
                return exact
        folders = [tidy(part).casefold() for part in wanted.parent.parts]
        from_elsewhere = wanted.is_absolute() or re.match(r"[a-zA-Z]:", written)
        matches = []
        for file in self._by_name.get(tidy(wanted.name).casefold(), ()):
            own = [tidy(part).casefold() for part in file.parent.parts]
            if own == folders:
                matches.append((0, file))
            # One path must end the other: a file of that name in another class's folder is not it.
            elif _ends_with(own, folders) or (from_elsewhere and _ends_with(folders, own)):
                matches.append((1, file))
        best = [file for rank, file in matches if rank == min(matches)[0]]
        if len(best) > 1:
            raise InputError(f"{written} could be {best[0]} or {best[1]}. Write the whole path.")
        if not best:
            raise InputError(f"{written} was not found. Paths are relative to the manifest.")
        return self.root / best[0]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _ends_with(whole: list[str], end: list[str]) -> bool:
    return len(end) <= len(whole) and whole[len(whole) - len(end) :] == end
