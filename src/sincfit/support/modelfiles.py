"""Model files: safetensors whose metadata holds a format version and JSON. Never a pickle."""

import json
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
    # safetensors writes an array's memory as it lies, which would scramble a transposed one.
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    content = safetensors.numpy.save(arrays, {"sincfit": json.dumps(header)})
    with safe_path(Path(path)) as temporary:
        temporary.write_bytes(content)


def read_model(path: str | PathLike[str]) -> ModelFile:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file; check the path")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["sincfit"])
            if header["version"] <= FORMAT_VERSION:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return ModelFile(str(header["kind"]), header["settings"], arrays)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a sincfit model, or cut short; give a file written by --save or .save()"
        ) from error
    raise InputError(f"{path}: saved by a newer sincfit; upgrade to open it")
