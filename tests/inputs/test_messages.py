"""Errors speak of what the caller passed, and carry their cause as data."""

import pickle

import numpy as np
import pytest

import skigen_stream as ss


def refusal(metric, *arguments, **keywords):
    with pytest.raises(ss.InputError) as caught:
        metric.update(*arguments, **keywords)
    return caught.value


def test_an_error_carries_its_cause_even_to_another_process():
    error = refusal(ss.F1Score(), [1, 0], [1, 0.73])
    for own in (error, pickle.loads(pickle.dumps(error))):
        assert (own.argument, own.row, own.value, own.setting) == ("y_pred", 1, 0.73, "threshold")
        assert str(own) == str(error)


def test_a_huge_batch_is_named_by_its_own_shape():
    error = refusal(ss.MeanAbsoluteError(), np.zeros((10**6, 2)), np.zeros((10**6, 3)))
    assert "(1000000, 2) and y_pred has shape (1000000, 3)" in str(error)


def test_a_bad_mask_is_told_the_shapes_that_would_do():
    error = refusal(ss.MeanAbsoluteError(), np.zeros((4, 2)), np.zeros((4, 2)), mask=[True])
    assert "(4,) or (4, 2)" in str(error)


def test_mean_does_not_call_its_values_a_truth():
    assert str(refusal(ss.Mean(), [1, np.nan])).startswith("The array of values has missing")


@pytest.mark.parametrize(
    ("metric", "pred", "reason"),
    [
        (ss.BalancedAccuracy(adjusted=True), [1, 1], "two true classes"),
        (ss.PearsonCorrelation(), [1, 2], "must vary"),
        (ss.LogLoss(from_logits=True), [[0, -np.inf]] * 2, "minus infinity"),
    ],
)
def test_an_undefined_value_says_why(metric, pred, reason):
    with pytest.warns(ss.UndefinedMetricWarning, match=reason):
        metric.update([1, 1], pred).compute()
