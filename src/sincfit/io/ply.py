"""PLY vertices in, and vertices and triangles out, in double precision where it is needed.

trimesh writes only float32, rounds text to the declared type, parses every element whether it
is wanted or not, and is slow to import. It is used for the rare layouts alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from sincfit.io.cloud_fields import Fields, check_complete, check_count, text_fields
from sincfit.support.errors import InputError

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}  # The other spellings, such as uint8, are NumPy's too.
_ORDERS: dict[str, Literal["=", "<", ">"]]
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class _Element:
    name: str
    count: int
    scalars: list[tuple[str, str]] = field(default_factory=list)
    has_lists: bool = False


def read_ply(file: BinaryIO) -> Fields:
    encoding, elements = _header(file)
    vertex = next((e for e in elements if e.name == "vertex"), _Element("vertex", 0))
    check_count(vertex.count)
    if vertex.has_lists or vertex is not elements[0]:
        return _read_unusual(file, vertex)
    dtype = np.dtype(vertex.scalars).newbyteorder(_ORDERS[encoding])
    if encoding == "ascii":
        return text_fields(file, dtype, vertex.count)
    data = file.read(vertex.count * dtype.itemsize)
    check_complete(len(data) // dtype.itemsize, vertex.count)
    rows = np.frombuffer(data, dtype)
    return Fields({name: rows[name] for name, _ in vertex.scalars})


def write_ply(
    file: BinaryIO, columns: Mapping[str, NDArray[Any]], faces: NDArray[Any] | None = None
) -> None:
    """Binary PLY with one vertex property for each column, in that column's type."""
    layout = [(name, values.dtype.newbyteorder("<")) for name, values in columns.items()]
    vertices = np.rec.fromarrays(list(columns.values()), dtype=layout)
    spelt = {code: name for name, code in _TYPES.items()}
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property {spelt[dtype.str[1:]]} {name}" for name, dtype in layout]
    if faces is not None:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    file.write("\n".join([*lines, "end_header\n"]).encode())
    file.write(vertices.tobytes())
    if faces is not None:
        packed = np.empty(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
        packed["count"], packed["corners"] = 3, faces
        file.write(packed.tobytes())


def _header(file: BinaryIO) -> tuple[str, list[_Element]]:
    if file.readline(16).removeprefix(b"\xef\xbb\xbf").strip().lower() != b"ply":
        raise InputError("it does not start as a PLY file does; check the suffix and the file")
    encoding = ""
    elements: list[_Element] = []
    for line in file:
        match line.decode("latin-1").split():
            case ["format", encoding, *_]:
                pass
            case ["element", name, count]:
                elements.append(_Element(name, int(count)))
            case ["property", "list", *_]:
                elements[-1].has_lists = True
            case ["property", kind, name]:
                elements[-1].scalars.append((name, _TYPES.get(kind, kind)))
            case ["end_header"]:
                return encoding, elements
    raise InputError("it is cut off inside its header; copy or save it again")


def _read_unusual(file: BinaryIO, vertex: _Element) -> Fields:
    from trimesh.exchange.ply import load_ply

    file.seek(0)
    loaded = load_ply(file, fix_texture=False, skip_materials=True)
    data = loaded["metadata"]["_ply_raw"]["vertex"]["data"]
    check_complete(len(loaded["vertices"]), vertex.count)
    return Fields({name: np.ravel(data[name]) for name, _ in vertex.scalars})
