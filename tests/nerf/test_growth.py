"""When a lattice is divided."""

import pytest

pytest.importorskip("torch")

from sincfit.nerf.growth import MOST_STEPS, Growth


def test_a_long_budget_does_not_linger_on_coarse_cells():
    growth = Growth(finest=0.02)  # three stages from the first cell, which is 0.05
    assert not growth.is_due(0, share=0.001, steps=MOST_STEPS - 1, visits=100)
    due = [growth.is_due(stage, share=0.001, steps=MOST_STEPS, visits=100) for stage in range(5)]
    assert due == [True, True, True, False, False]
    assert not growth.is_due(0, share=0.001, steps=MOST_STEPS, visits=1)
