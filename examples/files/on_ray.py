"""The sample's metrics by tumour size, on Ray."""

from pathlib import Path

import ray

import skigen_stream as ss
from skigen_stream.integrations.ray import accumulate

SAMPLE = Path(__file__).parents[1] / "predictions.csv"

if __name__ == "__main__":
    rows = ray.data.read_csv(str(SAMPLE)).repartition(4)
    metric = ss.Grouped(ss.RocAuc())
    print(accumulate(metric, rows, y_true="malignant", y_score="score", groups="size").compute())
