"""The columns of OBJ, PCD, LAS and mesh files. Each library is imported when it is needed."""

import io
import re
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from sincfit.io.cloud_fields import (
    AXES,
    COLOURS,
    NORMALS,
    Fields,
    check_complete,
    check_count,
    check_last_line,
    named,
    text_fields,
)
from sincfit.support.errors import InputError

# A face's corner, vertex/texture/normal, whose normal has another number than its vertex.
_UNPAIRED_CORNER = re.compile(rb"[ \t](-?\d+)/-?\d*/(?!\1(?!\d))-?\d")
_LAS_RECORD_BYTES = 54  # The least that a variable-length record takes.


def read_obj(file: BinaryIO) -> Fields:
    """trimesh would drop vertices that no face uses, and split those on a texture's seams."""
    data = b"\n" + file.read().removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    vertices, normals = (
        re.findall(rb"\n[ \t]*%b[ \t]+([^\n#]*)" % key, data) for key in (b"v", b"vn")
    )
    check_count(len(vertices))
    if data.endswith((vertices[-1], *normals[-1:])):
        check_last_line(data)
    notes = []
    try:
        block = np.loadtxt(vertices, ndmin=2)
    except ValueError:
        block = np.loadtxt(vertices, ndmin=2, usecols=range(3))
        notes.append("skipped the colours or weights, which only some vertices have")
    values = named(AXES + COLOURS if block.shape[1] >= 6 else AXES, block)
    if len(normals) == len(vertices) and not _UNPAIRED_CORNER.search(data):
        values |= named(NORMALS, np.loadtxt(normals, ndmin=2, usecols=range(3)))
    elif normals:
        notes.append("skipped the normals, which do not pair up with the vertices")
    return Fields(values, tuple(notes))


def read_pcd(file: BinaryIO) -> Fields:
    from pypcd4.pypcd4 import Encoding, MetaData, PointCloud

    header = MetaData.parse_header(_pcd_header(file))
    check_count(header.points)
    dtype = header.build_dtype()
    if header.data == Encoding.ASCII:  # pypcd4 fails on tabs and on spaces that end a line.
        values = text_fields(file, dtype, header.points).values
    else:
        file.seek(0)
        rows = PointCloud.from_fileobj(cast(io.BufferedReader, file)).pc_data
        check_complete(len(rows), header.points)
        values = {name: rows[name] for name in rows.dtype.names or ()}
    for name in {"rgb", "rgba"} & set(values):
        # The four bytes are the colour, even where the header calls them a float.
        packed = values.pop(name).astype("<f4" if dtype[name].kind == "f" else "<u4")
        values |= named(COLOURS, packed.view(np.uint8).reshape(-1, 4)[:, 2::-1])
    # pypcd4 gives the padding fields names that start with #.
    return Fields({name: column for name, column in values.items() if name[0] != "#"})


def read_las(file: BinaryIO) -> Fields:
    import laspy

    _check_las_records(file)
    # The parallel decoder allocates whatever a damaged file asks for, or aborts the process.
    backend = laspy.LazBackend.Lazrs
    with laspy.open(file, closefd=False, read_evlrs=False, laz_backend=backend) as reader:
        header = reader.header
        check_count(header.point_count)
        start, end = header.offset_to_point_data, file.seek(0, io.SEEK_END)
        if header.are_points_compressed:
            _check_laz_chunks(file, start, end)
        else:
            check_complete(max(end - start, 0) // header.point_format.size, header.point_count)
        file.seek(start)
        points = reader.read_points(header.point_count)
    check_complete(len(points), header.point_count)
    colours = [name for name in COLOURS if name in header.point_format.dimension_names]
    names = (*AXES, *colours, *header.point_format.extra_dimension_names)
    values = {name: np.asarray(points[name]) for name in names}
    return Fields({name: column for name, column in values.items() if column.ndim == 1})


def read_mesh_vertices(file: BinaryIO, kind: str) -> Fields:
    import trimesh

    # A stream without a name gives trimesh no folder in which to open other files.
    stream = io.BytesIO(file.read())
    try:
        scene = trimesh.load_scene(stream, file_type=kind, process=False, skip_materials=True)
    except ImportError as error:  # It tries damaged binary as text, with an optional decoder.
        raise ValueError("neither whole binary data nor UTF-8 text") from error
    parts: list[Any] = [part for part in scene.dump() if hasattr(part, "visual")]
    check_count(sum(len(part.vertices) for part in parts))
    points: NDArray[Any] = np.concatenate([part.vertices for part in parts])
    if kind == "off" and not any(len(getattr(part, "faces", ())) for part in parts):
        check_last_line(stream.getvalue())
    if kind == "stl":  # It repeats a vertex for every triangle that meets there.
        points = points[np.lexsort(points.T[::-1])]  # np.unique is far slower on rows.
        is_new = np.append(True, (points[1:] != points[:-1]).any(axis=1))
        return Fields(named(AXES, points[is_new]))
    values = named(AXES, points)
    if all(part.visual.kind == "vertex" for part in parts):
        values |= named(COLOURS, np.concatenate([part.visual.vertex_colors for part in parts]))
    return Fields(values)


def _check_las_records(file: BinaryIO) -> None:
    """laspy would go on reading as many records as a damaged header states, up to billions."""
    is_las = file.read(4) == b"LASF"
    if is_las and _number_at(file, 100, 4) * _LAS_RECORD_BYTES > file.seek(0, io.SEEK_END):
        raise ValueError("its header lists more records than it holds")
    file.seek(0)


def _check_laz_chunks(file: BinaryIO, start: int, end: int) -> None:
    """lazrs aborts the process if it cannot make room for as many chunks as its table states."""
    table = _number_at(file, start, 8)
    if table < end and _number_at(file, table + 4, 4) > end:
        raise ValueError("it lists more chunks than it holds")


def _number_at(file: BinaryIO, place: int, size: int) -> int:
    file.seek(place)
    return int.from_bytes(file.read(size), "little")


def _pcd_header(file: BinaryIO) -> list[str]:
    lines = []
    for line in file:
        if not line.startswith(b"VERSION"):  # pypcd4 refuses the older ones, which read alike.
            lines.append(line.decode("latin-1").strip())
        if line.startswith(b"DATA"):
            return lines
    raise InputError("found no complete PCD header; check the suffix and the file")
