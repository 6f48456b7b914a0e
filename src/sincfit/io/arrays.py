"""Tables that carry their own types: NumPy and Parquet files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sincfit.io.delimited import RawTable
from sincfit.io.limits import check_archive, check_bytes, check_shape
from sincfit.io.names import listed, unique_names
from sincfit.io.reading import decoding, opened
from sincfit.io.volumes import PLAIN_ARRAYS, map_array
from sincfit.support.errors import InputError, require_extra


def read_parquet(path: Path) -> RawTable:
    require_extra("parquet", "pyarrow", f"{path}: Parquet")
    import pyarrow.parquet

    with opened(path), decoding("Parquet"):
        about = pyarrow.parquet.read_metadata(path)
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        frame = pd.read_parquet(path, page_checksum_verification=True)
    if any(frame.index.names) or frame.index.dtype.kind != "i":  # pandas keeps times there.
        frame = frame.reset_index(allow_duplicates=True)
    frame.columns = pd.Index(unique_names(frame.columns))
    return RawTable(frame.reset_index(drop=True))


def read_numpy(path: Path) -> RawTable:
    arrays = _load(path)
    rows = max((_rows(array) for array in arrays.values()), default=0)
    usable = {name: array for name, array in arrays.items() if _rows(array) == rows > 0}
    if not usable:
        raise InputError("found no filled array of 1 or 2 dimensions; save one row per sample")
    check_shape(rows, sum(array.size // rows for array in usable.values()))

    notes = []
    if others := [name for name in arrays if name not in usable]:
        notes.append(f"skipped arrays that do not have {rows} rows: {listed(others)}")
    columns: list[tuple[str, NDArray[Any]]] = []
    for name, array in usable.items():
        if len(array) != rows:
            notes.append(f"took each row of the {array.shape[0]}×{rows} array as a column")
            array = array.T
        columns += _columns(name, array)
    names = unique_names(name for name, _ in columns)
    values = (np.array(column, column.dtype.newbyteorder("=")) for _, column in columns)
    return RawTable(pd.DataFrame(dict(zip(names, values, strict=True))), notes=tuple(notes))


def _load(path: Path) -> dict[str, NDArray[Any]]:
    if path.suffix.lower() == ".npy":
        return {"": map_array(path)}
    arrays = {}
    with opened(path) as file, decoding(PLAIN_ARRAYS), zipfile.ZipFile(file) as archive:
        check_archive(archive)
        for name in archive.namelist():
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
            arrays[name.removesuffix(".npy")] = array
    return arrays


def _rows(array: NDArray[Any]) -> int:
    """A table has more samples than channels, whichever way round it was saved."""
    return int(max(array.shape)) if array.ndim in (1, 2) and array.size else 0


def _columns(name: str, array: NDArray[Any]) -> list[tuple[str, NDArray[Any]]]:
    if array.dtype.names:
        return [column for field in array.dtype.names for column in _columns(field, array[field])]
    array = array.reshape(len(array), -1)
    if array.dtype.kind == "S":
        array = np.strings.decode(array, "latin-1")
    if array.shape[1] == 1:
        return [(name, array[:, 0])]
    return [(name and f"{name}{number}", column) for number, column in enumerate(array.T, 1)]
