"""The function sinc x = sin(πx)/(πx) on tensors, with derivatives that stay accurate at zero."""

import math
from typing import Any

import torch
from torch import Tensor

from sincfit.nn import kernels

# Enough terms of the series to give three derivatives to rounding error for |πx| < 1.
TERMS = {torch.float32: 7, torch.float64: 12}


def sinc(x: Tensor) -> Tensor:
    """sin(πx)/(πx), like `numpy.sinc`.

    Unlike those of `torch.sinc`, its derivatives are accurate at and near zero. Half precision is
    computed in float32 and rounded once.
    """
    if x.is_complex():
        raise TypeError("sinc takes real tensors")
    if x.dtype not in TERMS:
        wide = sinc(x.float())
        return wide.to(x.dtype) if x.is_floating_point() else wide
    if _is_traced(x):
        return _formula(x, 0)
    value: Tensor = _ValueAndSlope.apply(x)[0]  # type: ignore[no-untyped-call]
    return value


def _is_traced(x: Tensor) -> bool:
    """Compilers and `torch.func` must see every operation, and fuse or batch them themselves."""
    return (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
        or torch._C._are_functorch_transforms_active()
        or type(x) not in (Tensor, torch.nn.Parameter)
    )


class _ValueAndSlope(torch.autograd.Function):
    """Finds the slope along with the value, so that the backward pass is one product.

    The slope is a second output, which lets autograd differentiate that product in turn.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        if x.is_cpu and x.dtype == torch.float32:
            value, slope = x.new_empty(x.shape), x.new_empty(x.shape)
            kernels.sinc_and_slope(*(each.numpy(force=True).ravel() for each in (x, value, slope)))
        else:
            value, slope = _formula(x, 0), _formula(x, 1)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(x, slope)
        ctx.save_for_forward(x, slope)
        return value, slope

    @staticmethod
    def backward(ctx: Any, of_value: Tensor | None, of_slope: Tensor | None) -> Tensor | None:
        x, slope = ctx.saved_tensors
        first = None if of_value is None else of_value * slope
        if of_slope is None:
            return first
        second = of_slope * _formula(x, 2)
        return second if first is None else first + second

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        return tangent * slope, tangent * _formula(x, 2)


def _formula(x: Tensor, order: int) -> Tensor:
    """A derivative of sinc in plain operations, which autograd can differentiate further."""
    z = math.pi * x
    is_near = z.abs() < 1
    # Each branch gets harmless arguments where it is unused, or its NaN would reach the gradient.
    near, far = torch.where(is_near, z, 0.0), torch.where(is_near, 1.0, z)

    # Differentiating z·f = sin z gives z·f⁽ⁿ⁾ = sin⁽ⁿ⁾z − n·f⁽ⁿ⁻¹⁾, which cancels near zero.
    waves = [far.sin(), far.cos()] if order else [far.sin()]
    closed = waves[0] / far
    for n in range(1, order + 1):
        closed = ((-1) ** (n // 2) * waves[n % 2] - n * closed) / far

    square, series = near * near, torch.zeros_like(near)
    for k in reversed(range((order + 1) // 2, TERMS[x.dtype])):
        series = series * square + (-1) ** k / ((2 * k + 1) * math.factorial(2 * k - order))
    return math.pi**order * torch.where(is_near, series * near if order % 2 else series, closed)
