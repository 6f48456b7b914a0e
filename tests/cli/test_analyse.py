import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image


def test_one_activation(command):
    result = command("analyse", "gaussian")
    assert result.code == 0
    assert result.out.startswith("gaussian: weak Riesz\n")
    assert "A = 0.0451879, B = 3.14159" in result.out
    assert "stalls at 7.315e-05" in result.out


def test_several_make_a_table_and_one_plot(command):
    result = command("analyse", "--plot", "both.png", "--", "relu", "-bspline1(x)")
    rows = [line.split() for line in result.out.splitlines()]
    assert rows[1][:4] == ["relu", "neither", "?", "inf"]
    assert rows[2][:5] == ["-bspline1(x)", "weak", "Riesz", "0.3333", "1"]
    with Image.open("both.png") as image:
        assert image.width > 1000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gausian"], "unknown activation"),
        (["exp(-y^2)"], "unknown name 'y'"),
        (["open('made', 'w')"], "unknown name 'open'"),
        (["x.real"], "cannot read"),
        (["log(x)"], "no finite value"),
        (["sinc", "--plot", "made.csv"], "unknown plot format"),
    ],
)
def test_bad_input_gets_one_line(command, words, message):
    result = command("analyse", *words)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert not list(Path().iterdir())


def test_only_networks_need_torch():
    script = """if True:
        import sys
        sys.modules["torch"] = None
        from sincfit import theory
        print(theory.approximate(abs, (-1, 1), step=1, activation="bspline1").analysis.verdict)
        for convert in theory.build_network, theory.to_torch:
            try:
                convert(abs)
            except ImportError as error:
                print(error)"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.startswith("Riesz\n")
    assert run.stdout.count("pip install 'sincfit[torch]'") == 2
