"""What a model's residuals say: whether signal is left in them, and how the noise varies."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from sincfit.signals.model import Model
from sincfit.support.arrays import Floats

# In standard deviations, so that chance raises no alarm in thousands of windows.
SIGNIFICANT = 5.0
# A smaller excess of power is not worth shorter windows, however sure it is.
SLIGHT = 1.25
# Deviations that make a bump, with a neighbour half as high or alone, among so many samples a side.
BUMP, LONE_BUMP, BUMP_SURROUNDINGS = 6.5, 15.0, 50
CHANCE_MEETINGS = 0.05  # in a window, past which a bump must top every lone value
# Real instruments have flaws under this share of the signal, which are not worth shorter windows.
MINUTE = 1e-3
# Deviations that make an event, in a stretch of at least so many samples.
EVENT, SHORTEST_EVENT = 8.0, 16
NOISE_BLOCKS, NOISE_BLOCK_SIZE = 24, 20


def is_white(model: Model) -> bool:
    """Whether the residual has no bump, and no stretch of its spectrum stands above the upper half.

    The spectrum is taken over the order of the samples, where noise is white whatever the timing.
    """
    residual = model.residual * np.sqrt(model.window.samples.weight)
    floor = model.window.floor
    if len(residual) < 16:
        return True
    if _has_bump(residual, floor) or _has_event(residual, floor):
        return False
    if np.mean(residual**2) <= floor:
        return True
    length = scipy.fft.next_fast_len(len(residual), real=True)
    power = np.abs(scipy.fft.rfft(residual, length)[1:]) ** 2 / len(residual)
    quarter = len(power) // 4
    level = max(min(power[-quarter:].mean(), power[-2 * quarter : -quarter].mean()), floor)
    width = 1
    while len(power) >= 2:
        ratio = power.max() / level
        # The cube root of a ratio of χ² variables is close to normal (Wilson and Hilferty).
        if ratio > SLIGHT and np.cbrt(ratio) > 1 + SIGNIFICANT / 3 * np.sqrt(
            1 / width + 2 / quarter
        ):
            return False
        power, width = power[: len(power) // 4 * 4].reshape(-1, 4).mean(axis=1), 4 * width
    return True


def _has_bump(residual: Floats, floor: float) -> bool:
    """A narrow peak that the fit passed under has a flat spectrum, but is no noise."""
    size = np.abs(residual)
    usual = max(np.sqrt(floor), float(np.quantile(size[:: len(size) // 4096 + 1], 0.9)) / 1.64)
    if size.max() < max(BUMP * usual, MINUTE):
        return False
    # Where lone large values are common, as under heavy tails, some are bound to meet.
    large = size > BUMP / 2 * usual
    lone = size[1:-1][(size[1:-1] > BUMP * usual) & ~large[:-2] & ~large[2:]]
    if len(lone) > 2 and len(lone) * large.mean() > CHANCE_MEETINGS:
        usual = lone.max() / BUMP
    # Where the noise itself is larger, so is the bar.
    nearby = np.arange(-BUMP_SURROUNDINGS, BUMP_SURROUNDINGS + 1)
    for place in np.argsort(size)[-4:]:
        around = residual[np.clip(place + nearby, 0, len(size) - 1)]
        z = around / max(usual, float(np.quantile(np.abs(around), 0.75)) / 1.15)
        left, middle, right = np.sign(residual[place]) * z[BUMP_SURROUNDINGS - 1 :][:3]
        if middle > LONE_BUMP or (middle > BUMP and max(left, right) > BUMP / 2):
            return True
    return False


def _has_event(residual: Floats, floor: float) -> bool:
    """Whether neighbours agree in some short stretch, as under a low peak or a brief ringing.

    In a long window that is too little to show in the spectrum.
    """
    if len(residual) < 16 * SHORTEST_EVENT:
        return False
    products = residual[1:] * residual[:-1]
    usual = max(float(np.mean(residual**2)), floor, MINUTE**2) ** 2
    # The steps give the products' variance where the noise itself is larger.
    sums = np.array([products - products.mean(), np.square(np.square(np.diff(residual))) / 12])
    width = 1
    while sums.shape[1] >= 16:
        pairs, width = sums[:, 1:] + sums[:, :-1], 2 * width
        if width >= SHORTEST_EVENT:
            variance = np.maximum(maximum_filter1d(pairs[1], 5), usual * width)
            if np.any(pairs[0] > EVENT * np.sqrt(variance)):
                return True
        sums = pairs[:, ::2]
    return False


def noise_profile(model: Model) -> Floats | None:
    """The noise variance at each sample over its mean, or None if it is about constant."""
    samples = model.window.samples
    blocks = int(min(NOISE_BLOCKS, len(samples) // 2, samples.count.sum() // NOISE_BLOCK_SIZE))
    if blocks < 3 or model.wave_freedom > samples.count.sum() / 2:
        return None
    starts = np.linspace(0, len(samples), blocks, endpoint=False).astype(int)
    counts = np.add.reduceat(samples.count, starts)
    squares = np.add.reduceat(samples.weight * model.residual**2 + samples.scatter, starts)
    variances = np.maximum(squares / counts, model.window.floor)
    variances /= np.average(variances, weights=counts)
    bartlett = -counts @ np.log(variances)
    if bartlett < blocks + 2 * SIGNIFICANT * np.sqrt(blocks) or np.ptp(np.log(variances)) < 1:
        return None
    # Smoothing errs towards the larger neighbour, so that noisy samples are never overtrusted.
    smooth = gaussian_filter1d(variances, min(1.0, 8 / np.sqrt(counts.mean())), mode="nearest")
    centres = starts + np.diff(starts, append=len(samples)) / 2
    return np.exp(np.interp(np.arange(len(samples)), centres, np.log(smooth)))
