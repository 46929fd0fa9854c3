"""Colour normalisation of one tile against fixed references, so that no case depends on another."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Normalisation = Literal["none", "global", "stain"]

_GLASS, _DARK = 225, 12  # 8-bit levels beyond which a pixel is empty slide, or a radiograph's background
_MIN_CONTENT = 0.05
_MIN_SPREAD = 2.0
_MEAN, _SPREAD = 150.0, 45.0


def content(tile: NDArray[np.uint8]) -> float:
    """The share of an RGB tile that is neither glass nor black. A flat tile has none."""
    sample = tile[::2, ::2]
    if sample.std(axis=(0, 1)).max() < _MIN_SPREAD:
        return 0.0
    return float(np.mean((sample.min(axis=2) < _GLASS) & (sample.max(axis=2) > _DARK)))


def is_blank(tile: NDArray[np.uint8]) -> bool:
    return content(tile) < _MIN_CONTENT


def normalise(tile: NDArray[np.uint8], how: Normalisation) -> NDArray[np.uint8]:
    """Blank tiles pass through, since normalising one would only magnify its noise."""
    if how == "none" or is_blank(tile):
        return tile
    return _standardise(tile) if how == "global" else _macenko(tile)


def _standardise(tile: NDArray[np.uint8]) -> NDArray[np.uint8]:
    values = tile.astype(np.float32)
    values = (values - values.mean(axis=(0, 1))) / np.maximum(values.std(axis=(0, 1)), _MIN_SPREAD)
    return np.rint(values * _SPREAD + _MEAN).clip(0, 255).astype(np.uint8)


def _macenko(tile: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Macenko et al. 2009, to torchstain's reference stains. It needs two stains to tell apart."""
    from torchstain.numpy.normalizers import NumpyMacenkoNormalizer

    stained = tile[tile.max(axis=2) < 200].astype(np.float32)  # about the pixels that the library keeps
    if len(stained) < 0.01 * tile[..., 0].size or (stained[:, 0] - stained[:, 1]).std() < 1:
        return tile
    # In floats, since the library adds 1 to each value, and 255 would wrap around.
    return NumpyMacenkoNormalizer().normalize(tile.astype(np.float32), stains=False)[0]
