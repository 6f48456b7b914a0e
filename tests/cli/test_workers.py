"""Many files on other processes: local ones, and a real Dask cluster on loopback."""

import multiprocessing
import os
import socket
from concurrent.futures import BrokenExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import sincfit
from sincfit.cli.batch import workers
from sincfit.cli.batch.tasks import perform

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",  # Dask always serves HTTP; this picks a free port.
    "scheduler_kwargs": {"dashboard": False},
}
# The worker moves to a folder of its own, and cannot open anything in the tests' folders.
ISOLATION = """
import os, sys

def guard(event, arguments):
    if event == "open" and str(arguments[0]).startswith({hidden!r}):
        raise PermissionError("this is the caller's disk")

os.chdir({home!r})
sys.addaudithook(guard)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    import dask.config

    home = tmp_path_factory.mktemp("worker")
    settings = {"distributed.scheduler.allowed-failures": 0, "temporary-directory": str(home)}
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,  # With one in all, joblib would not use the cluster.
            **LOOPBACK,
            preload=[ISOLATION.format(hidden=str(home.parent / "test_"), home=str(home))],
        ) as cluster,
    ):
        yield cluster


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def lose_a_worker(command, waves, monkeypatch, tmp_path_factory):
    """Fits two files in this process, then where the first kills its worker once."""
    fuse = tmp_path_factory.mktemp("fuse") / "a.csv"
    fuse.touch()

    def perform_or_die(task, inputs):
        if task.name == fuse.name and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return perform(task, inputs)

    def run(*options):
        arguments = "fit", *waves[:2], "-o", "out/", "--save", "out/"
        alone = command(*arguments)
        Path("out").rename("alone")
        monkeypatch.setattr(workers, "perform", perform_or_die)
        spread = command(*arguments, *options)
        assert not fuse.exists()
        return (spread.code, spread.out, contents("out")), (0, alone.out, contents("alone"))

    return run


def test_a_lost_process_loses_no_result(lose_a_worker):
    others = set(multiprocessing.active_children())
    found, expected = lose_a_worker("--jobs", 2)
    assert found == expected
    assert set(multiprocessing.active_children()) <= others


def test_a_lost_dask_worker_loses_no_result(lose_a_worker, cluster):
    found, expected = lose_a_worker("--scheduler", cluster.scheduler_address)
    assert found == expected


def test_a_file_that_kills_every_worker_is_given_up(command, waves, monkeypatch):
    def perform_or_break(task, inputs):
        if task.name == "a.csv":
            raise BrokenExecutor
        return perform(task, inputs)

    monkeypatch.setattr(workers, "perform", perform_or_break)
    run = command("fit", *waves, "-o", "out/")
    assert (run.code, sorted(contents("out"))) == (1, ["b.csv", "c.csv"])
    assert "1 of 3 files failed:\n  a.csv: its workers kept dying" in run.err


def test_a_cluster_is_sent_all_that_it_needs(command, cluster, tmp_path):
    pixels = np.add.outer(np.arange(16), 3 * np.arange(20)).astype(np.uint8)
    Image.fromarray(pixels).save("a.png")
    Image.fromarray(2 * pixels).save("b.png")
    Image.fromarray(pixels == 30).save("mask.png")
    Path("bad.png").write_text("not an image")
    arguments = "image", "a.png", tmp_path / "b.png", "bad.png", "--missing", "mask.png"
    alone = command(*arguments, "-o", tmp_path / "out")
    Path("out").rename("alone")
    run = command(*arguments, "-o", tmp_path / "out", "--scheduler", cluster.scheduler_address)
    assert (run.code, run.out) == (1, alone.out)
    assert run.err.endswith(alone.err) and "  bad.png: not an image" in run.err
    assert contents("out") == contents("alone") and len(contents("out")) == 2


def test_an_absent_scheduler_gets_one_line(command, waves, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = command("fit", *waves, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert run.code == 1 and "no Dask scheduler answers" in run.err


def test_a_lost_scheduler_gets_one_line(command, waves, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        monkeypatch.setattr(workers, "say", lambda *_, **__: empty.close())  # On finding no worker.
        run = command("fit", *waves, "--scheduler", empty.scheduler_address)
    assert run.code == 1 and run.err.endswith("run again with --resume\n")


def test_python_users_get_the_same_through_joblib(cluster):
    t = np.linspace(0, 6, 60)
    records = np.sin([t, 2 * t]) + np.random.default_rng(0).normal(0, 0.01, (2, 60))
    with cluster.get_client() as client, joblib.parallel_config(backend="dask"):
        client.wait_for_workers(1)
        fits = joblib.Parallel()(joblib.delayed(sincfit.fit)(t, y) for y in records)
    for f, y in zip(fits, records, strict=True):
        assert_array_equal(f(t, nu=1), sincfit.fit(t, y)(t, nu=1))
