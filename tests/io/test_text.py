import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from sincfit.io import limits
from sincfit.io.delimited import parse_text
from sincfit.io.tables import read_table
from sincfit.support.errors import InputError

VALUES = [[0, 1.5], [0.5, -2.25], [1, 1234.5]]
BODY = "0,1.5\n0.5,-2.25\n1,1234.5\n"
PLAIN = "t,y\n" + BODY
SPELLINGS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "padded": PLAIN.replace(",", " , "),
    "comma and tab": PLAIN.replace(",", ",\t"),
    "trailing separators": PLAIN.replace("\n", ",\n") + ",,\n",
    "trailing in data only": "t,y\n" + BODY.replace("\n", ",\n"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "decimal commas, aligned": PLAIN.replace(",", "   ").replace(".", ","),
    "decimal commas, quoted": 't,y\n"0","1,5"\n"0,5","-2,25"\n"1","1234,5"\n',
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "thousands points": "t;y\n0;1,5\n0,5;-2,25\n1;1.234,5\n",
    "thousands spaces": "t;y\n0;1,5\n0,5;-2,25\n1;1\u202f234,5\n",
    "unicode minus": PLAIN.replace("-", "−"),
    "fortran": "t y\n0.0D0 1.5D0\n5.0D-1 -2.25D0\n1.0D0 1.2345D3\n",
    "title": "Run 7, 2024,\n2024-01-05,\n,\n" + PLAIN,
    "details": "Rate,1000\nDate,2024-01-05\nGain,2.5\n" + PLAIN,
    "long preamble": "".join(f"setting {i},{i}\n" for i in range(20)) + PLAIN,
    "row count": "t,y\n3\n" + BODY,
    "comments": "# made up\nt,y\n0,1.5\n# pause\n\n0.5,-2.25 # odd\n1,1234.5\n",
    "commented header": "# made up by hand\n# t y\n" + BODY.replace(",", " "),
    "rules": "  t      y\n---  -----\n  0    1.5\n0.5  -2.25\n----------\n  1 1234.5\n=====\n",
    "aligning tabs": "t\t\ty\n0\t\t1.5\n0.5\t-2.25\n1\t\t1234.5\n",
    "footer": PLAIN + "\nTotal,1233.75\nExported by Logger 2.1, build 7, 64 bit\n",
    "group names": "Clock,Sensor\n" + PLAIN,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "fence": f"```csv\n{PLAIN}```",
    "padded in quotes": '"t" "y"\n"  0" "  1.5"\n"0.5" "-2.25"\n"  1" "1234.5"\n',
    "remark": PLAIN.replace("-2.25", "-2.25,door opened"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_table(read, name):
    frame = read(SPELLINGS[name]).frame
    assert list(frame.columns) == ["t", "y"]
    assert_array_equal(frame, VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read, encoding):
    table = read("Zeit,Höhe\ns,µm\n" + BODY, encoding=encoding)
    assert table.units == {"Zeit": "s", "Höhe": "µm"}
    assert_array_equal(table.frame, VALUES)


@pytest.mark.parametrize(
    ("text", "names", "units"),
    [
        (BODY, ["column1", "column2"], {}),
        ("x,x\n" + BODY, ["x", "x_2"], {}),
        ("time,400\n" + BODY, ["time", "400"], {}),
        ("s,m\n" + BODY, ["s", "m"], {}),
        ("x,y\n[s],[m/s]\n" + BODY, ["x", "y"], {"x": "s", "y": "m/s"}),
        ("t,y\n,°C\n" + BODY, ["t", "y"], {"y": "°C"}),
        ("t,y\n-,-\n" + BODY, ["t", "y"], {}),
        ("Time,y\nTS,knots\n,Smp\n" + BODY, ["Time", "y"], {"Time": "TS", "y": "knots"}),
        ('t,"y,\nraw"\n' + BODY, ["t", "y, raw"], {}),
        ("t (s) y (m)\n" + BODY.replace(",", " "), ["t (s)", "y (m)"], {}),
        ("lap time   top speed\n" + BODY.replace(",", " "), ["lap time", "top speed"], {}),
        ("t,y\n" + BODY.replace("\n", " °C\n"), ["t", "y"], {"y": "°C"}),
    ],
)
def test_headers(read, text, names, units):
    table = read(text)
    assert (list(table.frame.columns), table.units) == (names, units)
    assert_array_equal(table.frame, VALUES)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("t,y\n0,\n1,n/a\n2,#DIV/0!\n3,-\n4,7\n", [[0, nan], [1, nan], [2, nan], [3, nan], [4, 7]]),
        ("t,y\n,1\n1,2\n#N/A,3\n3,4\n,5\n", [[nan, 1], [1, 2], [nan, 3], [3, 4], [nan, 5]]),
        ("t\ta\tb\n0\t\t2\n1\t3\t\n2\t4\t5\n", [[0, nan, 2], [1, 3, nan], [2, 4, 5]]),
        ("t  a  b\n0  1  2\n1     3\n2  4  5\n", [[0, 1, 2], [1, nan, 3], [2, 4, 5]]),
        ("t  a  b\n0     2\n1  3  3\n2  4  5\n", [[0, nan, 2], [1, 3, 3], [2, 4, 5]]),
        ("t,y\n0,1\n1,2\n2\n", [[0, 1], [1, 2]]),
        ("y\n1\n2\n\n4\n5\n\n", [[1], [2], [nan], [4], [5]]),
        ("t,y\n0,ERR\n1,ERR\n2,ERR\n3,1\n4,2\n", [[0, nan], [1, nan], [2, nan], [3, 1], [4, 2]]),
        ("y\nNaN\n2\n3\nNaN\n", [[nan], [2], [3], [nan]]),
        ("Voltage\n1,5\n2\n0,25\n", [[1.5], [2], [0.25]]),
        ("Voltage\n1,5\n2,05\n3,25\n", [[1.5], [2.05], [3.25]]),
        ("t,count\n1,5\n3,25\n8,75\n", [[1, 5], [3, 25], [8, 75]]),
        ("Title\nRate,10\nx,y\n3,15\n1,12\n2,17\n", [[3, 15], [1, 12], [2, 17]]),
        ('t,y\n"0,5","1.234"\n"1,5","2.345"\n', [[0.5, 1234], [1.5, 2345]]),
        ("0,15\n1,12\n2,17\n", [[0, 15], [1, 12], [2, 17]]),
        (",0,1\n0,1.5,2\n1,2.5,3\n", [[0, 1.5, 2], [1, 2.5, 3]]),
        ('t,y\n0.5,"1,234"\n1.5,999\n', [[0.5, 1234], [1.5, 999]]),
        ("t;y\n0,5;1.234\n1,5;999\n", [[0.5, 1234], [1.5, 999]]),
        ("t;y\n0.5;1,25\n1.5;2,5\n", [[0.5, 1.25], [1.5, 2.5]]),
    ],
)
def test_gaps_and_marks(read, text, values):
    assert_array_equal(read(text).frame, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t;y\n1;1,234\n2;2,345\n", "'1,234' could have .* --decimal"),
        ("t;y\n1;1.234\n2;999\n", "'1.234' could have .* --decimal"),
        ("3,5\n2,25\n3,75\n", "'3,5' could be one number or two"),
        ("1,5\n3,25\n8,75\n", "'1,5' could be one number or two"),
        ("1,5\n2,05\n3,75\n", "'1,5' could be one number or two"),
        ("Voltage\n1,5\n2,25\n3,75\n", "'1,5' could be one number or two"),
        ("t,y\n0,1,5\n1,2,5\n", "more cells than the 2 columns"),
        ("t,y\n0,998.5\n1,1,002.5\n2,997.5\n", "data row 2 has more cells"),
        ("t a b\n0 1.5 2\n10 3\n2 4.25 5\n", "'10 3' has 2 cells"),
        ("t a\n0 1.5\n1 3 2.5\n2 4.25\n3 1\n4 2\n", "data row 2 has more cells"),
        ('t,y,z\n0,1,"a\n1,2,b\n2,3,c\n', "quotation mark"),
        ('t,y,z\n0,1,a\n0,1,"a\n1,2,b\n2,3,c" d\n3,4,e\n', "quotation mark"),
        ("t,y\n0,1\n1,2\n\nf,power\n10,1\n20,3\n", "second table starts at 'f,power'"),
        ('t,y,z\n0,1,"a\nb"c,2,3,4\n2,3,b\n3,4,c\n4,5,d\n', "more cells than the others"),
        ("t,y\n", "no rows of numbers"),
        ("", "empty"),
        ("\x00\x01\x02" * 50, "not text"),
    ],
)
def test_refusals_name_the_file_and_cause(read, text, message):
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}") as caught:
        read(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("uneven", [False, True])
def test_a_long_log_of_integers_needs_no_header(read, uneven):
    rng = np.random.default_rng(0)
    steps, values = (
        rng.integers(10, 11 + uneven, 500),
        rng.integers(1024 if uneven else 5, size=500),
    )
    rows = np.c_[steps.cumsum(), values]
    assert_array_equal(read("".join(f"{t},{y}\n" for t, y in rows)).frame, rows)


def test_options_settle_ambiguity(read):
    assert_array_equal(read("t;y\n1;1,234\n", decimal=",").frame, [[1, 1.234]])
    assert_array_equal(read("t;y\n1;1,234\n", decimal=".").frame, [[1, 1234]])
    assert_array_equal(read("3,5\n2,25\n", decimal=",").frame, [[3.5], [2.25]])
    assert_array_equal(read("3,5\n2,25\n", separator=",").frame, [[3, 5], [2, 25]])
    assert_array_equal(read("3:5\n2:25\n", separator=":").frame, [[3, 5], [2, 25]])


def test_whatever_is_skipped_is_reported(read):
    table = read("Title\nt,y\n0,1\n#1,2\n2,fault\n3,4\nTotal,5\n")
    assert_array_equal(table.frame, [[0, 1], [2, nan], [3, 4]])
    for quoted in ("'Title'", "'#1,2'", "'fault' in data row 2", "'Total,5'"):
        assert quoted in " ".join(table.notes)
    assert read(PLAIN).notes == ()


@pytest.mark.parametrize("last", ["60,1.2", "60,1.25,3.000e-0", "60,1.25,3.0", "60,1.25,3\0\0\0"])
def test_a_cut_off_last_row_is_skipped_only_in_a_table_too_long_to_be_typed(read, last):
    lines = ["t,a,b", *(f"{t},1.25,3.000e-05" for t in range(1000)), last]
    table = read("\n".join(lines))
    assert_array_equal(table.frame, [[t, 1.25, 3e-5] for t in range(1000)])
    assert "which is cut off" in table.notes[0]
    with pytest.raises(InputError, match="looks cut off; delete it, or end it with a line break"):
        read("\n".join(lines[-60:]))


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("0,1.5,\n1,2.5,\n2,3", [2, 3]),
        ("0,1.5,1\n1,2.5,2\n2,3,", [2, 3, nan]),
        ("1,0.25\n2,0.5\n" * 30 + "3,1", [3, 1]),
        ("1,0.25\n" * 60 + "2,1\n", [2, 1]),
        ("1,0.25\n" * 60 + "2,0.5", [2, 0.5]),
        ("1,0.123456789\n" * 1200 + "2,0", [2, 0]),
        ("t,a,b\n0,1.5,1\n1,2.5,2\n2,3", [2, 3, nan]),
        ("t a b\n0 1.5 1\n1 2.5 2\n2 3", [2, 3, nan]),
    ],
    ids=range(8),
)
def test_a_whole_last_row_is_kept(read, text, last):
    assert_array_equal(read(text).frame.iloc[-1], last)


