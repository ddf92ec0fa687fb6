"""Metrics with a setting or a statistic of their own, and the laws that users can check."""

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.custom import OwnStatistic, RegressionMetric, check_laws, setting, with_settings

DATA = tuple(np.random.default_rng(0).normal(size=(2, 50)))


class Extremes(OwnStatistic):
    empty = (np.inf, -np.inf)

    def of_rows(self, y_true, y_pred, weight):
        return (y_pred - y_true).min(), (y_pred - y_true).max()

    def combined(self, first, second):
        return min(first[0], second[0]), max(first[1], second[1])


@with_settings
class Spread(RegressionMetric):
    unit: float = setting(default=1.0)

    needs = (Extremes(),)

    def formula(self, extremes):
        return (extremes.values[..., 1] - extremes.values[..., 0]) / self.unit


class MeanOfMeans(OwnStatistic):
    empty = (0.0,)

    def of_rows(self, y_true, y_pred, weight):
        return (y_pred.mean(),)

    def combined(self, first, second):
        return (first + second) / 2


class Unlawful(RegressionMetric):
    needs = (MeanOfMeans(),)

    def formula(self, means):
        return means.values[..., 0]


def test_a_setting_and_a_statistic_of_ones_own_are_saved_and_compared():
    metric = ss.from_bytes(Spread(unit=2).update(*DATA).to_bytes())
    assert metric.compute() == np.ptp(DATA[1] - DATA[0]) / 2
    with pytest.raises(ss.MergeError, match="unit is 2"):
        metric.merge(Spread())


def test_check_laws_tells_a_lawful_metric_from_a_mean_of_means():
    check_laws(Spread(), DATA)
    with pytest.raises(AssertionError, match="Updating in batches"):
        check_laws(Unlawful(), DATA)
