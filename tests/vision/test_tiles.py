import numpy as np
import pytest
import torch
from skimage.color import rgb2hed

from pellucid.errors import LimitError
from pellucid.vision.augmentation import DRAWS, Augmentation
from pellucid.vision.colour import normalise
from pellucid.vision.geometry import Layout, tile_boxes, turn
from pellucid.vision.streams import in_batches, prefetch
from pellucid.vision.tiles import cut_tiles

RNG = np.random.default_rng(0)


@pytest.fixture
def tile(tissue):
    return tissue.pixels.get(tissue[0].pictures[0].pixels)


@pytest.mark.parametrize(("height", "width", "side"), [(100, 100, 100), (101, 350, 100), (7, 500, 64)])
def test_tiles_are_square_and_cover_the_image(height, width, side):
    covered = np.zeros((height, width), bool)
    for top, left, bottom, right in tile_boxes(height, width, side):
        assert bottom - top == right - left == side
        covered[top:bottom, left:right] = True
    assert covered.all()


def test_too_many_tiles_are_refused():
    with pytest.raises(LimitError, match="Raise tile_size"):
        tile_boxes(10_000, 10_000, 32)


def test_stitching_averages_overlaps_and_leaves_skipped_tiles_empty():
    layout = Layout(2, 6, np.array([[0, 0, 2, 2], [0, 1, 2, 3]]), (1, 1))
    assert layout.stitch(np.array([2.0, 4.0])).tolist() == [[2, 3, 4, 0, 0, 0]] * 2


def test_a_position_is_hottest_inside_its_own_box():
    layout = Layout(300, 700, np.array(tile_boxes(300, 700, 256)), (4, 4))
    for position in 0, 21, 58, 95:
        heat = layout.stitch(np.eye(96)[position], None)
        top, left, bottom, right = layout.box(position)
        assert heat[top:bottom, left:right].max() == heat.max()


def test_the_eight_views_differ_and_each_can_be_undone():
    values = np.arange(18).reshape(1, 3, 3, 2)
    assert len({turn(values, view).tobytes() for view in range(8)}) == 8
    assert all(np.array_equal(turn(turn(values, view), view, back=True), values) for view in range(8))


@pytest.mark.parametrize("background", [0, 245])
def test_blank_tiles_are_skipped_but_one_always_stays(tile, background):
    image = np.full((96, 288, 3), background, np.uint8)
    assert len(cut_tiles(image, 96, 96).boxes) == 1
    image[:, 96:192] = tile
    tiles = cut_tiles(image, 96, 96)
    assert tiles.boxes.tolist() == [[0, 96, 96, 192]]
    assert np.array_equal(tiles.pixels[0], tile)


def test_a_small_image_is_mirrored_out_and_keeps_its_scale(tile):
    seen = cut_tiles(tile[:32], 96, 96).pixels[0]
    assert np.array_equal(seen[:32], tile[:32])
    assert np.array_equal(seen[32:64], tile[31::-1])


def test_deep_grey_images_fill_the_range_in_three_channels():
    seen = cut_tiles(np.array([[1000, 3000]] * 2, np.uint16), 2).pixels[0]
    assert seen[0].tolist() == [[0, 0, 0], [255, 255, 255]]


@pytest.mark.parametrize("how", ["global", "stain"])
def test_normalising_brings_two_stainings_together(tile, how):
    faded = (255 * (tile / 255) ** 0.7).astype(np.uint8)
    before = np.abs(tile.astype(float) - faded).mean()
    assert np.abs(normalise(tile, how).astype(float) - normalise(faded, how)).mean() < before / 2


@pytest.mark.parametrize("how", ["global", "stain"])
def test_a_blank_tile_passes_through(how):
    for blank in np.zeros((32, 32, 3), np.uint8), RNG.integers(235, 256, (32, 32, 3), np.uint8):
        assert np.array_equal(normalise(blank, how), blank)


def test_a_grey_image_has_no_stains_to_normalise():
    grey = RNG.integers(0, 200, (32, 32, 1), np.uint8).repeat(3, axis=2)
    assert np.array_equal(normalise(grey, "stain"), grey)


def draws(**values):
    names = ["flip", "angle", "zoom", "brightness", "haematoxylin", "eosin", "residue"]
    return np.array([[values.get(name, 0.0) for name in names]])


def test_flips_turns_and_brightness_are_what_they_say():
    image = torch.rand(1, 3, 8, 8) / 2
    assert torch.equal(Augmentation(flip=True).apply(image, draws(flip=-1)), image.flip(3))
    turned = Augmentation(rotation=180).apply(image, draws(angle=0.5))
    assert torch.allclose(turned, image.rot90(1, (2, 3)), atol=1e-5)
    assert torch.allclose(Augmentation(brightness=0.2).apply(image, draws(brightness=1)), image * 1.2)


def test_zooming_in_stretches_about_the_centre():
    ramp = torch.linspace(0, 1, 9).expand(1, 3, 9, 9)
    assert torch.allclose(
        Augmentation(zoom=0.5).apply(ramp, draws(zoom=1)), 0.5 + (ramp - 0.5) / 1.5, atol=1e-5
    )


def test_stain_jitter_scales_one_stain_as_scikit_image_measures_it():
    colour = torch.tensor([0.5, 0.3, 0.55]).view(1, 3, 1, 1)
    changed = Augmentation(stain_jitter=0.2).apply(colour, draws(haematoxylin=1))
    before, after = (rgb2hed(each.view(1, 1, 3).numpy()) for each in (colour, changed))
    assert after == pytest.approx(before * [1.2, 1, 1], abs=1e-5)


def test_an_image_is_changed_alike_in_any_batch_and_not_at_all_by_zeros():
    everything, images = Augmentation(True, 180, 0.1, 0.1, 0.1), torch.rand(3, 3, 16, 16)
    numbers = RNG.uniform(-1, 1, (3, DRAWS)) * [[1], [1], [0]]
    together = everything.apply(images, numbers)
    assert torch.allclose(together[1], everything.apply(images[1:2], numbers[1:2])[0], atol=1e-6)
    assert torch.equal(together[2], images[2])


def test_batches_are_full_and_results_return_to_their_owners():
    stacks, sizes = [(owner, RNG.random((count, 2))) for owner, count in enumerate([1, 9, 2, 1])], []
    results = list(in_batches(lambda rows: sizes.append(len(rows)) or -rows, stacks, 4))
    assert sizes == [4, 4, 4, 1]
    assert [(owner, (-rows).tolist()) for owner, rows in results] == [(o, s.tolist()) for o, s in stacks]


def test_prefetching_keeps_order_and_stays_close_behind():
    items = iter(range(1000))
    loaded = prefetch(str, items, "cuda")
    assert [next(loaded) for _ in range(3)] == ["0", "1", "2"]
    assert next(items) < 30
