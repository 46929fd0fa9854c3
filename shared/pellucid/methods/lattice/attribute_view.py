"""What each attribute looks like in the training images, and where it is in one case's."""

import numpy as np

from pellucid.methods.imaging.viewing import seen_blocks
from pellucid.methods.lattice.stored import Attribute, Evidence, Findings, MapKind, Patch
from pellucid.methods.lattice_views.case import deciding_concept
from pellucid.methods.lattice_views.display import LatticeDisplay, share
from pellucid.methods.viewing import StoredRun
from pellucid.plots.blocks import Block, Cell, Chart, Gallery, Photo, Stat, Stats, Table, Text
from pellucid.plots.heatmaps import NO_EVIDENCE, colour_bar, has_evidence, heatmap_figure, overlay
from pellucid.results import FINAL
from pellucid.wording import counted

_MAP_CAPTIONS: dict[MapKind, str] = {
    "exact": "These maps are exact: an attribute's score is the mean of its map.",
    "grad-cam": "These maps are Grad-CAM estimates of where each attribute's score comes from.",
    "grad-cam++": "These maps are Grad-CAM++ estimates of where each attribute's score comes from.",
}


def attribute_blocks(run: StoredRun, findings: Findings, display: LatticeDisplay) -> list[Block]:
    blocks = overview_blocks(findings, display)
    if not findings.network:
        return [*blocks, _prevalence_table(findings, display)]
    for place, attribute in enumerate(findings.attributes):
        blocks.append(Gallery(gallery_photos(run, attribute), display.names[place]))
        blocks.append(Text(attribute_summary(findings, display, place), "caption"))
    return blocks


def overview_blocks(findings: Findings, display: LatticeDisplay) -> list[Block]:
    folds, cases = len(findings.matches), sum(findings.rules.cases)
    steady = sum(2 * attribute.recurs > folds for attribute in findings.attributes)
    stats = [
        Stat("Attributes", str(len(findings.attributes))),
        Stat("Found again in most folds", str(steady), f"in over half of {counted(folds, 'fold')}"),
        Stat("Held-out reasons true of the case", share(cases - findings.unexplained, cases)),
    ]
    if not findings.network:
        return [
            Stats(stats),
            Text("An attribute is a yes/no fact about a case, read from one of its columns."),
        ]
    stats.append(Stat("Redundancy", f"{findings.redundancy:.2f}", "0: all unrelated, 1: all copies"))
    blocks: list[Block] = [
        Stats(stats),
        Text(
            "An attribute is something that an image either has or lacks. Each row below shows where one is "
            "strongest in the training images, with one patch from each patient. Redundancy is how closely a "
            "typical attribute follows its nearest twin."
        ),
    ]
    if findings.redundancy > 0.9:
        copies = "These attributes are nearly one score repeated, so their combinations explain little."
        blocks.append(Text(copies, "warning"))
    if findings.caution:
        blocks.append(Text(findings.caution, "warning"))
    return blocks


def attribute_summary(findings: Findings, display: LatticeDisplay, place: int) -> str:
    attribute, shares = findings.attributes[place], _shares(display, place)
    if not display.lattice.context.table[:, place].any():
        return "No training case has it."
    seen = ", ".join(f"{part} of {name}" for name, part in zip(display.classes, shares, strict=True))
    return (
        f"Speaks for {attribute.favours}. Present in {seen} training cases. "
        f"Found again in {attribute.recurs} of {counted(len(findings.matches), 'fold')}."
    )


def gallery_photos(run: StoredRun, attribute: Attribute) -> list[Photo]:
    return [photo for patch in attribute.gallery if (photo := _photo(run, patch))]


def map_blocks(run: StoredRun, display: LatticeDisplay, evidence: Evidence, model: str) -> list[Block]:
    """The deciding attributes' maps together, then each attribute that the case has."""
    if (seen := evidence.image) is None:
        return []
    image, layout = run.preview(seen.pixels), seen.layout
    present = [place for place in range(len(seen.maps)) if evidence.row[place]]
    intent = display.lattice.intent(deciding_concept(display, evidence.row))
    deciding = [place for place in present if place in intent]
    blocks: list[Block] = []
    if deciding:
        blocks.append(Text(f"Yellow marks what decided: {display.listed(deciding)}."))
        blocks.append(Chart(heatmap_figure(image, layout.stitch(seen.maps[deciding].sum(axis=0)))))
    else:
        blocks.append(Text("Nothing that this image shows is in the deciding concept.", "note"))
    photos = []
    for place in deciding + [place for place in present if place not in deciding]:
        heat = layout.stitch(seen.maps[place])
        caption = f"{display.names[place]}{' (decided)' * (place in deciding)}"
        if seen.kind == "exact":
            caption += f": {share(int(np.count_nonzero(seen.maps[place])), seen.maps.shape[1])} of the area"
        caption += "" if has_evidence(heat) else f". {NO_EVIDENCE}"
        photos.append(Photo(overlay(image, heat, max_side=320), caption))
    if photos:
        blocks += [Gallery(photos, "Each attribute that the image has", per_row=4), Chart(colour_bar())]
    blocks.append(Text(_MAP_CAPTIONS[seen.kind], "caption"))
    if model != FINAL:
        blocks.append(
            Text(
                "This case was held out, so a model that never saw it explains it. That model found its own "
                "attributes, which take the run's names where their maps agree. One called unmatched "
                "has no counterpart there.",
                "caption",
            )
        )
    return blocks


def input_blocks(run: StoredRun, evidence: Evidence) -> list[Block]:
    if (seen := evidence.image) is None:
        return []
    return seen_blocks(run.preview(seen.pixels), seen.layout, seen.tiles, seen.normalisation, seen.scale)


def _photo(run: StoredRun, patch: Patch) -> Photo | None:
    case = run.case(patch.case)
    picture = next((each for each in case.pictures if each.pixels == patch.pixels), None) if case else None
    if case is None or picture is None:
        return None
    image = run.preview(patch.pixels)
    top, left, bottom, right = (int(side * len(image) / picture.height) for side in patch.box)
    whose = f"patient {case.patient}" if case.patient else case.key
    return Photo(image[top : max(bottom, top + 1), left : max(right, left + 1)], f"{case.label}, {whose}")


def _shares(display: LatticeDisplay, place: int) -> list[str]:
    counts = np.bincount(
        display.labels[display.lattice.context.table[:, place]], minlength=len(display.classes)
    )
    return [share(int(count), size) for count, size in zip(counts, display.class_sizes, strict=True)]


def _prevalence_table(findings: Findings, display: LatticeDisplay) -> Table:
    rows: list[list[Cell]] = [
        [name, *_shares(display, place), f"{findings.attributes[place].recurs} of {len(findings.matches)}"]
        for place, name in enumerate(display.names)
    ]
    return Table(
        ["Attribute", *(f"Training {name} cases" for name in display.classes), "Found again in folds"], rows
    )
