"""Sixteen single-precision numbers that Numba treats as one, in the processor's vector registers.

Numba vectorises only long loops, and a patch's are short. In compiled code, lanes take + − * / and
>, with each other or with a number; > gives ones and zeros. Numba's cache does not see changes to
this file: after one, delete the `__pycache__` beside it.
"""

# mypy: disable-error-code="import-untyped, no-untyped-call"

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from sincfit.core.splines import Singles

LANES = 16
ROWS = 4  # of a matrix product, summed at once so that the processor need not wait for any

_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
extending.register_model(_Lanes)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def _intrinsic(definition: Callable[..., Any]) -> Any:
    """Callers leave out the definition's first argument, which Numba's annotations do not say."""
    return extending.intrinsic(definition)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for a tuple, and the numbers after it in memory. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)

    return _lanes(array, index), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write where `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, index, _lanes), emit


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(types.float32), lambda context, builder, _, values: _spread(builder, values[0])


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = [builder.extract_element(values[0], _INDEX(lane)) for lane in range(LANES)]
        return reduce(builder.fadd, numbers)

    return types.float32(_lanes), emit


@extending.register_jitable(fastmath=True, forceinline=True)
def product(left: Singles, right: Singles, row: int, column: int, start: int, stop: int) -> Any:
    """The `ROWS` lanes of `left[:, start:stop] @ right[start:stop]` from (row, column) down."""
    a = b = c = d = spread(0)
    row = max(row, 0)  # An index that cannot be negative needs no test at each use.
    for k in range(max(start, 0), stop):
        lanes = load(right, (k, column))
        a += left[row, k] * lanes
        b += left[row + 1, k] * lanes
        c += left[row + 2, k] * lanes
        d += left[row + 3, k] * lanes
    return a, b, c, d


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    if (kind.dtype, kind.layout) != (types.float32, "C"):
        raise TypeError(f"lanes need a contiguous array of float32, not {kind}")
    array = context.make_array(kind)(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1])
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _define(operation: Any, instruction: Callable[..., Any]) -> None:
    """Let an operator take lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            return _spread(builder, context.cast(builder, value, kind, types.float32))

        return instruction(builder, *map(widened, values, signature.args))

    extending.type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        extending.lower_builtin(operation, *kinds)(emit)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.gt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR))
