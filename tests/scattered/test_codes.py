"""Placeholders among scattered samples."""

import numpy as np

import sincfit

X = np.random.default_rng(0).random((600, 2))
HEIGHTS = 500 + 500 * (np.sin(5 * X[:, 0]) * np.cos(4 * X[:, 1]) + X[:, 0])
NOISY = HEIGHTS + np.random.default_rng(1).normal(0, 25, 600)


def test_many_codes_near_a_wide_range_are_all_set_aside():
    surface = sincfit.fit(X, np.where(np.arange(600) % 10, NOISY, -999.99))
    assert np.sqrt(np.nanmean((surface(X) - HEIGHTS) ** 2)) < 12


def test_rows_with_no_fix_do_not_stretch_the_map():
    points = np.where(np.arange(600)[:, None] % 12, X + np.array([10, 50]), 0)
    surface = sincfit.fit(points, NOISY)
    assert np.isnan(surface([[5, 25]])).all() and np.isfinite(surface([[10.5, 50.5]])).all()
