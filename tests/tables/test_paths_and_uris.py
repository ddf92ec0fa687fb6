"""Names lead to the files that they mean, in the order that they mean."""

import gzip
import http.server
import json
import ntpath
import os
import struct
import threading
import uuid
import zlib
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from support.command import flat, run

import skigen_stream as ss
from skigen_stream.saving import locations

fsspec = pytest.importorskip("fsspec")

HALF_RIGHT = b"y,p\n1,1\n0,1\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def accuracy(source):
    return ss.evaluate(ss.Accuracy(), source, y_true="y", y_pred="p").compute()


def write(uri, data):
    filesystem, path = fsspec.url_to_fs(str(uri))
    filesystem.makedirs(path.rpartition("/")[0], exist_ok=True)
    filesystem.pipe_file(path, data)


@pytest.fixture
def parts(tmp_path):
    write("truth.csv", "\n".join(["y", *map(str, range(12))]).encode())
    for number in range(12):
        write(f"out/part{number}.csv", f"id,p\n{number},{number}\n".encode())
    return tmp_path / "out"


@pytest.mark.parametrize("form", ["folder", "pattern", "iterator", "list"])
def test_numbered_files_paired_by_position(parts, form):
    def error(**more):
        source = {
            "folder": parts,
            "pattern": "out/*.csv",
            "iterator": parts.glob("*.csv"),
            "list": sorted(parts.iterdir()),
        }[form]
        metric = ss.MeanAbsoluteError()
        return ss.evaluate(metric, source, truth="truth.csv", y_pred="p", **more).compute()

    with pytest.warns(UserWarning, match="part10.csv is read before .*part2.csv.*file_order=.*on="):
        assert error() == pytest.approx(8 / 3)
    assert error(file_order="text") == pytest.approx(8 / 3)
    assert error(file_order="natural") == 0
    with pytest.raises(ss.InputError, match="file_order is 'numeric'"):
        error(file_order="numeric")


def test_the_truths_files_are_ordered_too(parts):
    names = {"truth": parts, "y_true": "p", "y_pred": "y"}
    with pytest.warns(UserWarning, match="part10.csv is read before"):
        ss.evaluate(ss.MaxError(), "truth.csv", **names)
    assert ss.evaluate(ss.MaxError(), "truth.csv", file_order="natural", **names).compute() == 0


def test_an_order_that_is_in_no_doubt_gets_no_warning(parts):
    metric, columns = ss.MaxError(), {"y_true": "id", "y_pred": "p"}
    assert ss.evaluate(metric, parts, **columns).compute() == 0
    assert ss.evaluate(metric, parts, truth=parts, on="id", **columns).compute() == 0
    chosen = [parts / "part3.csv", parts / "part1.csv"]
    assert ss.evaluate(metric, chosen, truth={"id": [3, 1]}, **columns).compute() == 0


def test_the_command_names_its_flags_for_the_order(parts):
    job = "evaluate out --truth-file truth.csv --task regression --pred p --metric max_error"
    warning = run(job).stderr
    assert "--file-order natural" in warning
    assert "--on" in warning
    assert "warning" not in run(f"{job} --file-order text").stderr
    assert flat(f"{job} --file-order natural") == {"max_error": 0}


@pytest.mark.parametrize("folder", ["data", "run[1]", "a b", "a//b", "é"])
def test_file_uris(tmp_path, folder):
    write(f"{folder}/a.csv", HALF_RIGHT)
    path = tmp_path / folder
    uris = [f"file://{folder}", f"file://./{folder}", f"file://{path}", path.as_uri()]
    uris.append(path.as_uri().replace("file://", "file://localhost"))
    for value, uri in enumerate(uris):
        assert accuracy(f"{uri}/a.csv") == accuracy(f"{uri}/*.csv") == 0.5
        ss.Mean().update([value]).save(f"{uri}/a.state")
        assert ss.load(path / "a.state").compute() == value


@pytest.mark.parametrize("uri", ["file:///C:/a%20b", "file://C:/a b", "file://localhost/C:/a b"])
def test_a_drive_letter_under_the_path_rules_of_windows(uri, monkeypatch):
    monkeypatch.setattr(locations, "os", SimpleNamespace(**vars(os) | {"path": ntpath}))
    assert locations.resolve(uri) == (None, "C:/a b")


