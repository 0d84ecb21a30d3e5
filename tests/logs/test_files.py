import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sim.errors import InputError
from sim.streams import read_column, read_stream

PLAIN = """time,temp,state
2024-03-01 10:00:00,20.5,on
2024-03-01 10:01:00,-1.25,off
2024-03-01 10:03:00,19,on
"""
HEADER, *ROWS = PLAIN.splitlines()
BODY = "\n".join(ROWS) + "\n"
SPELLINGS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac, lined up": PLAIN.replace(",", "   ").replace("\n", "\r"),
    "windows, ruled": f"{HEADER}\n---\n{BODY}\n".replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": PLAIN.replace("20.5", '"20,5"').replace("-1.25", '"-1,25"'),
    "spaces after commas": PLAIN.replace(",", ", "),
    "spaces before quotes": PLAIN.replace(",on", ', "on"').replace(",off", ',   "off"'),
    "title": "Boiler room, March\nAll times local; state as logged\n\n" + PLAIN,
    "title with the names": "Time temp and state log\n" + PLAIN,
    "separator hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "commented header": "# " + PLAIN,
    "empty rows": PLAIN.replace("off\n", "off\n\n  \n,,\n") + "\n\n",
    "letter case": " TIME , Temp,State \n" + BODY,
    "row numbers": HEADER + "".join(f"\n{at + 140},{row}" for at, row in enumerate(ROWS)),
    "named row numbers": f",{HEADER}" + "".join(f"\n{at},{row}" for at, row in enumerate(ROWS)),
    "separator after rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after header": HEADER + ",\n" + BODY,
    "ruled tabs": "time   \ttemp\tstate\t\n-------\t----\t-----\n" + BODY.replace(",", "\t\t"),
    "uneven tabs": "time\t\t\ttemp\tstate\n" + BODY.replace(",", "\t"),
    "lined up with spaces": PLAIN.replace(",", "    "),
    "single spaces": PLAIN.replace(" ", "T").replace(",", " "),
    "markdown": "| time | temp | state |\n|---|--:|---|\n"
    + "".join(f"| {row.replace(',', ' | ')} |\n" for row in ROWS),
    "typographic minus": PLAIN.replace("-1.25", "\u22121.25"),
    "newest first": "\n".join([HEADER, *reversed(ROWS)]),
    "cell over two lines": HEADER + ",note\n" + BODY.replace("off", 'off,"a\n\nb"'),
}


def assert_plain(log):
    assert (log.starts.tolist(), log.horizon) == ([0, 60], 180)
    assert log.y.tolist() == ["on", "off"]
    assert log.x.tolist() == [[20.5], [-1.25]]
    assert log.origin == datetime(2024, 3, 1, 10)
    assert log.summary.rows == 3


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_log(read, spelling):
    assert_plain(read(SPELLINGS[spelling], features="temp"))


@pytest.mark.parametrize(
    "title", ["", "Boiler room\n\n", "Boiler room,,\n", "# time, temp, state\n"]
)
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "   "])
def test_no_header(read, separator, title):
    text = (title + BODY).replace(",", separator)
    assert_plain(read(text, time="0", label=2, features=[1], header=False))


def test_columns_by_number_under_a_header(read):
    assert_plain(read(PLAIN, time=0, label="2", features=1))
    assert_plain(read(PLAIN, label=2, features="temp"))


@pytest.mark.parametrize(
    ("encoding", "column", "label"),
    [
        ("utf-8", "Température", "arrêté"),
        ("utf-16", "Température", "arrêté"),
        ("cp1252", "Temperature(°C)", "off"),
        ("cp1252", "Außentemperatur", "Küche"),
        ("utf-8", "室内の温度", "停止"),
    ],
)
def test_encodings(read, encoding, column, label):
    data = PLAIN.replace("temp", column).replace("off", label).encode(encoding)
    assert read(data, features=column).y.tolist() == ["on", label]


def test_another_code_page_must_be_named(read):
    data = PLAIN.replace("temp", "Температура").replace("off", "выключено").encode("cp1251")
    with pytest.raises(InputError, match="--encoding"):
        read(data, features="Температура")
    assert "--encoding" in str(read(data).summary)
    named = read(data, encoding="cp1251")
    assert (named.y.tolist(), named.summary.notes) == (["on", "выключено"], [])


