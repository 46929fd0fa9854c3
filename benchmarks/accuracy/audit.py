"""What the leakage audit finds in the public sets, and in copies planted among them."""

import io
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from benchmarks.harness import Figure, seconds
from benchmarks.studies import imported
from pellucid.cases import Case, CaseSet, Picture
from pellucid.data.fingerprints import fingerprint
from pellucid.methods.settings import RunSettings
from pellucid.pixels import MemoryPixels, Pixels, pixel_hash
from pellucid.study.checks import audit, check_trainable


def resaved(pixels: Pixels) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=60)
    return np.asarray(Image.open(file))


EDITS = {
    "flipped": np.fliplr,
    "turned and re-saved": lambda pixels: resaved(np.rot90(pixels)),
    "halved in size": lambda pixels: np.asarray(Image.fromarray(pixels).reduce(2)),
}


def picture(pixels: Pixels) -> Picture:
    return Picture(pixel_hash(pixels), *pixels.shape[:2], fingerprint=fingerprint(pixels))


def run() -> Iterator[Figure]:
    warwick = imported("warwick-qu")
    found = audit(warwick)
    leaked = found.test_cases_of_training_patients
    yield Figure("Warwick-QU: official test images of training patients", leaked, 79, 79, found.findings[0])

    for name, edit in EDITS.items():
        copies = [
            Case(
                f"copy of {case.key}", pictures=(picture(edit(warwick.pixels.get(case.pictures[0].pixels))),)
            )
            for case in warwick
        ]
        more = audit(replace(warwick, cases=[*warwick, *copies])).near_duplicates - found.near_duplicates
        yield Figure(f"Warwick-QU: planted copies found, {name}, %", 100 * more / len(copies))

    for name in ("warwick-qu", "ebhi/manifest.csv", "breast-usg"):
        found = audit(imported(name))
        detail = f"{found.exact_duplicates} exact, {found.duplicates_across_patients} across patients"
        yield Figure(
            f"{name}: duplicates as published", found.exact_duplicates + found.near_duplicates, detail=detail
        )

    rng = np.random.default_rng(0)
    many = [
        Case(
            str(row),
            str(row // 10 % 2),
            str(row // 10),
            (picture(rng.integers(256, size=(32, 32), dtype="u1")),),
        )
        for row in range(100_000)
    ]
    cases = CaseSet(many, [], MemoryPixels())
    yield Figure("100,000 synthetic images: audit, s", seconds(lambda: audit(cases)))
    yield Figure(
        "100,000 synthetic images: check at submission, s",
        seconds(lambda: check_trainable(cases, RunSettings())),
    )
