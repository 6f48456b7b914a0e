"""Posed photographs: a scene's views, split for training and testing, and poses to render."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sincfit.core.cameras import Camera, as_whole
from sincfit.io.frame_paths import ImageFinder
from sincfit.io.photographs import Size, read_header, read_mask, read_rgba
from sincfit.io.reading import accessing
from sincfit.io.transforms import SPLITS, Frame, read_transforms
from sincfit.support.arrays import Mask
from sincfit.support.errors import InputError, naming
from sincfit.support.reports import counted


@dataclass(frozen=True)
class View:
    """An image and its camera. The pixels are read each time that they are asked for."""

    camera: Camera
    """That took it."""
    path: Path
    """Of the image."""
    mask_path: Path | None = None
    """Of an image that is white where this one may be trained on."""

    def pixels(self, downscale: int = 1) -> NDArray[np.uint8]:
        """Straight RGBA, (height, width, 4), with no colour where it is transparent."""
        return read_rgba(self.path, self.camera.size, self._size(downscale))

    def usable(self, downscale: int = 1) -> Mask | None:
        """The pixels that lie wholly in the mask's white part, or None if there is no mask."""
        if self.mask_path is None:
            return None
        return read_mask(self.mask_path, self.camera.size, self._size(downscale))

    def _size(self, downscale: int) -> Size:
        return self.camera.reduced(as_whole(downscale, "downscale")).size


@dataclass(frozen=True, repr=False)
class Scene:
    """Posed photographs, split for training and testing."""

    train: tuple[View, ...]
    """The views to learn from."""
    test: tuple[View, ...]
    """Empty if the scene states no split."""
    notes: tuple[str, ...] = ()
    """What was inferred or skipped, where a user should know."""
    files: tuple[Path, ...] = ()
    """The JSON files, images and masks, which no output may overwrite."""

    def __repr__(self) -> str:
        views = f"Scene of {counted(len(self.train), 'view')} to train on, {len(self.test)} to test"
        return "\n".join([views, *(f"  note: {note}" for note in self.notes)])


def read_scene(path: Path | str) -> Scene:
    """The scene in a folder or a JSON file. Of the images, only the headers are read."""
    sources = _sources(Path(path))
    views: dict[Frame, View] = {}
    splits: dict[str, list[View]] = {}
    notes: list[str] = []
    for split, source in sources.items():
        transforms = read_transforms(source)
        with naming(source):
            found = _views(transforms.frames, source.parent)
            if split == "train":
                _check_found(transforms.frames, found)
                splits = _split(found, transforms.splits)
            elif found:
                splits[split] = list(found.values())
        notes += (f"{source}: {note}" for note in _remarks(transforms.frames, found))
        views |= found
    train, test = splits["train"], splits.get("test") or splits.get("val", [])
    if shared := {view.path for view in train} & {view.path for view in test}:
        notes.append(f"{path}: {len(shared)} of the test images are also training images")
    images = [file for view in views.values() for file in (view.path, view.mask_path) if file]
    files = dict.fromkeys([*sources.values(), *images])
    return Scene(tuple(train), tuple(test), tuple(notes), tuple(files))


def read_poses(path: Path | str, like: Camera) -> list[Camera]:
    """The cameras in a JSON file, with the size or the lens of `like` where it states none."""
    frames, cameras = read_transforms(Path(path)).frames, []
    with naming(path):
        _check_frames(frames)
        for frame in frames:
            with naming(frame.label):
                cameras.append(frame.camera(*frame.size(like.size), like))
    return cameras


def named_images(path: Path) -> list[Path]:
    """The images that a JSON file's frames name, where they exist."""
    finder = ImageFinder(path.parent)
    named = (frame.image for frame in read_transforms(path).frames)
    return [found for image in named if image and (found := finder.find(image))]


def _sources(path: Path) -> dict[str, Path]:
    """The JSON file of each split, the one for training first."""
    with naming(path), accessing():
        is_folder = path.is_dir()
        if not is_folder and not (path.name.lower() == "transforms_train.json" and path.exists()):
            return {"train": path}
        folder = path if is_folder else path.parent
        files = {file.name.lower(): file for file in sorted(folder.iterdir())}
    sources = {s: files[name] for s in SPLITS if (name := f"transforms_{s}.json") in files}
    if "train" in sources:
        return sources
    if "transforms.json" in files:
        return {"train": files["transforms.json"]} | sources
    raise InputError(
        f"{path}: it holds no transforms.json or transforms_train.json; give the JSON file "
        "itself, or find the photographs' poses with COLMAP first"
    )


def _views(frames: list[Frame], folder: Path) -> dict[Frame, View]:
    """The views of the frames whose images are there."""
    finder, views = ImageFinder(folder), {}
    for frame in frames:
        with naming(frame.label):
            if frame.image and (image := finder.find(frame.image)):
                camera = _camera(frame, image)
                views[frame] = View(camera, image, _mask(frame, camera, finder))
    return views


def _camera(frame: Frame, image: Path) -> Camera:
    header = read_header(image)
    stated = frame.size(header.size)
    size = header.matched(stated if frame.states_size else None)
    camera = frame.camera(*stated)
    return camera if size == stated else camera.resized(*size)


def _mask(frame: Frame, camera: Camera, finder: ImageFinder) -> Path | None:
    stated = frame.mask()
    if stated is None:
        return None
    with naming(f"the mask {str(stated)!r}"):
        path = finder.find(stated)
        if path is None:
            raise InputError("it is missing; add it or remove mask_path")
        read_header(path).matched(camera.size)
    return path


def _check_frames(frames: list[Frame]) -> None:
    if not frames:
        raise InputError("it has no frames; export the poses again")


def _check_found(frames: list[Frame], views: dict[Frame, View]) -> None:
    _check_frames(frames)
    if not views:
        raise InputError(
            f"no frame has an image, beginning with {frames[0].label}; "
            "give each a file_path that leads from this file's folder to its image"
        )


def _split(views: dict[Frame, View], lists: dict[str, set[Frame]]) -> dict[str, list[View]]:
    """Share the views out as the file's lists say. With none for training, it gets the rest."""
    rest = set(views).difference(*lists.values())
    splits = {
        split: [view for frame, view in views.items() if frame in members]
        for split, members in ({"train": rest} | lists).items()
    }
    if not splits["train"]:
        raise InputError("no image is left to train on; list some in train_filenames")
    return splits


def _remarks(frames: list[Frame], views: dict[Frame, View]) -> Iterator[str]:
    if missing := [frame for frame in frames if frame not in views]:
        yield (
            f"skipped {len(missing)} of {len(frames)} frames for want of an image, "
            f"beginning with {missing[0].label}"
        )
    sizes = {frame: view.camera.size for frame, view in views.items()}
    if scaled := sum(frame.size(size) != size for frame, size in sizes.items()):
        yield f"{scaled} of the images are not the size that w and h state; scaled their intrinsics"
