"""The sinc paper's Table 2: SINDy on the values and slopes of networks, at three noise levels.

The score is the PSNR of the recovered equations' forecasts, one time unit long, from every tenth
true state; the peak is the orbit's range. Each activation gets the band that scores best on a
record of its own, and is then scored on other noise.
"""

from functools import partial

import numpy as np
import sindy
from protocol import ACTIVATIONS, parser, print_row, psnr

CASES = [(system, noise) for system in ("rossler", "lorenz") for noise in (0.1, 0.5, 1.0)]
HORIZON = 10  # samples
TUNING_SEED = 100


def score(method, system: str, noise: float, seed: int, uniform: bool) -> float:
    truth = sindy.orbit(system)
    stretches = truth.T.reshape(3, -1, HORIZON)
    ahead = np.concatenate([stretches[:, :-1], stretches[:, 1:, :1]], axis=2)
    flow = method(sindy.record(system, noise, seed, uniform))
    forecast = sindy.follow(flow, ahead[..., 0], sindy.TIMES[: HORIZON + 1])
    return psnr(forecast[..., 1:], ahead[..., 1:], np.ptp(truth))


def row(methods, seeds: int, uniform: bool) -> list[float]:
    cells = []
    for case in CASES:
        best = methods[0]
        if len(methods) > 1:
            best = max(methods, key=lambda each: score(each, *case, TUNING_SEED, uniform))
        cells.append(float(np.median([score(best, *case, seed, uniform) for seed in range(seeds)])))
    return cells


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--uniform", action="store_true", help="noise from U(−n, n), not normal")
    given = options.parse_args()
    width, seeds = (256, 9) if given.full else (128, 3)
    bands = (0.04, 0.06, 0.1, 0.16, 0.25, 0.4, 0.63, 1.0) if given.full else (0.08, 0.2, 0.5)
    print_row("", *(f"{system} {noise}" for system, noise in CASES))
    print_row("spectral", *row([sindy.spectral], seeds, given.uniform))
    for name in ACTIVATIONS:
        methods = [partial(sindy.network, activation=name, band=b, width=width) for b in bands]
        print_row(name, *row(methods, seeds, given.uniform))
    print_row("discover", *row([sindy.discovered], seeds, given.uniform))
