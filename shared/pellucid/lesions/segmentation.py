"""From a box round a lesion to its mask."""

import numpy as np
from scipy import ndimage

from pellucid.cases import Box
from pellucid.lesions.boxes import Mask, check_box
from pellucid.lesions.level_set import evolve
from pellucid.lesions.windows import Window, check_image, resize
from pellucid.pixels import Pixels


def segment(grey: Pixels, box: Box) -> Mask:
    """The mask of the lesion, bright or dark, in a box of (top, left, bottom, right), half-open."""
    check_image(grey)
    check_box(box, grey.shape)
    top, left, bottom, right = box
    height, width = bottom - top, right - left
    window = Window(top - height / 8, left - width / 8, bottom + height / 8, right + width / 8, (80, 80))
    patch = ndimage.gaussian_filter(window.sample(grey), 1)
    radius = np.hypot(*(np.indices(patch.shape) - 39.5)) / 32
    inner, outer = patch[radius < 0.5].mean(), patch[radius > 1].mean()
    evidence = ((patch - (inner + outer) / 2) / (inner - outer or 1)).clip(-0.5, 0.5)
    force = (3 * evidence + 4 * (0.8 - radius)).astype(np.float32)
    phi = evolve((32 * (0.8 - radius)).clip(-2, 2).astype(np.float32), np.ones_like(patch), force, 1.0, 40)
    mask = np.zeros(grey.shape[:2], bool)
    mask[top:bottom, left:right] = resize(phi, (height, width), (8, 8, 72, 72)) > 0
    return mask
