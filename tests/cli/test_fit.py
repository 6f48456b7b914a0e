import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

T = np.linspace(0, 10, 101)
TABLE = pd.DataFrame({"time": T, "x": np.sin(T), "y": T**2})


@pytest.fixture
def table(command):
    TABLE.to_csv("in.csv", index=False)
    return "in.csv"


def test_the_table_has_the_documented_columns_in_the_input_order(command):
    shuffled = TABLE.sample(frac=1, random_state=0)
    shuffled.to_csv("in.csv", index=False, sep=";", decimal=",")
    run = command("fit", "in.csv", "--derivative", 1, "-o", "-")
    out = run.table()
    assert " ".join(out) == "time x x_std y y_std x_d1 x_d1_std y_d1 y_d1_std"
    assert_allclose(out.x_d1, np.cos(shuffled.time), atol=1e-3)
    assert "x: noise" in run.err


def test_a_saved_model_gives_the_same_table_and_a_plot(command, table):
    assert command("fit", table, "-o", "out.csv", "--save", "model", "--plot", "a.png").code == 0
    Path(table).unlink()
    assert command("eval", "model").out == Path("out.csv").read_text()
    assert command("eval", "model", "--plot", "b.png").code == 0
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


@pytest.mark.parametrize(
    ("options", "times"),
    [
        (["--step", 2.5], [0, 2.5, 5, 7.5, 10]),
        (["--points", 3], [0, 5, 10]),
        (["--at", "3,10.1", "--extrapolate"], [3, 10.1]),
    ],
)
def test_resampling(command, table, options, times):
    out = command("fit", table, "-o", "-", *options).table()
    assert_allclose(out[["time", "y"]], np.c_[times, np.square(times)], atol=1e-3)


def test_dates_and_angles(command):
    days = pd.date_range("2024-01-01", periods=40)
    pd.DataFrame({"date": days, "wind": 50 * np.arange(40) % 360}).to_csv("in.csv", index=False)
    options = "--degrees", "wind", "--time-unit", "day", "--step", 13, "--plot", "p.png"
    out = command("fit", "in.csv", "-o", "-", *options).table()
    assert out.date.tolist() == ["2024-01-01", "2024-01-14", "2024-01-27", "2024-02-09"]
    assert_allclose(out.wind_d1, 50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--columns", "z"], "in.csv"),
        (["--rows", "1:2"], "too few samples"),
        (["--bandwidth", 0], "positive"),
        (["--derivative", -1], "whole number"),
        (["--step", 1e-12], "ask for fewer"),
        (["--step", 0], "positive"),
        (["--step", 1, "--points", 5], "only one"),
        (["--at", "soon"], "not a time"),
        (["--plot", "p.doc"], "unknown plot format"),
        (["--plot", "nowhere/p.png"], "does not exist"),
        (["--save", "in.csv"], "would overwrite the input"),
        (["--degrees", "x", "--columns", "y"], "not fitted"),
    ],
)
def test_bad_options_get_one_line_and_harm_nothing(command, table, options, message):
    Path("out.csv").write_text("precious")
    run = command("fit", table, "-o", "out.csv", *options)
    assert run.code == 1
    assert message in run.err
    assert run.err.count("\n") == 1
    assert Path("out.csv").read_text() == "precious"


def test_clashing_output_columns_are_refused(command):
    TABLE.rename(columns={"y": "x_std"}).to_csv("in.csv", index=False)
    assert "two columns named 'x_std'" in command("fit", "in.csv", "-o", "out.csv").err


def test_a_column_of_errors_is_pointed_out(command):
    TABLE.assign(y_err=0.1).to_csv("in.csv", index=False)
    assert "give --errors y_err" in command("fit", "in.csv").out
    assert "y_err" not in command("fit", "in.csv", "--errors", "y_err").out


def test_times_outside_the_data_are_empty_and_counted(command, table):
    run = command("fit", table, "--at", "5,11,12", "-o", "-")
    assert run.table().x.isna().tolist() == [False, True, True]
    assert "left 2 points outside" in run.err


def test_names_stay_text(command):
    TABLE.rename(columns={"x": "=1+1", "y": "$\\bad{$"}).to_csv("in.csv", index=False)
    assert command("fit", "in.csv", "-o", "out.csv", "--plot", "p.svg").code == 0
    assert Path("out.csv").read_text().startswith("time,'=1+1,")


