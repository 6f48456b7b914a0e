"""The wall time of the whole command, beside that of importing pandas and SciPy's interpolation.

Usage: python command.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import data_file, run
from long_records import drifting

SINCFIT = Path(sys.executable).with_name("sincfit")


def write_table(path: Path, n: int) -> None:
    rng = np.random.default_rng(0)
    t, y = drifting(n, rng)
    table = np.column_stack([t, y + 0.1 * rng.standard_normal(n)])
    np.savetxt(path, table, "%.9g", ",", header="t,y", comments="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "in.csv"), Path(folder, "out.csv")
        write_table(table, 1000)
        ours = SINCFIT, "fit", table, "-o", out
        imports = sys.executable, "-c", "import pandas, scipy.interpolate"
        fit, bare = np.median([[run(*ours)[0], run(*imports)[0]] for _ in range(11)], axis=0)
        print(f"1,000 rows: {fit:.2f} s, imports alone {bare:.2f} s, ratio {fit / bare:.2f}")
        print(f"  with a plot: {run(*ours, '--plot', Path(folder, 'out.png'))[0]:.2f} s")
        write_table(table, 10**6)
        print("1,000,000 rows: {:.1f} s, {:.0f} MB".format(*run(*ours)))
        for name in "SNLS80mV.csv", "laser.dat":
            if path := data_file(f"series/{name}"):
                print("{}: {:.1f} s, {:.0f} MB".format(name, *run(SINCFIT, "fit", path, "-o", out)))
