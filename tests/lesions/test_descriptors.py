import numpy as np
import pytest
from scipy import ndimage

from pellucid.errors import InputError
from pellucid.lesions import describe
from pellucid.lesions.catalogue import DESCRIPTORS, PAPER_DESCRIPTORS

ROWS, COLUMNS = np.indices((160, 140))
RADIUS = np.hypot(ROWS - 55, COLUMNS - 70)
MASK = RADIUS < 25
PLAIN = np.where(MASK, 50.0, 120.0) + np.random.default_rng(0).normal(0, 4, MASK.shape)
BEHIND = (ROWS > 55) & (abs(COLUMNS - 70) < 25) & ~MASK
SPOKES = 30 * np.cos(24 * np.arctan2(ROWS - 55, COLUMNS - 70))


def test_every_descriptor_has_its_stated_length():
    found = describe(PLAIN, MASK, 0.1)
    assert {name: len(values) for name, values in found.items()} == {d.name: d.length for d in DESCRIPTORS}
    assert len(PAPER_DESCRIPTORS) == 18


@pytest.mark.parametrize(
    ("name", "image", "change"),
    [
        ("posterior features", PLAIN + 50 * BEHIND, 0.2),
        ("posterior features", PLAIN - 50 * BEHIND, -0.5),
        ("halo", PLAIN + 60 * (~MASK & (RADIUS < 33)), 0.2),
        ("bright specks", PLAIN + 90 * (RADIUS < 1.5), 1),
        ("margin sharpness", ndimage.gaussian_filter(PLAIN, 5), -0.5),
        ("spiculation", PLAIN + SPOKES * ~MASK, 0.05),
        ("contrast with surroundings", 170 - PLAIN, 1),
        ("heterogeneity", PLAIN + 25 * MASK * np.sin(COLUMNS / 4), 1),
    ],
)
def test_each_birads_sign_moves_its_descriptor_the_right_way(name, image, change):
    assert (describe(image, MASK)[name][0] - describe(PLAIN, MASK)[name][0]) / change > 1


def test_gain_bit_depth_and_colour_change_nothing():
    grey = PLAIN.round().astype(np.uint8)
    first = describe(grey, MASK, 0.1)
    for image in (grey.astype(np.uint16) * 16 + 1000, np.dstack([grey] * 3)):
        for name, values in describe(image, MASK, 0.1).items():
            assert values == pytest.approx(first[name], rel=0.02, abs=0.02), name


def test_a_lesion_at_the_bottom_edge_has_unknown_posterior_features():
    found = describe(PLAIN[:75], MASK[:75], 0.1)
    assert np.isnan(found.pop("posterior features")).all()
    assert all(np.isfinite(values).all() for values in found.values())


def test_stray_pixels_and_holes_do_not_change_the_shape():
    untidy = MASK.copy()
    untidy[150, 5], untidy[55, 70] = True, False
    assert describe(PLAIN, untidy)["GFD"] == pytest.approx(describe(PLAIN, MASK)["GFD"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:3, :3], np.s_[40:43, :], np.s_[-4:, -4:]])
def test_extreme_masks_are_described(part):
    mask = np.zeros_like(MASK)
    mask[part] = True
    found = describe(PLAIN, mask)
    assert all(np.isfinite(found[descriptor.name]).all() for descriptor in PAPER_DESCRIPTORS)


@pytest.mark.parametrize(
    ("image", "mask", "message"),
    [
        (PLAIN, MASK[1:], "Export the mask at the image's size"),
        (PLAIN, MASK & False, "empty"),
        (PLAIN, ROWS == 9, "3 pixels thick"),
        (np.where(RADIUS < 2, np.nan, PLAIN), MASK, "not finite"),
        (np.zeros((160, 140, 5)), MASK, "neither grey nor RGB"),
    ],
)
def test_bad_input_is_refused_with_the_reason(image, mask, message):
    with pytest.raises(InputError, match=message):
        describe(image, mask)
