"""Images as upright (height, width, channels) arrays: grey or RGB, then any straight alpha."""

import io
import logging
import math
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import DTypeLike, NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from sincfit.support.errors import InputError, naming
from sincfit.support.files import safe_path

MAX_PIXELS = 250_000_000
_BLOCK_VALUES = 2**20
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


def full_scale(dtype: DTypeLike) -> float:
    """The value of white."""
    dtype = np.dtype(dtype)
    return float(2 ** (8 * dtype.itemsize) - 1) if dtype.kind == "u" else 1.0


def read_image(path: Path) -> NDArray[Any]:
    """Pixels as uint8, uint16 or float32, or as float64 where a TIFF's values need it.

    The contents decide the format, not the suffix. NaN in a float TIFF is kept.
    """
    with naming(path):
        return upright(*read_stored(path))


def read_stored(path: Path) -> tuple[NDArray[Any], object]:
    """The pixels as they are stored, and the EXIF orientation."""
    with _open(path) as file, _decoding():
        pixels, orientation = _read_tiff(file) if _is_tiff(file) else _read_picture(file)
    return np.atleast_3d(pixels), orientation


def read_header(path: Path) -> tuple[tuple[int, int], object]:
    """The width and the height as they are stored, and the EXIF orientation."""
    with _open(path) as file, _decoding():
        if _is_tiff(file):
            with tifffile.TiffFile(file) as tiff:
                page = tiff.pages.first
                return (page.imagewidth, page.imagelength), page.tags.valueof("Orientation")
        with _identify(file) as image:
            return image.size, _orientation(image)


def check_image_output(path: Path, shape: tuple[int, int, int]) -> None:
    height, width, channels = shape
    with naming(path):
        form = _FORMATS.get(path.suffix.lower())
        if form is None:
            raise InputError(f"unknown image format; end the name in one of {' '.join(SUFFIXES)}")
        _check_shape(height, width, channels)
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
            values = _quantised(pixels, full_scale(dtype), stored)
    with safe_path(path) as temporary:
        temporary.write_bytes(_encoded(values, form))
    if stored == dtype:
        return None
    return (
        f"{path}: {form.name} cannot hold {dtype}, so 0 to {full_scale(dtype):g} was rescaled to "
        f"{8 * stored.itemsize} bits and any values outside were clipped; write .tif to keep them"
    )


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}); check the name") from error


def _is_tiff(file: BinaryIO) -> bool:
    start = file.read(16)
    file.seek(0)
    return bool(imagecodecs.tiff_check(start))


@contextmanager
def _decoding() -> Iterator[None]:
    """Turn decoders' failures into one error, and drop their remarks on metadata we do not use."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    loggers = [logging.getLogger(name) for name in ("imagecodecs", "tifffile")]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The decoders raise a dozen unrelated types.
        raise InputError(
            f"the image is cut off, damaged or of an unusual kind ({error}); save it again"
        ) from error
    finally:
        for logger in loggers:
            logger.removeFilter(drop)


def _check_shape(height: int, width: int, channels: int) -> None:
    if height < 1 or width < 1:
        raise InputError(f"{width}×{height} has no pixels; use a larger image")
    if height * width > MAX_PIXELS:
        limit = f"{MAX_PIXELS / 1e6:g} megapixels"
        raise InputError(f"{width}×{height} is over the limit of {limit}; use a smaller image")
    if not 1 <= channels <= 4:
        raise InputError(f"{channels} channels are not grey, RGB or RGBA; use 1 to 4 at a time")


def _check_single(count: int) -> None:
    if count > 1:
        raise InputError(f"it holds {count} pages or frames; save the one you want on its own")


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
        _check_shape(image.height, image.width, len(image.getbands()))
        if image.format != "MPO":  # A phone's JPEG carries previews after the picture.
            _check_single(getattr(image, "n_frames", 1))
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


def _read_tiff(file: BinaryIO) -> tuple[NDArray[Any], object]:
    with tifffile.TiffFile(file) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        page, *others = [p for p in pages if not (p.is_reduced or p.is_mask)] or pages[:1]
        # ImageJ describes a large stack with a single page.
        stacked = (tiff.imagej_metadata or {}).get("images", 1)
        _check_single(max(1 + len(others), page.imagedepth, stacked))
        _check_shape(page.imagelength, page.imagewidth, page.samplesperpixel)
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > tiff.filehandle.size:  # Some codecs would fill in the rest.
            raise InputError("the image is cut off; copy or save it again")
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        pixels, is_void = np.atleast_3d(pixels), None
        # tifffile's own `nodata` is 0 for the usual code of single-precision maps.
        if code := page.tags.valueof("GDAL_NODATA"):
            is_void = (pixels == float(code.replace(",", "."))).all(axis=2, keepdims=True)
        return _voided(_tiff_colours(pixels, page), is_void), page.tags.valueof("Orientation")


def _voided(pixels: NDArray[Any], is_void: NDArray[np.bool_] | None) -> NDArray[Any]:
    """A map's no-data pixels become NaN, or transparent if they are whole numbers."""
    if is_void is None or not is_void.any():
        return pixels
    if pixels.dtype.kind == "f":
        return np.where(is_void, np.nan, pixels)
    if pixels.shape[2] % 2:
        pixels = np.dstack([pixels, np.full(is_void.shape, full_scale(pixels.dtype), pixels.dtype)])
    pixels[..., -1:] *= ~is_void
    return pixels


