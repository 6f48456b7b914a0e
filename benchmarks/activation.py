"""Nanoseconds an element for an activation's forward and backward pass, in float32."""

import timeit

import torch

import sincfit.nn

FUNCTIONS = {"sincfit.nn.sinc": sincfit.nn.sinc, "torch.sin": torch.sin, "torch.sinc": torch.sinc}


def cost(function, rows: int) -> float:
    x, upstream = (3 * torch.randn(rows, 256)).requires_grad_(), torch.randn(rows, 256)
    times = timeit.repeat(
        lambda: torch.autograd.grad(function(x), x, upstream), number=1, repeat=61
    )
    return 1e9 * sorted(times)[30] / x.numel()


if __name__ == "__main__":
    for rows in 64, 1024, 4096, 65_536:
        costs = (f"{name} {cost(function, rows):.1f}" for name, function in FUNCTIONS.items())
        print(f"{rows} × 256:", ", ".join(costs))
