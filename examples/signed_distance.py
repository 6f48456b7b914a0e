"""The signed distance to a torus, from points and normals on it, by an eikonal loss."""

import numpy as np
import torch

import sincfit.nn

rng = np.random.default_rng(0)
around, across = rng.uniform(0, 2 * np.pi, (2, 4000))
ring = np.column_stack([np.cos(around), np.sin(around), 0 * around])
normals = np.cos(across)[:, None] * ring + np.sin(across)[:, None] * [0, 0, 1]
surface = ring + 0.4 * normals

# The distance is known only just off the surface. Elsewhere NaN marks it as unknown.
offsets = rng.normal(0, 0.1, 4000).clip(-0.3, 0.3)
space = rng.uniform([-1.6, -1.6, -0.8], [1.6, 1.6, 0.8], (4000, 3))
x = np.vstack([surface + offsets[:, None] * normals, space])
y = np.concatenate([offsets, np.full(4000, np.nan)])


def loss(field, x, y):
    known = y.isfinite()
    misses = field(x[known]) - y[known]
    slopes = torch.linalg.vector_norm(field.jacobian(x), dim=-1)
    return misses.square().mean() + 0.02 * (slopes - 1).square().mean()


# A creased function has unit slope too. A low frequency steers training to the smoothest one.
field = sincfit.nn.fit(x, y, loss=loss, frequency=0.2, width=64, hidden_layers=3, batch=512)
print(field)

truth = np.hypot(np.hypot(space[:, 0], space[:, 1]) - 1, space[:, 2]) - 0.4
error = np.abs(field(space) - truth).mean()
print(f"Mean error throughout the box: {error:.4f}")
# The Laplacian of a distance is twice the surface's mean curvature: 1/0.4 + 1/1.4 = 3.21 here.
print(f"Laplacian on the outer rim: {field.laplacian([1.4, 0, 0]):.2f}")
