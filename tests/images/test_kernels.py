"""The compiled loops behind `sincfit.fit_image`, each against a dense reference."""

import numpy as np
import pytest
from scipy import ndimage

from sincfit.images import priors, tones
from sincfit.images.kriging import LAGS, MIDDLE, NUGGET, PITCH, SIDE, add_predictions
from sincfit.images.lanes import LANES
from sincfit.images.masks import grown

AREA = SIDE * SIDE


@pytest.mark.parametrize("channels", [1, 3])
def test_patches_are_ordinary_kriging_predictions(channels):
    """Every count of known pixels, in turn in the same working space; the first patch is flat."""
    rng = np.random.default_rng(0)
    counts = np.r_[40, rng.permutation(AREA + 1)]
    values = rng.random((channels, len(counts) * SIDE, LANES), np.float32)
    values[:, :SIDE] = 0.3
    guide, window = rng.random(values.shape[1:], np.float32), rng.random((SIDE, LANES), np.float32)
    contrasts = rng.uniform(0.5, 2, len(counts)).astype(np.float32)
    masks = np.array([rng.permutation(AREA) < count for count in counts])
    variances = np.full_like(guide, np.inf)
    variances[:, :SIDE][masks.reshape(-1, SIDE)] = 0.1
    down, across = np.indices((LAGS, PITCH)) - MIDDLE
    covariance = np.exp(-np.hypot(down + across, 2 * across) / 4).astype(np.float32)
    covariances = np.tile(covariance.ravel(), (len(counts), 1))
    corners = np.outer(np.arange(len(counts)), [SIDE, 0])
    sums = np.zeros((channels + 1, *guide.shape), np.float32)
    add_predictions(values, variances, corners, covariances, guide, contrasts, window, sums)

    cells = np.indices((SIDE, SIDE)).reshape(2, -1)
    stationary = covariance[*(MIDDLE + cells[:, None] - cells[..., None])].astype(float)
    for (top, _), known, contrast in zip(corners, masks, contrasts, strict=True):
        patch = np.s_[..., top : top + SIDE, :SIDE]
        tone = guide[patch].ravel() / contrast
        kernel = stationary / (1 + (tone - tone[:, None]) ** 2) + 1e7  # The mean is unknown.
        gram = kernel[known][:, known] + (0.1 + NUGGET) * np.eye(known.sum())
        data = np.vstack([values[patch].reshape(channels, -1), np.ones(AREA)])[:, known]
        expected = (kernel[:, known] @ np.linalg.solve(gram, data.T)).T.reshape(-1, SIDE, SIDE)
        np.testing.assert_allclose(sums[patch], window[:, :SIDE] * expected, atol=1e-4)


def test_a_local_prior_is_the_inverse_transform_of_the_raised_spectrum():
    side, corners = priors.TRANSFORM, np.array([[6, 6], [9, 20]])
    noise = np.random.default_rng(0).random((40, 60), np.float32)
    guide = noise + np.roll(noise, (1, 2), (0, 1))  # Mirroring it would change its spectrum.
    line = np.exp(-((np.arange(side) - (side - 1) / 2) ** 2) / (2 * priors.DEVIATION**2))
    bell, squares = np.outer(line, line), np.add.outer(*[np.fft.fftfreq(side) ** 2] * 2)
    law = (squares + priors.KNEE**2) ** -priors.SLOPE
    law /= law.mean()

    def check(found, spectrum):
        expected = np.roll(np.fft.ifft2(spectrum).real, MIDDLE, (0, 1))
        np.testing.assert_allclose(found[:, :side], expected, atol=1e-5 * expected.max())

    for corner, found, contrast in zip(corners, *priors.local_priors(guide, corners), strict=True):
        top, left = corner - (side - SIDE) // 2
        view = guide[top : top + side, left : left + side]
        transform = np.fft.fft2(bell * (view - np.average(view, weights=bell)))
        power = np.abs(transform) ** 2 / np.sum(bell**2)
        base = power.mean() * (priors.BASE * law + priors.FLOOR)
        check(found, power * (1 + squares / priors.BOOST**2) + base)
        expected = priors.CONTRAST * np.sqrt(power.mean()) + priors.LEAST_CONTRAST
        assert contrast == pytest.approx(expected, rel=1e-5)
    check(priors.plain_priors(1)[0][0], priors.FIRST_VARIANCE * (law + 1e-3))


@pytest.mark.parametrize("channels", [1, 3])
def test_each_filled_pixel_moves_towards_the_known_colours_like_it(channels):
    rng, shape = np.random.default_rng(0), np.array([14, 37])
    known = rng.random(shape) < 0.4
    values = rng.normal(rng.random(shape) < 0.3, 0.05, (channels, *shape)).astype(np.float32)
    values[:, ~known] = 0.15 + 0.7 * values[:, ~known]
    expected = values.copy()
    for pixel in np.argwhere(~known):
        reach = np.min([pixel, shape - 1 - pixel], axis=0).clip(max=tones.REACH)
        steps = np.argwhere(np.ones(2 * reach + 1)) - reach
        steps = steps[known[*(pixel + steps).T]]
        if not len(steps):
            continue
        gaps, opposites = (values[:, *(pixel + s).T].T - values[:, *pixel] for s in (steps, -steps))
        bell = np.exp(-np.sum(steps**2, axis=1) / (2 * tones.DEVIATION**2))
        variance = tones.DOUBT**2 * np.average(np.sum((gaps + opposites) ** 2, 1), weights=bell)
        weights = bell * (1 - np.sum(gaps**2, axis=1) / (32 * variance)).clip(0) ** 16
        repeats = np.sum(np.sum(np.diff(gaps, axis=0) ** 2, axis=1) < tones.ALIKE * variance)
        pull = tones.PULL * min(2 * repeats / len(steps), 1) ** 2
        expected[:, *pixel] += pull * weights @ gaps / (tones.TRUST + weights.sum())
    assert np.abs(expected - values).max() > 0.05
    np.testing.assert_allclose(tones.drawn_to_known(values, known), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 90), (30, 41)])
def test_growing_a_mask_is_a_maximum_filter(shape):
    mask = np.random.default_rng(0).random(shape) < 0.03
    np.testing.assert_array_equal(grown(mask, 3), ndimage.maximum_filter(mask, 7, mode="constant"))
