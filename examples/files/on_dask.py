"""The sample's metrics by tumour size, on Dask."""

from pathlib import Path

import dask.dataframe as dd

import skigen_stream as ss
from skigen_stream.integrations.dask import accumulate

SAMPLE = Path(__file__).parents[1] / "predictions.csv"

if __name__ == "__main__":
    rows = dd.read_csv(SAMPLE, blocksize=2000)
    metric = ss.Grouped(ss.RocAuc())
    print(accumulate(metric, rows, y_true="malignant", y_score="score", groups="size").compute())
