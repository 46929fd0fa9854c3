import itertools

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from pellucid.errors import InputError
from pellucid.lesions import segment
from pellucid.lesions.boxes import bounding_box, loose_box
from pellucid.lesions.level_set import evolve
from pellucid.lesions.rays import expected_steps

ROWS, COLUMNS = np.indices((150, 190))
PLACE = (COLUMNS - 95) / 1.3 + 1j * (ROWS - 75)
LOBED = abs(PLACE) < 34 * (1 + 0.2 * np.cos(5 * np.angle(PLACE)))


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def picture(mask, contrast, seed=0):
    noise = np.random.default_rng(seed).normal(0, 12, mask.shape)
    return (120 + contrast * ndimage.gaussian_filter(mask.astype(float), 1) + noise).astype(np.uint8)


@pytest.mark.parametrize("contrast", [60, -60])
@pytest.mark.parametrize("slack", [0, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_bright_and_dark_lesions_are_found_from_tight_and_loose_boxes(contrast, slack, seed):
    box = loose_box(LOBED, slack, np.random.default_rng(seed))
    assert dice(segment(picture(LOBED, contrast, seed), box), LOBED) > 0.96


def test_inversion_depth_and_colour_give_the_same_mask():
    grey, box = picture(LOBED, 60), (20, 30, 125, 160)
    for same in (255 - grey, grey.astype(np.uint16) * 200, np.dstack([grey] * 3)):
        assert dice(segment(same, box), segment(grey, box)) > 0.998


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("box", [(0, 0, 150, 190), (0, 0, 4, 4), (140, 0, 150, 190), (30, 30, 90, 100)])
@pytest.mark.parametrize("grey", [np.zeros((150, 190)), np.full((150, 190), 9), picture(LOBED, 0)])
def test_without_a_lesion_the_mask_is_one_solid_part_inside_the_box(grey, box):
    mask = segment(grey, box)
    inside = mask[box[0] : box[2], box[1] : box[3]]
    assert ndimage.label(mask, np.ones((3, 3)))[1] == 1
    assert inside.sum() == mask.sum() > inside.size / 4


@pytest.mark.parametrize(
    ("box", "message"),
    [((50, 50, 20, 90), "under 4"), ((-1, 0, 40, 40), "leaves"), ((0, 0, 40, 191), "190 columns")],
)
def test_a_bad_box_is_refused(box, message):
    with pytest.raises(InputError, match=message):
        segment(picture(LOBED, 60), box)


def test_the_gourd_keeps_its_waist(real_data):
    grey = np.array(Image.open(real_data / "oracles" / "gourd.bmp").convert("L"))
    smooth = ndimage.gaussian_filter(grey.astype(float), 1)
    gourd = abs(smooth - np.median(smooth)) > abs(smooth - np.median(smooth)).max() / 2
    assert dice(segment(grey, loose_box(gourd, 0.2, np.random.default_rng(0))), gourd) > 0.9


def test_a_loose_box_holds_the_lesion_and_stays_on_the_image():
    tight = np.array(bounding_box(LOBED))
    rng = np.random.default_rng(0)
    pushed = (np.array([loose_box(LOBED, 0.3, rng) for _ in range(200)]) - tight) * [-1, -1, 1, 1]
    shares = pushed / np.tile(tight[2:] - tight[:2], 2)
    assert (shares.min(), shares.mean(), shares.max()) == pytest.approx((0, 0.15, 0.3), abs=0.01)
    assert loose_box(np.ones((9, 9), bool), 0.3, rng) == (0, 0, 9, 9)


def test_the_level_set_turns_a_step_into_a_distance_function_without_moving_it():
    disc = np.hypot(*(np.indices((60, 60)) - 29.5)) < 18
    start = np.where(disc, 2, -2).astype(np.float32)
    phi = evolve(start, np.ones_like(start), np.zeros_like(start), 0.0, 100)
    assert np.hypot(*np.gradient(phi))[abs(phi) < 0.7] == pytest.approx(1, abs=0.1)
    assert dice(phi > 0, disc) > 0.98


def test_the_level_set_follows_its_force_until_an_edge_stops_it():
    radius = np.hypot(*(np.indices((60, 60)) - 29.5))
    edges = (1 / (1 + 200 * np.exp(-((radius - 20) ** 2) / 2))).astype(np.float32)
    phi = evolve(np.where(radius < 8, 2, -2).astype(np.float32), edges, 1.5 * edges, 3.0, 300)
    assert dice(phi > 0, radius < 20) > 0.96


def test_expected_steps_match_a_sum_over_every_closed_contour():
    scores = np.random.default_rng(0).normal(size=(8, 3))
    stiffness = np.array([1, 0.6, 0.3])
    contours = np.array(list(itertools.product(range(3), repeat=8)))
    smoothness = stiffness[abs(contours - np.roll(contours, 1, axis=1))].prod(axis=1)
    weights = np.exp(scores[np.arange(8), contours].sum(axis=1)) * smoothness
    assert expected_steps(scores, stiffness) == pytest.approx(weights @ contours / weights.sum(), abs=0.005)
