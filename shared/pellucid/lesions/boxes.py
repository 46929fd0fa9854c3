"""Masks, and the boxes round them: (top, left, bottom, right) in pixels, half-open."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from pellucid.cases import Box
from pellucid.errors import InputError

Mask = NDArray[np.bool_]
MIN_SIDE = 4


def check_box(box: Box, shape: tuple[int, ...]) -> None:
    top, left, bottom, right = box
    written = ",".join(map(str, box))
    if min(bottom - top, right - left) < MIN_SIDE:
        raise InputError(
            f"The box {written} is under {MIN_SIDE} pixels high or wide. Give it as top,left,bottom,right."
        )
    if top < 0 or left < 0 or bottom > shape[0] or right > shape[1]:
        raise InputError(
            f"The box {written} leaves its image, which has {shape[0]} rows and {shape[1]} columns. "
            "Give it as top,left,bottom,right, inside the image."
        )


def bounding_box(mask: Mask) -> Box:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        raise InputError("The mask is empty. Mark the lesion in it, or give a box.")
    return int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1


def main_part(mask: Mask) -> Mask:
    """The largest connected part of a mask, with its holes filled."""
    top, left, bottom, right = bounding_box(mask)
    parts, _ = ndimage.label(mask[top:bottom, left:right], np.ones((3, 3)))
    largest = np.bincount(parts.ravel())[1:].argmax() + 1
    main = np.zeros(mask.shape, bool)
    main[top:bottom, left:right] = ndimage.binary_fill_holes(parts == largest)
    return main


def loose_box(mask: Mask, slack: float, rng: np.random.Generator) -> Box:
    """A box as a hurried reader draws it: each side pushed out by up to `slack` of the lesion's extent."""
    top, left, bottom, right = bounding_box(mask)
    up, back, down, on = np.rint(rng.uniform(0, slack, 4) * ([bottom - top, right - left] * 2)).astype(int)
    height, width = mask.shape
    return (
        int(max(top - up, 0)),
        int(max(left - back, 0)),
        int(min(bottom + down, height)),
        int(min(right + on, width)),
    )
