import os

import numpy as np
import pytest
from support import clusters, data
from support.compare import assert_same

import skigen_stream as ss

distributed, dd, da = map(pytest.importorskip, ("distributed", "dask.dataframe", "dask.array"))
accumulate = pytest.importorskip("skigen_stream.integrations.dask").accumulate
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_a_comparison_from_a_dict_of_columns():
    columns = {"y": [1, 1, 1, 0], "a": [1, 0, 0, 0], "b": [1, 1, 1, 0]}
    arrays = {name: da.from_array(own, 1) for name, own in columns.items()}
    comparison = ss.Comparison(ss.Accuracy(), ["old", "new"])
    filled = accumulate(comparison, arrays, y_true="y", y_pred={"old": "a", "new": "b"})
    assert filled.compute()["new"][:3] == (0.5, 1, 0.5)
    assert filled.compute()["new"].p_value == 0.5


def test_a_frame_with_empty_and_one_class_partitions():
    table, template = clusters.frame(), clusters.metric()
    parts = dd.from_pandas(table, npartitions=40)
    got = accumulate(
        template, parts.map_partitions(lambda part: part.loc[500:]), **clusters.COLUMNS
    )
    clusters.assert_equals_one_process(got, table[500:])
    assert template.n_samples == 0


def test_a_worker_killed_in_mid_run(tmp_path):
    def die_once(part):
        if 2000 in part.index and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return part

    table = clusters.frame()
    parts = dd.from_pandas(table, npartitions=20)
    got = accumulate(
        clusters.metric(), parts.map_partitions(die_once, meta=parts._meta), **clusters.COLUMNS
    )
    assert (tmp_path / "died").exists()
    clusters.assert_equals_one_process(got, table)


def test_arrays_with_unlike_chunks_and_a_loss_function():
    truth, _, scores = data.multiclass(np.random.default_rng(0), 500).values()
    arrays = {"y": da.from_array(truth, 70), "s": da.from_array(scores, (110, 2))}
    got = accumulate(ss.multiclass_metrics(), arrays, y_true="y", y_pred="s")
    assert_same(got.compute(), ss.multiclass_metrics().update(truth, scores).compute())
    loss = accumulate(ss.MeanLoss(lambda y, p: abs(y - p)), arrays["s"], y_true=0, y_pred=3)
    assert_same(loss.compute(), ss.mean_absolute_error(scores[:, 0], scores[:, 3]))


def test_bad_input():
    clusters.assert_bad_input_surfaces(
        accumulate, lambda table: dd.from_pandas(table, npartitions=3)
    )


def test_texts_and_a_column_of_lists():
    pd = pytest.importorskip("pandas")
    clusters.assert_reads_texts_and_lists(
        accumulate,
        lambda table: dd.from_pandas(table.to_pandas(types_mapper=pd.ArrowDtype), npartitions=3),
    )


def test_values_without_a_truth():
    clusters.assert_sums_up_values(accumulate, lambda table: dd.from_pandas(table, npartitions=6))
