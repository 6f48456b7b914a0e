"""The pixels of a posed image, the way up that its camera was found for. Sizes are (w, h)."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sincfit.io import images
from sincfit.io.rasters import full_scale
from sincfit.support.arrays import Mask
from sincfit.support.errors import InputError, naming

Size = tuple[int, int]


class Header(NamedTuple):
    size: Size
    """As stored, before any turn."""
    orientation: object

    def matched(self, stated: Size | None) -> Size:
        """The image's size, either as stored or as its EXIF tag turns it, to suit `stated`.

        Some programs that find poses obey the tag and some do not. Only the shape tells which.
        """
        sizes = [self.size]
        if self.orientation in range(2, 9):
            sizes.append(self.size[::-1] if self.orientation in range(5, 9) else self.size)
        if stated:
            exact = [size for size in sizes if size == stated]
            sizes = exact or [size for size in sizes if _is_scaled_copy(size, stated)]
            if not sizes:
                raise InputError(
                    f"it is {self.size[0]}×{self.size[1]}, which is not the shape of "
                    f"{stated[0]}×{stated[1]}; use the images that the poses were found for"
                )
        if len(sizes) > 1:
            raise InputError(
                "its EXIF tag turns it, and w and h do not show whether the pose is for the "
                "turned image; remove the tag (exiftool -Orientation=) if COLMAP found the "
                "poses, or else save the image upright"
            )
        return sizes[0]


def read_header(path: Path) -> Header:
    return Header(*images.read_header(path))


def read_rgba(path: Path, stated: Size, size: Size) -> NDArray[np.uint8]:
    """Straight RGBA of an image of the `stated` shape, averaged down to `size`."""
    pixels = _read_matched(path, stated)
    white = full_scale(pixels.dtype)
    rgba = np.full((*pixels.shape[:2], 4), white, pixels.dtype)
    has_alpha = pixels.shape[2] % 2 == 0
    rgba[..., :3] = pixels[..., :-1] if has_alpha else pixels
    if has_alpha:
        rgba[..., 3] = pixels[..., -1]
    if rgba.shape[1::-1] != size:
        opacity = rgba[..., 3] / np.float32(white)
        cover = _area_means(opacity, size)
        sums = np.dstack([_area_means(rgba[..., c] * opacity, size) for c in range(3)])
        rgba = np.dstack([sums / np.where(cover > 0, cover, 1)[..., None], cover * white])
    if rgba.dtype != np.uint8:
        rgba = np.rint(rgba * np.float32(255 / white)).astype(np.uint8)
    if has_alpha:
        rgba[rgba[..., 3] == 0] = 0
    return rgba


def read_mask(path: Path, stated: Size, size: Size) -> Mask:
    """True for the pixels of a grid of `size` that cover no black or transparent part."""
    pixels = _read_matched(path, stated)
    if pixels.shape[2] % 2:
        level = pixels.max(axis=2)
    else:
        level = np.minimum(pixels[..., :-1].max(axis=2), pixels[..., -1])
    # Half of the mask's own white suits 0 and 1 as well as 0 and 255 with JPEG's ripples.
    is_black = level <= level.max() / 2
    return np.asarray(_area_means(is_black, size) == 0)


def _read_matched(path: Path, stated: Size) -> NDArray[Any]:
    with naming(path):
        header = read_header(path)
        is_turned = header.matched(stated) != header.size
        pixels, _ = images.read_stored(path)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels).clip(0, 1)
    return images.upright(pixels, header.orientation if is_turned else None)


def _is_scaled_copy(size: Size, other: Size) -> bool:
    """Whether one scale gives both sides of the smaller size to within a pixel."""
    (width, height), (full_width, full_height) = sorted([size, other])
    return abs(width * full_height - height * full_width) < full_width + full_height


def _area_means(values: NDArray[Any], size: Size) -> NDArray[np.float32]:
    rows = _overlaps(values.shape[0], size[1]) @ values
    return np.ascontiguousarray((_overlaps(values.shape[1], size[0]) @ rows.T).T)


def _overlaps(old: int, new: int) -> "sparse.csr_array[np.float32, tuple[int, int]]":
    """The share of each of `new` cells that each of `old` cells on the same span fills."""
    edges = np.union1d(np.arange(old + 1) * new, np.arange(new + 1) * old)
    shares = (np.diff(edges) / old).astype(np.float32)
    return sparse.csr_array((shares, (edges[:-1] // old, edges[:-1] // new)), shape=(new, old))
