import io

import numpy as np
from PIL import Image

from pellucid.data import examples, synthetic
from pellucid.data.fingerprints import fingerprint, near_duplicates
from pellucid.pixels import MemoryPixels


def test_examples_come_back_as_they_were_made_and_say_that_they_are_synthetic(tmp_path, imported):
    made = synthetic.lesions(MemoryPixels(), patients=9)
    draft = imported(examples.write_lesions(tmp_path, patients=9))
    assert draft.synthetic
    assert [(case.key, case.label, case.pictures) for case in draft.cases] == [
        (case.key, case.label, case.pictures) for case in made
    ]
    assert draft.cases.features == made.features
    assert [len(case.pictures) for case in made] == [2] * 8 + [1]


def test_wdbc(tmp_path, imported):
    draft = imported(examples.write_wdbc(tmp_path))
    assert (len(draft.cases), len(draft.cases.features), draft.synthetic) == (569, 30, False)


def test_copies_are_found_in_every_orientation_and_nothing_else_is():
    cases = synthetic.tissue(MemoryPixels(), patients=8, per_patient=2, size=96)
    originals = [cases.pixels.get(case.pictures[0].pixels)[:80] for case in cases]
    copies = []
    for number, image in enumerate(originals):
        saved = io.BytesIO()
        Image.fromarray(np.rot90(image[::-1] if number % 2 else image, number // 2)).save(
            saved, "JPEG", quality=60
        )
        copies.append(np.asarray(Image.open(saved)))
    blanks = [np.full((9, 9), 255, np.uint8)] * 2
    found = near_duplicates([fingerprint(image) for image in originals + copies + blanks])
    assert found == [(number, number + 16) for number in range(16)]
    assert near_duplicates([]) == []
