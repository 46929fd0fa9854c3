from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.data import synthetic
from pellucid.errors import InputError
from pellucid.lesions import describe, segment
from pellucid.methods.lesion_inputs import reader as reading
from pellucid.methods.lesion_inputs.cautions import BOX_ON_MASK_RUN
from pellucid.methods.lesion_inputs.reader import LesionReader, modalities_of
from pellucid.methods.lesion_inputs.settings import LesionSettings
from pellucid.methods.lesion_inputs.view import contour_blocks
from pellucid.methods.protocol import Workspace
from pellucid.pixels import MemoryPixels
from pellucid.progress import Progress

CASES = synthetic.lesions(MemoryPixels(), patients=9).take([0, 1, 8])
PICTURE = CASES[0].pictures[0]
IMAGE = CASES.pixels.get(PICTURE.pixels)
BOX = (20, 20, 100, 110)


@pytest.fixture
def reader(tmp_path):
    return lambda **given: LesionReader(LesionSettings(**given), Workspace(ArrayCache(tmp_path)))


def one_case(*pictures):
    return replace(CASES, cases=[replace(CASES[0], pictures=pictures)])


def values(reader, cases, name="compactness"):
    return next(
        each.values for each in reader.criteria(cases, [PICTURE.modality]) if each.descriptor.name == name
    )


def test_a_missing_modality_is_nan_and_drops_no_case(reader):
    criteria = reader(descriptors="paper").criteria(CASES, modalities_of(CASES))
    assert len({each.name for each in criteria}) == 36
    for each in criteria:
        has = [any(picture.modality == each.modality for picture in case.pictures) for case in CASES]
        assert np.isfinite(each.values).all(axis=1).tolist() == has
    assert len(CASES[2].pictures) == 1
    assert not reader().left_out(CASES)


def test_a_mask_wins_over_a_box_unless_the_run_is_meant_for_boxes(reader):
    both = one_case(replace(PICTURE, box=BOX))
    assert values(reader(), both) == describe(IMAGE, CASES.pixels.get(PICTURE.mask))["compactness"]
    assert values(reader(contours="boxes"), both) == describe(IMAGE, segment(IMAGE, BOX))["compactness"]


def test_views_of_one_modality_are_averaged(reader):
    other = CASES[1].pictures[0]
    apart = [values(reader(), one_case(picture)) for picture in (PICTURE, other)]
    assert values(reader(), one_case(PICTURE, other)) == pytest.approx(np.mean(apart))


def test_the_cache_serves_a_second_job_but_not_another_spacing(reader, monkeypatch):
    first = values(reader(), one_case(PICTURE), "size")
    doubled = values(reader(), one_case(replace(PICTURE, spacing_mm=2 * PICTURE.spacing_mm)), "size")
    monkeypatch.setattr(reading, "describe", None)
    assert values(reader(), one_case(PICTURE), "size") == pytest.approx(first)
    assert doubled == pytest.approx(first + np.log(2))


def test_unmarked_and_unusable_lesions_are_left_out_with_the_reason(reader):
    line = np.zeros(IMAGE.shape, bool)
    line[5] = True
    thin = one_case(replace(PICTURE, mask=CASES.pixels.put(line)))
    assert "3 pixels thick" in reader().left_out(thin)[CASES[0].key]
    assert (
        "neither a mask nor a box" in reader().left_out(one_case(replace(PICTURE, mask=None)))[CASES[0].key]
    )
    with pytest.raises(InputError, match=CASES[0].key):
        reader().prepare(thin, Progress())


def test_an_unnamed_modality_is_a_runs_only_one_but_a_wrong_one_is_refused(reader):
    assert values(reader(), one_case(replace(PICTURE, modality=""))) == values(reader(), one_case(PICTURE))
    with pytest.raises(InputError, match="ultrasound"):
        values(reader(), one_case(replace(PICTURE, modality="ultrasound")))


@pytest.mark.parametrize(("drawn_share", "warning"), [(1.0, BOX_ON_MASK_RUN), (0.0, "")])
def test_a_box_is_drawn_and_warned_of_only_where_the_run_learned_from_masks(reader, drawn_share, warning):
    case = one_case(replace(PICTURE, mask=None, box=BOX))
    explanation = SimpleNamespace(case=case[0], evidence=reader().evidence(case))
    photo = contour_blocks(SimpleNamespace(preview=CASES.pixels.get), explanation)[0].photos[0]
    assert reader().cautions(case, drawn_share) == [warning]
    assert (photo.pixels == (0xF0, 0xE4, 0x42)).all(axis=2).sum() > 500
