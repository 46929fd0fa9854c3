"""What BI-RADS reads in and around a mass, beyond the shape of its outline.

Distances are in the lesion's own radius, and grey levels in the spread of its neighbourhood, so neither
zoom nor gain changes a value. "Behind" is down the image, as in ultrasound.
"""

import numpy as np
from scipy import ndimage

from pellucid.lesions.boxes import Mask, bounding_box
from pellucid.lesions.texture import Vector
from pellucid.lesions.windows import Field, Window
from pellucid.pixels import Pixels

_RADIUS = 28  # of a disc with the lesion's area, on the working grid
_BESIDE, _BEHIND = 1.0, 1.6  # how far the grid reaches, in radii
_SECTORS = 16


def surroundings_descriptors(pixels: Pixels, mask: Mask) -> dict[str, Vector | float]:
    """A value is NaN where the image ends before the tissue that it needs."""
    top, left, bottom, right = bounding_box(mask)
    radius = np.sqrt(np.count_nonzero(mask) / np.pi)
    reach = _BESIDE * radius
    extent = (top - reach, left - reach, bottom + _BEHIND * radius, right + reach)
    shape = (
        round((extent[2] - extent[0]) * _RADIUS / radius),
        round((extent[3] - extent[1]) * _RADIUS / radius),
    )
    window = Window(*extent, shape)
    seen = window.covered(mask.shape)
    soft_mask = window.sample(mask) * seen
    lesion = soft_mask >= soft_mask.max() / 2
    # Negative inside the lesion.
    distance = (ndimage.distance_transform_edt(~lesion) - ndimage.distance_transform_edt(lesion)) / _RADIUS
    grey = window.sample(pixels)
    low, high = np.percentile(grey[seen], [1, 99])
    grey = (grey - low) / (high - low or 1)
    near = seen & (distance > 0.05) & (distance < 0.6)
    return {
        **_inside(grey, lesion, distance),
        **_margin(grey, lesion, np.where(seen, distance, np.inf), distance),
        "contrast with surroundings": np.array(
            [_mean(grey, lesion) - _mean(grey, near), _log_ratio(_mean(grey, lesion), _mean(grey, near))]
        ),
        "posterior features": _posterior(grey, lesion, seen),
    }


def _inside(grey: Field, lesion: Mask, distance: Field) -> dict[str, Vector | float]:
    core = distance <= max(-0.12, distance.min() / 2)
    fine, coarse = ndimage.gaussian_filter(grey, 0.7), ndimage.gaussian_filter(grey, 2.5)
    specks = (fine - coarse)[core]
    return {
        "brightness": np.percentile(fine[core], [10, 50, 90]),
        "heterogeneity": np.log(np.array([coarse[core].std(), specks.std()]) + 5e-3),
        "bright specks": np.log(np.array([specks.max(), np.percentile(specks, 99)]).clip(min=0) + 1e-2),
    }


def _margin(grey: Field, lesion: Mask, seen_distance: Field, distance: Field) -> dict[str, Vector | float]:
    rows, columns = np.indices(grey.shape)
    centre = np.argwhere(lesion).mean(axis=0)
    turn = np.arctan2(rows - centre[0], columns - centre[1]) / (2 * np.pi) % 1
    sector = np.asarray(turn * _SECTORS % _SECTORS, int)

    def band(start: float, end: float) -> Mask:
        return (seen_distance > start) & (seen_distance <= end)

    def by_sector(values: Field, where: Mask) -> Vector:
        counts = np.bincount(sector[where], minlength=_SECTORS)
        return np.bincount(sector[where], values[where], _SECTORS) / np.where(counts, counts, np.nan)

    down, across = np.gradient(ndimage.gaussian_filter(grey, 0.8))
    normal = np.array(np.gradient(ndimage.gaussian_filter(distance, 2)))
    normal /= np.hypot(*normal) + 1e-9
    outward, sideways = down * normal[0] + across * normal[1], down * normal[1] - across * normal[0]
    step = _mean(grey, band(0, 0.3)) - _mean(grey, band(-0.3, 0))
    outward *= -1 if step < 0 else 1
    edge = band(-0.06, 0.06)
    sharpness = by_sector(outward, edge)
    sharpness = sharpness[np.isfinite(sharpness)]
    slope = np.hypot(down, across)
    rim, beyond = band(0.04, 0.3), band(0.45, 0.9)
    halo = by_sector(grey, rim) - by_sector(grey, beyond)
    halo = halo[np.isfinite(halo)]
    return {
        "margin sharpness": np.array(
            [
                *np.percentile(sharpness, [25, 75]) * _RADIUS / 4,
                _mean(outward, edge) / (_mean(slope, edge) + 1e-6),
                _log_ratio(10 * _mean(slope, edge), 10 * _mean(slope, band(0.15, 0.6))),
            ]
        ),
        # Spicules run outwards, so grey levels change along the outline more than across it.
        "spiculation": np.array(
            [_mean(sideways**2, ring) / (_mean(slope**2, ring) + 1e-12) for ring in (edge, rim, beyond)]
        ),
        "halo": np.array(
            [
                *(np.percentile(halo, [50, 85]) if len(halo) else (np.nan, np.nan)),
                _mean(grey, band(0, 0.1)) - _mean(grey, band(0.15, 0.35)),
            ]
        ),
    }


def _posterior(grey: Field, lesion: Mask, seen: Mask) -> Vector:
    """Tissue behind the lesion against tissue at that depth beside it, its darkest part, and the far wall."""
    top, left, bottom, right = bounding_box(lesion)
    rows, columns = np.indices(grey.shape)
    deep = seen & (rows >= bottom + 1)
    inset = (right - left) // 6
    middle = (columns >= left + inset) & (columns < right - inset)
    behind = deep & middle
    if not behind.any():
        return np.full(4, np.nan)
    beside = _mean(grey, deep & ((columns < left) | (columns >= right)))
    strips = (grey * behind).sum(axis=0)[behind.any(axis=0)] / behind.sum(axis=0).max()
    last_row = len(lesion) - lesion[::-1].argmax(axis=0)
    far_wall = seen & middle & (rows >= last_row) & (rows < last_row + _RADIUS // 3)
    before = seen & middle & (rows < top + _RADIUS // 4) & ~lesion
    return np.array(
        [
            _log_ratio(strips.mean(), beside),
            _log_ratio(np.percentile(strips, 10), beside),
            _log_ratio(_mean(grey, far_wall), _mean(grey, before)),
            _mean(grey, far_wall) - _mean(grey, lesion),
        ]
    )


def _mean(values: Field, where: Mask) -> float:
    return float(values[where].mean()) if where.any() else np.nan


def _log_ratio(first: float, second: float) -> float:
    """The offset keeps two nearly black regions from differing by a large factor."""
    return float(np.log((np.maximum(first, 0) + 0.05) / (np.maximum(second, 0) + 0.05)))
