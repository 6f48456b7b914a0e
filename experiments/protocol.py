"""What the experiments share: their options, their images and their tables."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from sincfit.io.images import read_image

ACTIVATIONS = "sinc", "sine", "gaussian", "gabor", "finer", "hermite", "relu"


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--full", action="store_true", help="the paper's sizes; hours on a CPU")
    return options


def data_file(name: str) -> Path:
    path = Path(os.environ.get("SINCFIT_DATA", "no-data")) / name
    if not path.is_file():
        sys.exit(f"no {name} under SINCFIT_DATA (see docs/benchmarks.md)")
    return path


def photograph(name: str, side: int, kind: str = "natural") -> np.ndarray:
    """One of the natural or the text set, averaged down from 512 pixels a side, from 0 to 1."""
    pixels = read_image(data_file(f"images/{kind}/{name}.png"))[..., :3] / 255
    return pixels.reshape(side, 512 // side, side, 512 // side, 3).mean(axis=(1, 3))


def psnr(estimate: np.ndarray, truth: np.ndarray, peak: float = 1.0) -> float:
    return float(10 * np.log10(peak**2 / np.mean((estimate - truth) ** 2)))


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()
