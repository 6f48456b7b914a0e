"""Images as upright (height, width, channels) arrays: grey or RGB, then any straight alpha."""

import io
import struct
import threading
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import DTypeLike, NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from sincfit.io import tiff
from sincfit.io.rasters import MAX_PIXELS, check_shape, check_single, full_scale, quantised
from sincfit.io.reading import decoding, opened
from sincfit.support.errors import InputError, naming
from sincfit.support.files import safe_path

_PILLOW_LIMIT_LOCK = threading.Lock()


class _Format(NamedTuple):
    name: str
    deepest: type[np.number[Any]]
    alpha: bool
    longest_side: int = MAX_PIXELS


_JPEG = _Format("JPEG", np.uint8, alpha=False, longest_side=65_500)
_TIFF = _Format("TIFF", np.float64, alpha=True)
_FORMATS = {
    ".png": _Format("PNG", np.uint16, alpha=True, longest_side=1_000_000),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": _Format("BMP", np.uint8, alpha=False),
    ".webp": _Format("WebP", np.uint8, alpha=True, longest_side=16_383),
}
SUFFIXES = tuple(_FORMATS)


def read_image(path: Path) -> NDArray[Any]:
    """Pixels as uint8, uint16 or float32, or as float64 where a TIFF's values need it.

    The contents decide the format, not the suffix. NaN in a float TIFF is kept.
    """
    with naming(path):
        return upright(*read_stored(path))


def read_stored(path: Path) -> tuple[NDArray[Any], object]:
    """The pixels as they are stored, and the EXIF orientation."""
    with opened(path) as file, decoding("a usual kind of image"):
        pixels, orientation = tiff.read_tiff(file) if tiff.is_tiff(file) else _read_picture(file)
    return np.atleast_3d(pixels), orientation


def read_header(path: Path) -> tuple[tuple[int, int], object]:
    """The width and the height as they are stored, and the EXIF orientation."""
    with opened(path) as file, decoding("a usual kind of image"):
        if tiff.is_tiff(file):
            return tiff.read_header(file)
        with _identify(file) as image:
            return image.size, _orientation(image)


def check_image_output(path: Path, shape: tuple[int, int, int]) -> None:
    height, width, channels = shape
    with naming(path):
        form = _FORMATS.get(path.suffix.lower())
        if form is None:
            raise InputError(f"unknown image format; end the name in one of {' '.join(SUFFIXES)}")
        check_shape(height, width, channels)
        if channels in (2, 4) and not form.alpha:
            raise InputError(f"{form.name} cannot hold transparency; write .png or .tif")
        if max(height, width) > form.longest_side:
            raise InputError(
                f"{width}×{height} is over {form.name}'s limit of {form.longest_side:,} pixels "
                "a side; write .tif"
            )


def holds_alpha(path: Path) -> bool:
    return _FORMATS.get(path.suffix.lower(), _TIFF).alpha


def write_image(path: Path, pixels: NDArray[Any], dtype: DTypeLike) -> str | None:
    """Write floats in the scale of `dtype`. Returns a note if the format cannot hold that depth."""
    check_image_output(path, pixels.shape)
    form, dtype = _FORMATS[path.suffix.lower()], np.dtype(dtype)
    stored = dtype if np.can_cast(dtype, form.deepest) else np.dtype(form.deepest)
    if stored.kind == "f":
        values = np.ascontiguousarray(pixels, stored)
    else:
        with naming(path):
            if dtype.kind == "f" and np.mean(np.abs(pixels[::7, ::7]) > 2) > 0.1:
                raise InputError("most of it would be clipped to the range 0 to 1; write a .tif")
            values = quantised(pixels, full_scale(dtype), stored)
    with safe_path(path) as temporary:
        temporary.write_bytes(_encoded(values, form))
    if stored == dtype:
        return None
    return (
        f"{path}: {form.name} cannot hold {dtype}, so 0 to {full_scale(dtype):g} was rescaled to "
        f"{8 * stored.itemsize} bits and any values outside were clipped; write .tif to keep them"
    )


def _identify(file: BinaryIO) -> Image.Image:
    # Pillow's size limit is below ours and is a global, so lift it just for the header.
    with _PILLOW_LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(file, formats=("PNG", "JPEG", "BMP", "WEBP"))
        except UnidentifiedImageError as error:
            raise InputError(
                "not an image that can be read; save it as PNG, JPEG, TIFF, BMP or WebP"
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _read_picture(file: BinaryIO) -> tuple[NDArray[Any], object]:
    with _identify(file) as image:
        check_shape(image.height, image.width, len(image.getbands()))
        if image.format != "MPO":  # A phone's JPEG carries previews after the picture.
            check_single(getattr(image, "n_frames", 1))
        if image.format == "PNG":  # Pillow cuts 16-bit colour to 8 bits.
            file.seek(0)
            pixels = imagecodecs.png_decode(file.read())
        else:
            mode = "L" if image.mode in ("1", "L") else "RGB"
            mode += "A" * image.has_transparency_data
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        return pixels, _orientation(image)


def _orientation(image: Image.Image) -> object:
    # Pillow would decode a whole PNG to look for a tag after the pixels.
    if image.format == "PNG" and "exif" not in image.info:
        return None
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):  # Viewers pass over broken EXIF too.
        return None


def upright(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.require(pixels, requirements=["C", "W"])


def _encoded(values: NDArray[Any], form: _Format) -> bytes | bytearray | memoryview:
    if values.shape[2] == 1:
        values = values[..., 0]
    if form.name == "PNG":
        return imagecodecs.png_encode(values)
    buffer = io.BytesIO()
    if form.name == "TIFF":
        tiff.write_tiff(buffer, values)
    elif form.name == "JPEG":  # Pillow's defaults would blur away much of what a fit recovers.
        Image.fromarray(values).save(buffer, form.name, quality=95, subsampling=0)
    else:
        Image.fromarray(values).save(buffer, form.name, lossless=True)
    return buffer.getbuffer()
