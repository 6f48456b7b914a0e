import gc
import io
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sincfit.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `sincfit` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "set_threshold", lambda count: None)
    monkeypatch.setattr(gc, "freeze", lambda: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sincfit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(
            code=ending.value.code, out=out, err=err, table=lambda: pd.read_csv(io.StringIO(out))
        )

    return run


@pytest.fixture
def waves(command):
    """Three small tables, in the command's folder."""
    t, names = np.linspace(0, 6, 60), ("a.csv", "b.csv", "c.csv")
    for seed, name in enumerate(names):
        x = np.sin(t + seed) + np.random.default_rng(seed).normal(0, 0.01, len(t))
        pd.DataFrame({"t": t, "x": x}).to_csv(name, index=False)
    return names
