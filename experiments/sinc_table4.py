"""The sinc paper's Table 4: sinc and random Fourier encodings in front of a ReLU network.

As in Tancik and others (2020), a network sees every second row and column, and is scored on the
pixels between. Each encoding gets the frequency that scores best on the training images.
"""

import numpy as np
from protocol import parser, photograph, print_row, psnr

import sincfit.nn


def score(name: str, encoding: str, band: float, side: int, steps: int) -> float:
    pixels, cells = photograph(name, side), np.indices((side, side)).transpose(1, 2, 0)
    field = sincfit.nn.fit(
        cells[::2, ::2],
        pixels[::2, ::2],
        activation="relu",
        encoding=encoding,
        hidden_layers=3,
        steps=steps,
        frequency=band / 4,
    )
    return psnr(field(cells[1::2, 1::2]).clip(0, 1), pixels[1::2, 1::2])


def mean_score(kind: str, count: int, *setting) -> float:
    return float(np.mean([score(f"{kind}_{index:02}", *setting) for index in range(count)]))


if __name__ == "__main__":
    full = parser(__doc__).parse_args().full
    side, steps, tuning, testing = (512, 2000, 16, 16) if full else (256, 150, 2, 4)
    bands = (0.06, 0.12, 0.25, 0.35, 0.5, 0.7, 1.0) if full else (0.06, 0.12, 0.25, 0.5)
    print_row("", "PSNR", "frequency over Nyquist's")
    for encoding in "sinc", "random", "fourier":
        best = max(bands, key=lambda band: mean_score("train", tuning, encoding, band, side, steps))
        print_row(encoding, mean_score("test", testing, encoding, best, side, steps), f"{best:g}")
