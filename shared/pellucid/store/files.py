"""Images as files named by pixel hash, in a folder or at any fsspec URL."""

import contextlib
import io
import uuid
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import tifffile
from fsspec.implementations.local import LocalFileSystem
from numpy.typing import NDArray
from PIL import Image

from pellucid.errors import NotFoundError
from pellucid.pixels import Pixels, as_bytes, pixel_hash

PREVIEW_SIDE = 1024


class FileStore:
    """Lossless TIFF without metadata. An image larger than a page shows has a reduced copy beside it.

    A file is there whole or not at all.
    """

    def __init__(self, url: str) -> None:
        self._files, self._root = fsspec.core.url_to_fs(url, use_listings_cache=False)
        self._is_local = isinstance(self._files, LocalFileSystem)

    def put(self, pixels: Pixels) -> str:
        digest = pixel_hash(pixels)
        full, preview = _names(digest)
        if not self._files.exists(self._path(full)):
            if max(pixels.shape[:2]) > PREVIEW_SIDE:
                self.write(preview, _encode(_reduce(pixels)))
            self.write(full, _encode(pixels))
        return digest

    def get(self, digest: str) -> Pixels:
        return _decode(self.read(_names(digest)[0]))

    def preview(self, digest: str) -> NDArray[np.uint8]:
        return as_bytes(_decode(self.read(self.names(digest)[0])))

    def names(self, digest: str) -> list[str]:
        """The image's files, the reduced copy first."""
        full, preview = _names(digest)
        return [preview, full] if self._files.exists(self._path(preview)) else [full]

    def read(self, name: str) -> bytes:
        try:
            return self._files.cat_file(self._path(name))
        except FileNotFoundError:
            raise NotFoundError(
                f"The image {name} is not in the file store. It was deleted, or PELLUCID_FILES_URL "
                "does not point where the data set was imported to."
            ) from None

    def write(self, name: str, content: bytes) -> None:
        if not self._is_local:
            self._files.pipe_file(self._path(name), content)
            return
        target = Path(self._path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def copy_from(self, source: "FileStore", digests: Iterable[str]) -> None:
        def copy(digest: str) -> None:
            if not self._files.exists(self._path(_names(digest)[0])):
                for name in source.names(digest):
                    self.write(name, source.read(name))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(copy, digests))

    def remove(self, digest: str) -> None:
        for name in _names(digest):
            with contextlib.suppress(FileNotFoundError):
                self._files.rm_file(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"


def _names(digest: str) -> tuple[str, str]:
    return f"{digest[:2]}/{digest}.tif", f"{digest[:2]}/{digest}.preview.tif"


def _encode(pixels: Pixels) -> bytes:
    out = io.BytesIO()
    tifffile.imwrite(
        out,
        pixels,
        photometric="rgb" if pixels.ndim == 3 else "minisblack",
        compression="zstd",
        compressionargs={"level": 1},
        predictor=pixels.dtype != np.bool_,
        metadata=None,
        software=False,
    )
    return out.getvalue()


def _decode(content: bytes) -> Pixels:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        return file.pages[0].asarray()


def _reduce(pixels: Pixels) -> NDArray[np.uint8]:
    image = Image.fromarray(as_bytes(pixels))
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return np.asarray(image)
