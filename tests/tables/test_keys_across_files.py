"""One id is one group, item or partner, whatever file and type it comes in."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.command import flat, run

import skigen_stream as ss
from skigen_stream.tables import by_key

IDS = [uuid.UUID(int=2**127 + 1), uuid.UUID(int=255)]
DAYS = [dt.date(2024, 1, 5), dt.date(2024, 1, 6)]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parquet(name, **columns):
    pq.write_table(pa.table(columns), name)
    return name


def csv(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def means(source, **more):
    metric = ss.Grouped(ss.MeanAbsoluteError())
    return ss.evaluate(metric, source, y_true="y", y_pred="p", groups="id", **more).compute()


def joined_error(predictions, truth):
    names = {"y_true": "y", "y_pred": "p", "on": "id"}
    return ss.evaluate(ss.MaxError(), predictions, truth=truth, **names).compute()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("ids", [["7", "007"], ["1.5", "true"], ["7", "7.0"], [7, 8], DAYS])
def test_an_id_in_parquet_and_in_csv_is_one(ids, step):
    first = parquet("a.parquet", id=ids, y=[1, 2], p=[0, 0])
    files = [first, csv("b.csv", id=ids, y=[3, 6], p=[0, 0])][::step]
    assert means(files) == {ids[0]: 2, ids[1]: 4}
    truth = [parquet("c.parquet", id=ids, y=[1, 2]), csv("d.csv", id=ids, y=[3, 6])][::step]
    assert means({"p": [0] * 4}, truth=truth) == {ids[0]: 2, ids[1]: 4}
    worst = ss.evaluate(ss.Averaged(ss.MaxError()), files, y_true="y", y_pred="p", per="id")
    assert worst.compute() == 4.5


def test_parquet_files_that_disagree_follow_the_first():
    numbers = parquet("a.parquet", id=[7], y=[1], p=[0])
    texts = parquet("b.parquet", id=["7", "007"], y=[3, 5], p=[0, 0])
    assert means([numbers, texts]) == {7: 2, "007": 5}
    assert means([texts, numbers]) == {"7": 2, "007": 5}


def test_files_that_agree_keep_the_keys_of_saved_states():
    rows = {"id": ["7"], "y": [1], "p": [0]}
    assert means([parquet("a.parquet", **rows), parquet("b.parquet", **rows)]) == {"7": 1}
    assert means([csv("a.csv", **rows), csv("b.csv", **rows)]) == {7: 1}


def test_text_that_is_no_date_is_refused_beside_dates():
    dates = parquet("a.parquet", id=DAYS[:1], y=[1], p=[0])
    with pytest.raises(ss.InputError, match="b.csv, column 'id'.*alike"):
        means([dates, csv("b.csv", id=["5/1/24"], y=[1], p=[0])])


def arrows_uuids(ids):
    pytest.importorskip("pyarrow", minversion="18")
    return pa.array([key.bytes for key in ids], pa.uuid())


@pytest.mark.parametrize("container", [list, pd.Series, arrows_uuids])
def test_uuids_are_their_text(container):
    ids, texts = container(IDS), list(map(str, IDS))
    grouped = ss.Grouped(ss.Mean()).update([1, 2], groups=ids).update([3, 6], groups=texts)
    assert ss.from_bytes(grouped.to_bytes()).compute() == {texts[0]: 2, texts[1]: 4}
    worst = ss.Averaged(ss.MaxError()).update([1, 2], [0, 0], per=ids)
    assert worst.update([3, 6], [0, 0], per=texts).compute() == 4.5
    assert joined_error({"id": ids, "p": [1, 2]}, {"id": texts[::-1], "y": [2, 1]}) == 0


def test_uuids_in_a_databases_parquet_file():
    pytest.importorskip("pyarrow", minversion="21")
    duckdb.sql(f"COPY (SELECT '{IDS[0]}'::UUID id, 1 y, 0 p) TO 'a.parquet'")
    assert means(["a.parquet", csv("b.csv", id=IDS[:1], y=[3], p=[0])]) == {str(IDS[0]): 2}
    assert means("b.csv", truth="a.parquet", on="id") == {str(IDS[0]): 1}


@pytest.mark.parametrize(
    ("data_type", "base"),
    [
        (pa.decimal256(50, 0), 2**128),
        (pa.decimal256(50, 0), 2**64),
        (pa.decimal256(50, 2), 10**40),
        (pa.decimal128(38, 2), 2**60),
        (pa.decimal128(38, 9), 0),
    ],
)
def test_whole_decimals_stay_apart(data_type, base):
    numbers = [base + 1, 2 * base + 1 if base else 2, base]
    ids = pa.array(map(Decimal, numbers), data_type)
    containers = [ids, pl.from_arrow(ids)] if data_type.bit_width == 128 else [ids]
    for container in containers:
        grouped = ss.Grouped(ss.Mean()).update([0, 1, 2], groups=container)
        assert grouped.compute() == {number: index for index, number in enumerate(numbers)}
        assert ss.max_error(container, [0, 0, 0]) == pytest.approx(max(numbers))
    truth = {"id": list(map(str, numbers)), "y": [0, 1, 2]}
    assert joined_error({"id": ids, "p": [0, 1, 2]}, truth) == 0
    rows = {"id": ids, "y": [0, 1, 2]}
    assert len(means({"id": truth["id"], "p": [0] * 3}, truth=rows, on="id")) == 3


def test_a_large_decimal_beside_fractions_and_nulls():
    values = pa.array([Decimal(10**40 + 1), Decimal("0.25"), None], pa.decimal256(50, 2))
    assert ss.max_error(values, [1e40, 0, 0], nan_policy="omit") == 0.25
    grouped = ss.Grouped(ss.Mean()).update([1, 2, 3], groups=values)
    assert grouped.compute() == {10**40 + 1: 1, 0.25: 2, None: 3}


def test_equal_instants_join_in_any_time_zone():
    times = pd.to_datetime(["2024-01-05 00:00:00.0", "2024-07-05 12:00:00.25"], utc=True)
    truth = {"id": pd.Series(times.tz_convert("Asia/Kolkata")), "y": [1, 2]}
    other = times.tz_convert("America/New_York")
    for ids in (pd.Series(other), pd.Series(times), [time.isoformat() for time in other]):
        assert joined_error({"id": ids, "p": [1, 2]}, truth) == 0
    assert joined_error(csv("a.csv", id=other, p=[1, 2]), truth) == 0
    with pytest.raises(ss.InputError, match="one to one"):  # No zone is no instant.
        joined_error({"id": pd.Series(times.tz_localize(None)), "p": [1, 2]}, truth)


def test_a_workbooks_date_joins_with_the_same_date_elsewhere():
    pd.DataFrame({"id": DAYS, "y": [1, 2]}).to_excel("truth.xlsx", index=False)
    for ids in (DAYS, [f"{day} 00:00:00" for day in DAYS], [f"{day}T00:00:00" for day in DAYS]):
        assert joined_error(csv("a.csv", id=ids[::-1], p=[2, 1]), "truth.xlsx") == 0
    assert joined_error(parquet("a.parquet", id=DAYS, p=[1, 2]), "truth.xlsx") == 0


@pytest.mark.parametrize("step", [1, -1])
def test_a_side_of_a_join_in_two_formats(step):
    files = [parquet("a.parquet", id=[1], p=[0.5]), csv("b.csv", id=[2], p=[1.5])][::step]
    truth = {"id": [2, 1], "y": [1.5, 0.5]}
    assert joined_error(files, truth) == 0
    csv("b.csv", id=["002"], p=[1.5])
    with pytest.raises(ss.InputError, match="00[27]"):
        joined_error(files, truth)


@pytest.mark.parametrize("write", [parquet, csv])
def test_a_wide_join_goes_in_small_batches(write, monkeypatch):
    monkeypatch.setattr(by_key, "_MAX_BATCH_VALUES", 4000)
    rng = np.random.default_rng(0)
    scores, labels, order = (
        rng.dirichlet([1] * 40, 500),
        rng.integers(40, size=500),
        rng.permutation(500),
    )
    columns = {f"s{index}": scores[order, index] for index in range(40)}
    source = write(f"a.{write.__name__}", id=order, **columns)
    sizes, update = [], ss.LogLoss.update
    monkeypatch.setattr(
        ss.LogLoss,
        "update",
        lambda self, **batch: (sizes.append(len(batch["y_true"])), update(self, **batch)),
    )
    truth = {"id": np.arange(500), "y": labels}
    loss = ss.evaluate(ss.LogLoss(), source, truth=truth, on="id", y_score=list(columns))
    assert loss.compute() == pytest.approx(-np.log(scores[np.arange(500), labels]).mean())
    assert max(sizes) <= 100


@pytest.mark.parametrize("number_format", ["%d", "%.18e"])
def test_two_matrices_of_indicators_need_no_column_flags(number_format):
    truth, predicted = np.random.default_rng(0).integers(2, size=(2, 30, 4))
    np.savetxt("truth.csv", truth, number_format, ",")
    np.savetxt("model.csv", predicted, number_format, ",")
    job = "evaluate model.csv --truth-file truth.csv --task multilabel"
    assert "--no-header" in run(job, status=2).stderr
    job += " --no-header"
    assert flat(job, "--metric", "hamming_loss") == {
        "hamming_loss": pytest.approx((truth != predicted).mean())
    }
    assert not any("auc" in key for key in flat(job))
    np.savetxt("model.csv", truth * 0.5 + 0.25, "%.2f", ",")
    assert flat(job, "--metric", "roc_auc") == {"roc_auc": 1}
    Path("model.csv").write_text("0,1,1\n" * 30)
    assert "3" in run(job, status=2).stderr


def test_a_key_is_refused_if_its_repeat_comes_in_a_later_batch(monkeypatch):
    monkeypatch.setattr(by_key, "_MAX_BATCH_VALUES", 1)
    truth, model = {"id": [1, 2], "y": [0, 0]}, {"id": [1, 2, 1], "p": [1, 2, 3]}
    with pytest.raises(ss.InputError, match="1 key is more than once in the predictions"):
        ss.evaluate(ss.MeanAbsoluteError(), model, truth=truth, on="id", y_true="y", y_pred="p")
