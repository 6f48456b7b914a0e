"""Writing meshes, curves and points without losing digits far from the origin."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from sincfit.io.cloud_fields import AXES, COLOURS, NORMALS, named
from sincfit.io.ply import write_ply
from sincfit.support.arrays import Floats
from sincfit.support.errors import InputError
from sincfit.support.files import safe_path

if TYPE_CHECKING:
    import trimesh

Colours = NDArray[np.uint8] | None

_ROUNDING = 1e-6  # Of the shape's size: the most that float32 may move a point.
_CHUNK_ROWS = 10_000
_SVG_SIDE, _SVG_MARGIN = 1000, 20
_FACET = b"facet normal %b\nouter loop\nvertex %b\nvertex %b\nvertex %b\nendloop\nendfacet\n"


def check_mesh_output(path: Path, dimensions: int) -> None:
    """Refuse an output that cannot hold a surface (3-D) or curves (2-D), before the work."""
    suffix = path.suffix.lower()
    if dimensions == 3 and suffix not in _WRITERS:
        raise InputError(f"{path}: not a format for surfaces; end the name in {' '.join(_WRITERS)}")
    if dimensions == 2 and suffix != ".svg":
        _check_table(path, "not a format for curves in a plane; end the name in .svg or .csv")


def check_points_output(path: Path) -> None:
    if path.suffix.lower() not in (".ply", ".xyz"):
        _check_table(path, "not a format for points; end the name in .ply, .xyz, .csv or .npy")


def write_mesh(path: Path, mesh: "trimesh.Trimesh") -> str | None:
    """Write triangles and any vertex colours. Returns a note if the format falls short."""
    check_mesh_output(path, 3)
    vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if not len(faces):
        raise InputError(f"{path}: the mesh has no faces to write; check the points")
    visual: Any = mesh.visual
    has_colours = visual is not None and visual.kind in ("vertex", "face")
    colours = np.asarray(visual.vertex_colors)[:, :3] if has_colours else None
    with safe_path(path) as temporary, temporary.open("wb") as file:
        note = _WRITERS[path.suffix.lower()](file, vertices, faces, colours)
    return note and f"{path}: {note}"


def write_curves(path: Path, curves: Sequence[NDArray[Any]]) -> None:
    """Write polylines (m, 2). A closed one repeats its first point at the end."""
    check_mesh_output(path, 2)
    lines = [np.asarray(curve, np.float64) for curve in curves if len(curve)]
    if not lines:
        raise InputError(f"{path}: there are no curves to write; check the points")
    if path.suffix.lower() == ".svg":
        with safe_path(path) as temporary:
            temporary.write_text(_svg(lines), encoding="utf-8")
        return
    from sincfit.io.writing import write_table

    numbers = np.repeat(np.arange(1, len(lines) + 1), [len(line) for line in lines])
    write_table(path, {"curve": numbers} | named(AXES, np.concatenate(lines)))


def write_points(
    path: Path, points: NDArray[Any], normals: NDArray[Any] | None, colours: Colours
) -> str | None:
    """Write a cloud as PLY, as XYZ without a header, or as a table."""
    check_points_output(path)
    points = np.asarray(points, np.float64)
    if path.suffix.lower() == ".ply":
        padding = ((0, 0), (0, 3 - points.shape[1]))
        normals = None if normals is None else np.pad(normals, padding).astype(np.float32)
        with safe_path(path) as temporary, temporary.open("wb") as file:
            write_ply(file, _columns(_narrowed(np.pad(points, padding)), normals, colours))
        return f"{path}: PLY points have three coordinates, so z is 0" if padding[1][1] else None
    if path.suffix.lower() == ".xyz":
        # With no names, colours after two coordinates would be read back as z.
        lost = colours is not None and points.shape[1] == 2
        block = np.column_stack(list(_columns(points, normals, None if lost else colours).values()))
        with safe_path(path) as temporary, temporary.open("wb") as file:
            _write_rows(file, b"%b\n", block)
        return f"{path}: XYZ holds no colours in a plane; write .csv to keep them" if lost else None
    from sincfit.io.writing import write_table

    write_table(path, _columns(points, normals, colours))
    return None


def _check_table(path: Path, message: str) -> None:
    from sincfit.io.writing import check_table_output

    try:
        check_table_output(path, 0)
    except InputError as error:
        raise InputError(f"{path}: {message}") from error


def _columns(
    points: NDArray[Any], normals: NDArray[Any] | None, colours: Colours
) -> dict[str, NDArray[Any]]:
    columns = named(AXES, points)
    if normals is not None:
        columns |= named(NORMALS, normals)
    if colours is not None:
        columns |= named(COLOURS, np.asarray(colours, np.uint8))
    return columns


def _narrowed(points: Floats) -> NDArray[Any]:
    """float32, which every program reads, unless it would move the points."""
    return points.astype(np.float32) if _fits_float32(points) else points


def _fits_float32(points: Floats) -> bool:
    known = points[np.isfinite(points).all(axis=1)]
    if not len(known):
        return True
    with np.errstate(over="ignore"):
        error = np.abs(known.astype(np.float32) - known).max()
    return bool(error <= _ROUNDING * np.ptp(known, axis=0).max())


def _write_rows(file: BinaryIO, template: bytes, block: NDArray[Any]) -> None:
    """Fill each %b with a row in the shortest exact decimals, far faster than trimesh's text."""
    slots = template.count(b"%b")
    for start in range(0, len(block), slots * _CHUNK_ROWS):
        part = np.ascontiguousarray(block[start : start + slots * _CHUNK_ROWS])
        text = orjson.dumps(part, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        rows = text.replace(b",", b" ").replace(b"null", b"nan").split(b"] [")
        file.write(template * (len(rows) // slots) % tuple(rows))


def _write_ply(file: BinaryIO, vertices: Floats, faces: NDArray[Any], colours: Colours) -> None:
    write_ply(file, _columns(_narrowed(vertices), None, colours), faces)


def _write_obj(file: BinaryIO, vertices: Floats, faces: NDArray[Any], colours: Colours) -> None:
    block = vertices if colours is None else np.hstack([vertices, np.round(colours / 255, 4)])
    _write_rows(file, b"v %b\n", block)
    _write_rows(file, b"f %b\n", faces + 1)


def _write_stl(
    file: BinaryIO, vertices: Floats, faces: NDArray[Any], colours: Colours
) -> str | None:
    """trimesh would give the faces of a tiny shape normals of zero length."""
    is_binary = _fits_float32(vertices)
    file.write(b" " * 80 + len(faces).to_bytes(4, "little") if is_binary else b"solid surface\n")
    for start in range(0, len(faces), _CHUNK_ROWS):
        facets = _facets(vertices[faces[start : start + _CHUNK_ROWS]])
        if is_binary:
            packed = np.zeros(len(facets), [("facet", "<f4", (4, 3)), ("attributes", "<u2")])
            packed["facet"] = facets
            file.write(packed.tobytes())
        else:
            _write_rows(file, _FACET, facets.reshape(-1, 3))
    faults = [] if colours is None else ["STL holds no colours"]
    if not is_binary:
        file.write(b"endsolid surface\n")
        faults.append(
            "binary STL cannot hold these coordinates, so it is text, which many programs "
            "round on reading"
        )
    return f"{', and '.join(faults)}; write .ply or .glb to keep them" if faults else None


def _facets(corners: Floats) -> Floats:
    """Each triangle's unit normal, then its three corners."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    normals = np.round(normals / np.where(lengths > 0, lengths, 1), 7)
    return np.concatenate([normals[:, None], corners], axis=1)


def _write_glb(file: BinaryIO, vertices: Floats, faces: NDArray[Any], colours: Colours) -> None:
    import trimesh

    # Vertices are float32, but a node's transform is JSON and keeps every digit.
    transform = np.eye(4)
    if not _fits_float32(vertices):
        transform[:3, 3] = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    mesh = trimesh.Trimesh(vertices - transform[:3, 3], faces, vertex_colors=colours, process=False)
    scene: Any = trimesh.Scene()
    scene.add_geometry(mesh, geom_name="surface", transform=transform)
    file.write(scene.export(file_type="glb", include_normals=False))


def _svg(curves: Sequence[Floats]) -> str:
    """Viewers draw in float32, so the paths are in pixels and <desc> holds the way back."""
    points = np.concatenate(curves)
    low, high = points.min(axis=0), points.max(axis=0)
    pixel = float((high - low).max()) / _SVG_SIDE or 1.0
    left, top = float(low[0]), float(high[1])
    width, height = np.ceil(np.round((high - low) / pixel, 6)) + 2 * _SVG_MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="{-_SVG_MARGIN} {-_SVG_MARGIN} {width:g} {height:g}">',
        f"<desc>A point u,v of a path is at x = {left!r} + {pixel!r} u, "
        f"y = {top!r} - {pixel!r} v</desc>",
        '<g fill="none" stroke="black" stroke-width="2" stroke-linejoin="round">',
    ]
    for curve in curves:
        is_closed = len(curve) > 2 and (curve[0] == curve[-1]).all()
        pixels = np.abs((curve[:-1] if is_closed else curve) - (left, top)) / pixel
        steps = " ".join(f"{u:.6f},{v:.6f}" for u, v in pixels.tolist())
        lines.append(f'<path d="M {steps}{" Z" if is_closed else ""}"/>')
    return "\n".join([*lines, "</g>", "</svg>\n"])


_WRITERS: dict[str, Callable[[BinaryIO, Floats, NDArray[Any], Colours], str | None]] = {
    ".ply": _write_ply,
    ".obj": _write_obj,
    ".stl": _write_stl,
    ".glb": _write_glb,
}
