"""A worker's size-capped disk cache of arrays computed from images."""

import contextlib
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray


class ArrayCache:
    """Entries are filed under their image's hash, so deleting an image can delete all that came of it.

    Several processes may share the folder. Any entry may vanish at any time.
    """

    def __init__(self, folder: Path, max_bytes: int = 20 * 2**30) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        self._written = 0

    def get(self, pixels: str, recipe: str) -> dict[str, NDArray[Any]] | None:
        """`recipe` names everything else that the arrays depend on: weights, layer, view, mask."""
        path = self._path(pixels, recipe)
        try:
            os.utime(path)
            return safetensors.numpy.load_file(path)
        except (FileNotFoundError, safetensors.SafetensorError):
            return None

    def put(self, pixels: str, recipe: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        path = self._path(pixels, recipe)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
        self._written += draft.write_bytes(safetensors.numpy.save(contiguous))
        draft.replace(path)
        if self._written > self.max_bytes / 10:
            self.trim()

    def forget(self, pixels: Iterable[str]) -> None:
        for digest in pixels:
            shutil.rmtree(self.folder / digest, ignore_errors=True)

    def trim(self) -> None:
        """Drop the least recently used entries until the rest fit."""
        self._written = 0
        entries = []
        for path in self.folder.glob("*/*"):
            with contextlib.suppress(FileNotFoundError):
                stat = path.stat()
                entries.append((stat.st_mtime, stat.st_size, path))
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > self.max_bytes:
                path.unlink(missing_ok=True)

    def _path(self, pixels: str, recipe: str) -> Path:
        return self.folder / pixels / hashlib.sha256(recipe.encode()).hexdigest()[:32]
