"""From noisy samples to a derivative with error bars, an integral and a saved model."""

import numpy as np

import sincfit

rng = np.random.default_rng(0)
t = rng.uniform(0, 10, 300)
y = np.sin(t) + 0.05 * rng.standard_normal(300)

f = sincfit.fit(t, y)
print(f)
print(f"slope at π: {f(np.pi, nu=1):.3f} ± {f.std(np.pi, nu=1):.3f}")
print(f"area from 1 to 4: {f.integrate(1, 4):.3f}")

f.save("f.safetensors")
print(f"reloaded, at 2: {sincfit.load('f.safetensors')(2):.3f}")
