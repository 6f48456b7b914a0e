"""The package as a whole: its imports, its entry point and its examples."""

import doctest
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sincfit import fitting
from sincfit.dynamics import discovery

EXAMPLES = Path(__file__).parents[1] / "examples"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_help_loads_nothing_heavy():
    script = """if True:
        import atexit, sys
        from sincfit.cli.main import main
        atexit.register(lambda: print(*sys.modules))
        main()"""
    words = set(python("-c", script, "--help").split())
    assert {"Usage:", "sincfit.cli.app"} < words
    assert not {"numpy", "pandas", "scipy", "matplotlib", "sympy", "torch"} & words


def test_only_networks_need_torch(tmp_path):
    Image.new("L", (9, 7)).save(tmp_path / "in.png")
    np.savetxt(tmp_path / "in.xyz", np.exp(1j * np.arange(40)).view(float).reshape(-1, 2))
    script = """if True:
        import sys
        from sincfit.cli.app import app
        for words in "image in.png -o a.png --save m", "eval m -o b.png", "surface in.xyz -o c.svg":
            app(words.split(), standalone_mode=False)
        print(*sys.modules)"""
    assert "torch" not in python("-c", script, cwd=tmp_path).split()


@pytest.mark.parametrize(
    ("extra", "use"),
    [
        ("torch", "import sincfit.nerf"),
        ("torch", "sincfit.embed([], [], smoother='network')"),  # before it looks at the data
        ("sklearn", "import sincfit.adapters.sklearn"),
    ],
)
def test_a_missing_extra_is_named(extra, use):
    with pytest.raises(subprocess.CalledProcessError) as raised:
        python("-c", f"import sys, sincfit; sys.modules['{extra}'] = None; {use}")
    assert raised.value.stderr.endswith(f" -m pip install 'sincfit[{extra}]'\n")


def test_every_public_name_imports():
    script = "import sincfit; print(*sincfit.__all__)"
    assert {"fit", "load"} < set(
        python("-c", script, env=os.environ | {"EAGER_IMPORT": "1"}).split()
    )


def test_the_demo_table_is_fitted_from_standard_input(tmp_path):
    python(EXAMPLES / "make_table.py", tmp_path / "swing.csv")
    report = python("-m", "sincfit", "fit", "-", input=(tmp_path / "swing.csv").read_text())
    assert "3 wild values: -999.99" in report
    assert float(report.split("noise ")[1].split(",")[0]) == pytest.approx(0.08, rel=0.1)


def test_the_first_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    f = runpy.run_path(str(EXAMPLES / "first_fit.py"))["f"]
    assert abs(f(np.pi, nu=1) + 1) < 3 * f.std(np.pi, nu=1) < 0.1


def test_the_docstrings_examples():
    assert doctest.testmod(fitting) == (0, 4)
    assert doctest.testmod(discovery) == (0, 2)
