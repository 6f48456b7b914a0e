"""Checks of the options that several subjects take: seeds, counts and orders of derivatives."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from sincfit.support.errors import InputError

Seed = int | np.random.Generator


def as_rng(rng: Seed) -> np.random.Generator:
    """A generator is passed on as it is, so that its draws go on where they left off."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rng must be a whole number from 0, or a NumPy Generator, not {rng!r}"
        ) from error


def as_count(value: object, name: str, most: float = math.inf, *, least: int = 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        limit = f"from {least:,}" + (f" to {most:,}" if most < math.inf else "")
        raise InputError(f"{name} must be a whole number {limit}, not {value!r}")
    return int(value)


def as_orders(nu: Any, axes: int, most: int) -> tuple[int, ...]:
    """The order of a partial derivative along each axis. A lone 0 stands for all of them."""
    orders = np.array(nu, object).ravel().tolist()
    orders *= axes if orders == [0] else 1
    is_whole = all(isinstance(order, Integral) and int(order) >= 0 for order in orders)
    if len(orders) != axes or not is_whole or sum(orders) > most:
        raise InputError(
            f"nu must give a whole order for each of the {axes} axes, {most} in all at most, "
            f"such as {(1,) + (0,) * (axes - 1)}, not {nu}"
        )
    return tuple(map(int, orders))
