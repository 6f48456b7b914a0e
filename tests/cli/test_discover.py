import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


def coefficients(result):
    terms = result["terms"].items()
    return {(name, each["term"]): each["coefficient"] for name, side in terms for each in side}


def test_a_simulated_system_is_rediscovered_and_runs_again(command):
    for seed, start in enumerate(["2,0", "0.1,0"]):
        sampling = "--noise", "2%", "--random", "--keep", 0.5, "--seed", seed
        command("simulate", "van-der-pol", "--start", start, *sampling, "-o", f"{seed}.csv")
    outputs = "--save", "m", "--plot", "p.png", "-o", "states.csv"
    run = command("discover", "0.csv", "1.csv", "--json", "--known", "y'=x", *outputs)
    truth = {("x", "x"): 1, ("x", "y"): -1, ("x", "x^3"): -1 / 3, ("y", "x"): 1}
    assert coefficients(json.loads(run.out)) == pytest.approx(truth, rel=0.01)
    assert "Verdict: good" in run.err
    states = pd.read_csv("states.csv")
    assert " ".join(states) == "t x y x_d1 y_d1 record"
    assert_allclose(states.y_d1, states.x, atol=1e-5)
    again, exact = (
        command("simulate", each, "--points", 9, "--step", 1).table()
        for each in ("m", "van-der-pol")
    )
    assert_allclose(again, exact, atol=0.03)
    assert "use `sincfit simulate`" in command("eval", "m", "-o", "-").err


@pytest.mark.parametrize(
    "name", ["lorenz", "rossler", "van-der-pol", "chen", "duffing", "limit-cycle", "lorenz14"]
)
def test_built_in_systems_take_uniform_noise(command, name):
    clean, noisy = (
        command("simulate", name, "--duration", 1, "--points", 200, *options).table()
        for options in ([], ["--noise", 0.5, "--uniform"])
    )
    assert_allclose(clean.t, np.linspace(0, 1, 200))
    assert 0.45 < (noisy - clean).abs().to_numpy().max() <= 0.5


def test_a_driven_model_simulates_from_a_table_of_inputs(command):
    t = np.linspace(0, 20, 200)
    x = (np.sin(t) - np.cos(t)) / 2 + 2 * np.exp(-t) + (np.sin(3 * t) - 3 * np.cos(3 * t)) / 10
    pd.DataFrame({"u": np.sin(t) + np.sin(3 * t), "t": t, "x": x}).to_csv("in.csv", index=False)
    assert "x' = " in command("discover", "in.csv", "--inputs", "u", "--save", "m").out
    assert_allclose(command("simulate", "m", "--inputs", "in.csv").table().x, x, atol=2e-3)
    assert "give a table with --inputs" in command("simulate", "m").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "lorentz"], "no such model file or system"),
        (["simulate", "lorenz", "--start", "1,2"], "3 numbers"),
        (["simulate", "lorenz", "--step", 1e-12], "ask for fewer"),
        (["simulate", "lorenz", "--noise", "-1"], "positive"),
        (["discover", "in.csv", "--terms", "x^"], "cannot read"),
        (["discover", "in.csv", "--known", "2*y"], "names no state"),
        (["discover", "in.csv", "--rows", "1:3"], "too few samples"),
    ],
)
def test_bad_options_get_one_line_and_harm_nothing(command, arguments, message):
    command("simulate", "van-der-pol", "-o", "in.csv")
    Path("out.csv").write_text("precious")
    run = command(*arguments, "-o", "out.csv")
    assert (run.code, run.err.count("\n")) == (1, 1)
    assert message in run.err
    assert Path("out.csv").read_text() == "precious"


def test_a_real_pendulum(command, series_data):
    files = sorted(series_data.glob("pendulum_*.csv"))
    run = command("discover", *files, "--order", 2, "--terms", "trig", "--json")
    assert coefficients(json.loads(run.out)) == {
        ("theta", "sin(theta)"): pytest.approx(64.219, rel=0.01),
        ("theta", "theta_d1"): pytest.approx(-0.067, abs=0.015),
    }


