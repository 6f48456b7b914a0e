"""The views of `sincfit nerf render`: choosing their cameras, and writing them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sincfit.cli.grids import scale_factor
from sincfit.cli.printing import shows_progress
from sincfit.io import images, video
from sincfit.nerf import Camera, RadianceField, Rendering, read_poses
from sincfit.support.errors import InputError
from sincfit.support.files import check_outputs, is_printed, make_folder
from sincfit.support.progress import progress_bar

OTHER_FILES = (*images.SUFFIXES, ".avi", ".mkv", ".mov", ".webm")


def check_views_output(output: Path, depth: bool) -> None:
    if _is_video(output):
        video.check_video_output(output)
        if depth:
            raise InputError("a video holds no depth; give -o a folder, or leave out --depth")
    elif is_printed(output) or output.is_file() or output.suffix.lower() in OTHER_FILES:
        raise InputError(f"{output}: give -o a folder, or a {' or '.join(video.SUFFIXES)} video")


def chosen_cameras(
    field: RadianceField, poses: Path | None, frames: int | None, scale: float | None
) -> list[Camera]:
    if poses and frames is not None:
        raise InputError("--frames is for an orbit, and --poses replaces that; give only one")
    if poses:
        cameras = read_poses(poses, field.cameras[0])
    else:
        orbit = field.orbit() if frames is None else field.orbit(frames)
        cameras = [replace(camera, name=f"orbit_{index:04}") for index, camera in enumerate(orbit)]
    return [camera.reduced(1 / scale_factor(scale)) for camera in cameras]


def write_views(
    field: RadianceField, cameras: list[Camera], output: Path, depth: bool, read: list[Path]
) -> None:
    if _is_video(output):
        check_outputs([output], read)
        frames = (np.rint(255 * seen.colour).astype(np.uint8) for seen in _seen(field, cameras))
        video.write_video(output, frames)
        return
    colours = [output / f"{camera.name}.png" for camera in cameras]
    depths = [output / f"{camera.name}_depth.tif" if depth else None for camera in cameras]
    check_outputs([*colours, *depths], read, new_folders=True)
    make_folder(output)
    for seen, colour_path, depth_path in zip(_seen(field, cameras), colours, depths, strict=True):
        pixels = seen.rgba if field.has_alpha else seen.colour
        images.write_image(colour_path, 255 * pixels, np.uint8)
        if depth_path:
            images.write_image(depth_path, seen.depth[..., None], np.float32)


def _seen(field: RadianceField, cameras: list[Camera]) -> Iterator[Rendering]:
    with progress_bar("rendering", len(cameras), shows_progress()) as advance:
        for camera in cameras:
            yield field.render(camera)
            advance(1)


def _is_video(output: Path) -> bool:
    return output.suffix.lower() in video.SUFFIXES
