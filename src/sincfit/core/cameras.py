"""Posed cameras: from pixels to rays, and from points to pixels.

A camera looks down its own −Z with +Y up. Pixel coordinates run right and down from the image's
corner, so the first pixel's centre is (0.5, 0.5).

Inside, a place on the image plane is a complex number z, in focal lengths right of and below the
optical axis. Its length is the tangent of the ray's angle to the axis, or for a fisheye the angle
itself. The lens moves it to

    z (1 + k1 |z|² + k2 |z|⁴ + k3 |z|⁶ + k4 |z|⁸) + 2 p |z|² + conj(p) z²,    p = p2 + i p1,

which is the radial and tangential model of OpenCV and COLMAP.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.polynomial.polynomial import polyroots, polyval
from numpy.typing import ArrayLike, NDArray

from sincfit.support.arrays import Complexes, Floats, as_floats, as_positives, check_size
from sincfit.support.errors import InputError

_LARGEST = 1e15  # Squares of such numbers still fit in single precision.
_MOST_STRETCH = 1.05  # Enough for a rotation typed with two decimals.
_WIDEST_TANGENT = 1e3
_RADII = 2**14  # Interpolating between this many is as exact as single precision.
_MOST_ITERATIONS = 30
_BLOCK_PIXELS = 2**15


class Lens(NamedTuple):
    """All of a camera but its pose and its name."""

    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...]
    is_fisheye: bool


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera in the world. It looks down its own −Z, with +Y up."""

    pose: Floats
    """Camera to world, (3, 4). A 4×4 matrix is cut to that."""
    width: int  # in pixels
    height: int  # in pixels
    focal: tuple[float, float]  # the focal lengths along x and y, in pixels
    centre: tuple[float, float]  # the principal point; the first pixel's centre is (0.5, 0.5)
    distortion: tuple[float, ...] = (0.0,) * 6
    """k1, k2, k3, k4, p1, p2."""
    is_fisheye: bool = False  # whether distance in the image follows the angle, not its tangent
    name: str = ""  # of its photograph, which a rendered view takes

    def __post_init__(self) -> None:
        checked = {
            "pose": _as_pose(self.pose),
            "width": as_whole(self.width, "the width"),
            "height": as_whole(self.height, "the height"),
            "focal": _as_focal(self.focal),
            "centre": tuple(_as_vector(self.centre, "the principal point", 2).tolist()),
            "distortion": tuple(_as_vector(self.distortion, "the distortion", 6).tolist()),
            "is_fisheye": bool(self.is_fisheye),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        check_size((self.height, self.width), 3)

    @classmethod
    def looking_at(
        cls,
        position: ArrayLike,
        target: ArrayLike,
        up: ArrayLike,
        *,
        width: int,
        height: int,
        focal: ArrayLike,
    ) -> Self:
        """A pinhole camera with `target` in mid-image. `focal` is one number or a pair."""
        position = _as_vector(position, "the position", 3)
        back = position - _as_vector(target, "the target", 3)
        up = _as_vector(up, "up", 3)
        right = np.cross(up, back)
        if np.linalg.norm(right) <= 1e-12 * np.linalg.norm(up) * np.linalg.norm(back):
            raise InputError("the camera is at its target or looks along `up`; move it aside")
        axes = np.column_stack([right, np.cross(back, right), back])
        pose = np.column_stack([axes / np.linalg.norm(axes, axis=0), position])
        return cls(pose, width, height, _as_focal(focal), (width / 2, height / 2))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        try:
            return cls(**settings)
        except TypeError as error:
            raise InputError("these are not a camera's settings; save them again") from error

    def settings(self) -> dict[str, Any]:
        """Plain numbers and lists, for JSON."""
        return {f.name: np.asarray(getattr(self, f.name)).tolist() for f in fields(self)}

    @cached_property
    def rotation(self) -> Floats:
        """Camera to world: the rotation nearest to the pose's, which may be scaled or rounded."""
        left, _, right = np.linalg.svd(self.pose[:, :3])
        return np.asarray(left @ right)

    @property
    def position(self) -> Floats:
        """In the world."""
        return self.pose[:, 3].copy()

    @property
    def forward(self) -> Floats:
        """The unit vector along which it looks."""
        return -self.rotation[:, 2]

    @property
    def up(self) -> Floats:
        """The unit vector towards the image's top."""
        return self.rotation[:, 1].copy()

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.width, self.height

    @property
    def lens(self) -> Lens:
        return Lens(*(getattr(self, name) for name in Lens._fields))

    def local_directions(self) -> NDArray[np.float32]:
        """Unit rays through the pixels' centres in the camera's own frame, (height, width, 3).

        A pixel that the distortion never reaches gets the ray at the edge of its range.
        """
        return _local_directions(self.lens).copy()

    def project(self, points: ArrayLike) -> Floats:
        """Pixel coordinates (n, 2) of points (n, 3), whether or not they fall in the image.

        They are NaN behind the camera, and where the distortion folds back on itself.
        """
        points = as_floats(points, "points")
        if points.shape[-1:] != (3,):
            raise InputError(f"points must have the shape (n, 3), not {points.shape}")
        x, y, z = np.moveaxis((points - self.position) @ self.rotation, -1, 0)
        with np.errstate(all="ignore"):  # Whatever overflows is out of range.
            plane = (x - 1j * y) / -z
            if self.is_fisheye:
                plane = np.sign(plane) * np.arctan(np.abs(plane))
            is_seen = (z < 0) & (np.abs(plane) <= _monotonic_radius(self.distortion))
            if any(self.distortion):
                plane = _radial(plane, self.distortion) + _tangential(plane, self.distortion)
            pixels = np.stack([plane.real, plane.imag], axis=-1) * self.focal + self.centre
        return np.where(is_seen[..., None], pixels, np.nan)

    def resized(self, width: int, height: int) -> Self:
        """The same view on another grid of pixels."""
        across = as_whole(width, "the width") / self.width
        down = as_whole(height, "the height") / self.height
        return replace(
            self,
            width=width,
            height=height,
            focal=(self.focal[0] * across, self.focal[1] * down),
            centre=(self.centre[0] * across, self.centre[1] * down),
        )

    def reduced(self, factor: float) -> Self:
        """The same view with `factor` times fewer pixels a side, to the nearest whole number."""
        return self.resized(*(max(round(side / factor), 1) for side in self.size))


def as_whole(value: float, name: str) -> int:
    number = as_floats(value, name)
    if number.ndim or not 1 <= number < _LARGEST or number % 1:
        raise InputError(f"{name} is {number}; give a whole number from 1 up")
    return int(number)


def _as_vector(values: ArrayLike, name: str, length: int) -> Floats:
    vector = as_floats(values, name)
    if vector.shape != (length,) or not np.all(np.abs(vector) < _LARGEST):
        raise InputError(f"{name} is {vector.tolist()}; give {length} finite numbers")
    return vector


def _as_focal(values: ArrayLike) -> tuple[float, float]:
    x, y = as_positives(values, "the focal length", 2).tolist()
    if not all(1 / _LARGEST < focal < _LARGEST for focal in (x, y)):
        raise InputError(f"the focal length is {x:g} by {y:g}; give it in pixels")
    return x, y


def _as_pose(values: ArrayLike) -> Floats:
    pose = as_floats(values, "the pose")
    if pose.shape not in ((3, 4), (4, 4)):
        raise InputError(f"the pose has the shape {pose.shape}; give 3 or 4 rows of 4 numbers")
    if not np.all(np.abs(pose) < _LARGEST):
        raise InputError("the pose holds NaN or a huge number; leave it out or find it again")
    if np.any(np.abs(pose[3:, :3]) > 1e-4):
        raise InputError("the pose's last row is not 0, 0, 0, 1; transpose the matrix")
    longest, _, shortest = np.linalg.svd(pose[:3, :3], compute_uv=False)
    if not longest < _MOST_STRETCH * shortest:
        raise InputError("the pose is singular or stretched; give a rotation and a position")
    if np.linalg.det(pose[:3, :3] / longest) < 0:
        raise InputError("the pose is mirrored; make its columns right, up and backward")
    return pose[:3].copy()


def _radial(plane: NDArray[Any], distortion: tuple[float, ...]) -> NDArray[Any]:
    return np.asarray(plane * polyval(np.abs(plane) ** 2, (1, *distortion[:4])))


def _tangential(plane: NDArray[Any], distortion: tuple[float, ...]) -> Complexes:
    p = complex(distortion[5], distortion[4])
    return np.asarray(2 * p * np.abs(plane) ** 2 + p.conjugate() * plane**2)


@lru_cache(maxsize=1024)
def _monotonic_radius(distortion: tuple[float, ...]) -> float:
    """The radius at which the distorted radius stops growing."""
    # Solving for 1/r² makes the leading coefficient 1, however small the others are.
    roots = polyroots((np.array([1, *distortion[:4]]) * [1, 3, 5, 7, 9])[::-1])
    largest = roots.real[roots.imag == 0].max(initial=0)
    return float(largest**-0.5) if largest > 0 else np.inf


@lru_cache(maxsize=4)
def _local_directions(lens: Lens) -> NDArray[np.float32]:
    x = (np.arange(lens.width) + 0.5 - lens.centre[0]) / lens.focal[0]
    y = (np.arange(lens.height) + 0.5 - lens.centre[1]) / lens.focal[1]
    directions = np.empty((lens.height, lens.width, 3), np.float32)
    rows = max(_BLOCK_PIXELS // lens.width, 1)
    for start in range(0, lens.height, rows):
        plane = x + 1j * y[start : start + rows, None]
        if any(lens.distortion):
            plane = _undistorted(plane, lens.distortion)
        angle = np.abs(plane) if lens.is_fisheye else np.arctan(np.abs(plane))
        sideways = np.sign(plane) * np.sin(angle)
        directions[start : start + rows] = np.dstack(
            [sideways.real, -sideways.imag, -np.cos(angle)]
        )
    return directions


def _undistorted(seen: Complexes, distortion: tuple[float, ...]) -> Complexes:
    """Undo the radial part by a table, which cannot diverge, and the small rest by iteration."""
    widest = min(_monotonic_radius(distortion), _WIDEST_TANGENT)
    radii = np.tan(np.linspace(0, np.arctan(widest), _RADII))
    distorted_radii = _radial(radii, distortion)
    shift = np.zeros_like(seen)
    for _ in range(_MOST_ITERATIONS):
        rest = seen - shift
        plane = np.sign(rest) * np.interp(np.abs(rest), distorted_radii, radii)
        previous, shift = shift, _tangential(plane, distortion)
        if np.abs(shift - previous).max() < 1e-7:
            break
    return np.asarray(plane)
