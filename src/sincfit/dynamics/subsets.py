"""Choosing terms when the misfit is a quadratic function of their coefficients."""

from dataclasses import dataclass

import numpy as np

from sincfit.core.regression import inverse_cholesky
from sincfit.support.arrays import Floats, Mask

RESTARTS = 10
# Columns that agree to this share of their square are the same column.
COLLINEAR = 1e-11
LARGEST_FULL_START = 150


@dataclass(frozen=True)
class Quadratic:
    """The misfit after moving the coefficients from `at` by δ is δᵀ·hessian·δ − 2·slopeᵀ·δ."""

    hessian: Floats
    slope: Floats
    at: Floats

    @classmethod
    def of(cls, design: Floats, residual: Floats, at: Floats, precision: Floats) -> "Quadratic":
        """For least squares with a Gaussian prior about 0; `design` is (coefficients, rows)."""
        hessian = design @ design.T
        hessian.flat[:: len(at) + 1] = (1 + COLLINEAR) * hessian.diagonal() + precision
        return cls(hessian, design @ residual - precision * at, at)

    def minimum(self, chosen: Mask) -> tuple[Floats, Floats, float]:
        """With only the chosen terms: the coefficients, their inverse factor, and the misfit."""
        root = inverse_cholesky(self.hessian[chosen][:, chosen].copy())
        change = -self.at * ~chosen
        change[chosen] = root @ (self.slope - self.hessian @ change)[chosen] @ root
        misfit = float(change @ (self.hessian @ change - 2 * self.slope))
        return self.at + change, root, misfit


class SubsetSearch:
    """Descent by adding, dropping and swapping terms, which remembers the subsets that it saw.

    Swaps matter: on a limit cycle or with a conserved quantity, terms stand in for each other.
    """

    def __init__(self, quadratic: Quadratic, penalties: Floats, required: Mask) -> None:
        self.quadratic, self.penalties, self.required = quadratic, penalties, required
        self._scores: dict[bytes, float] = {}
        self._moves: dict[bytes, Mask | None] = {}

    def ranked(self, start: Mask, rng: np.random.Generator, count: int) -> list[tuple[float, Mask]]:
        """The best subsets found and their penalised misfits, best first."""
        self._descend(start)
        size = len(start)
        self._descend(self.required)
        if size <= LARGEST_FULL_START:
            self._descend(np.ones(size, bool))
        for _ in range(RESTARTS if size > 2 else 0):
            best = self._best(1)[0][1]
            flipped = rng.random(size) < np.where(best, min(0.4, 6 / best.sum().clip(1)), 3 / size)
            self._descend((best ^ flipped) | self.required)
        # Scores of subsets that were only glanced at can be far out when terms are collinear.
        found = [chosen for _, chosen in self._best(2 * count)]
        scores = [self.quadratic.minimum(c)[2] + float(self.penalties[c].sum()) for c in found]
        return [(scores[index], found[index]) for index in np.argsort(scores)[:count]]

    def _best(self, count: int) -> list[tuple[float, Mask]]:
        keys = sorted(self._scores, key=self._scores.__getitem__)[:count]
        return [(self._scores[key], np.frombuffer(key, bool)) for key in keys]

    def _descend(self, chosen: Mask | None) -> None:
        # Rounding can make a cycle look downhill, so no subset is left twice.
        for _ in range(4 * len(self.required) + 10):
            if chosen is None or (key := chosen.tobytes()) in self._moves:
                return
            chosen = self._moves[key] = self._best_move(chosen)

    def _best_move(self, chosen: Mask) -> Mask | None:
        quadratic, inside = self.quadratic, np.flatnonzero(chosen)
        coefficients, root, misfit = quadratic.minimum(chosen)
        score = self._scores[chosen.tobytes()] = misfit + float(self.penalties[chosen].sum())
        slope = quadratic.slope - quadratic.hessian @ (coefficients - quadratic.at)
        explained, own = root @ quadratic.hessian[inside], quadratic.hessian.diagonal()
        shares, fresh = root.T @ explained, own - np.sum(explained**2, axis=0)
        fresh = np.maximum(fresh, COLLINEAR * own)
        # Row i drops the ith chosen term and column k adds term k; the last of each does nothing.
        variance, weight = np.sum(root**2, axis=0)[:, None], coefficients[inside, None]
        changes = np.zeros((len(inside) + 1, len(chosen) + 1))
        changes[:-1] = weight**2 / variance - self.penalties[inside, None]
        changes[:-1, :-1] -= (slope + shares * weight / variance) ** 2 / (
            fresh + shares**2 / variance
        )
        changes[-1, :-1] = -(slope**2) / fresh
        changes[:, :-1] += self.penalties
        changes[:, inside] = changes[:-1][self.required[inside]] = changes[-1, -1] = np.inf
        order = np.argsort(changes, axis=None)[:4] if changes.size < 4000 else [changes.argmin()]
        moves = []
        for place in order:
            row, column = divmod(int(place), changes.shape[1])
            if np.isfinite(change := changes[row, column]):
                moved = chosen.copy()
                moved[inside[row : row + 1]], moved[column : column + 1] = False, True
                self._scores.setdefault(moved.tobytes(), score + float(change))
                moves += [moved] if change < -1e-6 else []
        return moves[0] if moves else None
