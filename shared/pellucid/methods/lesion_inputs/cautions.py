"""What to say when a case's contour is of a kind that the run hardly learned from."""

from collections.abc import Sequence

BOX_ON_MASK_RUN = (
    "This run learned from outlines that readers drew, but this outline was found in a box. A computed "
    "outline is smoother, which makes a lesion look more benign, and the probabilities were not calibrated "
    "for it. Draw the outline, or use a run trained with contours=boxes."
)
MASK_ON_BOX_RUN = (
    "This run learned from outlines that it found in boxes, but this outline was drawn. A drawn outline is "
    "more ragged, which makes a lesion look more malignant, and the probabilities were not calibrated for "
    "it. Give a box instead."
)
_HARDLY = 0.2  # share of the training contours


def contour_caution(drawn: Sequence[bool], drawn_share: float) -> str:
    """`drawn` tells, for each of the case's contours, whether it is a reader's mask."""
    if not all(drawn) and drawn_share > 1 - _HARDLY:
        return BOX_ON_MASK_RUN
    return MASK_ON_BOX_RUN if any(drawn) and drawn_share < _HARDLY else ""
