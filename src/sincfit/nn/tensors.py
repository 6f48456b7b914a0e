"""Conversions between users' values, NumPy and torch."""

from numbers import Integral
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from sincfit.support.arrays import as_numbers
from sincfit.support.errors import InputError

Seed = int | np.random.Generator


def as_tensor(values: ArrayLike, device: torch.device | None = None) -> Tensor:
    """A float32 copy."""
    return torch.from_numpy(np.array(values, np.float32, order="C")).to(device)


def as_array(values: ArrayLike | Tensor, name: str) -> NDArray[Any]:
    """Real numbers in their own type, with no copy where that is possible."""
    if isinstance(values, Tensor):
        values = (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    if getattr(getattr(values, "dtype", None), "kind", None) in ("m", "M"):
        raise InputError(f"{name} holds dates; give numbers, such as the seconds since the first")
    return as_numbers(values, name)


def column_names(values: object) -> list[str] | None:
    """A DataFrame's."""
    return list(map(str, values.columns)) if hasattr(values, "columns") else None


def as_count(value: object, name: str, most: float = np.inf) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        limit = "from 1" if most == np.inf else f"from 1 to {most:,}"
        raise InputError(f"{name} must be a whole number {limit}, not {value!r}")
    return int(value)


def choose_device(device: str | torch.device | None) -> torch.device:
    """The given device if it works, or else CUDA or MPS when there is one."""
    if device is None:
        has_mps = torch.backends.mps.is_available()
        device = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"the device {device} is not available; choose another, such as cpu"
        ) from error
    return torch.device(device)
