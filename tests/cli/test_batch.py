"""Many files in one process: names, refusals, failures and second runs."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sincfit
from sincfit.cli.batch.command import TABLES
from sincfit.cli.image import IMAGES
from sincfit.cli.surface import SHAPES
from sincfit.io import images, meshes, writing


def names(folder):
    return " ".join(sorted(path.name for path in Path(folder).iterdir()))


def is_same(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


@pytest.fixture
def decays(command):
    t = np.linspace(0, 3, 60)
    noise = np.random.default_rng(0).normal(0, 1e-3, 60)
    for name, start in ("a.csv", 1), ("b.csv", 2):
        pd.DataFrame({"t": t, "x": start * np.exp(-t) + noise}).to_csv(name, index=False)
    return "a.csv", "b.csv", "--degree", 1, "--known", "x=-x/2"


def test_each_file_gets_what_it_would_get_alone(command, waves):
    run = command("fit", *waves[:2], "-o", "out/new/", "--save", "out", "--plot", "p/{stem}.png")
    assert (run.code, run.err) == (0, "")
    assert (names("out/new"), names("p")) == ("a.csv b.csv", "a.png b.png")
    alone = command("fit", "b.csv", "-o", "1.csv", "--save", "1.model", "--plot", "1.png")
    assert is_same("1.csv", "out/new/b.csv") and is_same("1.model", "out/b.safetensors")
    assert is_same("1.png", "p/b.png")
    report = alone.out.split("Wrote")[0]
    assert run.out.endswith(f"== b.csv\n{report}Wrote out/new/b.csv, p/b.png, out/b.safetensors\n")


def test_one_file_may_go_to_a_folder(command, waves):
    pd.read_csv("a.csv").to_csv("run.1.csv.gz", index=False)
    run = command("fit", "run.1.csv.gz", "-o", "out/", "--format", "tsv")
    assert run.out.endswith("Wrote out/run.1.tsv\n") and "==" not in run.out
    assert Path("out/run.1.tsv").read_text().startswith("t\tx\t")


def test_without_outputs_there_is_one_suggestion(command, waves):
    run = command("fit", *waves)
    assert run.out.count("x: noise") == 3
    assert (run.out + run.err).count("Add -o") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "."], "would overwrite the input a.csv"),
        (["other/a.txt", "-o", "out/"], "a.csv and other/a.txt have the same stem"),
        (["-o", "out/{stem}.csv", "--save", "out/{stem}.csv"], "would overwrite the output"),
        (["-o", "out.csv"], "give a folder"),
        (["-o", "-"], "give a folder"),
        (["-o", "out/", "--plot", "all.png"], "--plot all.png"),
        (["-o", "c.csv/"], "c.csv is a file"),
        (["-o", "{stem}/"], "a pattern names a file"),
        (["-o", "out/", "--format", "doc"], "unknown format"),
        (["--format", "tsv"], "give -o DIR/"),
        (["--resume"], "add -o DIR/"),
        (["-o", "out/", "--jobs", 0], "--jobs 0"),
        (["-", "-o", "out/"], "standard input"),
    ],
)
def test_mistakes_are_refused_before_any_work(command, waves, monkeypatch, arguments, message):
    monkeypatch.setattr(sincfit, "fit", lambda *_, **__: pytest.fail("work began"))
    run = command("fit", *waves[:2], *arguments)
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err
    assert names(".") == "a.csv b.csv c.csv"


def test_bad_files_are_named_at_the_end_and_stop_nothing(command, waves):
    Path("in").mkdir()
    Path("in/empty.csv").touch()
    run = command("fit", "in/empty.csv", "a.csv", "absent.csv", "b.csv", "-o", "out/")
    assert (run.code, names("out")) == (1, "a.csv b.csv")
    count, empty, absent = run.err.splitlines()[-3:]
    assert count == "sincfit: 2 of 4 files failed:"
    assert empty.startswith("  in/empty.csv: it is empty")
    assert absent.startswith("  absent.csv: cannot read it")


def test_a_defect_stops_only_its_own_file(command, waves, monkeypatch):
    fit, divisors = sincfit.fit, [1, 0]
    monkeypatch.setattr(sincfit, "fit", lambda *a, **k: 1 / divisors.pop() and fit(*a, **k))
    run = command("fit", *waves[:2], "-o", "out/")
    assert (run.code, names("out")) == (1, "b.csv")
    assert "a.csv: unexpected ZeroDivisionError" in run.err


def test_a_second_run_can_skip_what_is_done(command, waves):
    arguments = "fit", *waves, "-o", "out/", "--save", "out/"
    command(*arguments)
    Path("out/b.safetensors").unlink()
    os.utime("out/c.csv", (0, 0))
    run = command(*arguments, "--resume")
    assert (run.code, run.err) == (0, "Skipped 1 of 3: already done\n")
    assert [line for line in run.out.splitlines() if "==" in line] == ["== b.csv", "== c.csv"]
    assert command(*arguments, "--resume", "--jobs", 2).err == "Skipped 3 of 3: already done\n"
    assert "== a.csv" in command(*arguments).out


def test_the_sheet_is_chosen_in_every_workbook(command, waves):
    for name in "a", "b":
        with pd.ExcelWriter(f"{name}.xlsx") as book:
            pd.read_csv("c.csv").to_excel(book, sheet_name="other", index=False)
            pd.read_csv(f"{name}.csv").to_excel(book, sheet_name="data", index=False)
    command("fit", "a.xlsx", "b.xlsx", "--sheet", "data", "-o", "out/")
    for name in "a.csv", "b.csv":
        np.testing.assert_allclose(pd.read_csv(f"out/{name}").x, pd.read_csv(name).x, atol=0.05)


def test_records_stay_one_system(command, decays):
    run = command("discover", *decays, "-o", "out/", "--save", "out/", "--json", "--jobs", 2)
    assert names("out") == "a.csv b.csv system.safetensors" and "--each" in run.err
    assert run.out == command("discover", *decays, "-o", "all.csv", "--json").out
    second = pd.read_csv("all.csv").query("record == 2").drop(columns="record")
    np.testing.assert_array_equal(pd.read_csv("out/b.csv"), second)


def test_each_record_may_have_its_own_model(command, decays):
    run = command("discover", *decays, "--each", "--save", "out/", "--json")
    assert names("out") == "a.safetensors b.safetensors"
    found = json.loads(run.out)
    assert list(found) == ["a.csv", "b.csv"]
    assert found["b.csv"] == json.loads(command("discover", *decays[1:], "--json").out)
    assert "\n% b.csv\n" in command("discover", *decays, "--each", "--latex").out


def test_attractors(command):
    t = np.linspace(0, 50, 400)
    for name, speed in ("a.csv", 1), ("b.csv", 1.5):
        pd.DataFrame({"t": t, "x": np.sin(speed * t)}).to_csv(name, index=False)
    command("embed", "a.csv", "b.csv", "--delay", 1, "-o", "out/")
    assert Path("out/b.csv").read_text() == command("embed", "b.csv", "--delay", 1, "-o", "-").out


def test_images_share_a_mask_or_have_one_each(command):
    pixels = np.add.outer(np.arange(16), 3 * np.arange(20)).astype(np.uint8)
    Path("masks").mkdir()
    for name, count in ("a.jpg", 1), ("b.tif", 2):
        Image.fromarray(pixels).save(name)
        Image.fromarray(pixels < count).save(Path("masks", name).with_suffix(".png"))
    for masks, counts in ("masks", "12"), ("masks/{stem}.png", "12"), ("masks/b.png", "22"):
        run = command("image", "a.jpg", "b.tif", "--missing", masks, "-o", "out/")
        assert "".join(part[0] for part in run.out.split("filled ")[1:]) == counts
    command("image", "b.tif", "--missing", "masks/b.png", "-o", "alone.tif")
    assert names("out") == "a.png b.tif" and is_same("alone.tif", "out/b.tif")
    run = command("image", "a.jpg", "b.tif", "--missing", "masks/", "-o", "masks/")
    assert "would overwrite the input masks/a.png" in run.err
    Path("masks/a.png").unlink()
    run = command("image", "a.jpg", "b.tif", "--missing", "masks/", "-o", "again/")
    assert "a.jpg: masks/a.jpg: cannot read it" in run.err and names("again") == "b.tif"


def test_meshes_need_no_side_files(command):
    points = np.random.default_rng(0).normal(size=(150, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    np.savetxt("a.obj", points, "v %f %f %f", header="mtllib a.mtl", comments="")
    Path("a.mtl").write_text("newmtl plain\n")
    shutil.copy("a.obj", "b.obj")
    command("surface", "a.obj", "b.obj", "-o", "out/", "--denoised", "out/{stem}.xyz")
    command("surface", "a.obj", "-o", "alone.ply")
    assert names("out") == "a.ply a.xyz b.ply b.xyz" and is_same("alone.ply", "out/b.ply")


def test_curves_are_told_to_choose_a_format(command):
    np.savetxt("ring.txt", np.exp(1j * np.arange(40)).view(float).reshape(-1, 2))
    assert "--format sets the suffix" in command("surface", "ring.txt", "-o", "out/").err
    command("surface", "ring.txt", "-o", "out/", "--format", "svg")
    assert names("out") == "ring.svg"


def test_the_formats_on_offer_are_those_that_can_be_written():
    tables = set(writing._WRITERS)
    written = tables, set(images.SUFFIXES), {*meshes._WRITERS, ".svg", *tables}
    for formats, suffixes in zip((TABLES, IMAGES, SHAPES), written, strict=True):
        assert {f".{name}" for name in formats.names} == suffixes


def test_a_scheduler_needs_the_extra(command, waves, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = command("fit", *waves, "--scheduler", "unused")
    assert run.code == 1 and "pip install 'sincfit[dask]'" in run.err
