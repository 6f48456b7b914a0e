"""The training views' pixels in memory, and random batches of their rays."""

import math
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sincfit.core.splines import Singles
from sincfit.io.scenes import View
from sincfit.support.arrays import Ints
from sincfit.support.errors import InputError

MOST_PIXELS, USUAL_SIDE = 400_000_000, 1000


def usual_downscale(views: Sequence[View]) -> int:
    """No lattice that fits in memory holds the detail of larger images."""
    areas = [view.camera.width * view.camera.height for view in views]
    most = min(USUAL_SIDE**2 / float(np.median(areas)), MOST_PIXELS / 4 / sum(areas))
    return math.ceil(1 / math.sqrt(most))


class Pixels:
    def __init__(self, views: Sequence[View], downscale: int) -> None:
        self.cameras = tuple(view.camera.reduced(downscale) for view in views)
        self._starts = np.cumsum([0, *(each.width * each.height for each in self.cameras)])
        if self._starts[-1] > MOST_PIXELS:
            raise InputError(f"the views have over {MOST_PIXELS:,} pixels; downscale them more")
        self._rgba = np.empty((self._starts[-1], 4), np.uint8)
        self._usable = np.ones(len(self._rgba), bool)
        for view, first, last in zip(views, self._starts, self._starts[1:], strict=False):
            self._rgba[first:last] = view.pixels(downscale).reshape(-1, 4)
            if (usable := view.usable(downscale)) is not None:
                self._usable[first:last] = usable.ravel()
        if not np.any(self._rgba[:, 3], where=self._usable):
            raise InputError("every pixel is transparent or masked, so there is nothing to learn")
        self.has_alpha = bool(np.any(self._rgba[:, 3] < 128, where=self._usable))
        # Views with one lens share its directions.
        lenses = {camera.lens: camera for camera in self.cameras}
        tables = [camera.local_directions().reshape(-1, 3) for camera in lenses.values()]
        starts = dict(zip(lenses, np.cumsum([0, *map(len, tables)]), strict=False))
        self._directions = np.concatenate(tables)
        self._shifts = np.array([starts[each.lens] for each in self.cameras]) - self._starts[:-1]
        self._rotations = np.array([each.rotation for each in self.cameras], np.float32)

    @property
    def checksum(self) -> int:
        poses = repr([camera.settings() for camera in self.cameras]).encode()
        return zlib.crc32(self._usable.data, zlib.crc32(self._rgba.data, zlib.crc32(poses)))

    def image(self, view: int) -> NDArray[np.uint8]:
        rgba = self._rgba[self._starts[view] : self._starts[view + 1]]
        return rgba.reshape(self.cameras[view].height, -1, 4)

    def batch(self, count: int, rng: np.random.Generator) -> tuple[Ints, Singles, Singles]:
        """Each ray's view, its direction, and its straight RGBA from 0 to 1."""
        rows = np.empty(0, np.intp)
        while len(rows) < count / 2:
            drawn = rng.integers(len(self._rgba), size=count)
            rows = np.append(rows, drawn[self._usable[drawn]])
        rows.sort()  # Rays that are close in an image touch the same memory.
        views = np.searchsorted(self._starts, rows, side="right") - 1
        local = self._directions.take(rows + self._shifts[views], 0)
        directions = np.einsum("nij,nj->ni", self._rotations.take(views, 0), local)
        return views, directions, np.divide(self._rgba.take(rows, 0), 255, dtype=np.float32)