def test_zero_bytes_do_not_join_two_rows(read):
    with pytest.raises(InputError, match=r"zero bytes after '2,1\.'"):
        read("t,y\n" + "1,1.25\n" * 50_000 + "2,1." + "\0" * 512 + "75\n3,1.5\n")


def test_long_file_with_late_surprises(read):
    rows = [f"{i};{i},125" for i in range(270_000)]
    rows[265_000] = "265000;overload"
    frame = read("\n".join(["t;y", *rows, "End of log"])).frame
    expected = np.arange(270_000) + 0.125
    expected[265_000] = nan
    assert_array_equal(frame["y"], expected)


def test_standard_input_and_gzip(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    for source in ("-", tmp_path / "a.csv.gz"):
        assert_array_equal(read_table(source).frame, VALUES)


def test_limits(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="rows is over the limit of 10"):
        read(BODY * 5)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(BODY.encode() * 100))
    with pytest.raises(InputError, match="contents are over the limit"):
        read_table(tmp_path / "a.gz")


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), min_size=2),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    above=st.sampled_from(["", "Run 3\n\n", "# a, b; c\n", "Gain: 2.5\n"]),
    below=st.sampled_from(["", "\n", "\nEnd\n"]),
)
def test_floats_survive_every_dialect(rows, dialect, above, below):
    separator, decimal = dialect
    lines = [separator.join(f"{x:.16e}".replace(".", decimal) for x in row) for row in rows]
    text = above + "\n".join([separator.join("tab"), *lines]) + below
    frame = parse_text(text, separator=None, decimal=None).frame
    assert list(frame.columns) == ["t", "a", "b"]
    assert_array_equal(frame, rows)
