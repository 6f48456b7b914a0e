"""Time to quality of `sincfit.nn.fit` beside a tuned SIREN, on whole images of 128 × 128.

Usage: python networks.py [natural/test_00 ...]

The SIREN has four hidden layers of 256, its published initialisation, and 300 Adam steps of 4,096
pixels at a rate of 5e-4 that falls to zero over the second half (its published 1e-4 does worse).
sincfit gets a network of the same size and a fraction of the SIREN's seconds. Imports are not
timed; compiling or loading the activation's kernel is, and falls on the first image's first run.
"""

import sys
import time

import numpy as np
import torch
from common import data_file
from siren import train_siren

import sincfit.nn
from sincfit.io.images import read_image

IMAGES = [f"{kind}/test_{index:02}" for index in range(4) for kind in ("natural", "text")]
FRACTIONS = 1 / 10, 1 / 6, 1 / 3, 1


def psnr(estimate: torch.Tensor, truth: torch.Tensor) -> float:
    return float(-10 * (estimate.detach().clamp(0, 1) - truth).square().mean().log10())


def score(pixels: np.ndarray) -> list[float]:
    small = pixels[..., :3].reshape(128, 4, 128, 4, 3).mean(axis=(1, 3)) / 255
    x = torch.cartesian_prod(*[torch.linspace(-1, 1, 128)] * 2)
    y = torch.tensor(small, dtype=torch.float32).reshape(-1, 3)
    siren, seconds = train_siren(x, 2 * y - 1, rate=5e-4, steps=300)
    reference, leads = psnr((siren(x) + 1) / 2, y), []
    print(f"SIREN {reference:.1f} dB in {seconds:.1f} s; lead", end="")
    for fraction in FRACTIONS:
        start = time.perf_counter()
        field = sincfit.nn.fit(x, y, seconds=fraction * seconds, device="cpu")
        used = (time.perf_counter() - start) / seconds
        leads.append(psnr(field(x), y) - reference)
        print(f"  {leads[-1]:+.1f} dB at {used:.2f}", end="", flush=True)
    print()
    return leads


if __name__ == "__main__":
    rows = []
    for name in sys.argv[1:] or IMAGES:
        if path := data_file(f"images/{name}.png"):
            print(name, end=": ")
            rows.append(score(read_image(path)))
    if rows:
        print("median lead", np.median(rows, 0).round(1), "least", np.min(rows, 0).round(1))
