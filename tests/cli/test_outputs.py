"""Every command reports alike, and harms nothing on a full disk or on Ctrl-C."""

import gc
import resource
import shutil
import signal
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import sincfit
from sincfit.loading import KINDS
from sincfit.support.modelfiles import read_model

TESTS = Path(__file__).parents[1]
SAVED = {
    "series": "signals/format-1",
    "map": "scattered/format-1",
    "equations": "dynamics/format-1",
    "attractor": "embedding/format-1",
    "picture": "images/format-1",
    "shape": "surfaces/format-1",
    "network": "nn/format-1",
    "denoiser": "nn/denoiser-format-1",
    "radiance": "nerf/format-1",
    "band-limited": "lifting/format-1",
    "learned": "lifting/learned-format-1",
}
TINY = "--width 8 --hidden-layers 1 --steps 2"
LEAVES_FILES_OPEN = pytest.mark.filterwarnings("ignore::ResourceWarning")  # XlsxWriter, on failing
# Each ends in the file that it writes.
WRITING = [
    "fit in.csv --rows 1:40 -o out.csv",
    "fit in.csv --rows 1:40 --save out",
    "discover in.csv --rows 1:60 --degree 1 -o out.tsv",
    "simulate lorenz --points 50 --duration 1 -o out.txt",
    "embed in.csv --delay 1 --no-denoise -o out.csv",
    "image in.png -o out.png",
    "surface ring.txt -o out.svg",
    "surface ring.txt --denoised out.ply",
    f"train in.png {TINY} -o out.jpg",
    f"train in.png {TINY} -o out.npy",
    f"train in.wav {TINY} -o out.flac",
    "analyse bspline1 --plot out.svg",
    "eval picture --plot out.png",
    *[f"eval series --points 9 -o out.{end}" for end in ("parquet", "npy", "npz")],
    pytest.param("eval series --points 9 -o out.xlsx", marks=LEAVES_FILES_OPEN),
    *[f"nerf render radiance --frames 2 -o out.{end}" for end in ("gif", "webp", "mp4")],
    "nerf mesh radiance -o out.glb",
]


@pytest.fixture
def folder(command, tmp_path, monkeypatch):
    """Small inputs and saved results. Temporary files go here too, so that they are seen."""
    t = np.linspace(0, 30, 200)
    np.savetxt("in.csv", np.c_[t, np.sin(t), np.cos(t)], delimiter=",", header="t,x,y", comments="")
    np.savetxt("ring.txt", np.exp(1j * np.arange(40)).view(float).reshape(-1, 2))
    Image.fromarray(np.add.outer(np.arange(16), 3 * np.arange(20)).astype(np.uint8)).save("in.png")
    soundfile.write("in.wav", np.sin(t) / 2, 8000)
    for name, source in SAVED.items():
        shutil.copy(TESTS / f"{source}.safetensors", name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    """No file may grow beyond this many bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def last_line(run):
    """A progress bar may come before it, and rubs itself out."""
    assert run.err.count("\n") == 1
    return run.err.rpartition("\r")[2]


def check_failures_harm_nothing(command, folder, monkeypatch, words, output, cause=None):
    room = int(0.9 * output.stat().st_size)
    output.write_text("precious")
    before = contents(folder)
    with room_for(room):
        full = command(*words)
    if output.suffix == ".xlsx":  # XlsxWriter's open scratch file would warn in a later test.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            gc.collect()
    assert (full.code, full.out) == (1, "")
    assert last_line(full).startswith(f"sincfit: {cause or f'{output}: cannot write it ('}")
    assert contents(folder) == before

    monkeypatch.setattr(Path, "replace", lambda *_: signal.raise_signal(signal.SIGTERM))
    stopped = command(*words)
    assert (stopped.code, stopped.out, last_line(stopped)) == (130, "", "sincfit: stopped\n")
    assert contents(folder) == before


@pytest.mark.parametrize("line", WRITING)
def test_writing(command, folder, monkeypatch, line):
    words = line.split()
    run = command(*words)
    *summary, last = run.out.splitlines()
    assert (run.code, last) == (0, f"Wrote {words[-1]}") and summary
    check_failures_harm_nothing(command, folder, monkeypatch, words, Path(words[-1]))


def test_writing_views(command, folder, monkeypatch):
    words = "nerf", "render", "radiance", "--frames", 1, "-o", "views"
    assert command(*words).out.endswith("Wrote views\n")
    check_failures_harm_nothing(command, folder, monkeypatch, words, Path("views/orbit_0000.png"))


def test_writing_a_batch(command, folder, monkeypatch):
    words = "image", "in.png", "--scale", 9, "-o", "out/"
    command(*words)
    cause = f"in.png: the temporary folder {folder} is full"
    check_failures_harm_nothing(command, folder, monkeypatch, words, Path("out/in.png"), cause)


@pytest.mark.parametrize("line", [f"train in.png {TINY}", "nerf train SCENE --steps 1"])
def test_a_full_disk_in_training_harms_nothing(command, folder, spheres, line):
    words = [*(spheres if word == "SCENE" else word for word in line.split()), "--save", "out"]
    assert command(*words).out.endswith("Wrote out\n")
    before = contents(folder)
    with room_for(100):
        run = command(*words)
    assert run.code == 1 and "free some space" in last_line(run)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "line",
    [
        "fit in.csv --rows 1:40",
        "discover in.csv --rows 1:60 --degree 1",
        "simulate lorenz --points 5 --duration 1",
        "surface ring.txt",
        "eval attractor",
    ],
)
def test_a_printed_table_stands_alone(command, folder, line):
    run = command(*line.split(), "-o", "-")
    assert run.table().dtypes.eq(float).all() and run.err and "Wrote" not in run.err


@pytest.mark.parametrize("name", SAVED)
def test_eval_tabulates_any_result_or_describes_it_and_says_what_to_do(command, folder, name):
    run, summary = command("eval", name), repr(sincfit.load(name))
    assert run.code == 0
    if run.out.startswith(summary):
        assert run.err.startswith(("Add -o", "Next, "))
    else:
        assert len(run.table()) and run.err.startswith(summary)


def test_every_kind_is_given_to_eval(folder):
    assert {read_model(name).kind for name in SAVED} == set(KINDS)


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("wish", ["--plot out.png", "-o out.csv", "-o out.png", "-o out.ply"])
def test_eval_writes_any_result_or_says_why_not(command, folder, name, wish):
    output = Path(wish.split()[1])
    run = command("eval", name, *wish.split())
    if output.exists():
        assert run.code == 0 and run.out.endswith(f"Wrote {output}\n")
    else:
        assert run.code == 1 and "; " in run.err
        assert last_line(run).startswith((f"sincfit: {name}: ", f"sincfit: {output}: "))
