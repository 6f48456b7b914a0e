"""sinc and its slope in one vectorised pass on a CPU."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

# Everything is float32, or the loop would run in double precision at half the width.
ONE, HALF, PI = np.float32(1), np.float32(0.5), np.float32(math.pi)
# Series in r² of sin(r)/r and of its derivative over r, highest power first, for |r| ≤ π/2.
VALUE = tuple(np.float32((-1) ** k / math.factorial(2 * k + 1)) for k in range(6, -1, -1))
SLOPE = tuple(np.float32((-1) ** k * 2 * k / math.factorial(2 * k + 1)) for k in range(7, 0, -1))


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def sinc_and_slope(
    x: NDArray[np.float32], value: NDArray[np.float32], slope: NDArray[np.float32]
) -> None:
    """Fill `value` and `slope`. One pair of series serves both near zero and for sin and cos."""
    for i in range(x.size):
        turns = np.rint(x[i])
        r = PI * (x[i] - turns)
        square = r * r
        ratio, bend = VALUE[0], SLOPE[0]
        for term in range(1, 7):
            ratio = ratio * square + VALUE[term]
            bend = bend * square + SLOPE[term]
        sign = ONE if np.rint(HALF * turns) == HALF * turns else -ONE
        inverse = ONE / (PI * x[i])
        far = sign * ratio * r * inverse
        cosine = sign * (ratio + square * bend)
        value[i] = ratio if turns == 0 else far
        slope[i] = PI * (bend * r if turns == 0 else (cosine - far) * inverse)
