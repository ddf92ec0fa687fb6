"""Beside the libraries of each field, and on the cases that others get wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import data
from support.compare import assert_same

import skigen_stream as ss


@pytest.mark.filterwarnings("ignore")
def test_forecasts_equal_utilsforecasts():
    losses, rng = pytest.importorskip("utilsforecast.losses"), np.random.default_rng(0)
    table = pd.DataFrame(
        {"unique_id": np.arange(120) // 20, "ds": np.arange(120) % 20, "y": rng.random(120)}
    )
    past, future = table[table.ds < 12], table[table.ds >= 12].assign(model=rng.random(48))
    scale = future.unique_id.map(past.y.diff().abs()[past.ds > 0].groupby(past.unique_id).mean())
    for ours, theirs in (
        (ss.MeanAbsoluteScaledError(), losses.mase(future, ["model"], 1, past)),
        (ss.SymmetricMeanAbsolutePercentageError(), losses.smape(future, ["model"]) * 2),
        (ss.MeanError(), losses.bias(future, ["model"])),
        (ss.WeightedAbsolutePercentageError(), losses.nd(future, ["model"])),
    ):
        more = {"scale": scale} if isinstance(ours, ss.MeanAbsoluteScaledError) else {}
        mean = ss.Averaged(ours).update(future.y, future.model, per=future.unique_id, **more)
        assert_same(mean.compute(), theirs.model.mean())


def test_a_constant_history_has_no_scaled_error():
    rows = {"y_true": [1, 1], "y_pred": [2, 5], "scale": [0, 2]}
    with pytest.warns(ss.UndefinedMetricWarning, match="a scale is 0"):
        assert np.isnan(ss.MeanAbsoluteScaledError().update(**rows).compute())
    with pytest.warns(ss.UndefinedMetricWarning, match="1 of 2 items"):
        assert ss.Averaged(ss.MeanAbsoluteScaledError()).update(**rows, per=[1, 2]).compute() == 2
    with pytest.raises(ss.InputError, match="scale is missing"):
        ss.MeanAbsoluteScaledError().update([1], [1])


def test_bands_and_quantiles_need_their_columns_in_order():
    with pytest.raises(ss.InputError, match="low ends above"):
        ss.IntervalCoverage().update([1], [[2, 0]])
    with pytest.raises(ss.InputError, match=r"shape \(2, 3\)"):
        ss.MeanPinballLoss(alpha=[0.1, 0.5, 0.9]).update([1, 2], [1, 2])
    by_quantile = ss.MeanPinballLoss(alpha=[0.25, 0.75], multioutput="raw_values").update(
        [0], [[4, 4]]
    )
    assert by_quantile.compute_flat() == {"mean_pinball_loss/0.25": 3, "mean_pinball_loss/0.75": 1}


def test_pass_at_k_needs_enough_attempts():
    with pytest.raises(ss.InputError, match="too few attempts"):
        ss.PassAtK(5).update([[0, 0, 0]])
    passed, mask = [[1, 0, 0, 0], [1, 0, 1, 1]], [[True] * 4, [True, True, False, False]]
    assert ss.PassAtK(2).update(passed, mask=mask).compute() == 0.75


@pytest.mark.parametrize("shape", [(9,), (9, 3)])
def test_soft_labels_from_logits(shape):
    rng = np.random.default_rng(0)
    logits, truth = (
        rng.normal(size=shape),
        rng.dirichlet([1] * 3, 9)[:, 0 if len(shape) == 1 else slice(3)],
    )
    odds = np.exp(logits)
    chances = odds / (1 + odds if len(shape) == 1 else odds.sum(axis=1, keepdims=True))
    for function in (ss.log_loss, ss.brier_score_loss):
        wanted = function(truth, chances, soft_labels=True)
        assert_same(function(truth, logits, soft_labels=True, from_logits=True), wanted)


def test_the_binned_ks_statistic_is_within_its_bounds():
    truth, _, scores = data.binary(np.random.default_rng(0), 3000).values()
    low, high = ss.KsStatistic(max_bins=8).update(truth, scores).bounds()
    assert low <= stats.ks_2samp(scores[truth == 1], scores[truth == 0]).statistic <= high < 1


def test_a_gap_in_the_ratings():
    rows = [1, 2, 5], [2, 1, 5]
    with pytest.warns(UserWarning, match=r"absent \(3, 4\)"):
        assert ss.cohen_kappa_score(*rows, weights="quadratic") == pytest.approx(0.5)
    assert ss.cohen_kappa_score(*rows, weights="quadratic", labels=range(1, 6)) == pytest.approx(
        23 / 26
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("wrap", [lambda own: own, ss.ConfidenceInterval])
def test_disparity_equals_fairlearns(wrap):
    fair, rng = pytest.importorskip("fairlearn.metrics"), np.random.default_rng(0)
    (truth, pred, _), groups = data.binary(rng, 300).values(), rng.choice(list("abc"), 300)
    metrics = [ss.SelectionRate(), ss.FalsePositiveRate()]
    functions = {own.name: getattr(fair, own.name) for own in metrics}
    frame = fair.MetricFrame(
        metrics=functions, y_true=truth, y_pred=pred, sensitive_features=groups
    )
    found = ss.Grouped(wrap(ss.MetricSet(metrics))).update(truth, pred, groups=groups).disparity()
    for name, own in found.items():
        assert_same(own[:2], (frame.difference()[name], frame.ratio()[name]))
        assert own[2:] == (frame.by_group[name].idxmin(), frame.by_group[name].idxmax())
    assert (
        ss.Grouped(metrics[0]).update(truth, pred, groups=groups).disparity()
        == found["selection_rate"]
    )


def test_an_unbounded_interval_covers_and_a_missing_end_is_refused():
    ends = [[-np.inf, np.inf], [-np.inf, 3], [0, np.inf], [-np.inf, 0]]
    coverage = ss.IntervalCoverage().update([1, 1, 1, 1], ends)
    with pytest.raises(ss.InputError, match="missing"):
        coverage.update([1], [[0, np.nan]])
    assert coverage.compute() == 0.75
