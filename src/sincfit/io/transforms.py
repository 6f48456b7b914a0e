"""The JSON of posed frames, as Blender's scenes, Instant-NGP and nerfstudio write it."""

import json
import math
import re
import reprlib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from sincfit.core.cameras import Camera, as_whole
from sincfit.io.frame_paths import as_stated_path, unique_names, without_suffix
from sincfit.io.reading import as_text, opened
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError, naming

SPLITS = ("train", "test", "val")
_MODELS = ("OPENCV", "PINHOLE", "OPENCV_FISHEYE")
_OTHER_LENS_KEYS = ("latlong", "equirectangular", "orthographic", "ftheta_p1")
_DISTORTION_KEYS = ("k1", "k2", "k3", "k4", "p1", "p2")
_POSE_KEYS = ("transform_matrix", "transform_matrix_start", "camera_to_world")
# Comments, which Instant-NGP allows, and last commas. Strings are matched only to be kept.
_HAND_EDITS = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//.*|,(?=(?:\s|//.*+)*+[]}])')


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame's keys, backed by those at the top of its file."""

    keys: ChainMap[str, Any]
    label: str
    """How messages refer to it."""
    name: str
    image: PurePosixPath | None

    def mask(self) -> PurePosixPath | None:
        return _path(self.keys, "mask_path")

    def size(self, otherwise: tuple[int, int]) -> tuple[int, int]:
        """The stated width and height. A side that is left out follows the shape of `otherwise`."""
        width, height = (
            as_whole(_number(self.keys, key), key) if key in self.keys else 0 for key in "wh"
        )
        scale = width / otherwise[0] or height / otherwise[1] or 1
        return width or round(scale * otherwise[0]), height or round(scale * otherwise[1])

    @property
    def states_size(self) -> bool:
        return "w" in self.keys and "h" in self.keys

    def camera(self, width: int, height: int, like: Camera | None = None) -> Camera:
        """The camera for a picture of this size, with the lens of `like` if none is stated."""
        keys, pose, is_fisheye = self.keys, _pose(self.keys), _is_fisheye(self.keys)
        # A frame's own focal length, in any form, goes before every form at the top.
        focal = _focal(keys.maps[0], width, height) or _focal(keys.maps[1], width, height)
        if focal:
            base = Camera(pose, width, height, focal, (width / 2, height / 2))
        elif like:
            scale = width / like.width
            focal = (like.focal[0] * scale, like.focal[1] * scale)
            base = replace(like.resized(width, height), pose=pose, focal=focal)
        else:
            raise InputError("it has no focal length; add fl_x in pixels or camera_angle_x")
        centre = (_number(keys, "cx", base.centre[0]), _number(keys, "cy", base.centre[1]))
        if not self.states_size and not (0 <= centre[0] < width and 0 <= centre[1] < height):
            raise InputError(
                f"cx and cy lie outside a picture of {width}×{height}; "
                "add the w and h that they were found for"
            )
        return replace(
            base,
            centre=centre,
            distortion=_distortion(keys, base.distortion),
            is_fisheye=is_fisheye or base.is_fisheye,
            name=self.name,
        )


@dataclass(frozen=True)
class Transforms:
    frames: list[Frame]
    splits: dict[str, set[Frame]]
    """The frames in each of the lists train_filenames, test_filenames and val_filenames."""


def read_transforms(path: Path) -> Transforms:
    with naming(path):
        top = _read_json(path)
        if "frames" not in top and "camera_path" in top:
            top = _from_camera_path(top)
        entries = top.get("frames")
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise InputError('it has no list of "frames"; give a transforms.json')
        images = []
        for number, entry in enumerate(entries, 1):
            with naming(f"frame {number}"):
                images.append(_path(entry, "file_path"))
        frames = [
            Frame(ChainMap(entry, top), _label(number, image), name, image)
            for number, (entry, image, name) in enumerate(
                zip(entries, images, unique_names(images), strict=True), 1
            )
        ]
        lists = {split: f"{split}_filenames" for split in SPLITS}
        splits = {split: _listed(frames, top[k], k) for split, k in lists.items() if k in top}
        return Transforms(frames, splits)


