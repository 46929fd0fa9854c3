"""How a CNN run and its explanations are shown."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import cast

import numpy as np
import plotly.graph_objects as go

from pellucid.methods.cnn.evidence import Curves, Evidence, Example, Findings
from pellucid.methods.cnn.settings import Settings
from pellucid.methods.imaging.viewing import NORMALISATIONS, case_image, first_tile, seen_blocks
from pellucid.methods.viewing import StoredExplanation, StoredRun
from pellucid.plots.blocks import Block, Cell, Chart, Gallery, Photo, Section, Stat, Stats, Table, Text
from pellucid.plots.heatmaps import NO_EVIDENCE, colour_bar, has_evidence, heatmap_figure, overlay
from pellucid.plots.style import ACCENT, NEUTRAL, new_figure
from pellucid.results import FINAL, model_title
from pellucid.spreadsheets import csv_text
from pellucid.vision.checks import SHARES, Faithfulness
from pellucid.vision.colour import normalise
from pellucid.vision.geometry import Layout
from pellucid.vision.zoo import STANDARD_CNN, VARIANTS, Variant

_TOO_ALIKE = 0.5
_HOW_TO_READ = (
    "Yellow marks the areas that raised the network's score for the class most, and violet those that did "
    "not raise it. A heatmap is coarse: it points to regions, and does not outline a lesion."
)


def describe(run: StoredRun) -> str:
    settings, found = cast(Settings, run.settings), _findings(run)
    if found.continued:
        origin = "the weights of an earlier run"
    elif settings.weights == "random" or (found.backbone, settings.weights) == (STANDARD_CNN, "pretrained"):
        origin = "random weights"
    else:
        origin = "published weights" if settings.weights == "pretrained" else "supplied weights"
    trained = {
        "frozen": "The network was frozen, and linear heads, one per inner fold, were trained and averaged",
        "last_block": "A new head was trained with the network's last block",
        "full": "A new head was trained with the whole network",
    }[settings.training]
    first = ", after the head alone," if {each.phase for each in found.curves} == {"head", "layers"} else ""
    stopping = (
        "at most {} epochs, stopping early on validation patients" if settings.patience else "{} epochs"
    )
    changes = [
        name for name in ("flip", "rotation", "zoom", "brightness", "stain_jitter") if getattr(settings, name)
    ]
    sentences = [
        f"Images were read at {found.image_size} pixels by {found.backbone} (layers: {found.layer}), "
        f"starting from {origin}.",
        NORMALISATIONS[found.normalisation],
        f"{found.tiled} large images were cut into tiles, whose features were averaged."
        if found.tiled
        else "",
        f"{trained}{first} by Adam for {stopping.format(settings.epochs)}.",
        f"Training images alone were augmented ({', '.join(changes).replace('_', ' ')})." if changes else "",
        {
            "weights": "Classes were balanced by weighting the loss.",
            "oversample": "Classes were balanced by oversampling.",
        }.get(settings.balance, ""),
        f"Each prediction averages {settings.test_views} mirrored views." if settings.test_views > 1 else "",
        "The reference is a linear probe on the frozen network's pooled last layer.",
    ]
    return " ".join(filter(None, sentences))


def run_sections(run: StoredRun) -> list[Section]:
    return [
        Section("Heatmaps", lambda: _gallery(run)),
        Section("Checks of the heatmaps", lambda: _checks(_findings(run))),
        Section("Training", lambda: _training(_findings(run).curves)),
        Section("What the network saw", lambda: _inputs(run)),
    ]


def reason(run: StoredRun, explanation: StoredExplanation) -> str:
    evidence, name = Evidence.from_document(explanation.evidence), explanation.diagnosis.predicted
    heat = evidence.heat(name, "grad-cam")
    if not has_evidence(heat):
        return f"{NO_EVIDENCE}: no part of the image speaks for {name}."
    share = (np.searchsorted(np.sort(heat, axis=None)[::-1].cumsum(), heat.sum() / 2) + 1) / heat.size
    row, column = np.array(np.unravel_index(heat.argmax(), heat.shape)) * 3 // heat.shape
    place = f"{('upper', 'middle', 'lower')[row]} {('left', 'centre', 'right')[column]}".replace(
        "middle c", "c"
    )
    return (
        f"The network's evidence for {name} is strongest at the {place} of the image, and half of it lies in "
        f"{max(share, 0.01):.0%} of the area. The heatmap shows where."
    )


def case_sections(run: StoredRun, explanation: StoredExplanation) -> list[Section]:
    evidence = Evidence.from_document(explanation.evidence)
    name = evidence.options.target or explanation.diagnosis.predicted

    def seen() -> list[Block]:
        image, found = case_image(run, explanation.case), _findings(run)
        return seen_blocks(image, evidence.layout, evidence.seen, found.normalisation, evidence.scale)

    return [
        Section("Heatmap", lambda: heatmap_blocks(run, explanation, name, evidence.options.variant)),
        Section("Every class", lambda: _every_class(run, explanation)),
        Section("What the network saw", seen),
    ]


def export_files(run: StoredRun) -> Mapping[str, str]:
    rows = [
        [each.model, each.phase, epoch, loss, each.validation[epoch] if each.validation else None]
        for each in _findings(run).curves
        for epoch, loss in enumerate(each.training, 1)
    ]
    return {"training.csv": csv_text(["model", "phase", "epoch", "training_loss", "validation_loss"], rows)}


def heatmap_blocks(
    run: StoredRun, explanation: StoredExplanation, name: str, variant: Variant
) -> list[Block]:
    evidence = Evidence.from_document(explanation.evidence)
    image, heat = case_image(run, explanation.case), evidence.heat(name, variant)
    blocks: list[Block] = [Chart(heatmap_figure(image, heat, f"Evidence for {name}"))]
    note = _HOW_TO_READ if has_evidence(heat) else f"{NO_EVIDENCE}: no part of this image speaks for {name}."
    blocks.append(Text(f"{VARIANTS[variant]} for {name}. {note}", "caption"))
    if evidence.faithfulness and (name, variant) == (evidence.options.target, evidence.options.variant):
        blocks += _faithfulness(evidence.faithfulness, name)
    return blocks


def _findings(run: StoredRun) -> Findings:
    return Findings.model_validate(run.findings.data)


def _every_class(run: StoredRun, explanation: StoredExplanation) -> list[Block]:
    evidence, image = Evidence.from_document(explanation.evidence), case_image(run, explanation.case)
    blocks: list[Block] = []
    for variant, title in VARIANTS.items():
        heats = {name: evidence.heat(name, variant) for name in evidence.classes}
        photos = [
            Photo(
                overlay(image, heat, max_side=384),
                name if has_evidence(heat) else f"{name}: {NO_EVIDENCE.lower()}",
            )
            for name, heat in heats.items()
        ]
        blocks.append(Gallery(photos, title, per_row=4))
    caption = "Grad-CAM++ weighs only the features that speak for a class, and so tends to spread wider."
    return [*blocks, Chart(colour_bar()), Text(f"Each map has its own scale. {caption}", "caption")]


def _faithfulness(found: Faithfulness, name: str) -> list[Block]:
    verdict = (
        Text(f"The map is faithful: hiding its hottest areas lowers the score for {name} most.", "finding")
        if found.score > 0
        else Text("This map did no better than a random one. Do not rely on it.", "warning")
    )
    rows: list[list[Cell]] = [
        [f"{share:.0%}", round(own, 2), round(other, 2)]
        for share, own, other in zip(SHARES, found.own, found.random, strict=True)
    ]
    return [
        verdict,
        Stats([Stat("Faithfulness", f"{found.score:+.2f}", "A random map scores 0")]),
        Table(["Share of the image hidden", "Fall in score, this map", "Fall in score, random map"], rows),
        Text(
            "The hottest areas were covered and the network was run again. A random map is the same shapes "
            "moved elsewhere. Scores are log-odds: a fall of 0.7 halves the odds.",
            "caption",
        ),
    ]


def _gallery(run: StoredRun) -> list[Block]:
    def photo(place: int, example: Example) -> Photo:
        heat = Layout.from_json(example.layout).stitch(run.findings.arrays[str(place)])
        caption = example.case if has_evidence(heat) else f"{example.case}: {NO_EVIDENCE.lower()}"
        return Photo(overlay(run.preview(example.pixels), heat), caption)

    kept = [(place, each) for place, each in enumerate(_findings(run).examples) if run.case(each.case)]
    blocks: list[Block] = [
        Text(
            "Held-out cases, drawn at random from each cell of the confusion matrix, one per patient. Each "
            f"shows the Grad-CAM map of the class that the network chose. {_HOW_TO_READ}"
        ),
        Chart(colour_bar()),
    ]
    for (label, predicted), cell in groupby(kept, lambda item: (item[1].label, item[1].predicted)):
        title = f"{label}, called correctly" if label == predicted else f"{label}, mistaken for {predicted}"
        blocks.append(Gallery([photo(*item) for item in cell], title))
    return blocks


def _checks(found: Findings) -> list[Block]:
    check = found.randomisation
    blocks: list[Block] = [
        Text("The heatmaps depend on what the network learned: random weights change them.", "finding")
        if max(check.head, check.everything) < _TOO_ALIKE
        else Text(
            "The heatmaps survive random weights, so they may show the image, not the model.", "warning"
        ),
        Stats(
            [
                Stat("With a random head", f"{check.head:.2f}"),
                Stat("With all weights random", f"{check.everything:.2f}"),
            ]
        ),
        Text(
            f"Correlation of the real map with the randomised network's, over {check.cases} held-out cases. "
            f"Near 0 is good; above {_TOO_ALIKE} the check fails.",
            "caption",
        ),
    ]
    if not found.masks:
        return [
            *blocks,
            Text("Import masks with the images to see how far the heatmaps agree with them.", "note"),
        ]
    rows: list[list[Cell]] = [
        [each.label, each.cases, f"{each.heat_inside:.0%}", f"{each.peak_inside:.0%}", f"{each.area:.0%}"]
        for each in found.masks
    ]
    return [
        *blocks,
        Table(["True class", "Cases", "Evidence inside the mask", "Hottest point inside", "By chance"], rows),
        Text(
            "Agreement with the data set's masks, for held-out cases and their true class's map. Chance "
            "is the share of the image that the masks cover. The network never saw a mask.",
            "caption",
        ),
    ]


def _training(curves: Sequence[Curves]) -> list[Block]:
    blocks: list[Block] = [
        Text(
            "Loss measures how wrong the network is. The validation patients are set aside from each model's "
            "training patients; if their loss rises while the training loss falls, it is learning by heart."
        )
    ]
    for phase, title in ("head", "The head, on frozen features"), ("layers", "The network's layers"):
        if shown := [each for each in curves if each.phase == phase]:
            blocks.append(Chart(_loss_figure(shown, title)))
    if unchanged := sum(each.phase == "layers" and not each.kept for each in curves):
        blocks.append(
            Text(
                f"In {unchanged} of the models, training the layers never helped, so they stay unchanged.",
                "note",
            )
        )
    rows = [
        [
            model_title(each.model),
            each.phase,
            len(each.training),
            each.kept,
            round(each.validation[each.kept], 3) if each.validation else None,
        ]
        for each in curves
    ]
    return [*blocks, Table(["Model", "Trained", "Epochs run", "Epoch kept", "Validation loss"], rows)]


def _loss_figure(curves: Sequence[Curves], title: str) -> go.Figure:
    traces = [
        go.Scatter(
            y=losses,
            x0=first,
            mode="lines+markers",
            marker={"size": 4},
            name=name,
            legendgroup=name,
            showlegend=each is curves[-1],
            line={"color": colour, "width": 3 if each.model == FINAL else 1},
            hovertemplate=f"{model_title(each.model)}, epoch %{{x}}: %{{y:.3f}}",
        )
        for each in curves
        for name, losses, first, colour in (
            ("Training", each.training, 1, NEUTRAL),
            ("Validation", each.validation, 0, ACCENT),
        )
    ]
    heading = {"text": f"{title} (thick: the final model)", "font": {"size": 14}}
    return new_figure(
        *traces, title=heading, xaxis={"title": "Epoch"}, yaxis={"title": "Loss", "rangemode": "tozero"}
    )


def _inputs(run: StoredRun) -> list[Block]:
    found = _findings(run)
    scale = f"{found.scales[1]:.3g} µm per pixel" if found.scales else "Not recorded"
    blocks: list[Block] = [Text(found.caution, "warning")] if found.caution else []
    blocks.append(
        Stats(
            [
                Stat("Input", f"{found.image_size} × {found.image_size} pixels", found.backbone),
                Stat("Scale", scale, "At the network's input"),
                Stat("Images cut into tiles", f"{found.tiled:,}", "The others were seen whole"),
            ]
        )
    )
    examples = [each for each in found.examples if run.case(each.case)]
    shown = examples[:: max(1, len(examples) // 6)][:6]
    tiles = [
        first_tile(run.preview(each.pixels), Layout.from_json(each.layout), found.image_size)
        for each in shown
    ]
    blocks.append(
        Gallery([Photo(tile, each.case) for tile, each in zip(tiles, shown, strict=True)], "Resized")
    )
    if found.normalisation != "none":
        blocks.append(
            Gallery([Photo(normalise(tile, found.normalisation)) for tile in tiles], "Then normalised")
        )
    return [*blocks, Text("Drawn from reduced copies. A case's own page shows its exact input.", "caption")]
