import shutil
from dataclasses import replace

import numpy as np
import pytest

from pellucid.cache import ArrayCache
from pellucid.cases import Case, CaseSet, Picture
from pellucid.errors import InputError
from pellucid.methods.imaging.encoder import Encoder, left_out
from pellucid.methods.imaging.framing import mixed_scales, scale_mismatch
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.methods.protocol import Workspace
from pellucid.pixels import MemoryPixels
from pellucid.progress import Progress


@pytest.fixture
def encoder_with(workspace, tiny):
    return lambda **given: Encoder.create(ImageSettings(**tiny | given), workspace)


def cases_of(*images, spacing_mm=None):
    pixels = MemoryPixels()
    pictures = [Picture(pixels.put(image), *image.shape[:2], spacing_mm=spacing_mm) for image in images]
    return CaseSet([Case(str(row), pictures=(each,)) for row, each in enumerate(pictures)], [], pixels)


def image_of(cases, row=0):
    return cases.pixels.get(cases[row].pictures[0].pixels)


def test_a_warm_run_needs_neither_pixels_nor_network(encoder_with, tissue, monkeypatch):
    encoder_with().prepare(tissue, Progress(), views=2)
    expected = encoder_with().pooled(tissue, 2)
    monkeypatch.delattr(Encoder, "runner")
    monkeypatch.delattr("pellucid.vision.backbone.create_backbone")
    without_pixels = replace(tissue, pixels=MemoryPixels())
    assert np.array_equal(encoder_with().pooled(without_pixels, 2), expected)
    assert len(list(encoder_with().maps(without_pixels, view=1))) == len(tissue)


def test_whatever_changes_the_features_has_its_own_cache_entry(encoder_with, tissue):
    changes = [
        {},
        {"seed": 1},
        {"image_size": 96},
        {"layer": "earlier"},
        {"normalisation": "global"},
        {"tile_size": 48},
    ]
    assert len({encoder_with(**change).pooled(tissue.take([0])).tobytes() for change in changes}) == len(
        changes
    )


def test_cached_fresh_and_reloaded_maps_agree(encoder_with, tissue, tmp_path):
    encoder = encoder_with(tile_size=48)
    cached = list(encoder.maps(tissue))[20]
    assert np.allclose(
        next(encoder.run([image_of(tissue, 20)], cached.layout)).values, cached.values, rtol=2e-3
    )
    elsewhere = Encoder.load(encoder.parts(), Workspace(ArrayCache(tmp_path)))
    assert elsewhere.pooled(tissue.take([20]))[0] == pytest.approx(cached.pooled, rel=1e-3)
    shutil.rmtree(tmp_path)
    assert next(elsewhere.maps(tissue.take([20]))).pooled == pytest.approx(cached.pooled, rel=1e-3)


def test_a_mirrored_view_comes_back_in_the_images_orientation(encoder_with, tissue):
    image, encoder = image_of(tissue), encoder_with(image_size=96)
    mirrored = next(encoder.maps(cases_of(image[:, ::-1].copy()))).values
    assert np.array_equal(next(encoder.maps(cases_of(image), view=1)).values, mirrored[:, :, ::-1])


def test_a_large_image_pools_its_tiles_without_the_blank_ones(encoder_with, tissue):
    first, second, encoder = image_of(tissue), image_of(tissue, 5), encoder_with(tile_size=96)
    large = cases_of(np.hstack([first, np.full_like(first, 250), second]))
    maps = next(encoder.maps(large))
    assert maps.pooled == pytest.approx(encoder.pooled(cases_of(first, second)).mean(axis=0), rel=1e-3)
    heat = maps.layout.stitch(np.ones(len(maps.positions)), None)
    assert heat[0, [50, 150, 250]].tolist() == [1, 0, 1]


def test_a_stated_scale_sets_the_tiles_by_each_images_pixel_size(encoder_with, tissue):
    framing = encoder_with(microns_per_pixel=1).framing
    fine, coarse = (cases_of(image_of(tissue), spacing_mm=spacing)[0] for spacing in (0.0005, 0.002))
    assert [framing.side(case.pictures[0]) for case in (fine, coarse)] == [128, 32]
    assert framing.scale(fine) == framing.scale(coarse) == 1
    assert encoder_with().framing.scale(coarse) == 3  # 96 pixels of 2 µm, shrunk to 64


def test_only_clear_differences_of_scale_are_flagged():
    assert "2 µm per pixel here" in scale_mismatch(2, [0.9, 1, 1.1])
    assert not any(
        [scale_mismatch(1.2, [0.9, 1, 1.1]), scale_mismatch(None, [1, 1, 1]), scale_mismatch(2, [])]
    )
    assert mixed_scales([0.5, 1, 2])
    assert not mixed_scales([0.9, 1, 1.1])


def test_cases_that_cannot_be_read_are_named(tissue):
    unsized = cases_of(image_of(tissue))
    assert "no image" in left_out(ImageSettings(), replace(unsized, cases=[Case("row")]))["row"]
    assert "no pixel size" in left_out(ImageSettings(microns_per_pixel=1), unsized)["0"]
    with pytest.raises(InputError, match="Set image_microns_per_pixel"):
        ImageSettings(microns_per_pixel=1).check_cases(unsized)
    with pytest.raises(InputError, match="modality 'MRI'"):
        ImageSettings(modality="MRI").check_cases(unsized)


def test_a_parent_without_a_network_is_refused(workspace):
    with pytest.raises(InputError, match="no network to start from"):
        Encoder.create(ImageSettings(), workspace, {"capacity": b""})
