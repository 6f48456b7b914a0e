"""TIFF files: their many ways to store a picture, as grey or RGB with any straight alpha."""

from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from sincfit.io.rasters import check_shape, check_single, full_scale, quantised
from sincfit.support.errors import InputError


def is_tiff(file: BinaryIO) -> bool:
    start = file.read(16)
    file.seek(0)
    return bool(imagecodecs.tiff_check(start))


def read_header(file: BinaryIO) -> tuple[tuple[int, int], object]:
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        return (page.imagewidth, page.imagelength), page.tags.valueof("Orientation")


def read_tiff(file: BinaryIO) -> tuple[NDArray[Any], object]:
    with tifffile.TiffFile(file) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        page, *others = [p for p in pages if not (p.is_reduced or p.is_mask)] or pages[:1]
        # ImageJ describes a large stack with a single page.
        stacked = (tiff.imagej_metadata or {}).get("images", 1)
        check_single(max(1 + len(others), page.imagedepth, stacked))
        check_shape(page.imagelength, page.imagewidth, page.samplesperpixel)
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
        _check_last_band(pixels if is_void is None else pixels[~is_void[..., 0]], page)
        return _voided(_colours(pixels, page), is_void), page.tags.valueof("Orientation")


def write_tiff(file: BinaryIO, values: NDArray[Any]) -> None:
    channels = np.atleast_3d(values).shape[2]
    tifffile.imwrite(
        file,
        values,
        photometric="rgb" if channels > 2 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=["unassalpha"] if channels in (2, 4) else None,
        metadata=None,
    )


def _check_last_band(pixels: NDArray[Any], page: tifffile.TiffPage) -> None:
    """A second or fourth band is used as alpha, so its zeros would erase the others."""
    is_data = page.extrasamples[-1:] == (EXTRASAMPLE.UNSPECIFIED,)
    if is_data and pixels.shape[-1] in (2, 4) and not pixels[..., -1].all():
        raise InputError(
            "its last band is not marked as alpha, but its zeros would count as transparent; "
            "save that band on its own, or save the image as PNG if it is alpha"
        )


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


def _colours(pixels: NDArray[Any], page: tifffile.TiffPage) -> NDArray[Any]:
    space = page.photometric
    if space == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return _from_palette(pixels, page.colormap.T)
    pixels = _usual_depth(pixels, page.bitspersample)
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


def _usual_depth(pixels: NDArray[Any], bits: int | tuple[int, ...]) -> NDArray[Any]:
    if pixels.dtype.kind == "c":
        raise InputError("its pixels are complex numbers; save the magnitude or one part")
    if pixels.dtype == bool:
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if pixels.dtype not in (np.uint8, np.uint16):
        return pixels.astype(np.promote_types(pixels.dtype, np.float32), copy=False)
    if isinstance(bits, int) and bits < 8 * pixels.itemsize:
        return quantised(pixels, 2**bits - 1, pixels.dtype)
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


def _like(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    return values if dtype.kind == "f" else quantised(values, full_scale(dtype), dtype)