def test_the_silverbox(command, series_data):
    experiment = "--rate", 610.35, "--rows", "50000:82767", "--inputs", "V1", "--order", 2
    run = command("discover", series_data / "SNLS80mV.csv", *experiment, "--json")
    found = {term: value for (_, term), value in coefficients(json.loads(run.out)).items()}
    del found["1"]
    truth = {"V2_d1": -41.9, "V2": -1.851e5, "V2^3": -6.43e5, "V1": 1.861e5}
    assert found == pytest.approx(truth, rel=0.1)


def test_lynx_and_hare(command, series_data):
    result = json.loads(command("discover", series_data / "hudson-bay-lynx-hare.csv", "--json").out)
    truth = {
        ("Hare", "Hare"): 0.55,
        ("Hare", "Hare*Lynx"): -0.028,
        ("Lynx", "Lynx"): -0.8,
        ("Lynx", "Hare*Lynx"): 0.024,
    }
    shown = map(coefficients, [result, *result["verdict"]["rivals"]])
    assert pytest.approx(truth, rel=0.15) in shown


def write_decay(name, heading, start=1):
    t = np.linspace(0, 3, 40)
    columns = [t, start * np.exp(-t)] if "," in heading else [start * np.exp(-t)]
    np.savetxt(name, np.transpose(columns), delimiter=",", header=heading, comments="")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("time (s),x", "t [ms],x", "b.csv: time is in ms, but in s in a.csv"),
        ("t,x\ns,m", "t,x\ns,mm", "b.csv: 'x' is in mm, but in m in a.csv"),
        ("t/s,x", "x", "b.csv: time is in rows, but in s in a.csv"),
        ("t,x (m)", "t,x (mm)", "b.csv: it has 'x (mm)', but a.csv has 'x (m)'"),
    ],
)
def test_records_in_different_units_are_refused(command, first, second, message):
    write_decay("a.csv", first)
    write_decay("b.csv", second)
    assert message in command("discover", "a.csv", "b.csv").err


def test_a_note_names_its_record_unless_all_share_it(command):
    write_decay("a.csv", "time (s),x")
    write_decay("b.csv", "age [s],x", start=2)
    run = command("discover", "a.csv", "b.csv", "--json")
    assert coefficients(json.loads(run.out)) == pytest.approx({("x", "x"): -1}, rel=1e-3)
    assert "Note: b.csv: time is 'age [s]'" in run.err
    assert "Note: time is 'age [s]'" in command("discover", "b.csv").out


def test_runs_are_said_to_be_pooled_only_if_they_are(command):
    t = np.linspace(0, 3, 40)
    runs = pd.concat(pd.DataFrame({"t": t, "run": f"r{k}", "x": k * np.exp(-t)}) for k in (1, 2))
    runs.to_csv("stacked.csv", index=False)
    runs.sort_values("t").to_csv("mixed.csv", index=False)
    assert "one series" not in command("discover", "stacked.csv").out
    assert "rows with any 'run' were taken as one series" in command("discover", "mixed.csv").out


def test_uniform_needs_noise(command):
    assert "add --noise" in command("simulate", "lorenz", "--uniform").err


def test_a_record_is_not_counted_twice(command):
    write_decay("a.csv", "t,x")
    assert "a.csv: it is given twice" in command("discover", "a.csv", "./a.csv").err


def test_a_table_of_inputs_is_read_aloud_and_not_overrun(command):
    t = np.arange(60.0)
    rows = pd.DataFrame({"t": t, "u": np.sin(t / 4), "x": 4 - 4 * np.cos(t / 4)})
    rows.to_csv("in.csv", index=False)
    terms = "--require", "x=u", "--forbid", "x=*"
    command("discover", "in.csv", "--inputs", "u", *terms, "--save", "m")
    rows[["u"]].mask(rows[["t"]].to_numpy() == 20, -999.99).to_csv("u.csv", index=False)
    run = command("simulate", "m", "--inputs", "u.csv")
    assert_allclose(run.table().x, rows.x, atol=0.02)
    assert "time is the row number" in run.err
    assert "took 1 code such as -999.99 as missing" in run.err
    assert "inputs end at 59" in command("simulate", "m", "--inputs", "u.csv", "--duration", 70).err
    pd.concat([rows, rows.assign(u=0)]).to_csv("two.csv", index=False)
    assert "times repeat" in command("simulate", "m", "--inputs", "two.csv").err
