"""The nuclear-norm denoiser on one patch, by iteratively reweighted least squares.

It lowers ‖X − Y‖² + λ‖Φ(X)‖∗ through the Gaussian kernel K = ΦᴴΦ, whose width is the unit of
length here. Noise σ gives Φ spurious singular values of about σ√m, where m counts the points under
the kernel. The penalty shrinks singular values by an amount that follows λ, so λ and √γ are set in
proportion to σ√m: the noise is removed at any density, and no point moves much further than σ.
"""

import numpy as np
from scipy.spatial.distance import cdist

from sincfit.support.arrays import Floats

PENALTY = 3.0  # λ over σ√m
FIRST_GAMMA = 0.02  # γ⁰ over σ²m
ETA = 2.0
ROUNDS = 4
# Directions with over this share of the largest local variance count as lying along the surface.
TANGENT_SHARE = 0.25
# Tangents are sought among this many principal axes of the patch.
MOST_AXES = 8


def patch_moves(noisy: Floats, noise: float) -> Floats:
    """How far each point should move. Lengths are in kernel widths."""
    points, kernel, identity = noisy, _kernel(noisy), np.eye(len(noisy))
    # The floor keeps γ above the rounding of the kernel's eigenvalues.
    level = max(noise * np.sqrt(kernel.sum() / len(noisy)), 1e-5)
    for step in range(ROUNDS):
        values, vectors = np.linalg.eigh(kernel)
        gamma = FIRST_GAMMA * level**2 / ETA**step
        links = kernel * ((vectors / np.sqrt(np.maximum(values, 0) + gamma)) @ vectors.T)
        laplacian = links - np.diag(links.sum(axis=1))
        smoother = np.linalg.inv(identity + PENALTY * level * laplacian)
        # The penalty also shrinks the shape. Smoothing what was taken away gives most of it back.
        points = smoother @ noisy
        points += smoother @ (noisy - points)
        kernel = _kernel(points)
    return _across(points - noisy, points, kernel)


def _kernel(points: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * cdist(points, points, "sqeuclidean")))


def _across(moves: Floats, points: Floats, kernel: Floats) -> Floats:
    """Drop the motion along the surface, which only gathers the points into clumps."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:MOST_AXES]
    local, shares = centred @ axes.T, kernel / kernel.sum(axis=1, keepdims=True)
    offsets = local - (shares @ local)[:, None]
    variances, frames = np.linalg.eigh((offsets.mT * shares[:, None]) @ offsets)
    ratios = (variances / (TANGENT_SHARE * variances[:, -1:] + 1e-12)) ** 4
    along = (frames * (ratios / (1 + ratios))[:, None]) @ frames.mT @ (moves @ axes.T)[..., None]
    return np.asarray(moves - along[..., 0] @ axes)
