"""The file that a manifest's cell means."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pellucid.data.draft import Skipped
from pellucid.data.files import File
from pellucid.data.formats import IMAGES
from pellucid.data.values import fold
from pellucid.errors import InputError

_MASK_FOLDER = re.compile(
    r"(.*[-_ ])?(masks?|annotations?|segmentations?|ground[-_ ]?truths?|gt)|labels|labelstr"
)


def is_mask_folder(name: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(name.lower()))


def walk(top: File, skipped: list[Skipped]) -> Iterator[File]:
    """Every file under a folder, in order of name. Clutter and empty folders go to `skipped`."""
    pending, visited = [top], set()
    while pending:
        folder = pending.pop()
        identity = folder.source.identity(folder.path)
        if identity in visited:
            skipped.append(Skipped(str(folder), "This folder is a link to one that was already read."))
            continue
        visited.add(identity)
        files, folders = folder.files(), folder.folders()
        clutter = [child for child in (*files, *folders) if child.is_clutter]
        skipped += [Skipped(str(child), "A system or editor left this; it is not data.") for child in clutter]
        if len(clutter) == len(files) + len(folders):
            skipped.append(Skipped(str(folder), "This folder is empty, or may not be read."))
        yield from (file for file in files if not file.is_clutter)
        pending += [child for child in reversed(folders) if not child.is_clutter]


class Finder:
    """Forgives backslashes, letter case, a missing extension and a missing folder, but never guesses."""

    def __init__(self, folder: File) -> None:
        self._folder = folder
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, written: str, is_mask: bool = False) -> File:
        wanted = self._folder / written.replace("\\", "/")
        found = self._matches(wanted)
        if not found and not re.search(r"[/\\]", written):
            found = self._everywhere.get(fold(written), [])
            in_place = [file for file in found if is_mask_folder(file.parent.name) == is_mask]
            found = in_place if is_mask else in_place or found
        if len(found) > 1:
            raise InputError(
                f"{written} may be {found[0]} or {found[1]}. Write its whole path and extension."
            )
        return found[0] if found else wanted

    def _matches(self, wanted: File) -> list[File]:
        names = self._listing(wanted.parent).get(fold(wanted.name), [])
        if wanted.name in names or not wanted.name:
            return [wanted]
        if names or self._listing(wanted.parent):
            return [wanted.parent / name for name in names]
        parents = [parent for parent in self._matches(wanted.parent) if parent != wanted.parent]
        return [file for parent in parents for file in self._matches(parent / wanted.name)]

    def _listing(self, folder: File) -> dict[str, list[str]]:
        if folder.path not in self._listings:
            self._listings[folder.path] = names = defaultdict(list)
            for name in sorted(folder.source.entries(folder.path)):
                for alias in _aliases(folder / name):
                    names[alias].append(name)
        return self._listings[folder.path]

    @cached_property
    def _everywhere(self) -> dict[str, list[File]]:
        files = defaultdict(list)
        for file in walk(self._folder, []):
            for alias in _aliases(file):
                files[alias].append(file)
        return files


def _aliases(file: File) -> list[str]:
    return [fold(file.name), fold(file.stem)] if file.suffix in IMAGES else [fold(file.name)]