def _tiff_colours(pixels: NDArray[Any], page: tifffile.TiffPage) -> NDArray[Any]:
    space = page.photometric
    if space == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return _from_palette(pixels, page.colormap.T)
    pixels = _tiff_depth(pixels, page.bitspersample)
    white = pixels.dtype.type(full_scale(pixels.dtype))
    if space == PHOTOMETRIC.SEPARATED and pixels.shape[2] == 4:
        light = white - pixels
        return _like(light[..., :3] * (light[..., 3:] / np.float32(white)), pixels.dtype)
    if space == PHOTOMETRIC.YCBCR and page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG):
        return pixels  # The JPEG decoder has made it RGB.
    if space not in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
        name = getattr(space, "name", space)
        raise InputError(f"its colours are stored as {name}; save it as grey or RGB")
    if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,):
        alpha = pixels[..., -1:] / np.float32(white)
        pixels[..., :-1] = _like(pixels[..., :-1] / np.where(alpha > 0, alpha, 1), pixels.dtype)
    if space == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = white - pixels[..., 0]
    return pixels


def _tiff_depth(pixels: NDArray[Any], bits: int | tuple[int, ...]) -> NDArray[Any]:
    if pixels.dtype.kind == "c":
        raise InputError("its pixels are complex numbers; save the magnitude or one part")
    if pixels.dtype == bool:
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.dtype not in (np.uint8, np.uint16):
        return pixels.astype(np.promote_types(pixels.dtype, np.float32), copy=False)
    if isinstance(bits, int) and bits < 8 * pixels.itemsize:
        return _quantised(pixels, 2**bits - 1, pixels.dtype)
    return pixels


def _from_palette(pixels: NDArray[Any], palette: NDArray[Any]) -> NDArray[Any]:
    """TIFF palettes have 16 bits, which most writers fill from 8 in one of three ways."""
    if pixels.shape[2] > 1:
        raise InputError("it has both a palette and extra channels; save it as RGBA")
    for step in (257, 256, 1):
        if palette.max() <= 255 * step and not (palette % step).any():
            palette = (palette // step).astype(np.uint8)
            break
    return palette.take(pixels[..., 0], axis=0)


def upright(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.require(pixels, requirements=["C", "W"])


def _like(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    return values if dtype.kind == "f" else _quantised(values, full_scale(dtype), dtype)


def _quantised(pixels: NDArray[Any], white: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Map 0..`white` onto an unsigned type, a few rows at a time to keep temporaries small."""
    result = np.empty(pixels.shape, dtype)
    rows = math.ceil(_BLOCK_VALUES / pixels[0].size)
    for start in range(0, len(pixels), rows):
        block = pixels[start : start + rows].astype(np.float64).clip(0, white)
        if np.isnan(block).any():
            raise InputError(f"some pixels are NaN, which {dtype} cannot hold; write a float .tif")
        result[start : start + rows] = np.rint(block * (full_scale(dtype) / white))
    return result


def _encoded(values: NDArray[Any], form: _Format) -> bytes | bytearray | memoryview:
    channels = values.shape[2]
    if channels == 1:
        values = values[..., 0]
    if form.name == "PNG":
        return imagecodecs.png_encode(values)
    buffer = io.BytesIO()
    if form.name == "TIFF":
        tifffile.imwrite(
            buffer,
            values,
            photometric="rgb" if channels > 2 else "minisblack",
            planarconfig="contig" if channels > 1 else None,
            extrasamples=["unassalpha"] if channels in (2, 4) else None,
            metadata=None,
        )
    elif form.name == "JPEG":  # Pillow's defaults would blur away much of what a fit recovers.
        Image.fromarray(values).save(buffer, form.name, quality=95, subsampling=0)
    else:
        Image.fromarray(values).save(buffer, form.name, lossless=True)
    return buffer.getbuffer()
