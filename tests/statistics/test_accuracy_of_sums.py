"""Float sums against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from support import data

import skigen_stream as ss

pytestmark = pytest.mark.usefixtures("backend")


def exact_r2(y_true, y_pred, sample_weight):
    y, p, w = ([Fraction(v) for v in column] for column in (y_true, y_pred, sample_weight))
    mean = sum(a * b for a, b in zip(y, w, strict=True)) / sum(w)
    unexplained = sum(c * (a - b) ** 2 for a, b, c in zip(y, p, w, strict=True))
    return float(1 - unexplained / sum(c * (a - mean) ** 2 for a, c in zip(y, w, strict=True)))


@pytest.mark.parametrize("offset", [0, 1e9, 1e14])
@pytest.mark.parametrize("weight_spread", [0, 12])
def test_r2_is_exact_at_any_offset(offset, weight_spread):
    rng = np.random.default_rng(0)
    truth = offset + rng.normal(size=300)
    rows = {
        "y_true": truth,
        "y_pred": truth + rng.normal(size=300),
        "sample_weight": rng.lognormal(0, weight_spread, 300),
    }
    row_by_row, singles = ss.R2Score(), [data.take(rows, [row]) for row in range(300)]
    for single in singles:
        assert row_by_row.update(**single).n_samples  # Reading stops rows from waiting together.
    for got in (
        ss.r2_score(**rows),
        row_by_row.compute(),
        data.merged_at_random([ss.R2Score().update(**single) for single in singles], rng).compute(),
        ss.Grouped(ss.R2Score()).update(**rows, groups=rng.integers(0, 40, 300)).overall(),
    ):
        assert got == pytest.approx(exact_r2(**rows), rel=1e-13, abs=1e-13)


def test_a_million_equal_weights_do_not_drift():
    truth, weight = np.arange(2_000_000) % 4 == 0, np.full(2_000_000, 0.1)
    counts = ss.confusion_matrix(truth, np.ones(len(truth), int), sample_weight=weight)
    assert counts[:, 1] == pytest.approx([150_000, 50_000], rel=1e-14)
    precision = ss.AveragePrecision().update(truth, weight, sample_weight=weight).compute()
    assert precision == pytest.approx(0.25, rel=1e-14)
    assert ss.mean_absolute_error(weight, weight * 0, sample_weight=weight) == pytest.approx(
        0.1, rel=1e-13
    )


@pytest.mark.parametrize("scale", [1e-139, 1e139])
def test_the_stated_range_holds(scale):
    truth, pred = np.array([1, 2, 3]) * scale, np.array([1, 2, 4]) * scale
    assert ss.r2_score(truth, pred) == pytest.approx(0.5)
    assert ss.PearsonCorrelation().update(truth, truth).compute() == pytest.approx(1)


def test_beyond_the_range_there_is_a_warning():
    with pytest.warns(ss.UndefinedMetricWarning, match="1e-140"):
        assert np.isnan(ss.r2_score([1e-200, 2e-200], [0, 0]))
    with pytest.warns(ss.UndefinedMetricWarning, match="range of float64"):
        ss.mean_squared_error([1e140], [0], sample_weight=[1e100])
