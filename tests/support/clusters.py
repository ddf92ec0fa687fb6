"""One job for every engine: a grouped, weighted set with a binned AUC."""

import numpy as np
import pytest

import skigen_stream as ss
from support.compare import assert_same, value

COLUMNS = {"y_true": "truth", "y_pred": "the.score", "sample_weight": "weight", "groups": "shop"}


def metric():
    return ss.Grouped(ss.binary_metrics(threshold=0.5, max_bins=200))


def frame(n=4000):
    """Sorted by truth, so that most partitions have one class."""
    rng = np.random.default_rng(0)
    score = rng.random(n)
    columns = {"truth": (rng.random(n) < score) * 1, "the.score": score, "weight": rng.random(n)}
    table = pytest.importorskip("pandas").DataFrame(
        columns | {"shop": rng.choice(["a", "b", None], n)}
    )
    return table.sort_values("truth", ignore_index=True)


def assert_equals_one_process(got, table):
    wanted = metric().update(**{argument: table[name] for argument, name in COLUMNS.items()})
    assert got.n_samples == len(table)
    assert_same(value(got), value(wanted))


def assert_bad_input_surfaces(accumulate, to_engine):
    table = frame(100)
    with pytest.raises(ss.InputError, match="no column 'nope'"):
        accumulate(metric(), to_engine(table), **COLUMNS | {"groups": "nope"})
    table.loc[70, "weight"] = -1
    with pytest.raises(ss.InputError, match="'weight': negative values"):
        accumulate(metric(), to_engine(table), **COLUMNS)


def assert_reads_texts_and_lists(accumulate, from_arrow):
    import pyarrow as pa

    texts = {"ref": ["a b c", "07", "NA"], "hyp": ["a b c", "7", "NA"]}
    rows = from_arrow(
        pa.table(texts | {"y": [["a"], [], ["b", "c"]], "p": [["a", "b"], [], ["c"]]})
    )
    assert accumulate(ss.WordErrorRate(), rows, y_true="ref", y_pred="hyp").compute() == 0.2
    f1 = accumulate(ss.F1Score(tags=True, average="micro"), rows, y_true="y", y_pred="p")
    assert f1.compute() == pytest.approx(2 / 3)


def assert_sums_up_values(accumulate, from_pandas):
    """The first partitions have no value at all in either column."""
    table = frame(300).rename(columns={"the.score": "score"})
    table.loc[:120, ["score", "shop"]] = None
    summaries = ss.MetricSet([ss.Min(), ss.Max(), ss.Sum(), ss.Quantile(0.9)])
    heads = ss.MultiTask({"weight": summaries, "score": ss.Histogram(), "shop": ss.ValueCounts()})
    got = accumulate(heads, from_pandas(table), y_true={name: name for name in heads})
    weights, scores = table.weight, np.sort(table.score.dropna())
    top = np.quantile(weights, 0.9, method="averaged_inverted_cdf")
    assert_same(list(got["weight"].compute().values()), [*weights.agg(["min", "max", "sum"]), top])
    assert_same(got["score"].compute(), (scores, scores, np.ones(len(scores))))
    assert got["shop"].compute() == table.shop.value_counts().to_dict()
    assert (got["score"].n_missing, got["shop"].n_missing) == (121, table.shop.isna().sum())
