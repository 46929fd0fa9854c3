"""The step at which decoded pixels enter a store."""

from pellucid.cases import Box, Picture
from pellucid.data.fingerprints import fingerprint
from pellucid.pixels import Pixels, PixelStore


def put_picture(
    store: PixelStore,
    pixels: Pixels,
    *,
    mask: Pixels | None = None,
    box: Box | None = None,
    modality: str = "",
    spacing_mm: float | None = None,
) -> Picture:
    height, width = pixels.shape[:2]
    stored_mask = None if mask is None else store.put(mask)
    return Picture(
        store.put(pixels), height, width, modality, stored_mask, box, spacing_mm, fingerprint(pixels)
    )
