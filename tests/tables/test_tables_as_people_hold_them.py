import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import skigen_stream as ss


def accuracy(source, **more):
    return ss.evaluate(ss.Accuracy(), source, y_true="y", y_pred="p", **more).compute()


@pytest.mark.parametrize("on", [None, "id", ["id", "part"]])
def test_two_sources_in_chunks_of_unlike_sizes(tmp_path, on):
    rng, n = np.random.default_rng(0), 300_000
    table = pd.DataFrame({"id": range(n), "part": "x", "y": rng.random(n), "p": rng.random(n)})
    table[["id", "part", "y"]].to_parquet(tmp_path / "gold.parquet", row_group_size=70_001)
    rest = table.drop(columns="y").rename(columns={"p": "y"})
    (rest.sample(frac=1) if on else rest).to_csv(tmp_path / "model.csv", index=False)
    for source in (tmp_path / "model.csv", pl.from_pandas(rest)):
        names = {"y_true": "y", "y_pred": "y", "truth": tmp_path / "gold.parquet", "on": on}
        got = ss.evaluate(ss.MeanAbsoluteError(), source, **names)
        assert (got.n_samples, got.compute()) == (
            n,
            pytest.approx((table.y - table.p).abs().mean()),
        )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_in_another_order_are_warned_of(frame):
    truth, metric = frame({"a": [1, 2], "b": [10, 20]}), ss.MeanAbsoluteError()
    for _ in range(3):
        metric.update(truth, truth)
    with pytest.warns(UserWarning, match=r"\['b', 'a'\].*by position"):
        assert metric.update_and_compute(truth, frame({"b": [10, 20], "a": [1, 2]})) == 13.5
    with pytest.warns(UserWarning, match=r"\['1', '0'\].*labels="):
        ss.Accuracy().update([0, 1], frame({"1": [0.1, 0.9], "0": [0.9, 0.1]}))
    assert ss.accuracy_score([0, 1], frame({"1": [0.1, 0.9], "0": [0.9, 0.1]}), labels=[1, 0]) == 1


@pytest.mark.parametrize("convert", [lambda array: array, pl.from_arrow, pa.Array.to_pylist])
def test_decimals(convert):
    keys = convert(pa.array([Decimal(10**30), Decimal(10**30 + 1)], pa.decimal128(38, 0)))
    assert ss.Grouped(ss.Mean()).update([1, 2], groups=keys).compute() == {10**30: 1, 10**30 + 1: 2}
    for scale in (1, 7, 18, 30):
        for text in ("0.1", "0.3", "0.7"):
            scores = convert(pa.array([Decimal(text)], pa.decimal128(38, scale)))
            assert ss.recall_score([1], scores, threshold=float(text)) == 1


def test_wide_integers():
    assert ss.mean_absolute_error(pl.Series([1, 2**100], dtype=pl.Int128), [2, 2.0**100]) == 0.5


@pytest.mark.parametrize("sparse_class", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_multilabel_truth(sparse_class, monkeypatch):
    monkeypatch.setattr("skigen_stream.intake.blocks.BLOCK_SAMPLES", 20)
    truth, pred = np.random.default_rng(0).random((2, 50, 4)) < 0.3
    assert ss.hamming_loss(sparse_class(truth), sparse_class(pred)) == (truth != pred).mean()
    with pytest.raises(ss.InputError, match="toarray"):
        ss.RocAuc().update(sparse_class(truth), sparse_class(pred / 2))


def test_sparks_vectors(tmp_path):
    dense = {"type": 1, "size": None, "indices": None, "values": [0.1, 0.2, 0.7]}
    rows = [dense, {"type": 0, "size": 3, "indices": [1], "values": [1.0]}, dense]
    pq.write_table(pa.table({"y": [2, 1, 0], "p": rows}), tmp_path / "rows.parquet")
    assert accuracy(tmp_path) == 2 / 3


def test_a_delta_table_gives_its_live_rows_or_is_refused(tmp_path):
    deltalake, table = pytest.importorskip("deltalake"), tmp_path / "lake" / "table"
    for pred in (0, 1):
        rows = pa.table({"y": [1] * 4, "p": [pred] * 4, "day": ["a"] * 4})
        deltalake.write_deltalake(table, rows, mode="overwrite", partition_by="day")
    assert accuracy(table) == 1
    for source in (table / "day=a", table / "*" / "*.parquet", table.parent):
        with pytest.raises(ss.InputError, match="Delta"):
            accuracy(source)


def test_an_iceberg_table_is_refused(tmp_path):
    for name in ("data/a.parquet", "metadata/00001-a.metadata.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("{}")
    for source in (tmp_path, tmp_path / "data"):
        with pytest.raises(ss.InputError, match="Iceberg"):
            accuracy(source)


@pytest.fixture(params=["file", "memory", "s3"])
def root(request, tmp_path, monkeypatch):
    fsspec = pytest.importorskip("fsspec")
    if request.param != "s3":
        yield f"{request.param}://{tmp_path}"
        return
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    credentials = {
        "key": "test",
        "secret": "test",
        "endpoint_url": endpoint,
        "config_kwargs": {"proxies": {}},
    }
    monkeypatch.setitem(fsspec.config.conf, "s3", credentials)
    fsspec.filesystem("s3").mkdir("bucket")
    yield "s3://bucket"
    server.stop()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_uris(root):
    import fsspec

    table = pd.DataFrame({"y": [1, 0], "p": [1, 1]})
    for name, data in (
        ("k=a/0.parquet", table.to_parquet()),
        ("k=b/1.csv", table.to_csv().encode()),
        ("_SUCCESS", b""),
    ):
        with fsspec.open(f"{root}/out/{name}", "wb") as file:
            file.write(data)
    for source in (f"{root}/out", f"{root}/out/*/*"):
        metric = ss.evaluate(ss.Grouped(ss.Accuracy()), source, y_true="y", y_pred="p", groups="k")
        metric.save(f"{root}/a.state")
        assert ss.load(f"{root}/a.state").compute() == {"a": 0.5, "b": 0.5}
    with pytest.raises(FileNotFoundError, match="none.csv"):
        accuracy(f"{root}/none.csv")


IDS = [uuid.UUID(int=2**127 + 1), uuid.UUID(int=255)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([12345678901.0, 0.5]), ["12345678901", "0.5"]),
        (pa.array([0, 1500], pa.timestamp("ms")), pa.array([0, 15 * 10**8], pa.timestamp("ns"))),
        pytest.param(
            hasattr(pa, "uuid") and pa.array([key.bytes for key in IDS], pa.uuid()),
            list(map(str, IDS)),
            marks=pytest.mark.skipif(not hasattr(pa, "uuid"), reason="PyArrow has no UUIDs"),
        ),
    ],
)
def test_equal_keys_of_other_types_match(first, second):
    truth = {"id": first, "y": [0, 1]}
    assert accuracy({"id": second[::-1], "p": [1, 0]}, truth=truth, on="id") == 1


@pytest.mark.parametrize(
    "key",
    [[b"\xff", b"a"], [[1], [2]], pd.Series([1, "a"]), pl.Series([1, 2**100], dtype=pl.Int128)],
)
def test_what_cannot_be_a_key_is_named(key):
    with pytest.raises(ss.InputError, match="'id' cannot be a key"):
        accuracy({"id": key, "p": [1, 0]}, truth={"id": key, "y": [1, 0]}, on="id")


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_series_is_a_source_of_one_column(series):
    assert ss.evaluate(ss.Accuracy(), series([1, 1]), truth=series([1, 0])).compute() == 0.5
