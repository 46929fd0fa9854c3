"""Every descriptor of one lesion."""

import numpy as np

from pellucid.errors import InputError
from pellucid.lesions import texture
from pellucid.lesions.boxes import Mask, bounding_box, main_part
from pellucid.lesions.catalogue import DESCRIPTORS
from pellucid.lesions.shape import shape_descriptors
from pellucid.lesions.surroundings import surroundings_descriptors
from pellucid.lesions.windows import as_grey, check_image
from pellucid.pixels import Pixels


def describe(grey: Pixels, mask: Mask, spacing_mm: float | None = None) -> dict[str, texture.Vector]:
    """A vector for each of `catalogue.DESCRIPTORS`, by name. Without `spacing_mm`, size is NaN.

    Texture is that of the whole mask. Shape and surroundings are those of its largest part.
    """
    check_image(grey)
    if mask.shape != grey.shape[:2]:
        raise InputError(
            f"The mask has shape {mask.shape} but its image has {grey.shape[:2]}. "
            "Export the mask at the image's size."
        )
    mask = mask.astype(bool, copy=False)
    top, left, bottom, right = bounding_box(mask)
    crop = np.s_[top:bottom, left:right]
    inside, values = mask[crop], as_grey(grey[crop])
    if not texture.interior(inside).any():
        raise InputError("The mask is nowhere 3 pixels thick, so it has no texture. Mark the whole lesion.")
    main = main_part(mask)
    found = {
        **texture.cooccurrence_statistics(texture.cooccurrence(texture.quantise(values, inside))),
        "LBP": texture.binary_patterns(values, inside),
        "HOG": texture.oriented_gradients(values, inside),
        **shape_descriptors(main[crop], spacing_mm),
        **surroundings_descriptors(grey, main),
    }
    return {each.name: np.atleast_1d(found[each.name]).astype(np.float64) for each in DESCRIPTORS}
