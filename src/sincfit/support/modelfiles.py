"""Model files: safetensors whose metadata holds a format version and JSON. Never a pickle."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from sincfit.support.errors import InputError
from sincfit.support.files import safe_path

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    kind: str
    settings: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]


def write_model(path: str | PathLike[str], model: ModelFile) -> None:
    header = {"version": FORMAT_VERSION, "kind": model.kind, "settings": model.settings}
    # As they will be read back. safetensors would scramble an array that is transposed in memory.
    arrays = {
        name: np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        for name, array in model.arrays.items()
    }
    header["checksum"] = _checksum(header, arrays)
    content = safetensors.numpy.save(arrays, {"sincfit": json.dumps(header)})
    with safe_path(Path(path)) as temporary:
        temporary.write_bytes(content)


def read_model(path: str | PathLike[str]) -> ModelFile:
    """Exactly what `write_model` was given, so that no kind of result need check its parts."""
    try:
        Path(path).open("rb").close()  # safetensors calls every file that it cannot open missing.
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["sincfit"])
            is_newer = header["version"] > FORMAT_VERSION
            arrays = {} if is_newer else file.get_tensors()
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file; check the path") from error
    except OSError as error:
        raise InputError(
            f"{path}: cannot read it ({error.strerror or error}); give a saved model's file"
        ) from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a sincfit model, or cut short; give a file written by --save or .save()"
        ) from error
    if is_newer:
        raise InputError(f"{path}: saved by a newer sincfit; upgrade to open it")
    if header.pop("checksum", None) != _checksum(header, arrays):
        raise InputError(f"{path}: it was damaged or edited after saving; copy or save it again")
    return ModelFile(header["kind"], header["settings"], arrays)


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> int:
    """The CRC-32 of the header, and of each array's name, type, shape and bytes."""
    parts = [
        (name, array.dtype.str, array.shape, zlib.crc32(array.data))
        for name, array in sorted(arrays.items())
    ]
    return zlib.crc32(json.dumps([header, parts]).encode())
