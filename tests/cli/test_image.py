"""`sincfit image`, and `sincfit eval` on its models."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from sincfit.io.images import read_image, write_image

SHADING = np.dstack([np.add.outer(np.arange(30), 2 * np.arange(50)) + 40 * c for c in range(3)])
SCRATCH = np.zeros((30, 50), bool)
SCRATCH[12:14, 5:45] = True


def test_a_deep_image_that_is_not_square_keeps_its_depth_and_shape(command, tmp_path):
    deep = 40_000 + 3 * SHADING
    write_image(tmp_path / "in.png", 1.0 * deep * ~SCRATCH[..., None], np.uint16)
    Image.fromarray(SCRATCH).save(tmp_path / "mask.png")
    report = command("image", "in.png", "--missing", "mask.png", "-o", "out.png", "--save", "m").out
    assert "filled 80 missing pixels" in report
    found = read_image(tmp_path / "out.png")
    assert found.dtype == np.uint16
    np.testing.assert_allclose(found, deep, atol=2)
    command("eval", "m", "-o", "large.tif", "--size", "100x90")
    assert read_image(tmp_path / "large.tif").shape == (90, 100, 3)


def test_colours_under_full_transparency_change_nothing(command, tmp_path):
    for hidden in 0, 222:
        pixels = np.dstack([SHADING, 255 * ~SCRATCH]).astype(np.uint8)
        pixels[SCRATCH, :3] = hidden
        Image.fromarray(pixels).save(tmp_path / "in.png")
        command("image", "in.png", "-o", f"{hidden}.png", "--scale", 2, "--keep-alpha")
    assert (tmp_path / "0.png").read_bytes() == (tmp_path / "222.png").read_bytes()


def test_a_jpeg_turned_by_its_tag_comes_out_upright(command, tmp_path):
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(np.rot90(SHADING).astype(np.uint8)).save(
        tmp_path / "in.jpg", exif=tags, quality=98
    )
    command("image", "in.jpg", "-o", "out.png")
    np.testing.assert_allclose(read_image(tmp_path / "out.png"), SHADING, atol=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scale", 2], "add -o OUT"),
        (["-o", "in.png"], "overwrite"),
        (["-o", "out.png", "--known", "small.png"], "mask has the shape"),
        (["-o", "out.png", "--size", "big"], "--size"),
    ],
)
def test_mistakes_get_one_line(command, tmp_path, options, message):
    Image.fromarray(SHADING.astype(np.uint8)).save(tmp_path / "in.png")
    Image.fromarray(SCRATCH[10:]).save(tmp_path / "small.png")
    result = command("image", "in.png", *options)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1


def test_an_image_that_is_filled_opaque_can_be_a_jpeg(command, tmp_path):
    Image.fromarray(np.dstack([SHADING, 255 * ~SCRATCH]).astype(np.uint8)).save(tmp_path / "in.png")
    assert "filled 80" in command("image", "in.png", "-o", "out.jpg").out
    np.testing.assert_allclose(read_image(tmp_path / "out.jpg"), SHADING, atol=4)
    assert "transparency" in command("image", "in.png", "--keep-alpha", "-o", "out.jpg").err


@pytest.mark.parametrize(("dtype", "code"), [("f4", -3.4e38), ("i2", -32768), ("u2", 65535)])
def test_the_no_data_pixels_of_a_map_are_filled(command, tmp_path, dtype, code):
    heights = np.where(SCRATCH, code, SHADING[..., 0]).astype(dtype)
    tifffile.imwrite(tmp_path / "in.tif", heights, extratags=[(42113, "s", 0, str(code), True)])
    assert "filled 80" in command("image", "in.tif", "-o", "out.tif").out
    np.testing.assert_allclose(read_image(tmp_path / "out.tif")[..., 0], SHADING[..., 0], atol=1)


def test_a_painted_copy_is_no_mask_and_a_reversed_mask_is_pointed_out(command, tmp_path):
    pixels = SHADING.astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    pixels[SCRATCH] = 255, 0, 0
    Image.fromarray(pixels).save(tmp_path / "painted.png")
    assert "not a mask" in command("image", "in.png", "--missing", "painted.png").err
    Image.fromarray(~SCRATCH).save(tmp_path / "mask.png")
    assert "round, use --known" in command("image", "in.png", "--missing", "mask.png").out
    assert "Note" not in command("image", "in.png", "--known", "mask.png").out
