"""The sample's metrics by tumour size, on Spark."""

from pathlib import Path

from pyspark.sql import SparkSession

import skigen_stream as ss
from skigen_stream.integrations.spark import accumulate

SAMPLE = Path(__file__).parents[1] / "predictions.csv"

if __name__ == "__main__":
    spark = (
        SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
    )
    rows = spark.read.csv(str(SAMPLE), header=True, inferSchema=True).repartition(4)
    metric = ss.Grouped(ss.RocAuc())
    print(accumulate(metric, rows, y_true="malignant", y_score="score", groups="size").compute())
