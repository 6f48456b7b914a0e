from functools import cache

import pytest

from sincfit.theory import analyse


@pytest.fixture(scope="session")
def analysed():
    """`analyse`, run once for each activation."""
    return cache(analyse)
