import tracemalloc

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from sincfit.io import rasters
from sincfit.io.images import SUFFIXES, check_image_output, read_image, write_image
from sincfit.io.rasters import full_scale
from sincfit.support.errors import InputError


def noise(channels=3, dtype=np.uint8, size=(5, 7)):
    values = np.random.default_rng(0).uniform(0.1, 1, (*size, channels))
    return (values * full_scale(dtype)).astype(dtype)


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("size", [(5, 7), (1, 1), (3, 4)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", "u1"), (".PNG", "u2"), (".tif", "u1"), (".tiff", "u2"), (".tif", "f4")],
)
def test_round_trip(tmp_path, suffix, dtype, channels, size):
    path, pixels = tmp_path / f"a{suffix}", noise(channels, dtype, size)
    assert write_image(path, pixels.astype(float), dtype) is None
    same(read_image(path), pixels)


@pytest.mark.parametrize(
    ("suffix", "channels", "error"),
    [(".bmp", 1, 0), (".bmp", 3, 0), (".webp", 4, 0), (".jpg", 1, 8), (".jpeg", 3, 20)],
)
def test_round_trip_in_eight_bit_formats(tmp_path, suffix, channels, error):
    path, pixels = tmp_path / f"a{suffix}", noise(channels).astype(float)
    assert write_image(path, pixels, np.uint8) is None
    assert_allclose(read_image(path), pixels, atol=error)
    assert read_image(path).flags.writeable


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(noise()).save(path, exif=exif)
    with Image.open(path) as image:
        same(read_image(path), np.asarray(ImageOps.exif_transpose(image)))
    assert read_image(path).shape == ((7, 5, 3) if orientation > 4 else (5, 7, 3))


@pytest.mark.parametrize("exif", [b"nonsense", b"II*\0", b"II*\0\x08\0\0\0\x05\0"])
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_broken_exif_is_ignored(tmp_path, suffix, exif):
    Image.fromarray(noise()).save(path := tmp_path / f"a{suffix}", exif=b"Exif\0\0" + exif)
    assert read_image(path).shape == (5, 7, 3)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
def test_palette_and_one_bit(tmp_path, suffix):
    path, palette = tmp_path / f"a{suffix}", Image.fromarray(noise()).quantize(8)
    palette.save(path)
    same(read_image(path), np.asarray(palette.convert("RGB")))
    Image.fromarray(np.array([[True, False]])).save(path)
    same(read_image(path), np.uint8([[[255], [0]]]))


def test_palette_with_transparency(tmp_path):
    image = Image.fromarray(np.uint8([[0, 1]]))
    image.putpalette([10, 20, 30, 40, 50, 60])
    image.save(path := tmp_path / "a.png", transparency=bytes([7, 255]))
    same(read_image(path), np.uint8([[[10, 20, 30, 7], [40, 50, 60, 255]]]))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk(tmp_path, suffix):
    Image.new("CMYK", (8, 8), (0, 255, 155, 51)).save(path := tmp_path / f"a{suffix}")
    assert_allclose(read_image(path)[0, 0], [204, 0, 80], atol=2)


def test_contents_decide_the_format_and_a_phone_jpeg_is_its_first_picture(tmp_path):
    first, second = (Image.new("RGB", (8, 4), (grey,) * 3) for grey in (200, 50))
    first.save(path := tmp_path / "a.png", "MPO", save_all=True, append_images=[second])
    same(read_image(path), np.full((4, 8, 3), 200, np.uint8))


RGB, GREY = noise(3, np.uint16), noise(1)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (np.moveaxis(RGB, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (RGB, {"byteorder": ">", "compression": "lzw", "tile": (16, 16)}, RGB),
        (np.full((8, 8, 3), 90, "u1"), {"compression": "jpeg"}, np.full((8, 8, 3), 90, "u1")),
        (GREY[..., 0], {"photometric": "miniswhite"}, 255 - GREY),
        (GREY[np.newaxis, ..., 0], {"bigtiff": True}, GREY),
        (np.array([[True, False]]), {"photometric": "miniswhite"}, np.uint8([[[0], [255]]])),
        (np.int16([[-1000, 3000]]), {}, np.float32([[[-1000], [3000]]])),
        (np.uint32([[2**32 - 1, 1]]), {}, np.float64([[[2**32 - 1], [1]]])),
        (np.float64([[0.1, np.nan]]), {}, np.float64([[[0.1], [np.nan]]])),
        (np.uint16([[0, 4095]]), {"bitspersample": 12}, np.uint16([[[0], [65535]]])),
        (
            np.uint8([[[10, 20, 51, 51], [0, 0, 0, 0]]]),
            {"photometric": "rgb", "extrasamples": ["assocalpha"]},
            np.uint8([[[50, 100, 255, 51], [0, 0, 0, 0]]]),
        ),
    ],
)
def test_kinds_of_tiff(tmp_path, stored, options, expected):
    tifffile.imwrite(path := tmp_path / "a.tif", stored, **options)
    same(read_image(path), expected)


def test_a_thumbnail_is_not_a_page(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", RGB)
    tifffile.imwrite(path, RGB[::2, ::2], append=True, subfiletype=1)
    same(read_image(path), RGB)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".webp"])
