"""Public predictions with published values. They are not part of the repository."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "shared" / "data"
SOURCES = json.loads((FOLDER / "published.json").read_text()) if FOLDER.exists() else []

needs_data = pytest.mark.skipif(not SOURCES, reason="the shared data folder is absent")

NAMES = {
    "f1": "f1_score",
    "mcc": "matthews_corrcoef",
    "brier": "brier_score",
    "rmse": "root_mean_squared_error",
    "mae": "mean_absolute_error",
    "mse": "mean_squared_error",
    "r2": "r2_score",
    "adjusted_r2": "adjusted_r2_score",
    "squared_pearson": "pearson_correlation",
}


def name_of(entry):
    return NAMES.get(entry["metric"], entry["metric"])


def assert_published(got, entry):
    if entry["metric"] == "confusion_matrix":
        assert got.tolist() == entry["value"]
        return
    got = got**2 if entry["metric"] == "squared_pearson" else got
    assert got == pytest.approx(
        entry["value"], rel=0, abs=max(0.5 * 10.0 ** -entry["digits"], 1e-13)
    )
