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
