"""Every kind of source gives what one update gives."""

import numpy as np
import pytest
from support import data
from support.compare import assert_same

import skigen_stream as ss

pd, pl, pa, pq, ds, feather, _ = map(
    pytest.importorskip,
    (
        "pandas",
        "polars",
        "pyarrow",
        "pyarrow.parquet",
        "pyarrow.dataset",
        "pyarrow.feather",
        "duckdb",
    ),
)

ROWS, NAMES = data.multiclass(np.random.default_rng(0), 300), np.array(["a", "b", "c", "d"])
FRAME = pd.DataFrame(ROWS["y_score"], columns=NAMES).assign(
    truth=NAMES[ROWS["y_true"]],
    weight=np.arange(1, 301) / 7,
    site=np.arange(300) % 3,
    scores=ROWS["y_score"].tolist(),
)
TABLE = pa.Table.from_pandas(FRAME)
METRIC = ss.Grouped(ss.multiclass_metrics(labels=NAMES))
WANTED = (
    METRIC.copy()
    .update(FRAME.truth, ROWS["y_score"], sample_weight=FRAME.weight, groups=FRAME.site)
    .compute()
)


def compressed(path, text, codec):
    with pa.output_stream(path, codec) as stream:
        stream.write(text.encode())


def as_stream(path):
    with pa.ipc.new_stream(path, TABLE.schema) as writer:
        writer.write_table(TABLE, 70)


JSON_LINES = pl.from_arrow(TABLE).write_ndjson()
FILES = {
    "rows.parquet": lambda path: pq.write_table(TABLE, path, row_group_size=70),
    "no extension": lambda path: pq.write_table(TABLE, path),
    "it's [1]*.csv": FRAME.to_csv,
    "rows.tsv": lambda path: FRAME.to_csv(path, sep="\t"),
    "rows.csv.gz": FRAME.to_csv,
    "rows.csv.zst": lambda path: compressed(path, FRAME.to_csv(), "zstd"),
    "rows.jsonl": lambda path: path.write_text(JSON_LINES),
    "rows.ndjson.gz": lambda path: compressed(path, JSON_LINES, "gzip"),
    "rows.jsonl.zst": lambda path: compressed(path, JSON_LINES, "zstd"),
    "rows.arrow": lambda path: FRAME.to_feather(path, chunksize=70),
    "rows.arrows": as_stream,
    "hive": lambda path: pq.write_to_dataset(TABLE, path, ["site", "truth"]),
}
IN_MEMORY = {
    "pandas": lambda: FRAME,
    "polars": lambda: pl.from_arrow(TABLE),
    "polars lazy": lambda: pl.from_arrow(TABLE).lazy(),
    "arrow": lambda: TABLE,
    "arrow stream": lambda: TABLE.to_reader(70),
    "arrow dataset": lambda: ds.dataset(TABLE),
    "dict": lambda: FRAME.to_dict("list"),
    "batches": lambda: iter([FRAME[:0], FRAME[:100], TABLE[100:]]),
}
either_scores = pytest.mark.parametrize(
    "scores", [list("abcd"), "scores"], ids=["columns", "lists"]
)


def evaluated(source, scores):
    return ss.evaluate(
        METRIC, source, y_true="truth", y_score=scores, sample_weight="weight", groups="site"
    )


@either_scores
@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name, scores):
    FILES[name](tmp_path / name)
    assert_same(evaluated(tmp_path / name, scores).compute(), WANTED)


@either_scores
@pytest.mark.filterwarnings("ignore:.*unstable")
@pytest.mark.parametrize("name", IN_MEMORY)
def test_tables_and_streams(name, scores):
    assert_same(evaluated(IN_MEMORY[name](), scores).compute(), WANTED)
    assert METRIC.n_samples == 0


def test_globs_folders_and_lists_of_mixed_formats(tmp_path):
    FRAME[:100].to_parquet(tmp_path / "part-1.parquet")
    FRAME[100:].to_csv(tmp_path / "part-2.csv")
    (tmp_path / "_SUCCESS").touch()
    listed = sorted(tmp_path.glob("part*"))
    for source in (tmp_path, str(tmp_path / "part-*"), listed, tmp_path.glob("part*")):
        assert_same(evaluated(source, "scores").compute(), WANTED)
    with pytest.warns(UserWarning, match="named twice"):
        evaluated([tmp_path, listed[0]], "scores")
    (tmp_path / "rows.xlsx").write_text("?")
    with pytest.warns(UserWarning, match="rows.xlsx"):
        evaluated(tmp_path, "scores")
    with pytest.raises(FileNotFoundError):
        evaluated(tmp_path / "*.tsv", "scores")


def test_steps_units_and_several_group_columns(tmp_path):
    FRAME.assign(step=np.arange(300) // 50).to_csv(path := tmp_path / "rows.csv")
    metric = ss.Windowed(ss.Grouped(ss.ConfidenceInterval(ss.MeanAbsoluteError())), 2)
    names = {"y_true": "a", "y_pred": "b", "groups": ["site", "truth"], "units": "weight"}
    wanted = metric.copy().update(
        FRAME.a,
        FRAME.b,
        groups=FRAME[["site", "truth"]],
        units=FRAME.weight,
        step=np.arange(300) // 50,
    )
    assert_same(ss.evaluate(metric, path, **names, step="step").compute(), wanted.compute())
    with pytest.raises(ss.InputError, match="step="):
        ss.evaluate(metric, path, **names)


def test_a_bad_value_in_parquet_is_located(tmp_path):
    pred = np.zeros(300_000)
    pred[200_000] = np.nan
    pq.write_table(pa.table({"y": pred * 0 + 1 > 0, "p": pred}), path := tmp_path / "rows.parquet")
    with pytest.raises(ss.InputError, match="rows.parquet, row 200001, column 'p': missing"):
        ss.evaluate(ss.RocAuc(), path, y_true="y", y_pred="p")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ss.InputError, match="rows.parquet cannot be read"):
        ss.evaluate(ss.RocAuc(), path, y_true="y", y_pred="p")


def test_progress_goes_to_standard_error(capsys):
    ss.evaluate(ss.Mean(), FRAME, y_true="a", progress=True)
    printed = capsys.readouterr()
    assert (printed.out, "300 rows" in printed.err) == ("", True)


def test_the_chunks_of_a_pandas_reader(tmp_path):
    FRAME.to_csv(path := tmp_path / "rows.csv")
    with pd.read_csv(path, chunksize=70) as chunks:
        assert_same(evaluated(chunks, list("abcd")).compute(), WANTED)


def test_sources_that_would_be_misread_are_refused(tmp_path):
    with pytest.raises(ss.InputError, match="single values"):
        ss.evaluate(ss.Mean(), [{"a": 1}, {"a": 2}], y_true="a")
    odd = pd.DataFrame({"a": [1], "month": [pd.Period("2024-01")], "vector": [{"size": 2}]})
    odd.to_parquet(tmp_path / "rows.parquet")
    for column, message in (("month", "periods"), ("vector", "no column.*'vector.size'")):
        with pytest.raises(ss.InputError, match=message):
            ss.evaluate(ss.Grouped(ss.Mean()), tmp_path, y_true="a", groups=column)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ss.InputError, match="Delta"):
        ss.evaluate(ss.Mean(), tmp_path, y_true="a")
