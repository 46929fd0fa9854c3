"""The region that a mask marks, however its maker encoded it."""

import numpy as np
from numpy.typing import NDArray

from pellucid.data.scans import Plane
from pellucid.errors import InputError
from pellucid.pixels import Pixels

Region = NDArray[np.bool_]
_MOST_LABELS = 6  # of a map that is taken at its word; more levels may be compression noise


def plane_region(name: str, mask: Plane) -> Region:
    values, alpha = mask.pixels, mask.alpha
    if values.ndim == 3:
        # JPEG keeps brightness sharp and smears colour.
        values = values @ np.float32([0.299, 0.587, 0.114]) if mask.lossy else values.max(axis=2)
    if alpha is not None and alpha.min() < alpha.max():
        # Paint on a clear background counts whatever its colour, unless it is itself a mask on black.
        painted = marked(name, alpha - alpha.min())
        on_black = values[painted].any() and (values[painted] == 0).mean() > 0.25
        if not on_black:
            return painted
        values = values * painted
    region = marked(name, values, mask.lossy)
    if region[[0, -1]].all() and region[:, [0, -1]].all() and not region.all():
        raise InputError(
            f"{name} is filled all round its edge and dark inside, so it is unclear which part is meant. "
            "Export it with the region in white on black."
        )
    return region


def marked(name: str, values: Pixels, lossy: bool = False) -> Region:
    """Every label of a label map; of a soft or compressed mask, what is over half its brightness."""
    values = np.nan_to_num(values)
    peak = values.max()
    if peak <= 0:
        return np.zeros(values.shape, bool)
    is_probability = values.dtype.kind == "f" and peak <= 1
    if not is_probability and not (lossy and peak > 1) and _is_label_map(values):
        return values > 0
    level = np.median(values[values > peak / 2])
    if lossy and level < 32:
        raise InputError(f"{name} has labels too faint to survive JPEG compression. Export it as PNG.")
    region = values > level / 2
    between = np.count_nonzero((values > level * 0.2) & (values < level * 0.8))
    if between > max(np.count_nonzero(region) / 2, values.size / 10):
        raise InputError(
            f"{name} has many grey levels, so it looks like an image and not a mask. Check the path."
        )
    return region


def _is_label_map(values: Pixels) -> bool:
    """Labels fill areas, whereas noise and soft edges change from each pixel to the next."""
    faint = (values > 0) & (values <= values.max() / 2)
    if not faint.any() or len(np.unique(values[values > 0])) <= _MOST_LABELS:
        return True
    centre = values[1:-1, 1:-1]
    flat = faint[1:-1, 1:-1].copy()
    for neighbour in (values[:-2, 1:-1], values[2:, 1:-1], values[1:-1, :-2], values[1:-1, 2:]):
        flat &= centre == neighbour
    return bool(np.count_nonzero(flat) > 0.3 * np.count_nonzero(faint))


def looks_like_mask(plane: Plane) -> bool:
    """Nearly all of it is black or one other value, which no scan or slide is."""
    values = plane.pixels.max(axis=2) if plane.pixels.ndim == 3 else plane.pixels
    margin = 0.1 * values.max() if plane.lossy else 0
    dark, bright = (values <= margin).mean(), (values >= values.max() - margin).mean()
    return bool(dark > 0 and dark + bright > (0.97 if plane.lossy else 0.9999))
