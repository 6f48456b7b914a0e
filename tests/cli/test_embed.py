from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sincfit.cli.reading import error_columns


@pytest.fixture
def swing(command):
    t = np.linspace(0, 100, 1000)
    pd.DataFrame({"time": t, "angle": np.sin(t)}).to_csv("swing.csv", index=False)
    return "swing.csv"


def test_the_table_the_plot_and_the_model(command, swing):
    run = command("embed", swing, "--delay", 1, "-o", "-", "--plot", "a.png", "--save", "model")
    table = run.table()
    assert list(table) == ["time", "angle_0", "angle_1"]
    np.testing.assert_allclose(table.angle_1, np.sin(table.time + 0.5), atol=1e-3)
    assert "delay: 1 (as stated" in run.err and "Behaviour: regular" in run.err
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert command("eval", "model").out == run.out
    assert "does not apply to this attractor" in command("eval", "model", "--step", 1).err


def test_error_bars_are_not_a_channel(command, swing):
    alone = command("embed", swing, "--delay", 1, "-o", "-").out
    sizes = np.random.default_rng(0).uniform(0.01, 0.02, 1000)
    pd.read_csv(swing).assign(angleerr=sizes).to_csv(swing, index=False)
    run = command("embed", swing, "--delay", 1, "-o", "-")
    assert run.out == alone and "skipped columns of errors: 'angleerr'" in run.err


@pytest.mark.parametrize(
    ("name", "value", "is_error"),
    [
        *[(name, 0.1, True) for name in ("x_std", "X error (m)", "e_x", "sigma_x", "xerr")],
        *[("x_err", -0.1, False), ("y_err", 0.1, False), ("error", 0.1, False), ("ex", 1, False)],
    ],
)
def test_columns_of_errors_are_named_for_another_and_never_negative(name, value, is_error):
    assert error_columns(["x (m)", name], np.array([[-1, value]])) == [name] * is_error


def test_noise_is_called_noise(command):
    np.savetxt("hiss.txt", np.random.default_rng(0).standard_normal(500))
    run = command("embed", "hiss.txt")
    assert run.code == 0 and "warning: the record looks like noise" in run.out


def test_a_refusal_is_one_line_and_writes_nothing(command, swing):
    run = command("embed", swing, "--window", 1000, "-o", "out.csv")
    assert run.code == 1 and run.err.startswith("sincfit: swing.csv: the window")
    assert run.err.count("\n") == 1 and not Path("out.csv").exists()


def test_a_network_can_be_the_smoother(command, swing, monkeypatch):
    nn = pytest.importorskip("sincfit.nn")
    train = nn.fit
    monkeypatch.setattr(nn, "fit", lambda *data, **_: train(*data, width=32, steps=50))
    run = command(
        "embed", swing, "--rows", "1:400", "--smoother", "network", "--delay", 1, "-o", "-"
    )
    table = run.table()
    assert "a sinc network" in run.err
    np.testing.assert_allclose(table.angle_0, np.sin(table.time - 0.5), atol=0.05)
