"""Heatmaps of pretrained networks: against pytorch-grad-cam, and against random maps."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from benchmarks.harness import Figure
from benchmarks.plain_networks import plain_model, plain_transform, plain_twin, task_of
from benchmarks.studies import imported, workspace
from pellucid.methods.cnn.method import Method
from pellucid.methods.cnn.settings import Settings
from pellucid.vision.checks import likeness
from pellucid.vision.zoo import VARIANTS, ZOO


def run() -> Iterator[Figure]:
    for backbone in "vgg16", "resnet50", "inception_v3", "dinov2":
        yield from _against_the_library(backbone)
    yield from _against_random_maps()


def _against_the_library(backbone: str) -> Iterator[Figure]:
    """Ours come from the cache at the default precision, and theirs from a plain timm model in 32 bits."""
    cases = imported("ebhi/manifest.csv")
    settings = Settings(backbone=backbone, layer="last", test_views=1, cached_views=1)
    model = Method(settings, workspace()).fit(task_of(cases.take(range(0, len(cases), 30))))
    size = model.encoder.framing.size
    plain = plain_model(ZOO[backbone], **({"img_size": size} if backbone == "dinov2" else {}))
    twin, shown = plain_twin(plain, model.head), cases.take(range(15, len(cases), 330))
    for variant, title in VARIANTS.items():
        found = []
        for case, maps, target in zip(shown, model.maps(shown), model.predict(shown).predicted, strict=True):
            picture = Image.fromarray(cases.pixels.get(case.pictures[0].pixels))
            theirs = twin.heatmap(plain_transform(plain, size)(picture), int(target), variant)
            ours = maps.layout.stitch(model.heat(maps, variant)[target])
            found.append(likeness(np.asarray(Image.fromarray(ours).resize((size, size))), theirs))
        name = f"{title} on {backbone}: lowest correlation with pytorch-grad-cam"
        yield Figure(name, min(found), 0.99, detail=f"{len(found)} images")


def _against_random_maps() -> Iterator[Figure]:
    cases = imported("ebhi/manifest.csv")
    train, held_out = task_of(cases).inner[0]
    model = Method(Settings(), workspace()).fit(task_of(cases.take(train)))
    for variant, title in VARIANTS.items():
        scores = []
        for row in held_out[:: len(held_out) // 16][:16]:
            case = cases.take([row])
            maps, target = next(model.maps(case)), int(model.predict(case).predicted[0])
            found = model.faithfulness(case, maps, model.heat(maps, variant)[target], target)
            scores.append(found.score if found else 0.0)
        detail = f"{len(scores)} held-out EBHI images; mean {np.mean(scores):+.2f} log-odds"
        yield Figure(
            f"Default {title} maps that beat a random map, %",
            100 * float(np.mean(np.array(scores) > 0)),
            detail=detail,
        )
