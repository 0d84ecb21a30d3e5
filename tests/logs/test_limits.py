"""A file past a limit is refused before it takes memory or time."""

import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sim.errors import InputError
from sim.streams.logs import delimited, unpack

resource = pytest.importorskip("resource")

TEXT = b"time,state\n" + b"".join(b"%d,on\n" % second for second in range(500))
READ_EACH = """
import pathlib, sim
for path in sorted(pathlib.Path().iterdir()):
    try:
        sim.read_stream(path, time="time", label="state")
    except sim.InputError as error:
        print(error)
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def test_files_past_the_limits_are_refused_under_a_cap(tmp_path):
    with open(tmp_path / "a.csv", "wb") as sparse:
        sparse.truncate(unpack.MOST_BYTES + 1)
    (tmp_path / "b.csv.zst").write_bytes(pa.compress(b"0,1\n" * 2**22, "zstd", asbytes=True) * 999)
    for name in "c.zip", "d.xlsx":
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("log.csv", TEXT)
            archive.infolist()[0].file_size = unpack.MOST_BYTES + 1
    nothing = pa.chunked_array([pa.nulls(10**6)] * 251)
    pq.write_table(pa.table({"time": nothing, "state": nothing}), tmp_path / "e.parquet")
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "f.xlsx")
    book.active["A1"] = "time"
    book.save(tmp_path / "g.xlsx")

    command = [sys.executable, "-c", READ_EACH]
    said = subprocess.check_output(command, cwd=tmp_path, preexec_fn=capped, text=True)
    expected = ["than 4 GB"] * 4 + ["500,000,000 values"] * 2 + ["Save the log's cells alone"]
    for line, advice in zip(said.splitlines(), expected, strict=True):
        assert advice in line


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_a_compressed_file_is_read_whole_up_to_the_limit(read, monkeypatch, codec):
    name = "log.csv." + {gzip: "gz", bz2: "bz2", lzma: "xz"}[codec]
    monkeypatch.setattr(unpack, "UNMEASURED_BYTES", 100)
    monkeypatch.setattr(unpack, "MOST_BYTES", len(TEXT))
    assert read(codec.compress(TEXT), name).horizon == 499
    with pytest.raises(InputError, match="shorter period"):
        read(codec.compress(TEXT + b"\n"), name)


def test_text_with_too_many_values_is_refused(read, monkeypatch):
    for module in unpack, delimited:
        monkeypatch.setattr(module, "MOST_VALUES", 900)
    with pytest.raises(InputError, match="501 rows of 2 columns"):
        read(TEXT)
