"""The prior spectrum of a window, and its choice by marginal likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sincfit.core.band import Band
from sincfit.core.regression import Posterior, Regression
from sincfit.support.arrays import Floats

# A mode whose prior is this far below the noise changes nothing, and is left out.
NEGLIGIBLE = np.log(0.03)
# Past exp(29) times the noise, rounding in the Gram matrix would swamp the prior.
LOWEST, HIGHEST = np.array([-1.0, -4.0, -0.1]), np.array([9.0, 29.0, 6.0])
LARGEST_STEP = np.array([0.7, 4.0, 1.2])
USUAL_SHARPNESS, SHARPNESS_SPREAD = 3.0, 1.3
WARINESS = 1.5
MAX_STEPS = 25


class Spectrum(NamedTuple):
    """A low-pass spectrum, in parameters that the data determine almost independently."""

    log_cutoff: float  # where it meets the noise, in cycles a window
    height: float  # ln of its ratio to the noise at frequency 0
    sharpness: float  # 0 is a random walk's tail, 2.5 about a Gaussian, and 6 nearly a wall

    @property
    def cutoff(self) -> float:
        return float(np.exp(self.log_cutoff))

    def stretched(self, factor: float) -> "Spectrum":
        return self._replace(log_cutoff=self.log_cutoff + np.log(factor))

    def log_ratio(self, frequency: Floats) -> Floats:
        """ln of the prior power over the noise's."""
        return np.asarray(_log_ratios(np.array([self]), frequency)[0])


# What is assumed when the band seems empty: a slow drift that is just too weak to be seen.
QUIET = Spectrum(0.0, 1.0, USUAL_SHARPNESS)
FAINT, CHANCE_GAIN = 3.0, 9.0


@dataclass(frozen=True)
class Noise:
    """What is known of the noise before the fit."""

    count: float  # measurements
    scatter: float  # their sum of squares about the samples that pool them
    floor: float  # the least variance that is credible
    weight: float  # the total


@dataclass(frozen=True)
class Solution:
    spectrum: Spectrum
    posterior: Posterior
    variance: float  # of the noise in a sample of weight 1
    cost: float  # −2 ln of the marginal likelihood


def choose_spectrum(
    regression: Regression,
    period: float,
    noise: Noise,
    start: Spectrum,
    highest: float,
    enough_gain: float,
) -> Solution:
    """Newton's method with the average of the observed and expected information.

    `highest` bounds the prior variance of the whole band-limited part.
    """
    search = _Search(regression, period, noise, highest)
    best = search.solve_cautiously(np.clip(start, LOWEST, search.ceiling))
    reach = 1.0
    for _ in range(MAX_STEPS if enough_gain < np.inf else 0):
        step, gain = search.step(best, reach)
        if gain < (enough_gain if best.spectrum.height > FAINT else max(enough_gain, 2)):
            break
        trial = search.solve(np.array(best.spectrum) + step)
        if trial is not None and trial.cost < best.cost:
            best, reach = trial, min(1.0, 2 * reach)
        else:
            reach = 0.35 * float(np.abs(step / LARGEST_STEP).max())
    # Noise alone can suggest a wide band that is faint or flat, which would ruin the derivatives.
    lowest, highest_mode = best.spectrum.log_ratio(search.frequency[[0, -1]])
    if lowest - max(highest_mode, 0) < FAINT and best.spectrum != QUIET:
        quiet = search.solve(np.array(QUIET))
        if quiet is not None and quiet.cost < best.cost + CHANCE_GAIN:
            return quiet
    return best


