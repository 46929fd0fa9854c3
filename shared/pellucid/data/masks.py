"""The region that a mask marks, however its maker encoded it."""

import numpy as np

from pellucid.data.rasters import Raster, brightest
from pellucid.errors import InputError
from pellucid.pixels import Pixels

_MOST_LABELS = 6  # of a map that is taken at its word; more levels may be compression noise


def marked_region(name: str, mask: Raster) -> Pixels:
    level, alpha = mask.colour, mask.alpha
    if level.ndim == 3:
        # JPEG keeps brightness sharp and smears colour.
        level = level @ np.array([0.299, 0.587, 0.114], np.float32) if mask.lossy else brightest(level)
    if alpha is not None and alpha.min() < alpha.max():
        # Paint on a clear background counts whatever its colour, unless it is itself a mask on black.
        painted = _marked(name, alpha - alpha.min(), lossy=False)
        if not (level[painted].any() and (level[painted] == 0).mean() > 0.25):
            return painted
        level = level * painted
    if mask.indices is not None and (level.all() or not level.any()):
        level = mask.indices  # the palette has no black, or nothing else: its first entry is the background
    region = _marked(name, level, mask.lossy)
    if region[[0, -1]].all() and region[:, [0, -1]].all() and not region.all():
        raise InputError(
            f"{name} is filled all round its edge and dark inside, so it is unclear which part is meant. "
            "Export it with the region in white on black."
        )
    return region


def _marked(name: str, values: Pixels, lossy: bool) -> Pixels:
    """Every label of a label map; of a soft or compressed mask, what is over half its brightness."""
    values = np.nan_to_num(values)
    peak = values.max()
    is_probability = values.dtype.kind == "f" and peak <= 1
    if peak <= 0 or (not is_probability and not (lossy and peak > 1) and _is_label_map(values)):
        return values > 0
    level = np.median(values[values > peak / 2])
    region = values > level / 2
    between = np.count_nonzero((values > level * 0.2) & (values < level * 0.8))
    if between > max(np.count_nonzero(region) / 4, values.size / 10):
        raise InputError(f"{name} has many grey levels, like an image and unlike a mask. Check the path.")
    return region


def _is_label_map(values: Pixels) -> bool:
    """Labels fill areas, whereas noise and soft edges change from each pixel to the next."""
    faint = (values > 0) & (values <= values.max() / 2)
    if not faint.any() or len(np.unique(values[values > 0])) <= _MOST_LABELS:
        return True
    centre, flat = values[1:-1, 1:-1], faint[1:-1, 1:-1].copy()
    for neighbour in (values[:-2, 1:-1], values[2:, 1:-1], values[1:-1, :-2], values[1:-1, 2:]):
        flat &= centre == neighbour
    return bool(np.count_nonzero(flat) > 0.3 * np.count_nonzero(faint))


def is_two_tone(pixels: Pixels) -> bool:
    """Whether nearly all of a picture is black or one other value, as no scan or slide is."""
    level = brightest(pixels)
    margin = 0.1 * level.max()
    dark, bright = (level <= margin).mean(), (level >= level.max() - margin).mean()
    return bool(dark > 0 and dark + bright > 0.97)
