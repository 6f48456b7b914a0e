import os
import runpy
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def maker():
    """The example that renders a scene of spheres."""
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "examples/make_scene.py"))


@pytest.fixture(scope="session")
def spheres(maker, tmp_path_factory):
    return maker.make_scene(tmp_path_factory.mktemp("spheres"), size=32, views=24, tests=3)


@pytest.fixture(scope="session")
def radiance(spheres):
    from sincfit import nerf

    return nerf.train(spheres, steps=400, device="cpu")
