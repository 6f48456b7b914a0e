import datetime
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sincfit.io import limits
from sincfit.io.records import select_record
from sincfit.io.tables import read_table
from sincfit.io.writing import check_table_output, write_table
from sincfit.support.errors import InputError, MissingExtraError

SUFFIXES = [".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy", ".npz"]
GRID = np.arange(10.0).reshape(5, 2) / 4


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy hh:mm"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(rows=st.lists(st.tuples(st.floats(-1e18, 1e18), st.floats(), st.floats()), min_size=1))
def test_floats_round_trip(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"floats{suffix}"
    write_table(path, dict(zip(["t", "y", "y_d1"], np.transpose(rows), strict=True)))
    frame = read_table(path).frame
    assert list(frame.columns) == ["t", "y", "y_d1"]
    assert_array_equal(frame, rows)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(
    ticks=st.lists(st.integers(-4 * 10**18, 4 * 10**18), min_size=1),
    unit=st.sampled_from(["D", "s", "ms", "us", "ns"]),
    zone=st.sampled_from([None, "UTC"]),
)
def test_dates_round_trip(tmp_path_factory, suffix, ticks, unit, zone):
    path = tmp_path_factory.getbasetemp() / f"dates{suffix}"
    t = np.array(["NaT", *ticks], "M8[ns]").astype(f"M8[{unit}]")
    t = t.astype("M8[s]") if unit == "D" else t
    write_table(path, {"when": t, "y": np.ones(len(t))}, zone=zone)
    record = select_record(read_table(path))
    assert_array_equal(record.t, t)
    assert record.zone == (None if suffix.startswith(".np") else zone)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_round_trip(tmp_path, suffix):
    names = ["=1+1", "#n", "-x", "@a", 'a,"b"', "x;=y", "file", "θ (°)", "400"]
    write_table(tmp_path / f"a{suffix}", dict.fromkeys(names, GRID[:, 1]))
    assert list(read_table(tmp_path / f"a{suffix}").frame.columns) == names


def test_names_stay_text_in_spreadsheets(tmp_path, capsysbinary):
    columns = {"=A1": np.array([0.5, np.nan]), "@b": np.array([np.nan, -1.0])}
    write_table("-", columns)
    assert capsysbinary.readouterr().out == b"'=A1,'@b\n0.5,\n,-1.0\n"
    write_table(tmp_path / "a.xlsx", columns)
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_long_text_is_exact(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"t": 1.7e9 + rng.random(60_000), "y": 1 + 1e-9 * rng.normal(size=60_000)}
    write_table(tmp_path / "a.csv", columns)
    assert_array_equal(read_table(tmp_path / "a.csv").frame.T, list(columns.values()))


def test_outputs_are_checked_first(monkeypatch):
    check_table_output("a.XLSX", 1_048_575)
    for path, message in [
        ("a.json", "unknown table format"),
        ("a.xlsx", "1,048,576 rows"),
    ]:
        with pytest.raises(InputError, match=f"{path}: .*{message}"):
            check_table_output(path, 1_048_576)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MissingExtraError, match=r"a\.parquet: .*pip install 'sincfit\[parquet\]'"):
        check_table_output("a.parquet", 1)


def test_workbook_as_people_lay_it_out(tmp_path):
    moments = [datetime.datetime(2024, 1, 2, hour) for hour in (0, 6, 12)]
    rows = [["Report"], [], ["Date", "Level"], ["", "m"]]
    rows += [*zip(moments, [1.234, "2.5", 3], strict=True), ["Total", 6.734]]
    path = save_workbook(tmp_path / "a.xlsx", Cover=[["Read me"]], Data=rows, Other=GRID)
    record = select_record(read_table(path))
    assert_array_equal(record.t, np.array(moments, "M8[s]"))
    assert_array_equal(record.y[:, 0], [1.234, 2.5, 3])
    assert record.units == {"Level": "m"}
    assert "--sheet" in record.notes[0]
    for sheet in ("Other", "3"):
        assert_array_equal(read_table(path, sheet=sheet).frame, GRID)
    with pytest.raises(InputError, match="no sheet 'x'"):
        read_table(path, sheet="x")


def test_stray_far_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)
    with pytest.raises(InputError, match="cells is over the limit"):
        read_table(tmp_path / "a.xlsx")


def test_plain_arrays(tmp_path):
    for array in (GRID, GRID.T, GRID.astype(">f4")):
        np.save(tmp_path / "a.npy", array)
        assert_array_equal(read_table(tmp_path / "a.npy").frame, GRID)
    np.savez(tmp_path / "a.npz", x=GRID, t=np.arange(5), rate=100)
    record = select_record(read_table(tmp_path / "a.npz"))
    assert (record.time_name, record.names) == ("t", ("x1", "x2"))
    assert "'rate'" in record.notes[0]


def test_parquet_index_is_a_column(tmp_path):
    index = pd.date_range("2024-01-01", periods=5, tz="Europe/Paris")
    pd.DataFrame({"y": pd.array([1, None, 3, 4, 5])}, index).to_parquet(tmp_path / "a.parquet")
    record = select_record(read_table(tmp_path / "a.parquet"))
    assert (record.t[0], record.zone) == (np.datetime64("2023-12-31T23"), "UTC")
    assert_array_equal(record.y[:, 0], [1, np.nan, 3, 4, 5])


@pytest.mark.parametrize(("name", "save"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_pickles_are_refused(tmp_path, name, save):
    save(tmp_path / name, np.array([{}, {}]))
    with pytest.raises(InputError, match="pickled"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES[3:])
def test_oversized_damaged_and_absent_files(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"a{suffix}"
    write_table(path, {"t": GRID[:, 0], "y": GRID[:, 1]})
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    with pytest.raises(InputError, match="over the limit"):
        read_table(path)
    for size in (100, 0):
        path.write_bytes(path.read_bytes()[:size])
        with pytest.raises(InputError, match=path.name):
            read_table(path)
    path.unlink()
    with pytest.raises(InputError, match="No such file"):
        read_table(path)


def test_errors_name_the_sheet_that_was_chosen(tmp_path):
    save_workbook(path := tmp_path / "a.xlsx", Setup=[["gain"], [1], [2], [3]], Data=[["t"], [1]])
    with pytest.raises(InputError, match=r"a\.xlsx: sheet 'Setup': --time: no column 't'"):
        select_record(read_table(path), time="t")
