"""Near-duplicate images, found whichever way they were flipped, turned or saved again.

A fingerprint is the 8 × 8 lowest frequencies of the picture's cosine transform, as a unit vector.
A flip only changes the signs of those coefficients and a quarter turn also transposes them, so one
stored vector gives all eight orientations.
"""

import base64
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pellucid.pixels import Pixels

_SIDE = 32
_BAND = 8
_ORDERS = np.arange(_BAND)
_COSINES = np.cos(np.pi * np.outer(_ORDERS, np.arange(_SIDE) + 0.5) / _SIDE)
# Pictures are mostly slow shading, which unrelated ones share; weighting by frequency evens that out.
_WEIGHTS = np.hypot(*np.meshgrid(_ORDERS, _ORDERS))
_SIGNS = (-1.0) ** _ORDERS
_FLIPS = [np.outer(rows, columns) for rows in (_SIGNS**2, _SIGNS) for columns in (_SIGNS**2, _SIGNS)]
_MIN_COSINE = 0.98
_BLOCK = 1024


def fingerprint(pixels: Pixels) -> str:
    """88 characters, or none for a flat picture, which resembles nothing."""
    spectrum = _COSINES @ _thumbnail(pixels) @ _COSINES.T
    weighted = spectrum * _WEIGHTS
    peak = np.abs(weighted).max()
    if peak <= 1e-6 * abs(spectrum[0, 0]):
        return ""
    return base64.b64encode(np.rint(weighted * 127 / peak).astype(np.int8).tobytes()).decode()


def near_duplicates(fingerprints: Sequence[str]) -> list[tuple[int, int]]:
    """Sorted pairs (i, j), i < j, of positions whose pictures are the same but for orientation or noise.

    Copies with one and the same fingerprint are each paired with the first of them only, which keeps the
    answer linear in the number of copies; join the pairs to get whole groups.
    """
    first: dict[str, int] = {}
    pairs = []
    for position, text in enumerate(fingerprints):
        if text and first.setdefault(text, position) != position:
            pairs.append((first[text], position))
    positions = list(first.values())
    spectra = np.frombuffer(b"".join(map(base64.b64decode, first)), np.int8).reshape(-1, _BAND, _BAND)
    pairs += [(positions[i], positions[j]) for i, j in _similar(spectra.astype(np.float32))]
    return sorted(pairs)


def _similar(spectra: NDArray[np.float32]) -> list[tuple[int, int]]:
    spectra /= np.linalg.norm(spectra, axis=(1, 2), keepdims=True)
    # The size of each coefficient together with its mirror across the diagonal is the same in every
    # orientation, and these sizes are at least as alike as the spectra: a screen that loses no pair.
    rows, columns = np.triu_indices(_BAND)
    sizes = np.hypot(spectra[:, rows, columns], spectra[:, columns, rows] * (rows != columns))
    found: list[tuple[int, int]] = []
    for top in range(0, len(sizes), _BLOCK):
        for left in range(top, len(sizes), _BLOCK):
            close = sizes[top : top + _BLOCK] @ sizes[left : left + _BLOCK].T >= _MIN_COSINE
            i, j = np.divmod(np.flatnonzero(close), close.shape[1])
            ordered = i + top < j + left
            i, j = i[ordered] + top, j[ordered] + left
            same = _best_cosine(spectra[i], spectra[j]) >= _MIN_COSINE
            found += zip(i[same].tolist(), j[same].tolist(), strict=True)
    return found


def _best_cosine(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float64]:
    flips = np.reshape(_FLIPS, (len(_FLIPS), -1)).T
    products = np.stack([first * second, first * second.transpose(0, 2, 1)])
    return (products.reshape(2, -1, _BAND**2) @ flips).max(axis=(0, 2))


def _thumbnail(pixels: Pixels) -> NDArray[np.float64]:
    step = max(1, min(pixels.shape[:2]) // 1024)
    sample = pixels[step // 2 :: step, step // 2 :: step]
    if sample.dtype == np.uint8:
        grey = Image.fromarray(sample).convert("F")
    else:
        luma = sample @ np.array([0.299, 0.587, 0.114], np.float32) if sample.ndim == 3 else sample
        grey = Image.fromarray(luma.astype(np.float32))
    return np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float64)
