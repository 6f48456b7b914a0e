import gc
import io
import signal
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
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        hooks = sys.excepthook, sys.unraisablehook
        try:
            with pytest.raises((SystemExit, KeyboardInterrupt)) as ending:
                main()
        finally:
            sys.excepthook, sys.unraisablehook = hooks
            for number, handler in handlers.items():
                signal.signal(number, handler)
        out, err = capsys.readouterr()
        code = getattr(ending.value, "code", 128 + signal.SIGINT)
        return SimpleNamespace(
            code=code, out=out, err=err, table=lambda: pd.read_csv(io.StringIO(out))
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
