import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sincfit.io.names import find_column
from sincfit.io.records import parse_times, select_record
from sincfit.io.tables import Table, read_table
from sincfit.support.errors import InputError

RNG = np.random.default_rng(0)
COUNT = np.arange(40.0)
RISING = np.cumsum(RNG.uniform(0.1, 1, 40))
SHUFFLED = RNG.permutation(RISING)
A, B = RNG.normal(size=(2, 40))


def select(data, **options):
    return select_record(Table("data.csv", pd.DataFrame(data)), **options)


@pytest.mark.parametrize(
    ("data", "time", "names"),
    [
        ({"a": A, "Time (s)": SHUFFLED}, "Time (s)", ("a",)),
        ({"T": A, "t": COUNT}, "t", ("T",)),
        ({"a": A, "elapsed_ms": RISING}, "elapsed_ms", ("a",)),
        ({"reaction_time": A, "b": B}, "row", ("reaction_time", "b")),
        ({"depth": RISING, "a": A}, "depth", ("a",)),
        ({"dose": COUNT // 4, "a": A}, "dose", ("a",)),
        ({"depth": COUNT[::-1], "a": A}, "depth", ("a",)),
        ({"site": "x", "depth": RISING, "a": A, "spare": np.nan}, "depth", ("a",)),
        ({"index": COUNT, "t": RISING, "a": A}, "t", ("a",)),
        ({"year": 2000 + COUNT // 12, "time": COUNT / 12, "a": A}, "time", ("a",)),
        ({"a": A, "b": B}, "row", ("a", "b")),
        ({"a": RISING}, "row", ("a",)),
        ({"row": A}, "row_2", ("row",)),
    ],
)
def test_defaults(data, time, names):
    record = select(data)
    assert (record.time_name, record.names) == (time, names)
    assert_array_equal(record.t, data.get(time, COUNT))
    assert_array_equal(record.y.T, [data[name] for name in names])
    assert all(name in " ".join(record.notes) for name in set(data) - {time, *names})


@pytest.mark.parametrize(
    "data",
    [
        {"a": A, "b": RISING},
        {"a": COUNT // 10, "b": RISING, "c": A},
        {"a": COUNT % 20, "b": A},
        {"a": SHUFFLED, "b": np.sin(SHUFFLED / 4)},
        {"year": 2000 + COUNT // 4, "quarter": COUNT % 4, "a": A},
        {"id": COUNT, "b": RISING, "c": A},
        {"date": COUNT // 10, "time": COUNT % 10, "a": A},
        {"time": COUNT, "a": A, "time_2": RISING, "b": B},
    ],
)
def test_doubtful_time_is_refused(data):
    with pytest.raises(InputError, match=r"data\.csv: cannot tell which column is time.*--time"):
        select(data)
    assert_array_equal(select(data, time="1").t, next(iter(data.values())))


def test_options():
    data = {"a": A, "b, raw": B, "da": A**2, "db": B**2}
    record = select(data, rate=4.0, columns='"b, raw",1', errors="db,DA", rows="3:5")
    assert_array_equal(record.t, [0.5, 0.75, 1])
    assert_array_equal(record.y.T, [B[2:5], A[2:5]])
    assert_array_equal(record.errors, record.y**2)
    record = select(data, errors="4", rows="39:")
    assert record.names == ("a", "b, raw", "da")
    assert_array_equal(record.errors.T, [B[38:] ** 2] * 3)


def test_missing_times_and_sentinels_stay():
    record = select({"t": [0, np.nan, 2], "y": [1, 2, -999.99]})
    assert_array_equal(record.t, [0, np.nan, 2])
    assert_array_equal(record.y[:, 0], [1, 2, -999.99])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "9"}, "--time: no column '9'.*'t', 'a'"),
        ({"columns": "site"}, "'site' holds 'x', which is not a number"),
        ({"columns": ""}, "no column ''"),
        ({"time": "t", "columns": "t"}, "'t' is the time"),
        ({"time": "t", "rate": 1.0}, "only one"),
        ({"rate": 0.0}, "positive"),
        ({"rows": "0:5"}, "from 1 to 40"),
        ({"rows": "41:"}, "from 1 to 40"),
        ({"rows": "5"}, "not a range"),
        ({"columns": "a", "errors": "a,b"}, "2 error columns"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        select({"t": COUNT, "a": A, "b": B, "site": "x"}, **options)


def test_garbled_column_matters_only_if_used(read):
    table = read("t,a,b\n0,1,<0.5\n1,2,<0.5\n2,3,0.7\n3,4,0.9\n4,5,0.8\n")
    with pytest.raises(InputError, match=r"'<0\.5' in data row 1"):
        select_record(table)
    assert_array_equal(select_record(table, columns="a").y[:, 0], [1, 2, 3, 4, 5])


@pytest.mark.parametrize("form", ["({})", "{}-", "<{}"])
@pytest.mark.parametrize("columns", [None, "x"])
def test_mostly_garbled_column_is_refused_by_a_bad_cell(read, form, columns):
    rows = (f"{t},1,{form.format(t / 4) if t % 3 else t}\n" for t in range(30))
    with pytest.raises(InputError, match="'x' has 20 cells that cannot be read") as refusal:
        select_record(read("t,a,x\n" + "".join(rows)), columns=columns)
    assert f"'{form.format(0.25)}' in data row 2" in str(refusal.value)


def test_text_column_is_refused_by_a_word(read):
    table = read("t,x\n0,1.5\n1,low\n2,high\n3,off\n4,2.5\n")
    with pytest.raises(InputError, match="'x' holds 'low', which is not a number"):
        select_record(table, columns="x")


def test_find_column_prefers_names():
    names = ["t", "T", "1", "Height (m)"]
    found = [find_column(names, key) for key in ("T", "1", "4", "height")]
    assert found == ["T", "1", "Height (m)", "Height (m)"]


def test_parse_times():
    assert_array_equal(parse_times("-1, 1700000000.1234567", dates=False), [-1, 1700000000.1234567])
    moments = parse_times("2024-01-02,2024-01-02T03:00+01:00", dates=True)
    assert_array_equal(moments, np.array(["2024-01-02", "2024-01-02T02"], "M8"))
    for text, dates in [("1,,2", False), ("inf", False), ("1/2/2024", True), ("now", True)]:
        with pytest.raises(InputError, match="is not a time"):
            parse_times(text, dates=dates)


@pytest.mark.parametrize(
    ("file", "options", "names", "rows", "first"),
    [
        ("Pezzack.txt", {}, "Time Raw Noisy Accel", 142, [0, 0.1517, 0.1458, 0]),
        ("balltoss.txt", {}, "t x y", 22, [0, -0.5261958998, -2.277904328e-3]),
        ("SNLS80mV.csv", {}, "row V1 V2", 131072, [0, 0.0057756, 0.0093978]),
        ("LINEAR_11375941.csv", {"errors": "magerr"}, "t mag", 280, [52650.434545, 15.969]),
        ("hudson-bay-lynx-hare.csv", {}, "Year Lynx Hare", 21, [1900, 4, 30]),
        ("pendulum_1.csv", {}, "t theta", 9167, [0, 1.52316373]),
        ("laser.dat", {}, "row column1", 9093, [0, 72]),
    ],
)
def test_real_files(series_data, file, options, names, rows, first):
    record = select_record(read_table(series_data / file), **options)
    assert [record.time_name, *record.names] == names.split()
    assert (len(record.t), [record.t[0], *record.y[0]]) == (rows, first)


def test_real_file_without_a_header(series_data):
    table = read_table(series_data / "co2_weekly_mlo.txt")
    record = select_record(table, time="4", columns="5")
    expected = np.loadtxt(series_data / "co2_weekly_mlo.txt", usecols=(3, 4))
    assert_array_equal(np.column_stack([record.t, record.y]), expected)
    with pytest.raises(InputError, match="'column4' rises steadily"):
        select_record(table)


QUARTERS = pd.date_range("2024-01-31 20:00", periods=40, freq="15min")
DAYS = {part: getattr(QUARTERS, part) * 1.0 for part in ("year", "month", "day")}


@pytest.mark.parametrize("name", ["min", "mm"])
def test_a_short_name_after_the_hour_is_the_minute(name):
    record = select({**DAYS, "hour": QUARTERS.hour * 1.0, name: QUARTERS.minute * 1.0, "a": A})
    assert_array_equal(record.t, QUARTERS)
    assert record.names == ("a",)


@pytest.mark.parametrize("values", [{"min": COUNT % 7, "max": COUNT % 9}, {"mm": A**2}])
def test_measurements_after_the_hour_are_not_minutes(values):
    record = select({**DAYS, "hour": QUARTERS.hour * 1.0, **values})
    assert_array_equal(record.t, QUARTERS.floor("h"))
    assert record.names == tuple(values)


def test_a_clock_time_is_added_to_the_year_month_and_day():
    days = {**DAYS, "day": DAYS["day"] + 2 * (DAYS["month"] == 2)}
    record = select({**days, "time": QUARTERS - QUARTERS.normalize(), "a": A})
    assert_array_equal(record.t, QUARTERS + pd.to_timedelta(2 * (QUARTERS.month == 2), unit="D"))
    assert record.names == ("a",)


@pytest.mark.parametrize("name", ["time", "column1"])
def test_a_clock_without_colons_is_pointed_out(read, name):
    text = f"{name},a\n" + "".join(f"{8 + k // 4:02}{k % 4 * 15:02},{A[k]}\n" for k in range(40))
    assert "give --date-format %H%M" in select_record(read(text)).notes[-1]
    record = select_record(read(text, date_format="%H%M"))
    assert_array_equal(record.t, 8 * 3600 + 900 * COUNT)
    for step in (1, 10, 50, 100):
        assert not select({"time": step * COUNT, "a": A}).notes


def test_a_falling_first_column_is_called_so():
    with pytest.raises(InputError, match="'wavenumber' falls; name it with --time"):
        select({"wavenumber": RISING[::-1], "a": A})


def test_two_digit_years_do_not_leap_a_century(read):
    with pytest.raises(InputError, match="the century changes at '31/01/69'"):
        read("date,a\n30/11/68,1\n31/12/68,2\n31/01/69,3\n")
    dates = read("date,a\n30/11/99,1\n31/12/99,2\n31/01/00,3\n").frame["date"]
    assert list(dates.dt.year) == [1999, 1999, 2000]
