"""How the command ends when it is stopped, or runs out of memory or of room."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sincfit

STOP_AT_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # The tests' runner may ignore it.
from sincfit.cli.main import main

def stop(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(stop)
main()
"""


def python(*words, **options):
    return subprocess.run([sys.executable, *words], stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_during_imports_ends_by_the_signal(module):
    run = python("-c", STOP_AT_IMPORT.format(module=module), "analyse", "sinc")
    assert (run.returncode, run.stderr) == (-signal.SIGINT, "sincfit: stopped\n")


def stop():
    signal.raise_signal(signal.SIGTERM)


def stop_in_disguise():
    try:
        stop()
    except KeyboardInterrupt:
        raise ImportError("initialisation failed") from None


def stop_in_a_finaliser():
    type("Litter", (), {"__del__": lambda self: stop()})()
    for _ in range(3000):
        time.sleep(0.01)


@pytest.mark.parametrize("work", [stop, stop_in_disguise, stop_in_a_finaliser])
def test_a_request_to_stop_during_the_work(command, waves, monkeypatch, work):
    monkeypatch.setattr(sincfit, "fit", lambda *_, **__: work())
    run = command("fit", "a.csv", "-o", "out.csv")
    assert (run.code, run.out, run.err) == (130, "", "sincfit: stopped\n")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory(command, waves, monkeypatch, library):
    empty = pytest.importorskip(library).empty
    monkeypatch.setattr(sincfit, "fit", lambda *_, **__: empty(2**58))
    run = command("fit", "a.csv")
    assert run.code == 1 and run.err.startswith("sincfit: out of memory; ")


def test_nowhere_to_keep_compiled_code(command, waves, monkeypatch):
    import numba

    in_no_file = eval("lambda: 0")  # Numba then fails as it does with no writable folder.
    monkeypatch.setattr(sincfit, "fit", lambda *_, **__: numba.njit(cache=True)(in_no_file))
    run = command("fit", "a.csv")
    assert run.code == 1 and "set NUMBA_CACHE_DIR" in run.err


def test_a_defect_is_not_hidden(command, waves, monkeypatch):
    monkeypatch.setattr(sincfit, "fit", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        command("fit", "a.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["--version", "simulate lorenz --duration 1"])
def test_standard_output_on_a_full_disk(line):
    with Path("/dev/full").open("w") as full:
        run = python("-m", "sincfit", *line.split(), stdout=full)
    assert run.returncode == 1
    assert run.stderr == "sincfit: cannot write (No space left on device); free some space\n"


def test_symbols_that_the_output_lacks_are_replaced():
    script = "from sincfit.cli.printing import say; say('2 ± √2')"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = python("-c", script, env=environment, stdout=subprocess.PIPE, encoding="cp1252")
    assert run.stdout == "2 ± ?2\n"