class _Search:
    def __init__(self, regression: Regression, period: float, noise: Noise, highest: float):
        self.regression, self.period, self.noise, self.highest = regression, period, noise, highest
        self.frequency = np.arange(regression.information.band.half[0] + 1) / period
        # Far above the last mode, the cutoff would only trade off against the height.
        self.ceiling = np.minimum(HIGHEST, [np.log(3 * self.frequency[-1] + 3), np.inf, np.inf])
        self.degrees = max(noise.count - len(regression.free_projection), 1)

    def solve(self, parameters: Floats) -> Solution | None:
        """None if rounding defeats so tall a prior."""
        spectrum = Spectrum(*parameters.tolist())
        log_ratio = spectrum.log_ratio(self.frequency)
        half = max(int(np.count_nonzero(log_ratio > NEGLIGIBLE)) - 1, 0)
        deviations = np.exp(_mirrored(log_ratio, half) / 2) / np.sqrt(
            self.noise.weight * self.period
        )
        try:
            posterior = self.regression.solve(Band((half,)), deviations)
        except np.linalg.LinAlgError:
            return None
        misfit = posterior.misfit + self.noise.scatter
        variance = max(misfit / self.degrees, self.noise.floor)
        cost = self.degrees * np.log(variance) + misfit / variance + posterior.log_determinant
        cost += ((spectrum.sharpness - USUAL_SHARPNESS) / SHARPNESS_SPREAD) ** 2
        # A few samples can always be interpolated, which is no evidence that they are exact.
        cost += WARINESS / self.degrees * spectrum.height
        if variance * (deviations @ deviations) > self.highest:
            return None
        return Solution(spectrum, posterior, variance, float(cost))

    def solve_cautiously(self, parameters: Floats) -> Solution:
        for lowering in range(60):
            if (solution := self.solve(parameters - [0, lowering, 0])) is not None:
                return solution
        raise np.linalg.LinAlgError("the normal equations have no solution under any prior")

    def step(self, solution: Solution, reach: float) -> tuple[Floats, float]:
        """A step within `reach` of the largest, and the fall in cost that it promises."""
        here, posterior = np.array(solution.spectrum), solution.posterior
        half = posterior.information.band.half[0]
        nudged = _log_ratios(here + _NUDGES, self.frequency[: half + 1])
        jacobian = _mirrored(nudged[1:] - nudged[0], half) / _NUDGE
        degrees = self.degrees if solution.variance > self.noise.floor else np.inf
        gradient, hessian = posterior.slopes(jacobian, solution.variance, degrees)
        gradient[2] += 2 * (here[2] - USUAL_SHARPNESS) / SHARPNESS_SPREAD**2
        gradient[1] += WARINESS / self.degrees
        hessian[2, 2] += 2 / SHARPNESS_SPREAD**2
        pinned = np.where(gradient > 0, here <= LOWEST, here >= self.ceiling)
        # Damping in proportion to the gradient keeps each parameter within about its reach.
        limit = reach * LARGEST_STEP
        damping = 0.3 * np.abs(gradient) / limit + 1e-3 + 1e12 * pinned
        step = np.linalg.solve(hessian + np.diag(damping), -gradient)
        step /= max(1.0, np.abs(step / limit).max())
        step = np.clip(here + step, LOWEST, self.ceiling) - here
        return step, -float(gradient @ step + step @ hessian @ step / 2)


_NUDGE = 1e-5
_NUDGES = np.vstack([np.zeros(3), _NUDGE * np.eye(3)])


def _log_ratios(parameters: Floats, frequency: Floats) -> Floats:
    """Matérn spectra of order α, one a row, whose shoulder also steepens once α is large."""
    log_cutoff, height, sharpness = parameters.T[:, :, None]
    alpha = np.exp(sharpness)
    fall = np.logaddexp(height, 1.0)  # from 0 to the cutoff: `height`, kept positive
    relative = (frequency * np.exp(-log_cutoff)) ** (2 + alpha / 40)
    return np.asarray(height - alpha * np.log1p(np.expm1(fall / alpha) * relative))


def _mirrored(one_sided: Floats, half: int) -> Floats:
    return np.concatenate([one_sided[..., half:0:-1], one_sided[..., : half + 1]], axis=-1)
