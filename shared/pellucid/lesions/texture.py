"""Texture inside a mask: co-occurrence statistics, local binary patterns and oriented gradients.

No pixel outside the mask counts, even as a neighbour.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage
from skimage.feature import local_binary_pattern

from pellucid.lesions.boxes import Mask
from pellucid.lesions.windows import Field

Vector = NDArray[np.float64]
GREY_LEVELS = 32
_CELL = 8
_ORIENTATIONS = 9


def quantise(grey: Field, mask: Mask, levels: int = GREY_LEVELS) -> NDArray[np.intp]:
    """IBSI's fixed bin number: 1 to `levels` over the range inside the mask, and 0 outside it."""
    low, high = grey[mask].min(), grey[mask].max()
    bins = np.floor(levels * (grey - low) / (high - low or 1)).clip(0, levels - 1) + 1
    return np.where(mask, bins, 0).astype(np.intp)


def cooccurrence(levels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Symmetric counts of neighbouring levels, merged over the four directions. Level 0 is left out."""
    size = levels.max() + 1
    pairs = (
        (levels[:, :-1], levels[:, 1:]),
        (levels[:-1], levels[1:]),
        (levels[:-1, :-1], levels[1:, 1:]),
        (levels[:-1, 1:], levels[1:, :-1]),
    )
    codes = np.concatenate([(first * size + second).ravel() for first, second in pairs])
    counts = np.bincount(codes, minlength=size * size).reshape(size, size)[1:, 1:]
    return counts + counts.T


def cooccurrence_statistics(counts: NDArray[np.intp]) -> dict[str, float]:
    """The eleven statistics, by IBSI's definitions. A flat region has correlation 1.

    Energy is IBSI's angular second moment, and homogeneity its inverse difference.
    """
    p = counts / counts.sum()
    i, j = np.indices(p.shape) + 1
    mean = (p * i).sum()
    variance = (p * (i - mean) ** 2).sum()
    cluster = i + j - 2 * mean
    return {
        "contrast": (p * (i - j) ** 2).sum(),
        "correlation": (p * (i - mean) * (j - mean)).sum() / variance if variance else 1.0,
        "energy": (p**2).sum(),
        "homogeneity": (p / (1 + abs(i - j))).sum(),
        "entropy": -(p[p > 0] * np.log2(p[p > 0])).sum(),
        "autocorrelation": (p * i * j).sum(),
        "cluster prominence": (p * cluster**4).sum(),
        "cluster shade": (p * cluster**3).sum(),
        "dissimilarity": (p * abs(i - j)).sum(),
        "maximum probability": p.max(),
        "variance": variance,
    }


def interior(mask: Mask) -> Mask:
    """The pixels whose eight neighbours are all in the mask."""
    return ndimage.binary_erosion(mask, np.ones((3, 3), bool))


def binary_patterns(grey: Field, mask: Mask) -> Vector:
    """Shares of the ten rotation-invariant uniform patterns of 8 neighbours at radius 1."""
    codes = local_binary_pattern(quantise(grey, mask, 2**16), 8, 1, "uniform")[interior(mask)]
    return np.bincount(codes.astype(int), minlength=10) / len(codes)


def oriented_gradients(grey: Field, mask: Mask) -> Vector:
    """Dalal and Triggs's blocks (2 × 2 cells of 8 × 8 pixels, 9 bins, L2-Hys), averaged over the lesion.

    Averaging gives every lesion 36 values, whatever its size. A block weighs as much as it holds of it.
    """
    inside = interior(mask)
    down, across = (slope[inside] for slope in np.gradient(grey.astype(float)))
    orientation = (np.degrees(np.arctan2(down, across)) % 180 * _ORIENTATIONS // 180).astype(int)
    rows, columns = (index // _CELL for index in np.nonzero(inside))
    grid = (max(rows.max() + 1, 2), max(columns.max() + 1, 2))
    cells, filled = np.zeros((*grid, _ORIENTATIONS)), np.zeros(grid)
    np.add.at(cells, (rows, columns, orientation % _ORIENTATIONS), np.hypot(down, across))
    np.add.at(filled, (rows, columns), 1)
    blocks = sliding_window_view(cells, (2, 2, _ORIENTATIONS)).reshape(-1, 4 * _ORIENTATIONS)
    weights = sliding_window_view(filled, (2, 2)).sum(axis=(2, 3)).ravel()
    return np.average(_unit_rows(_unit_rows(blocks).clip(max=0.2)), axis=0, weights=weights)


def _unit_rows(rows: Vector) -> Vector:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
