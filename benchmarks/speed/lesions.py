"""`segment` against scikit-image's morphological Chan-Vese, on the same loose boxes."""

from collections.abc import Iterator

import numpy as np
from skimage.segmentation import morphological_chan_vese

from benchmarks.accuracy.lesions import LOOSE, Lesion, dice, ellipse, read_lesions
from benchmarks.harness import Figure, seconds, speed_up
from pellucid.cases import Box
from pellucid.lesions import describe, segment
from pellucid.lesions.boxes import Mask, loose_box
from pellucid.lesions.windows import as_grey

ITERATIONS = 35  # as in scikit-image's own example


def chan_vese(lesion: Lesion, box: Box) -> Mask:
    """On the box alone, from the best ellipse."""
    inside = np.s_[box[0] : box[2], box[1] : box[3]]
    mask = ellipse(lesion.mask.shape, box, 1 / (1 + LOOSE))
    mask[inside] = morphological_chan_vese(as_grey(lesion.image[inside]), ITERATIONS, mask[inside])
    return mask


def run() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    boxed = [(lesion, loose_box(lesion.mask, LOOSE, rng)) for lesion in read_lesions("breast-usg")[::8]]

    def ours() -> list[Mask]:
        return [segment(lesion.image, box) for lesion, box in boxed]

    def theirs() -> list[Mask]:
        return [chan_vese(lesion, box) for lesion, box in boxed]

    for name, masks in (("segment", ours()), ("morphological Chan-Vese", theirs())):
        scores = [dice(mask, lesion.mask) for mask, (lesion, _) in zip(masks, boxed, strict=True)]
        yield Figure(f"Dice of {name} on the {len(boxed)} timed boxes", float(np.mean(scores)))
    yield speed_up("segment, times as fast as morphological Chan-Vese", ours, theirs, at_least=2)
    yield Figure("segment, ms per lesion", 1000 * seconds(ours) / len(boxed))
    described = seconds(lambda: [describe(lesion.image, lesion.mask) for lesion, _ in boxed])
    yield Figure("describe, ms per lesion", 1000 * described / len(boxed))
