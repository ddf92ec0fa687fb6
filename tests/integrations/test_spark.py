import pytest
from support import clusters

import skigen_stream as ss

sql = pytest.importorskip("pyspark.sql")
accumulate = pytest.importorskip("skigen_stream.integrations.spark").accumulate
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def to_spark(tmp_path_factory):
    builder = sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as spark:

        def convert(table):
            table.to_parquet(path := str(tmp_path_factory.mktemp("spark") / "rows.parquet"))
            return spark.read.parquet(path)

        yield convert


def test_a_frame_with_empty_and_one_class_partitions(to_spark):
    table = clusters.frame()
    rows = to_spark(table).repartition(20, "truth", "shop")
    clusters.assert_equals_one_process(
        accumulate(clusters.metric(), rows, **clusters.COLUMNS), table
    )
    assert accumulate(clusters.metric(), rows.limit(0), **clusters.COLUMNS).n_samples == 0


def test_bad_input(to_spark):
    clusters.assert_bad_input_surfaces(accumulate, to_spark)


def test_a_classifiers_own_column_of_probabilities(to_spark, tmp_path):
    from pyspark.ml.linalg import Vectors

    rows = [(1, Vectors.dense(0.25, 0.75)), (0, Vectors.sparse(2, [0], [1.0]))]
    frame = to_spark(clusters.frame()).sparkSession.createDataFrame(rows, ["y", "probability"])
    frame.write.parquet(str(tmp_path / "out"))
    names = {"y_true": "y", "y_score": "probability"}
    assert accumulate(ss.BrierScore(), frame, **names).compute() == 1 / 32
    assert ss.evaluate(ss.BrierScore(), tmp_path / "out", **names).compute() == 1 / 32


def test_texts_and_a_column_of_lists(to_spark):
    clusters.assert_reads_texts_and_lists(
        accumulate, lambda table: to_spark(table.to_pandas()).repartition(3)
    )


def test_values_without_a_truth(to_spark):
    clusters.assert_sums_up_values(accumulate, lambda table: to_spark(table).repartition(3, "shop"))
