"""Images from a random quarter of their pixels: `sincfit.fit_image` beside its peers.

Usage: python images.py [usual] [siren] [noise] [large]

The images are the central 256 × 256 pixels of the 16 natural and 16 text test images, less those
that are blank there. PSNR is over all pixels, as in the sinc paper. Times are CPU seconds.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import data_file, run
from skimage import restoration

import sincfit
from sincfit.io.images import read_image, write_image


def crops(kind: str) -> list[np.ndarray]:
    paths = [data_file(f"images/{kind}/test_{index:02}.png") for index in range(16)]
    images = [read_image(path)[128:384, 128:384, :3] / 255 for path in paths]
    return [image for image in images if image.std() > 0.02]


def psnr(estimate: np.ndarray, truth: np.ndarray) -> float:
    return float(-10 * np.log10(np.mean((np.clip(estimate, 0, 1) - truth) ** 2)))


def with_sincfit(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    return sincfit.fit_image(pixels, known=known).render()


def with_biharmonic(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    return restoration.inpaint_biharmonic(pixels, ~known, channel_axis=-1)


def with_fsr(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    import cv2

    source = np.round(pixels * 255).astype(np.uint8)
    filled = np.zeros_like(source)
    cv2.xphoto.inpaint(source, known.astype(np.uint8) * 255, filled, cv2.xphoto.INPAINT_FSR_FAST)
    return filled / 255


def with_siren(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    import torch
    from siren import train_siren

    x = torch.cartesian_prod(*(torch.linspace(-1, 1, length) for length in known.shape))
    y = torch.tensor(2 * pixels[known] - 1, dtype=torch.float32)
    predict, _ = train_siren(x[known.ravel()], y, rate=1e-4, steps=2000)
    return (predict(x).numpy().reshape(pixels.shape) + 1) / 2


def with_means(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Non-local means, told the true noise."""
    return restoration.denoise_nl_means(pixels, 5, 6, 0.6 * NOISE, sigma=NOISE, channel_axis=-1)


def score(method, label: str, images: list[np.ndarray], share=0.25, noise=0.0) -> None:
    rng, quality, seconds = np.random.default_rng(0), [], []
    for image in images:
        known = rng.random(image.shape[:2]) < share
        given = image + rng.normal(0, noise, image.shape) if noise else image * known[..., None]
        start = time.process_time()
        estimate = method(given, known)
        seconds.append(time.process_time() - start)
        quality.append(psnr(estimate, image))
    name = method.__name__.removeprefix("with_")
    print(f"  {name} on {label}: {np.mean(quality):.2f} dB, {np.median(seconds):.3f} s", flush=True)


def compare(methods, counts=(None, None), **options) -> None:
    for kind, count in zip(("natural", "text"), counts, strict=True):
        for method in methods:
            score(method, kind, crops(kind)[:count], **options)


def large() -> None:
    """The command, from PNG to PNG, with three quarters of the pixels transparent."""
    tiles = [read_image(data_file(f"images/natural/test_{index:02}.png")) for index in range(16)]
    mosaic = np.tile(np.vstack([np.hstack(tiles[:8]), np.hstack(tiles[8:])])[..., :3], (3, 1, 1))
    for height, width in (256, 256), (1500, 2000), (3000, 4000):
        alpha = 255 * (np.random.default_rng(0).random((height, width)) < 0.25).astype(np.uint8)
        with tempfile.TemporaryDirectory() as folder:
            given, found = Path(folder, "in.png"), Path(folder, "out.png")
            write_image(given, np.dstack([mosaic[:height, :width], alpha]), np.uint8)
            seconds, memory, _ = run(sys.executable, "-m", "sincfit", "image", given, "-o", found)
        print(f"  {width} × {height}: {seconds:.1f} s, {memory:.0f} MB")


NOISE = 0.08
PARTS = {
    "large": large,
    "usual": lambda: compare([with_sincfit, with_biharmonic, with_fsr]),
    "siren": lambda: compare([with_sincfit, with_siren], counts=(1, 4)),
    "noise": lambda: compare([with_sincfit, with_means], share=1, noise=NOISE),
}

if __name__ == "__main__" and data_file("images/natural/test_00.png"):
    for part in sys.argv[1:] or PARTS:
        print(part)
        PARTS[part]()
