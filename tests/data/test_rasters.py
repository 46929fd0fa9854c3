import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from pellucid.data import read_image
from pellucid.errors import InputError, LimitError


@pytest.mark.parametrize("name", ["a.png", "a.PNG", "a.bmp", "a.Tif", "a.ppm", "a.webp", "a.jp2"])
def test_lossless_formats_give_the_same_pixels(tmp_path, colour, name):
    Image.fromarray(colour).save(tmp_path / name, lossless=True)
    assert_array_equal(read_image(tmp_path / name), colour, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.bmp", "a.tiff"])
def test_grey_stays_grey(tmp_path, colour, name):
    Image.fromarray(colour[..., 2]).save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), colour[..., 2], strict=True)


@pytest.mark.parametrize("options", [{"compression": "lzw"}, {"tile": (16, 16)}, {"bigtiff": True}])
def test_tiff_layouts(tmp_path, colour, options):
    tifffile.imwrite(tmp_path / "a.tif", colour, **options)
    assert_array_equal(read_image(tmp_path / "a.tif"), colour, strict=True)


def test_tiff_with_a_plane_for_each_colour(tmp_path, colour):
    tifffile.imwrite(
        tmp_path / "a.tif", np.moveaxis(colour, 2, 0), photometric="rgb", planarconfig="separate"
    )
    assert_array_equal(read_image(tmp_path / "a.tif"), colour)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "RGB"), ("a.webp", "RGB"), ("a.jpg", "CMYK"), ("a.tif", "CMYK"), ("a.tif", "YCbCr")],
)
def test_lossy_formats_and_other_colour_spaces_come_close(tmp_path, colour, name, mode):
    Image.fromarray(colour).convert(mode).save(tmp_path / name)
    assert np.abs(read_image(tmp_path / name) - colour.astype(int)).mean() < 3


def test_tiff_with_jpeg_tiles(tmp_path, colour):
    tifffile.imwrite(tmp_path / "a.tif", colour, compression="jpeg", tile=(16, 16))
    assert np.abs(read_image(tmp_path / "a.tif") - colour.astype(int)).mean() < 3


@pytest.mark.parametrize("top", [4095, 65535])
@pytest.mark.parametrize("shape", [(6, 5), (6, 5, 3)])
@pytest.mark.parametrize("kind", ["png", "tif", "big-endian.tif", "pnm", "jp2"])
def test_deep_images_keep_every_value(tmp_path, top, shape, kind):
    deep = np.random.default_rng(0).integers(0, top, shape, np.uint16)
    path = tmp_path / f"a.{kind}"
    if kind == "pnm":
        path.write_bytes(b"P%d 5 6 65535\n" % (3 + deep.ndim) + deep.astype(">u2").tobytes())
    elif kind.endswith("tif"):
        tifffile.imwrite(path, deep, byteorder="<" if kind == "tif" else ">")
    else:
        path.write_bytes(imagecodecs.png_encode(deep) if kind == "png" else imagecodecs.jpeg2k_encode(deep))
    assert_array_equal(read_image(path), deep, strict=True)


def test_floats_keep_their_range_and_gaps_are_dark(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.float32([[-1000.5, 0.25], [np.nan, 3e4]]))
    assert read_image(tmp_path / "a.tif").tolist() == [[-1000.5, 0.25], [-1000.5, 3e4]]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
def test_transparency_lies_on_white(tmp_path, name):
    pixels = np.uint8([[[10, 20, 30, 255], [10, 20, 30, 0], [0, 0, 255, 51]]])
    Image.fromarray(pixels).save(tmp_path / name, lossless=True)
    assert read_image(tmp_path / name).tolist() == [[[10, 20, 30], [255, 255, 255], [204, 204, 255]]]


def test_premultiplied_transparency(tmp_path):
    pixels = np.uint8([[[0, 0, 51, 51], [9, 9, 9, 255]]])
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert read_image(tmp_path / "a.tif").tolist() == [[[204, 204, 255], [9, 9, 9]]]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp", "a.gif"])
def test_a_palette_gives_its_colours(tmp_path, colour, name):
    indexed = Image.fromarray(colour).quantize(16)
    indexed.save(tmp_path / name)
    assert_array_equal(read_image(tmp_path / name), np.asarray(indexed.convert("RGB")))


def test_tiff_in_which_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint8([[0, 200]]), photometric="miniswhite")
    assert read_image(tmp_path / "a.tif").tolist() == [[255, 55]]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "RGB"), ("a.png", "RGB"), ("a.tif", "RGB"), ("a.tif", "P")]
)
def test_exif_orientation_is_applied_once(tmp_path, colour, orientation, name, mode):
    stored = Image.fromarray(colour).convert(mode)
    stored.getexif()[274] = orientation
    stored.save(tmp_path / name, exif=stored.getexif())
    expected = np.asarray(ImageOps.exif_transpose(stored).convert("RGB"), int)
    assert np.abs(read_image(tmp_path / name) - expected).mean() < 3


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}},
    ],
)
def test_a_calibrated_tiff_states_its_pixel_size(tmp_path, colour, imported, options):
    tifffile.imwrite(tmp_path / "a.tif", colour, **options)
    tifffile.imwrite(tmp_path / "printed.tif", colour, resolution=(300, 300), resolutionunit="inch")
    cases = imported(tmp_path, labelled=False).cases
    assert [case.pictures[0].spacing_mm for case in cases] == [pytest.approx(0.0005), None]


@pytest.mark.parametrize("kind", ["extension", "aperio", "sub-pyramid", "pyramid"])
def test_a_whole_slide_is_refused(tmp_path, kind):
    path = tmp_path / ("slide.SVS" if kind == "extension" else "slide.tif")
    full = np.zeros((512, 512, 3), np.uint8)
    description = "Aperio Image Library v12\n512x512" if kind == "aperio" else None
    with tifffile.TiffWriter(path) as writer:
        levels = 1 if kind == "sub-pyramid" else None
        writer.write(full, tile=(64, 64), description=description, subifds=levels, metadata=None)
        if "pyramid" in kind:
            writer.write(full[::4, ::4], tile=(64, 64), subfiletype=1, metadata=None)
    with pytest.raises(InputError, match=r"slide\.\w+ is a whole slide. Export regions"):
        read_image(path)


def test_a_thumbnail_that_comes_first_is_not_the_image(tmp_path, colour):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(colour[::7, ::5])
        writer.write(colour)
    assert_array_equal(read_image(tmp_path / "a.tif"), colour)


def test_a_stack_is_not_cut_to_its_first_page(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 8, 8), np.uint8), photometric="minisblack")
    with pytest.raises(InputError, match=r"a\.tif holds several"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.tif", "a.webp", "a.ppm"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_truncated_file_is_named(put, name, share):
    path = put(name) / name
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=f"{name} is (damaged|an empty file)"):
        read_image(path)


@pytest.mark.parametrize("side", [20_001, 1_000_000])
def test_too_many_pixels_are_refused_from_the_header(put, side):
    path = put("a.png") / "a.png"
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(LimitError, match="400 megapixels"):
        read_image(path)
