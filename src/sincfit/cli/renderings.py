"""Results as images, volumes, sounds and meshes."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sincfit.cli.grids import resized
from sincfit.cli.outputs import Writer
from sincfit.cli.wishes import Wish
from sincfit.support.arrays import check_size
from sincfit.support.errors import InputError
from sincfit.support.files import is_printed

if TYPE_CHECKING:
    from sincfit import Image, Surface
    from sincfit.nn import Field


def image_writer(path: Path, wish: Wish, shape: tuple[int, ...], dtype: str) -> Writer:
    about = {"kind": "image", "shape": shape[:2], "depth": shape[2], "dtype": dtype}
    write_grid = _grid_writer(path, wish, about)

    def write(image: "Image") -> Any:
        return write_grid(replace(image, findings=replace(image.findings, has_channels=True)))

    return write


def shape_writer(path: Path, dimensions: int, faces: int | None) -> Writer:
    """A mesh, or curves in a plane."""
    from sincfit.io import meshes

    if dimensions == 3:
        _refuse_printing(path, "mesh")
    elif faces is not None:
        raise InputError("curves have no faces; leave out --faces")
    meshes.check_mesh_output(path, dimensions)

    def write_mesh(surface: "Surface") -> list[str | None]:
        mesh = surface.mesh(faces)
        count = f"{path} has {len(mesh.faces):,} faces" if faces else None
        return [meshes.write_mesh(path, mesh), count]

    if dimensions == 3:
        return write_mesh
    return lambda surface: meshes.write_curves(path, surface.curves())


def field_writer(path: Path, wish: Wish, about: dict[str, Any], x: object = None) -> Writer:
    """A file of the kind that the field was trained on. A table has a row for each of `x`."""
    if about["kind"] == "table":
        from sincfit.cli.tables import network_writer

        return network_writer(path, wish, about, x if isinstance(x, np.ndarray) else None)
    return (_sound_writer if about["kind"] == "sound" else _grid_writer)(path, wish, about)


def description(field: "Field") -> dict[str, Any]:
    """What `train` kept of the file; a field from Python gets the plainest that fits."""
    inputs, outputs = field.network.inputs, field.network.outputs
    if field.source:
        return field.source
    if field.layout.grid and inputs > 1:
        return {"kind": "volume", "shape": field.layout.grid, "depth": outputs}
    names = {
        key: [f"{letter}{number + 1}" for number in range(count)] if count > 1 else [letter]
        for key, letter, count in [("inputs", "x", inputs), ("channels", "y", outputs)]
    }
    return {"kind": "table", **names}


def _grid_writer(path: Path, wish: Wish, about: dict[str, Any]) -> Writer:
    from sincfit.io import images, volumes

    _refuse_printing(path, about["kind"])
    is_image = about["kind"] == "image"
    shape = resized(about["shape"], wish, is_image=is_image)
    check_size(shape, about["depth"])
    if path.suffix.lower() == ".npy":
        return lambda result: volumes.write_volume(path, result.render(shape))
    if not is_image:
        raise InputError(f"{path}: a volume is written as .npy; end the name with that")
    images.check_image_output(path, (shape[0], shape[1], about["depth"]))
    return lambda result: [images.write_image(path, result.render(shape), about["dtype"])]


def _sound_writer(path: Path, wish: Wish, about: dict[str, Any]) -> Writer:
    from sincfit.io import sound

    _refuse_printing(path, "sound")
    rate = wish.rate or about["rate"]
    sound.check_sound_output(path, rate, about["depth"])
    check_size([about["shape"][0] * rate // about["rate"]], about["depth"])

    def write(field: "Field") -> list[str | None]:
        from scipy.signal import resample_poly

        # A recording is band-limited, so its samples fix the rest better than the network's guess
        # between them. This also filters out what a lower rate cannot hold.
        samples = resample_poly(field.render(), rate, about["rate"], axis=0)
        return [sound.write_sound(path, samples, rate, about["subtype"])]

    return write


def _refuse_printing(path: Path, kind: str) -> None:
    if is_printed(path):
        raise InputError(f"this {kind} cannot be printed; give -o a file name")
