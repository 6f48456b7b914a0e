"""Conversions between users' values, NumPy, model files and torch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from sincfit.support.arrays import as_numbers
from sincfit.support.errors import InputError

Value = TypeVar("Value")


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


@contextmanager
def with_gradients() -> Iterator[None]:
    """Training and derivatives must work even where the caller has turned autograd off."""
    with torch.inference_mode(False), torch.enable_grad():
        yield


def arrays_under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, NDArray[Any]]:
    """For a model file. `tensors_under` reads them back."""
    return {prefix + name: as_array(values, name) for name, values in tensors.items()}


def tensors_under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
    return {name: torch.tensor(values) for name, values in under(prefix, arrays).items()}


def under(prefix: str, named: Mapping[str, Value]) -> dict[str, Value]:
    """The entries whose names begin with the prefix, less that."""
    return {key.removeprefix(prefix): each for key, each in named.items() if key.startswith(prefix)}


def load_weights(module: nn.Module, state: Mapping[str, Any], *, assign: bool = False) -> None:
    """With `assign`, the weights keep the type that they were saved in."""
    try:
        module.load_state_dict(state, assign=assign)
    except RuntimeError as error:
        raise InputError("its weights do not fit its network; train it again") from error
