"""A case's contours, on pages and in reports."""

from pellucid.methods.lesion_inputs.settings import LesionSettings, marked_pictures
from pellucid.methods.viewing import StoredExplanation, StoredRun
from pellucid.plots.blocks import Block, Gallery, Photo, Text
from pellucid.plots.contours import outlined


def describe_contours(settings: LesionSettings) -> str:
    """A sentence for the methods paragraph."""
    found = "found in a box by distance regularised level set evolution"
    if settings.contours == "masks":
        return f"Lesions were outlined by the readers' masks or, without one, {found}."
    return (
        f"Every outline was {found}; a lesion with only a mask was given its bounding box, with each side "
        f"pushed out by a random 0 to {settings.box_slack:.0%}."
    )


def contour_blocks(run: StoredRun, explanation: StoredExplanation) -> list[Block]:
    """Empty for a case without pictures."""
    evidence = explanation.evidence
    contours = evidence.data.get("contours", ())
    photos = []
    for number, (picture, contour) in enumerate(
        zip(marked_pictures(explanation.case), contours, strict=False)
    ):
        curve = evidence.arrays[f"contour {number}"]
        image = outlined(run.preview(picture.pixels), (picture.height, picture.width), curve, contour["box"])
        source = (
            "outline (yellow) found in the box (blue)" if contour["box"] else "the given outline (yellow)"
        )
        photos.append(Photo(image, f"{picture.modality or 'Image'}: {source}"))
    if not photos:
        return []
    blocks: list[Block] = [Gallery(photos, per_row=max(2, min(len(photos), 4)))]
    if any(contour["redrawn"] for contour in contours):
        blocks.append(Text("This run finds every outline itself, so the mask only placed the box.", "note"))
    return blocks
