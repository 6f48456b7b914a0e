"""The sinc paper's Figure 1: PSNR over all pixels against the share that is sampled.

Each activation gets one first-layer frequency for each set: the best on the training images, at a
quarter of the pixels. It is a share of the Nyquist frequency of the samples' mean spacing.
"""

import numpy as np
from matplotlib.figure import Figure
from protocol import parser, photograph, print_row, psnr

import sincfit
import sincfit.nn

ACTIVATIONS = "sinc", "sine", "gaussian", "gabor"


def rebuilt(pixels, known, activation: str | None, band: float, size: dict) -> np.ndarray:
    if activation is None:
        return sincfit.fit_image(pixels, known=known).render()
    cells = np.indices(known.shape).transpose(1, 2, 0)
    options = {"frequency": band * np.sqrt(known.mean()) / 2, "smooth": False, **size}
    return sincfit.nn.fit(cells[known], pixels[known], activation=activation, **options)(cells)


def score(images, share: float, *setting) -> float:
    rng = np.random.default_rng(0)
    masks = [rng.random(image.shape[:2]) < share for image in images]
    pairs = zip(images, masks, strict=True)
    return float(np.mean([psnr(rebuilt(i, m, *setting).clip(0, 1), i) for i, m in pairs]))


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("-o", "--output", default="sinc_figure1.png")
    given = options.parse_args()
    side, tuning, testing = (512, 16, 16) if given.full else (128, 1, 3)
    size = {"hidden_layers": 3, "width": 256 if given.full else 128}
    size["steps"] = 2000 if given.full else 150
    bands = (0.1, 0.2, 0.3, 0.45, 0.7, 1.0) if given.full else (0.15, 0.3, 0.6)
    shares = 0.1, 0.25, 0.5, 0.75
    figure = Figure((9, 3.6), layout="constrained")
    for axis, kind in zip(figure.subplots(1, 2), ["natural", "text"], strict=True):
        train = [photograph(f"train_{index:02}", side, kind) for index in range(tuning)]
        test = [photograph(f"test_{index:02}", side, kind) for index in range(testing)]
        print_row(kind, *(f"{share:.0%}" for share in shares), "frequency")
        for name in *ACTIVATIONS, None:
            band = max(bands, key=lambda each: score(train, 0.25, name, each, size)) if name else 0
            scores = [score(test, share, name, band, size) for share in shares]
            print_row(name or "fit_image", *scores, f"{band:g}")
            axis.plot(shares, scores, "o-", label=name or "fit_image")
        axis.set(title=kind, xlabel="share of the pixels", ylabel="PSNR (dB)")
        axis.legend(frameon=False)
    figure.savefig(given.output, dpi=100)
    print(f"Wrote {given.output}")
