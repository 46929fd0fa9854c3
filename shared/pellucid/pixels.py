"""Pixel conventions: arrays are (rows, columns) grey or (rows, columns, 3) RGB, at full bit depth.

A mask is a bool array of its image's rows and columns.
"""

import hashlib
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]


def pixel_hash(pixels: Pixels) -> str:
    """Identify an image by its values alone, whatever file they came from."""
    digest = hashlib.sha256(f"{pixels.dtype.str}{pixels.shape}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()


def as_unit(pixels: Pixels) -> NDArray[np.float32]:
    """Scale to 0..1: 8-bit images by 255, deeper ones by their own range, as viewers do."""
    values = pixels.astype(np.float32)
    if pixels.dtype == np.bool_:
        return values
    low, high = (0.0, 255.0) if pixels.dtype == np.uint8 else (float(values.min()), float(values.max()))
    values -= low
    values /= high - low or 1.0
    return values


def as_bytes(pixels: Pixels) -> NDArray[np.uint8]:
    """The 8-bit picture that a screen shows."""
    return pixels if pixels.dtype == np.uint8 else np.rint(as_unit(pixels) * 255).astype(np.uint8)


class PixelStore(Protocol):
    """Images and masks by pixel hash. Safe to call from several threads."""

    def put(self, pixels: Pixels) -> str: ...

    def get(self, digest: str) -> Pixels: ...


class MemoryPixels:
    """A pixel store for work that needs no database."""

    def __init__(self) -> None:
        self._arrays: dict[str, Pixels] = {}

    def put(self, pixels: Pixels) -> str:
        digest = pixel_hash(pixels)
        self._arrays[digest] = pixels
        return digest

    def get(self, digest: str) -> Pixels:
        return self._arrays[digest]
