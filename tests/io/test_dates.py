import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sincfit.io.records import select_record
from sincfit.support.errors import InputError

DAYS = ["2024-01-02", "2024-01-31"]
MOMENTS = ["2024-01-02T00:30", "2024-01-31T13:05:07.25"]


def table_of(cells):
    return "time;y\n" + "".join(f"{cell};{i}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (DAYS, DAYS),
        (["02/01/2024", "31/01/2024"], DAYS),
        (["1/2/2024", "1/31/2024"], DAYS),
        (["02.01.24", "31.01.24"], DAYS),
        (["2024/1/2", "2024/1/31"], DAYS),
        (["2 Jan 2024", "31 January 2024"], DAYS),
        (["Tue, Jan 2, 2024", "Wed, Jan 31, 2024"], DAYS),
        (["02-JAN-24", "31-JAN-24"], DAYS),
        (["20240102", "20240131"], DAYS),
        (["2024-01", "2024-02"], ["2024-01-01", "2024-02-01"]),
        (["1659-01-01", "NA", "2024-01-31"], ["1659-01-01", "NaT", "2024-01-31"]),
        (["2024-01-02", "2024-02-30", "2024-03-01"], ["2024-01-02", "NaT", "2024-03-01"]),
        (MOMENTS, MOMENTS),
        (["20240102T003000", "20240131T130507.25"], MOMENTS),
        (["2024-01-02 00:30:00,000", "2024-01-31 13:05:07,250"], MOMENTS),
        (["1/2/2024 12:30 AM", "1/31/2024 1:05:07.25 PM"], MOMENTS),
        (["1/2/2024 12:30\u202fam", "1/31/2024 1:05:07.2500000000\u202fpm"], MOMENTS),
        (["2.1.2024", "30.1.2024 0:61", "31.1.2024"], [DAYS[0], "NaT", DAYS[1]]),
        (["2024-01-02T00:00:00.000000001"] * 2, ["2024-01-02T00:00:00.000000001"] * 2),
    ],
)
def test_dates(read, cells, expected):
    record = select_record(read(table_of(cells)))
    assert_array_equal(record.t, np.array(expected, "M8"))
    assert record.zone is None


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-31T01:30+01:00", "2024-03-31T03:30+02:00"],
        ["2024-03-31 00:30:00Z", "2024-03-31 01:30:00Z"],
        ["2024-03-31 00:30 UTC", "2024-03-31 01:30 UTC"],
        ["30/03/2024 21:00 -0330", "31/03/2024 07:00 +0530"],
    ],
)
def test_zones_become_utc(read, cells):
    record = select_record(read(table_of(cells)))
    assert_array_equal(record.t, np.array(["2024-03-31T00:30", "2024-03-31T01:30"], "M8"))
    assert record.zone == "UTC"


@pytest.mark.parametrize(
    ("cells", "options", "seconds"),
    [
        (["23:59:58", "23:59:59.5", "00:00:01"], {}, [86398, 86399.5, 86401]),
        (["11:30 AM", "1:00 PM"], {}, [41400, 46800]),
        (["00:01.5", "01:02.5"], {}, [1.5, 62.5]),
        (["00:10", "01:20"], {}, [600, 4800]),
        (["00:10", "01:20"], {"date_format": "%M:%S"}, [10, 80]),
        (["0 days 23:00:00", "1 days 23:00:00"], {}, [82800, 169200]),
        (["23:00:00", "47:00:00"], {}, [82800, 169200]),
    ],
)
def test_clock_times_become_seconds(read, cells, options, seconds):
    record = select_record(read(table_of(cells), **options))
    assert_array_equal(record.t, seconds)
    assert record.units == {"time": "s"}


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,y\n30/01/2024,23:00,1\n31/01/2024,01:00,2\n",
        "2024-01-30 23:00:00 1\n2024-01-31 01:00:00 2\n",
        "1/30/2024 11:00:00 PM 1\n1/31/2024 1:00:00 AM 2\n",
        "date,y\n2024-01-30 23:00,1\n,\n2024-01-31 01:00,2\n",
        "when y\n2024-01-30 23:00:00 1\n2024-01-31 01:00:00 2\n",
        "year,month,day,hour,y\n2024,1,30,23,1\n2024,1,31,1,2\n",
        "date,hour,y\n2024-01-30,23,1\n2024-01-31,1,2\n",
    ],
)
def test_times_spread_over_columns(read, text):
    record = select_record(read(text))
    assert_array_equal(record.t, np.array(["2024-01-30T23", "2024-01-31T01"], "M8"))
    assert_array_equal(record.y, [[1], [2]])


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2024", "01/03/2024"], {}, "'01/02/2024' .* --date-format %d/%m/%Y or %m/%d/%Y"),
        (["24/01/13", "24/01/14"], {}, "two orders"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "different orders"),
        (["2024-01-02T10:00Z", "2024-01-02T11:00"], {}, "has a time zone but"),
        (["01/02/2024", "01/03/2024"], {"date_format": "%Y.%m.%d"}, "does not match"),
        (DAYS, {"date_format": "dd/mm/yyyy"}, "not a date format"),
        (["2. März 2024", "3. März 2024"], {}, "not a number or a date; give --date-format"),
    ],
)
def test_doubtful_dates_are_refused(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        select_record(read(table_of(cells), **options))


@pytest.mark.parametrize(
    ("cells", "date_format"),
    [
        (["01/02/2024 06:00", "01/03/2024 06:00"], "%d/%m/%Y"),
        (["01/02/2024 06:00", "01/03/2024 06:00"], "%d/%m/%Y %H:%M"),
        (["2024 day 032, 06h", "2024 day 061, 06h"], "%Y day %j, %Hh"),
        (["0102202406", "0103202406"], "%d%m%Y%H"),
    ],
)
def test_date_format(read, cells, date_format):
    record = select_record(read(table_of(cells), date_format=date_format))
    assert_array_equal(record.t, np.array(["2024-02-01T06", "2024-03-01T06"], "M8"))


def test_unix_seconds_stay_numbers(read):
    seconds = [1701010100, 1701010101, 1701010102]  # Also 1701-01-01, hours 0 to 2.
    assert_array_equal(select_record(read(table_of(seconds))).t, seconds)


@pytest.mark.parametrize("gap", "T,")
def test_a_garbled_year_among_nanoseconds_is_missing(read, gap):
    rows = [f"{year}-01-02{gap}00:00:00.00000000{i},1" for i, year in enumerate([2024, 1024, 2024])]
    record = select_record(read("\n".join(rows)))
    assert_array_equal(record.t - np.datetime64("2024-01-02"), np.array([0, "NaT", 2], "m8[ns]"))
