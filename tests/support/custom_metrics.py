"""Metrics and losses as a user would write them. Released fixtures name these, so they stay."""

import numpy as np

from skigen_stream import custom


class Extremes(custom.OwnStatistic):
    empty = (np.inf, -np.inf)

    def of_rows(self, y_true, y_pred, weight):
        return (y_pred - y_true).min(), (y_pred - y_true).max()

    def combined(self, first, second):
        return min(first[0], second[0]), max(first[1], second[1])


def signed_square(y_true, y_pred):
    return (y_pred - y_true) * abs(y_pred - y_true)


@custom.with_settings
class ErrorRange(custom.RegressionMetric):
    unit: float = custom.setting(default=1.0)
    needs = (Extremes(), custom.MeanOf(signed_square))

    def formula(self, extremes, squares):
        return (extremes.values[..., 1] - extremes.values[..., 0]) / self.unit + squares.mean


class FalseAlarmRate(custom.ClassRatio):
    def formula(self, counts):
        return counts.fp / (counts.fp + counts.tn)


def costed_error(y_true, y_pred, costs):
    """Charge `costs[0]` a unit for predicting too little, and `costs[1]` for too much."""
    return np.where(y_pred < y_true, costs[0], costs[1]) * abs(y_pred - y_true)


class WordRecall(custom.RowMetric):
    def of_row(self, y_true, y_pred):
        wanted = set(y_true.split())
        return len(wanted & set(y_pred.split())), len(wanted)

    def formula(self, n_found, n_wanted):
        return n_found / n_wanted


class Overlap(custom.RowMetric):
    row_types = ("list", "list")

    def of_row(self, y_true, y_pred):
        return len(set(y_true) & set(y_pred))
