"""What the tests of fields share: a small network, and samples for it."""

import numpy as np

from sincfit import nn

SMALL = {"width": 32, "hidden_layers": 2, "steps": 100, "device": "cpu"}
T = np.linspace(0, 6, 200)


def fit(x, y, **options):
    return nn.fit(x, y, **SMALL | options)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