def test_carbon_dioxide_keeps_its_seasons_and_loses_its_codes(command, series_data):
    run = command("fit", series_data / "co2_weekly_mlo.txt", "--time", 4, "--columns", 5, "-o", "-")
    out = run.table()
    assert "18 wild values: -999.99" in run.err
    assert out.column5.between(326, 422).all()
    yearly = out.groupby(out.column4 // 1).column5.agg(np.ptp)
    assert yearly[1975:2021].between(4.5, 9.5).all()


def test_pezzacks_film_matches_the_accelerometer(command, series_data):
    out = command("fit", series_data / "Pezzack.txt", "-o", "-").table()
    measured = np.loadtxt(series_data / "Pezzack.txt", skiprows=6)[:, 3]
    for column in out.Raw_d2, out.Noisy_d2:
        assert np.sqrt(np.mean((column - measured) ** 2)) < 4.4


def test_a_thrown_ball_falls_at_g(command, series_data):
    out = command("fit", series_data / "balltoss.txt", "-o", "-").table()
    assert out.y_d2.median() == pytest.approx(-9.98, abs=0.1)


def test_a_variable_stars_period_is_found(command, series_data):
    run = command("fit", series_data / "LINEAR_11375941.csv", "--errors", "magerr")
    period = float(run.out.split("found a period of ")[1].split(",")[0])
    assert 24 * period == pytest.approx(2.58014, abs=1e-4)
    assert "warning" not in run.out


def test_the_silverbox_is_followed_closely(command, series_data):
    path = series_data / "SNLS80mV.csv"
    out = command("fit", path, "--rows", "50001:70000", "--derivative", 0, "-o", "-").table()
    assert np.std(out.V2 - pd.read_csv(path).V2[50000:70000].to_numpy()) < 1e-4


@pytest.fixture
def survey(command):
    x, y = np.random.default_rng(0).random((2, 150)) * [[4], [2]]
    frame = pd.DataFrame({"x": x, "y": y, "z": np.sin(x) * y, "sigma": 0.001})
    frame.to_csv("survey.csv", index=False)
    return "fit", "survey.csv", "--coordinates", "x,y", "--errors", "sigma"


def test_scattered_points_give_a_grid_a_map_and_a_model(command, survey):
    grid = "--size", "9x5", "--derivative", 1
    run = command(*survey, *grid, "-o", "-", "--save", "model", "--plot", "map.png")
    assert "along y" in run.err
    out = run.table()
    assert " ".join(out) == "x y z z_std z_d1_x z_d1_x_std z_d1_y z_d1_y_std"
    assert (out.x.nunique(), out.y.nunique()) == (9, 5)
    out = out.dropna()
    assert len(out) > 35
    assert_allclose(out.z_d1_y, np.sin(out.x), atol=0.05)
    assert_allclose(command("eval", "model", *grid).table().dropna(), out, atol=1e-9)
    assert_allclose(command("eval", "model", "--at", "1,1,9,9").table().z, [0.8415, np.nan], 1e-2)
    assert len(command("eval", "model", "--at", "input").table()) == 150
    assert "--scale does not apply" in command("eval", "model", "--scale", 2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --coordinates x,y"),
        (["--rate", 1, "--size", "5x5"], "--size is for scattered points"),
        (["--coordinates", "x"], "two or three columns"),
        (["--coordinates", "x,y", "--period", 2], "--period applies to a series"),
        (["--coordinates", "x,y", "--size", 5], "--size needs 2"),
        (["--coordinates", "x,y", "--at", "1,2,3"], "2 numbers for each point"),
        (["--coordinates", "x,y", "--step", 1, "--points", 3], "give only one"),
        (["--coordinates", "x,y", "--derivative", 5], "from 0 to 4"),
    ],
)
def test_scattered_points_with_bad_options(command, survey, options, message):
    run = command("fit", "survey.csv", "-o", "out.csv", *options)
    assert (run.code, message in run.err, Path("out.csv").exists()) == (1, True, False)


def test_scattered_points_need_no_torch():
    script = "import sys, sincfit.cli.maps, sincfit.cli.tables; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_bandwidth_for_each_axis_and_a_note_on_points_outside(command, survey):
    done = command(*survey, "--bandwidth", "0.5,0.25", "--at", "1e9,0", "-o", "-")
    assert "0.5 along x, 0.25 along y" in done.err
    assert "left 1 point outside" in done.err


def test_a_model_does_not_replace_a_table(command, table):
    Path("results.csv").write_text("kept")
    assert "--save writes a model" in command("fit", table, "--save", "results.csv").err
    assert Path("results.csv").read_text() == "kept"


def test_a_folder_is_not_an_input(command):
    Path("runs").mkdir()
    assert "runs: this is a folder; name the files" in command("fit", "runs").err


def test_stacked_runs_and_sensors_are_pointed_out(command):
    stacked = pd.concat([TABLE.assign(sensor="a"), TABLE.assign(sensor="b", x=np.cos(T))])
    for rows, note in [
        (stacked, "the 2 runs were taken as one series"),
        (stacked.sort_values("time"), "rows with any 'sensor' were taken as one series"),
        (TABLE.assign(sensor=np.resize(["a", "b"], len(TABLE))), "rows with any 'sensor'"),
        (TABLE.assign(time=np.arange(len(TABLE)) // 5), "coarser than the sampling, give --rate"),
        (TABLE.sample(frac=1, random_state=0), None),
        (TABLE[::-1], None),
    ]:
        rows.to_csv("in.csv", index=False)
        report = command("fit", "in.csv", "--columns", "x").out
        assert note in report if note else "one series" not in report


def test_a_plain_sigma_beside_one_column_is_taken_for_its_errors(command):
    TABLE[["time", "x"]].assign(sigma=0.01).to_csv("in.csv", index=False)
    assert "give --errors sigma" in command("fit", "in.csv").out
    assert "skipped columns of errors: 'sigma'" in command("embed", "in.csv").out


def test_a_map_has_derivatives_only_in_its_table(command):
    run = command("fit", "in.csv", "--coordinates", "x,y", "--derivative", 1, "--plot", "p.png")
    assert "--derivative shapes what -o writes" in run.err
