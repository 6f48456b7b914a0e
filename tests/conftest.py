import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")


@pytest.fixture
def series_data():
    return outside_data("series")


@pytest.fixture
def shapes_data():
    return outside_data("shapes")


def outside_data(name):
    """A folder of real measurements; docs/benchmarks.md says where to get them."""
    folder = Path(os.environ.get("SINCFIT_DATA", "no-data")) / name
    if not folder.is_dir():
        pytest.skip("SINCFIT_DATA does not point at the outside data")
    return folder