@pytest.mark.parametrize("repeats", [1, 3, 200])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_labels_that_look_like_no_language(read, encoding, repeats):
    labels = ["€", "™", "é", "ÄÖÜ", "±½", "°"] + ["✅", "→", "≥5", "вкл"] * (encoding != "cp1252")
    for label in labels:
        rows = "".join(f"{2 * k},{label}\n{2 * k + 1},b\n" for k in range(repeats))
        assert read(f"time,state\n{rows}".encode(encoding)).y[0] == label
        assert read(rows.encode(encoding), time=0, label=1, header=False).y[0] == label


def test_utf_16_with_no_byte_order_mark_must_be_named(read):
    with pytest.raises(InputError, match=r"--encoding.*utf-16-le"):
        read(PLAIN.encode("utf-16-le"))
    assert_plain(read(PLAIN.encode("utf-16-le"), encoding="utf-16-le", features="temp"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_are_counted_however_they_end(read, newline):
    text = "Title\n\n" + PLAIN.replace("off\n", '"o\nff"\n\n') + "soon,1,on\n"
    with pytest.raises(InputError, match="line 9: the time 'soon'"):
        read(text.replace("\n", newline))


def test_a_quoted_cell_keeps_the_spaces_inside_it(read):
    log = read('time,state\n0,"a, ""b"""\n1, "a,""b"""\n2,c\n')
    assert log.y.tolist() == ['a, "b"', 'a,"b"']


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("BZ2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed(read, suffix, compress):
    data = compress(PLAIN.encode())
    assert_plain(read(data, f"log.csv.{suffix}", features="temp"))
    with pytest.raises(InputError, match="cannot be read"):
        read(data[:-12], f"log.csv.{suffix}")


def test_zip(tmp_path):
    path = tmp_path / "log.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/log.csv", PLAIN)
        archive.writestr("__MACOSX/._log.csv", "x")
    assert_plain(read_stream(path, time="time", label="state", features="temp"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", PLAIN)
    with pytest.raises(InputError, match="holds 2 files"):
        read_stream(path, time="time", label="state")


@pytest.mark.parametrize(("field", "value"), [("flag_bits", 1), ("compress_type", 9)])
def test_a_zip_with_a_password_or_an_unknown_method_is_refused(tmp_path, field, value):
    with zipfile.ZipFile(path := tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.csv", PLAIN)
        setattr(archive.infolist()[0], field, value)
    with pytest.raises(InputError, match="cannot be read"):
        read_stream(path, time="time", label="state")


@pytest.fixture
def frame():
    rows = pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(","))
    return rows.astype({"time": "datetime64[ns]", "temp": float})


def test_frames_and_their_files(frame, tmp_path):
    frame.set_index("time").to_parquet(tmp_path / "a.parquet")
    frame.to_feather(tmp_path / "a.feather")
    frame.set_index("time").to_feather(tmp_path / "indexed.feather")
    (tmp_path / "a.parquet.gz").write_bytes(gzip.compress(frame.to_parquet()))
    frame.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    before = frame.copy()
    sources = [
        frame,
        frame.set_index("time"),
        frame.astype(object),
        frame.astype({"state": "category", "temp": "Float32"}),
        frame.astype({"temp": "Sparse[float]"}),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        pd.concat([frame[:1], frame[1:]]),
        *tmp_path.iterdir(),
    ]
    for source in sources:
        assert_plain(read_stream(source, time="time", label="state", features="temp"))
    pd.testing.assert_frame_equal(frame, before)


def test_parquet_columns_by_number_and_an_index_that_is_not_stored(frame, tmp_path):
    frame.set_axis(pd.RangeIndex(0, 21, 7, name="step")).to_parquet(path := tmp_path / "a.parquet")
    assert_plain(read_stream(path, time="time", label=2, features="TEMP"))
    assert read_stream(path, time="step", label="state").horizon == 14


def test_long_codes_stay_apart_beside_a_gap(read):
    codes = [2**53 + 1, 2**53, None, 1]
    pq.write_table(pa.table({"time": range(4), "state": codes}), parquet := io.BytesIO())
    lines = "\n".join(json.dumps({"time": at, "state": code}) for at, code in enumerate(codes))
    assert read(parquet.getvalue(), "log.parquet").y.tolist() == codes[:3]
    assert read(lines, "log.jsonl").y.tolist() == codes[:3]


@pytest.mark.parametrize("line", ['{"time": 2,,}', "5", '{"time": "soon", "state": 1}'])
def test_a_bad_json_line_is_named(read, line):
    text = '{"time": 0, "state": 1}\n\n{"time": 1, "state": 1}\n' + line
    with pytest.raises(InputError, match="line 4"):
        read(text, "log.jsonl")


def test_a_column_of_a_type_that_arrow_lacks_is_named(frame):
    with pytest.raises(InputError, match=r"'temp'.*complex128"):
        read_stream(frame.assign(temp=1j), time="time", label="temp")


def test_a_workbooks_durations_whole_numbers_and_errors(tmp_path):
    book = openpyxl.Workbook()
    times = [timedelta(hours=hours) for hours in (1, 25.5, 50)]
    for row in ("t", "y"), *zip(times, [7, "#N/A", 8], strict=True):
        book.active.append(row)
    book.save(path := tmp_path / "log.xlsx")
    log = read_stream(path, time="t", label="y", categorical="y")
    assert (log.starts.tolist(), log.y.tolist()) == ([0, 24.5 * 3600], ["7", None])
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cannot be read"):
        read_stream(path, time="t", label="y")


def test_open_document(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, line.split(","))) for line in PLAIN.splitlines())
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "log.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Log">{sheet}</table:table>')
    assert_plain(read_stream(path, time="time", label="state", features="temp"))


def test_workbook_with_a_cover_sheet_and_split_times(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    for title, state in (("North", "on"), ("South", "off")):
        sheet = book.create_sheet(title)
        sheet.append(["day", "clock", "state"])
        sheet.append([date(2024, 3, 1), time(23, 30), state])
        sheet.append([date(2024, 3, 2), time(0, 0), None])
    book.save(path := tmp_path / "log.xlsx")
    options = {"time": ["day", "clock"], "label": "state"}
    for sheet, state in ((None, "on"), ("South", "off"), ("2", "off"), (1, "on")):
        log = read_stream(path, sheet=sheet, **options)
        assert (log.horizon, log.y.tolist()) == (1800, [state])
    with pytest.raises(InputError, match="Did you mean 'South'"):
        read_stream(path, sheet="south", **options)
    with pytest.raises(InputError, match="Did you mean 'state'"):
        read_stream(path, time=["day", "clock"], label="stat")


def test_points_in_a_workbook_of_decimal_commas_are_not_guessed(frame, tmp_path):
    frame.assign(temp="20,5", n=["1.200", "3", "4"]).to_excel(path := tmp_path / "log.xlsx")
    with pytest.raises(InputError, match=r"row 2: the mark in '1\.200'"):
        read_stream(path, time="time", label="n")


def test_an_empty_cell_between_tabs_stays_a_cell(read):
    log = read(PLAIN.replace("20.5", "").replace(",", "\t"), features="temp")
    np.testing.assert_array_equal(log.x, [[np.nan], [-1.25]])


def test_a_row_that_ends_early_is_kept_and_reported(read):
    log = read(PLAIN.replace(",off", ""))
    assert log.y.tolist() == ["on", None]
    assert "from line 3" in str(log.summary)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no rows"),
        (PLAIN, {"label": "stat"}, "Did you mean 'state'"),
        (PLAIN, {"time": "when", "label": "what"}, "Choose from: time, temp, state"),
        (PLAIN, {"header": False}, "numbered from 0"),
        (PLAIN, {"time": 0, "label": 2, "header": False}, "line 1.*leave out header=False"),
        (PLAIN, {"sheet": "a"}, "for workbooks"),
        (PLAIN, {"encoding": "nonsense"}, "--encoding"),
        (PLAIN, {"missing": "\udce9"}, "not valid text"),
        ("\n", {"name": "log.jsonl"}, "is empty"),
        (BODY, {}, "--no-header"),
        ("#REF!,1\n1,0\n2,1\n", {"time": 0, "label": 1, "header": False}, "line 1.*#REF!"),
        (BODY, {"time": 0, "label": 2}, "line 1.*--no-header"),
        (BODY, {"time": 0, "label": 3, "header": False}, "no column '3'"),
        (PLAIN.replace("temp", "state"), {}, "1 or 2"),
        (PLAIN.replace("-1.25", "-1,25"), {}, "line 3.*4 cells for 3"),
        ("time,state\n1700000000,20,5\n1700000001,20,7\n", {}, "line 2.*3 cells for 2"),
        (PLAIN.replace("off", '"off'), {}, "line 3.*quote"),
        (PLAIN + ",7,\n", {}, "line 5: the time ''"),
        ("Title\n\n" + PLAIN + "\nlater,38.25,on\n", {}, "line 8: the time 'later'"),
        (PLAIN.replace("off", '"o\nff"') + "soon,1,on\n", {}, "line 6: the time 'soon'"),
        ("time temp state\n0 1 a\n1 b\n2 3 c\n", {}, "line 3.*2 cells for 3"),
        (bytes(range(256)) * 9, {}, "not text"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_path_is_only_ever_a_local_file(tmp_path):
    (path := tmp_path / "log.csv").write_text(PLAIN)
    with pytest.raises(InputError, match="local file"):
        read_stream(path.as_uri(), time="time", label="state")
    with pytest.raises(InputError, match="cannot be read"):
        read_stream(tmp_path, time="time", label="state")


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("1.5\n2\n\n-3e2\n", None, [1.5, 2, -300]),
        ("wait\n1\n2\n", None, [1, 2]),
        ("sky\nrain\nsun\nrain\n", None, ["rain", "sun", "rain"]),
        ("rain\nsun\nrain\n", None, ["rain", "sun", "rain"]),
        ("a,x\nb,y\nc,x\n", 1, ["x", "y", "x"]),
        ("wait\n1,5\n2,25\n", "Wait", [1.5, 2.25]),
        ("a,b\n1,x\n2,y\n", "b", ["x", "y"]),
        ("1,5\n2,6\n", 1, [5, 6]),
        ("sep=,\nwait\n1\n2\n", None, [1, 2]),
        ('"sep=;"\r\n1\r\n2\r\n', None, [1, 2]),
        ("sep=\t\n1\n2\n", None, [1, 2]),
        ("sep=,\nsky\nrain\nsun\n", None, ["rain", "sun"]),
        ("Waiting times, March\nwait\n1\n2\n3\n", None, [1, 2, 3]),
        ('Waits\n\n"wait"\n"1"\n"2"\n', 0, [1, 2]),
        ("Waiting times\nMarch\n\nwait (min)\n1\n2\n3\n", None, [1, 2, 3]),
        ("Sky log\nsky\nrain\nsun\n", "sky", ["rain", "sun"]),
        ("deck\nG\n1\n2\n", None, ["G", "1", "2"]),
        ("car deck\nG\n1\n2\nG\n3\n", None, ["G", "1", "2", "G", "3"]),
        ("car deck\nG\n1\nH\nI\n", None, ["G", "1", "H", "I"]),
    ],
)
def test_one_column(tmp_path, text, column, values):
    (path := tmp_path / "samples.txt").write_text(text)
    assert read_column(path, column).tolist() == values


@pytest.mark.parametrize("header", ["", "wait time\n"])
def test_one_column_of_decimal_commas(tmp_path, header):
    (path := tmp_path / "samples.txt").write_text(header + "1,5\n2,25\n")
    assert read_column(path, decimal=",").tolist() == [1.5, 2.25]


def test_a_first_value_is_not_taken_for_a_header_under_a_title(tmp_path):
    (path := tmp_path / "samples.txt").write_text("wait time\nNA\n1.5\n2.5\n")
    assert read_column(path).tolist() == pytest.approx([float("nan"), 1.5, 2.5], nan_ok=True)
    path.write_text("wait time\n<0.5\n1.5\n2.5\n")
    with pytest.raises(InputError, match="line 2"):
        read_column(path)


@pytest.mark.parametrize("text", [",,,\n,,,\n", ";", '"",""\n', "|\t|\r\n"])
@pytest.mark.parametrize("options", [{}, {"header": False}, {"column": "wait"}])
def test_separators_alone_are_an_empty_file(tmp_path, text, options):
    (path := tmp_path / "samples.txt").write_text(text)
    with pytest.raises(InputError, match="is empty"):
        read_column(path, **options)


def test_the_table_must_start_near_the_top(read):
    with pytest.raises(InputError, match="first 500 lines"):
        read("\n" * 500 + PLAIN)


def test_one_column_of_several_must_be_named(frame):
    with pytest.raises(InputError, match="time, temp, state"):
        read_column(frame)


def test_table_libraries_load_only_when_a_log_is_read():
    code = "import sys, sim.streams; print({'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