def test_stacks_and_animations_are_refused(tmp_path, suffix):
    first, second = Image.fromarray(noise()), Image.fromarray(255 - noise())
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=[second])
    with pytest.raises(InputError, match="2 pages or frames"):
        read_image(path)


@pytest.mark.parametrize("kept", [0, 0.002, 0.01, 0.5, 0.95])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_cut_off_files_are_refused_quietly(tmp_path, suffix, kept, caplog):
    write_image(path := tmp_path / f"cut{suffix}", noise(size=(40, 40)), np.uint8)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\{suffix}: .*(cut off|not an image|empty)"):
        read_image(path)
    assert not caplog.records


def test_missing_and_foreign_files(tmp_path):
    with pytest.raises(InputError, match=r"a\.png: cannot read it \(No such file"):
        read_image(path := tmp_path / "a.png")
    path.write_text("time,value\n0,1\n")
    with pytest.raises(InputError, match=r"a\.png: not an image"):
        read_image(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_our_size_limit_applies_and_before_decoding(tmp_path, suffix, monkeypatch):
    write_image(path := tmp_path / f"a{suffix}", noise(), np.uint8)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4)
    assert read_image(path).shape == (5, 7, 3)
    assert Image.MAX_IMAGE_PIXELS == 4
    monkeypatch.setattr(rasters, "MAX_PIXELS", 34)
    monkeypatch.setattr(imagecodecs, "png_decode", None)
    monkeypatch.setattr(tifffile.TiffPage, "asarray", None)
    with pytest.raises(InputError, match="7×5 is over the limit"):
        read_image(path)


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("a.gif", (5, 7, 3), "unknown image format"),
        ("a.jpg", (5, 7, 4), "transparency"),
        ("a.bmp", (5, 7, 2), "transparency"),
        ("a.jpg", (5, 70_000, 3), "65,500"),
        ("a.webp", (20_000, 5, 3), "16,383"),
        ("a.tif", (20_000, 20_000, 1), "250 megapixels"),
        ("a.png", (5, 7, 5), "5 channels"),
        ("a.png", (0, 7, 3), "no pixels"),
    ],
)
def test_outputs_that_cannot_be_written(tmp_path, name, shape, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        check_image_output(tmp_path / name, shape)


@pytest.mark.parametrize(
    ("name", "dtype", "values", "expected", "note"),
    [
        ("a.png", "u1", [-3, 1.4, 1.6, 300], np.uint8([0, 1, 2, 255]), None),
        ("a.tif", "f8", [-3, 0.1], np.float64([-3, 0.1]), None),
        ("a.bmp", "u2", [0, 40_000, 65_535], np.uint8([0, 156, 255]), "8 bits"),
        ("a.png", "f4", [-1, 0.2, 2], np.uint16([0, 13_107, 65_535]), "16 bits"),
    ],
)
def test_rounding_clipping_and_rescaling(tmp_path, name, dtype, values, expected, note):
    said = write_image(tmp_path / name, np.reshape(values, (1, -1, 1)), dtype)
    assert note in said if note else said is None
    same(read_image(tmp_path / name).ravel(), expected)


def test_nan_is_not_written_as_black(tmp_path):
    with pytest.raises(InputError, match=r"a\.png: some pixels are NaN"):
        write_image(tmp_path / "a.png", np.full((1, 1, 1), np.nan), np.uint8)
    assert not list(tmp_path.iterdir())


def test_writing_makes_no_full_size_float_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(rasters, "_BLOCK_VALUES", 2**12)
    pixels = noise(size=(400, 400)).astype(np.float32)
    tracemalloc.start()
    write_image(tmp_path / "a.png", pixels, np.uint8)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pixels.nbytes
    assert_array_equal(read_image(tmp_path / "a.png"), pixels)


@pytest.mark.parametrize(("bands", "space"), [(2, "minisblack"), (4, "minisblack"), (4, "rgb")])
def test_zeros_in_a_band_of_data_do_not_pass_for_alpha(tmp_path, bands, space):
    pixels = np.full((5, 6, bands), 900, np.uint16)
    extra = ["unspecified"] * (1 if space == "rgb" else bands - 1)
    options = {"photometric": space, "planarconfig": "contig", "extrasamples": extra}
    tifffile.imwrite(path := tmp_path / "a.tif", pixels, **options)
    same(read_image(path), pixels)
    pixels[0, 0, -1] = 0
    tifffile.imwrite(path, pixels, **options)
    with pytest.raises(InputError, match="last band is not marked as alpha"):
        read_image(path)
