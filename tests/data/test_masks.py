import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageFilter

from pellucid.data import read_mask
from pellucid.errors import InputError


def painted(region, inside, outside):
    return np.where(region[..., None], inside, outside).astype(np.uint8).squeeze()


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ([1], [0]),
        ([255], [0]),
        ([255, 255, 255], [0, 0, 0]),
        ([0, 0, 128], [0, 0, 0]),
        ([255, 255, 255, 255], [0, 0, 0, 255]),
        ([255, 0, 0, 90], [0, 0, 0, 0]),
        ([0, 0, 0, 255], [255, 255, 255, 0]),
        ([0, 255], [0, 0]),
    ],
)
def test_every_encoding_marks_the_same_region(put, region, inside, outside):
    path = put("m.png", pixels=painted(region, inside, outside)) / "m.png"
    assert_array_equal(read_mask(path, region.shape), region, strict=True)


@pytest.mark.parametrize("palette", [[0, 0, 0, 128, 0, 0], [68, 1, 84, 253, 231, 37], [0] * 6])
def test_palette_masks(tmp_path, region, palette):
    image = Image.fromarray(region.astype(np.uint8))
    image.putpalette(palette)
    image.save(tmp_path / "m.png")
    assert_array_equal(read_mask(tmp_path / "m.png", region.shape), region)


@pytest.mark.parametrize("inside", [[255], [255, 0, 0], [0, 0, 255]])
@pytest.mark.parametrize("then", ["m.jpg", "m.png"])
def test_jpeg_noise_marks_nothing_even_when_saved_again(tmp_path, region, inside, then):
    Image.fromarray(painted(region, inside, [0])).save(tmp_path / "m.jpg", quality=75)
    Image.open(tmp_path / "m.jpg").save(tmp_path / "m.png")
    assert (read_mask(tmp_path / then, region.shape) != region).sum() <= 0.04 * region.sum()


def test_soft_edges_and_probabilities_are_cut_at_half(tmp_path, region):
    soft = Image.fromarray(painted(region, [255], [0])).filter(ImageFilter.GaussianBlur(1))
    soft.save(tmp_path / "m.png")
    tifffile.imwrite(tmp_path / "m.tif", np.where(region, 0.9, 0.1).astype(np.float32))
    assert (read_mask(tmp_path / "m.png", region.shape) != region).sum() <= 0.02 * region.sum()
    assert_array_equal(read_mask(tmp_path / "m.tif", region.shape), region)


def test_every_object_of_a_label_map_counts(put):
    labels = np.kron(np.arange(48).reshape(6, 8) * 5, np.ones((8, 8))).astype(np.uint8)
    assert_array_equal(read_mask(put("m.png", pixels=labels) / "m.png", labels.shape), labels > 0)


def test_a_dicom_mask_is_not_windowed_away(dicom, region):
    path = dicom("m.dcm", region.astype(np.uint16), WindowCenter=2000, WindowWidth=400)
    assert_array_equal(read_mask(path, region.shape), region)


def test_unusable_masks_say_why(put, region, colour):
    folder = put("m.png", pixels=region)
    put("empty.png", pixels=region & False)
    put("inverted.png", pixels=~region)
    put("photo.png", pixels=colour)
    with pytest.raises(InputError, match=r"m\.png is 64 × 48 but its image is 640 × 480"):
        read_mask(folder / "m.png", (480, 640, 3))
    for name, cause in [
        ("empty", "64 × 48.*64 × 48.*empty"),
        ("inverted", "white on black"),
        ("photo", "grey levels"),
    ]:
        with pytest.raises(InputError, match=f"{name}.png.*{cause}"):
            read_mask(folder / f"{name}.png", region.shape)


@pytest.mark.parametrize(
    ("orientation", "turns", "drawn_upright"), [(6, -1, True), (6, -1, False), (3, 2, True)]
)
def test_a_mask_follows_its_turned_image(put, imported, region, orientation, turns, drawn_upright):
    upright = np.rot90(region, turns)
    folder = put("a_mask.png", pixels=upright if drawn_upright else region)
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(painted(region, [200], [50])).save(folder / "a.png", exif=exif)
    draft = imported(folder, labelled=False)
    (picture,) = draft.cases[0].pictures
    assert_array_equal(draft.cases.pixels.get(picture.mask), upright)
    assert_array_equal(draft.cases.pixels.get(picture.pixels) == 200, upright)
    assert any("fits either way" in note for note in draft.notes) == (orientation == 3)