@pytest.mark.parametrize("folder", ["run[1]", "a//b"])
def test_a_remote_name_is_kept_as_written(tmp_path, folder):
    root = f"memory://{tmp_path}"
    write(f"{root}/{folder}/a.csv", HALF_RIGHT)
    for look_alike in ("run1", "a/b"):
        write(f"{root}/{look_alike}/a.csv", b"y,p\n1,1\n")
    for rest in ("", "/a.csv", "/*.csv"):
        assert accuracy(f"{root}/{folder}{rest}") == 0.5


def test_a_web_address_with_a_query(monkeypatch):
    pytest.importorskip("aiohttp")
    address, body = "/a//b[1].csv.gz?token=x/y=1/z.parquet", gzip.compress(HALF_RIGHT)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            is_found = self.path.replace("%5B", "[").replace("%5D", "]") == address
            self.send_response(200 if is_found else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert accuracy(f"http://127.0.0.1:{server.server_port}{address}") == 0.5
        finally:
            server.shutdown()


def test_an_upload_starts_once_its_file_is_closed(tmp_path):
    from skigen_stream.saving.files import replacing

    filesystem, were_closed = fsspec.filesystem("memory"), []
    put_file = filesystem.put_file
    filesystem.put_file = lambda *paths: (were_closed.append(file.closed), put_file(*paths))
    try:
        with replacing(f"memory://{tmp_path}/a") as file:
            file.write(b"whole")
    finally:
        del filesystem.put_file
    assert (were_closed, filesystem.cat_file(f"{tmp_path}/a")) == ([True], b"whole")


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/a", "Hudi"),
        ("metadata/a.metadata.json", "Iceberg"),
    ],
)
def test_a_table_under_a_name_with_brackets_is_recognised(tmp_path, marker, name):
    table = f"memory://{tmp_path}/run[1]/table"
    write(f"{table}/{marker}", b"{}")
    write(f"{table}/data/a.csv", HALF_RIGHT)
    for source in (table, f"{table}/data"):
        with pytest.raises(ss.InputError, match=name):
            accuracy(source)


@pytest.mark.parametrize("folder", ["run[1]", "a b"])
def test_a_delta_table_under_an_odd_name(tmp_path, folder):
    deltalake, table = pytest.importorskip("deltalake"), tmp_path / folder / "table"
    for label in ("b", "a"):
        rows = pa.table({'Y "x".z': ["a", "a"], "p": [label, label], "g": ["u", None]})
        deltalake.write_deltalake("plain/table", rows, mode="overwrite")
    os.rename("plain", folder)  # The package cannot write under a name with brackets.
    for source in (table, table.as_uri(), f"file://{folder}/table"):
        metric = ss.Grouped(ss.Accuracy())
        filled = ss.evaluate(metric, source, y_true='Y "x".z', y_pred="p", groups="g")
        assert filled.compute() == {"u": 1, None: 1}


def test_a_large_delta_file_keeps_its_order():
    values = np.random.default_rng(0).random(2_000_000)
    pytest.importorskip("deltalake").write_deltalake("table", pa.table({"p": values}))
    assert ss.evaluate(ss.MaxError(), "table", truth=values).compute() == 0


def test_rows_in_a_deletion_vector_are_left_out(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake("table", pa.table({"y": [1, 1, 1, 1], "p": [1, 0, 1, 0]}))
    # The package writes no deletion vectors, so this one follows the Delta protocol by hand: a
    # magic number, and a 64-bit Roaring bitmap of one container, which holds row 1.
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    vector = tmp_path / "table" / f"deletion_vector_{uuid.UUID(int=0)}.bin"
    size, checksum = struct.pack(">I", len(bitmap)), struct.pack(">I", zlib.crc32(bitmap))
    vector.write_bytes(b"\x01" + size + bitmap + checksum)
    log = tmp_path / "table" / "_delta_log" / f"{0:020}.json"
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    for action in actions:
        if "protocol" in action:
            features = {key: ["deletionVectors"] for key in ["readerFeatures", "writerFeatures"]}
            action["protocol"] = {"minReaderVersion": 3, "minWriterVersion": 7, **features}
        if "add" in action:
            action["add"]["deletionVector"] = {
                "storageType": "u",
                "pathOrInlineDv": "0" * 20,
                "offset": 1,
                "sizeInBytes": len(bitmap),
                "cardinality": 1,
            }
    log.write_text("\n".join(map(json.dumps, actions)))
    assert accuracy("table") == 2 / 3