def _read_json(path: Path) -> dict[str, Any]:
    with opened(path) as file:
        text = as_text(file.read(), "a scene's folder or its transforms.json")
    text = _HAND_EDITS.sub(r"\1", text)
    try:
        top = json.loads(text, object_pairs_hook=_object, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"the JSON is cut off or broken at line {error.lineno} ({error.msg}); "
            "mend it or export it again"
        ) from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply; give a transforms.json") from error
    return top if isinstance(top, dict) else {"frames": top}


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object without its nulls."""
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if value is not None and keys.setdefault(key, value) not in (value,):
            raise InputError(f"{reprlib.repr(key)} has two different values; keep one")
    return keys


def _from_camera_path(top: dict[str, Any]) -> dict[str, Any]:
    """A flight from nerfstudio's viewer, whose `fov` is vertical, in the keys of a scene."""
    kind = str(top.get("camera_type", "perspective")).lower()
    sides = {"w": "render_width", "h": "render_height"}
    return {side: top[key] for side, key in sides.items() if key in top} | {
        "camera_model": {"perspective": "PINHOLE", "fisheye": "OPENCV_FISHEYE"}.get(kind, kind),
        "frames": [
            entry | {"y_fov": entry["fov"]} if isinstance(entry, dict) and "fov" in entry else entry
            for entry in (top["camera_path"] if isinstance(top["camera_path"], list) else [])
        ],
    }


def _label(number: int, image: PurePosixPath | None) -> str:
    return f"frame {number} ({str(image)!r})" if image else f"frame {number}"


def _listed(frames: list[Frame], names: object, key: str) -> set[Frame]:
    if not isinstance(names, list):
        raise InputError(f"{key} is not a list; give the frames' file_path values in [ ]")
    wanted = {without_suffix(as_stated_path(name, f"an entry of {key}")) for name in names}
    stems = {frame: without_suffix(frame.image) for frame in frames if frame.image}
    if unknown := wanted - set(stems.values()):
        raise InputError(f"{key} lists {str(min(unknown))!r}, which no frame has; remove it")
    return {frame for frame, stem in stems.items() if stem in wanted}


def _path(keys: Mapping[str, Any], key: str) -> PurePosixPath | None:
    return as_stated_path(keys[key], key) if keys.get(key, "") != "" else None


def _numbers(keys: Mapping[str, Any], key: str) -> Floats:
    try:
        if not isinstance(keys[key], bool):
            return np.array(keys[key], float)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{key} is {reprlib.repr(keys[key])}; give plain numbers such as 0.5")


def _number(keys: Mapping[str, Any], key: str, default: float = 0.0) -> float:
    if key not in keys:
        return default
    number = _numbers(keys, key)
    if number.size != 1 or not np.isfinite(number).all():
        raise InputError(f"{key} is {reprlib.repr(keys[key])}; give one finite number")
    return float(number.item())


def _flag(keys: Mapping[str, Any], key: str) -> bool:
    return str(keys.get(key, False)).strip().lower() not in ("false", "0", "0.0", "")


def _pose(keys: Mapping[str, Any]) -> Floats:
    for key in _POSE_KEYS:
        if key in keys:
            pose = _numbers(keys, key)
            return pose.reshape(-1, 4) if pose.shape in ((12,), (16,)) else pose
    raise InputError("it has no pose; add a transform_matrix or remove the frame")


def _is_fisheye(keys: Mapping[str, Any]) -> bool:
    model = str(keys.get("camera_model", "OPENCV")).strip().upper()
    model = next((key for key in _OTHER_LENS_KEYS if _flag(keys, key)), model)
    if model not in _MODELS:
        raise InputError(
            f"the camera model {reprlib.repr(model)} cannot be used; "
            f"convert the images to one of {', '.join(_MODELS)}"
        )
    return model == "OPENCV_FISHEYE" or _flag(keys, "is_fisheye")


def _focal(keys: Mapping[str, Any], width: int, height: int) -> tuple[float, float] | None:
    x, y = _axis_focal(keys, "x", width), _axis_focal(keys, "y", height)
    return (x or y, y or x) if x or y else None


def _axis_focal(keys: Mapping[str, Any], axis: str, side: int) -> float:
    """The focal length along one axis in pixels, or 0 if none is stated."""
    if focal := _number(keys, f"fl_{axis}"):
        if focal < 0:
            raise InputError(f"fl_{axis} is {focal:g}; give a positive number of pixels")
        return focal
    for key, unit, half_turn in (
        (f"camera_angle_{axis}", "radians", math.pi),
        (f"{axis}_fov", "degrees", 180),
    ):
        if angle := _number(keys, key):
            if not 1e-9 < angle < half_turn:
                raise InputError(
                    f"{key} is {angle:g}; give the field of view in {unit}, under {half_turn:.4g}"
                )
            return side / 2 / math.tan(angle / half_turn * math.pi / 2)
    return 0.0


def _distortion(keys: Mapping[str, Any], default: tuple[float, ...]) -> tuple[float, ...]:
    if "distortion_params" in keys:
        return tuple(_numbers(keys, "distortion_params").ravel())
    if any(key in keys for key in _DISTORTION_KEYS):
        return tuple(_number(keys, key) for key in _DISTORTION_KEYS)
    return default
