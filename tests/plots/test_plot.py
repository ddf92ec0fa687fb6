import io

import numpy as np
import pytest
from support import data

import skigen_stream as ss

pytest.importorskip("matplotlib").use("agg")
pyplot = pytest.importorskip("matplotlib.pyplot")

BINARY = data.binary(np.random.default_rng(0), 600)


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    pyplot.close("all")


def drawn(metric, **keywords):
    ax = ss.plot(metric, **keywords)
    ax.figure.savefig(io.BytesIO())
    return ax


def test_curves_show_the_computed_points():
    roc = ss.RocCurve().update(**BINARY)
    assert np.array_equal(drawn(roc).lines[1].get_data(), roc.compute()[:2])
    curve = ss.PrecisionRecallCurve(drop_intermediate=True).update(**BINARY)
    assert np.array_equal(drawn(curve).lines[0].get_data()[::-1], curve.compute()[:2])
    calibration = ss.CalibrationCurve().update(**BINARY)
    assert np.array_equal(drawn(calibration).lines[1].get_data()[::-1], calibration.compute())
    shares = [patch.get_data().values.sum() for patch in drawn(roc, kind="scores").patches]
    assert shares == pytest.approx([1, 1])


def test_it_draws_on_the_given_axes_and_labels_stay_text():
    labels, ax = ["$x^$", "_b"], pyplot.subplots()[1]
    assert drawn(ss.ConfusionMatrix().update(labels, labels), ax=ax) is ax
    assert [tick.get_text() for tick in ax.get_xticklabels()] == labels
    scores = drawn(ss.RocAuc(pos_label="_b").update(labels, [0, 1]), kind="scores")
    assert [text.get_text() for text in scores.get_legend().get_texts()] == labels


@pytest.mark.parametrize("kind", ["roc", "precision_recall", "scores"])
def test_thirty_classes(kind):
    rng = np.random.default_rng(0)
    metric = ss.RocAuc(multi_class="ovr").update(np.arange(300) % 30, rng.dirichlet([1] * 30, 300))
    ax = drawn(metric, kind=kind)
    assert len(ax.get_legend().get_texts()) <= 5
    assert len(ax.get_yticks() if kind == "scores" else ax.lines) >= 30


def test_groups_and_steps_with_their_intervals():
    keys, metrics = (
        np.arange(600) % 3,
        ss.ConfidenceInterval(ss.MetricSet([ss.Recall(), ss.RocAuc()])),
    )
    grouped = ss.Grouped(metrics).update(**BINARY, groups=keys)
    ax, wanted = drawn(grouped), [own["recall"] for own in grouped.compute().values()]
    assert len(ax.figure.axes) == 2
    assert list(ax.lines[0].get_xdata()) == [own.estimate for own in wanted]
    assert [tuple(line[:, 0]) for line in ax.collections[0].get_segments()] == [
        own[1:] for own in wanted
    ]
    by_step = drawn(ss.Windowed(metrics, 9).update(**BINARY, step=keys))
    assert list(by_step.lines[0].get_ydata()) == [own.estimate for own in wanted]


@pytest.mark.parametrize("metric", [ss.RocAuc(), ss.Accuracy().update([1], [1])])
def test_nothing_to_draw_is_an_error(metric):
    with pytest.raises(ss.InputError):
        ss.plot(metric)


def test_dollar_signs_on_the_callers_own_axes():
    from matplotlib.figure import Figure

    odd = "$a^$"
    for metric in (
        ss.Grouped(ss.Mean(name=odd)).update([1], groups=[odd]),
        ss.Grouped(ss.Windowed(ss.Mean(name=odd), 2)).update([1], groups=[odd]),
        ss.Comparison(ss.Mean(name=odd), [odd, "b"]).update({odd: [1, 2], "b": [2, 4]}),
        ss.ConfusionMatrix().update([odd, "b"], [odd, "b"]),
    ):
        ax = ss.plot(metric, (figure := Figure()).add_subplot())
        figure.draw_without_rendering()
        assert odd in ax.get_title() or odd in [own.get_text() for own in ax.get_yticklabels()]


def texts(figure):
    from matplotlib.text import Text

    return " ".join(text.get_text() for text in figure.findobj(Text))


def crosses(ax):
    marked = (line.get_ydata() for line in ax.lines if line.get_marker() == "X")
    return [ax.get_yticklabels()[row].get_text() for rows in marked for row in rows]


def test_every_panel_is_drawn_or_counted(monkeypatch):
    metrics = ss.MetricSet({f"m{number}": ss.Mean() for number in range(16)})
    grouped = ss.Grouped(metrics).update([1, 2], groups=["a", "b"])
    assert len(ss.plot(grouped).figure.axes) == 16
    monkeypatch.setattr("skigen_stream.plots.slices._MAX_PANELS", 2)
    with pytest.warns(UserWarning, match="2 of 16 panels"):
        assert "2 of 16 panels" in texts(ss.plot(grouped).figure)


def test_a_small_group_that_is_worse_is_kept_and_crossed():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), [100] * 49 + [60])
    old = rng.normal(size=len(groups))
    new = old + rng.normal(size=len(groups)) - 2 * (groups == 49) - 0.1 * (groups == 3)
    grouped = ss.Grouped(ss.Comparison(ss.Mean(higher_is_better=True), ["old", "new"]))
    grouped.update({"old": old, "new": new}, groups=groups)
    table = grouped.to_pandas(long=True)
    assert table.high[3] < 0  # It would be worse too, if it were the only group tested.
    ax = drawn(grouped)
    assert crosses(ax) == ["49"]
    assert "40 of 50 groups" in ax.get_ylabel()
    assert "higher is better" in ax.get_xlabel()


def test_a_forest_plot_keeps_the_worse_rows_and_counts_the_rest(monkeypatch):
    monkeypatch.setattr("skigen_stream.plots.forest._MAX_ROWS", 2)
    metrics = {"a": ss.Mean(), "b": ss.Mean(), "loss": ss.Mean(higher_is_better=False)}
    comparison = ss.Comparison(ss.MetricSet(metrics), ["old", "new"])
    ax = drawn(comparison.update({"old": np.zeros(99), "new": np.arange(99)}))
    assert crosses(ax) == ["loss"]
    assert "2 of 3" in ax.get_ylabel()
    assert texts(ax).count("is better") == 1


def test_lines_beyond_the_named_ones_are_grey():
    metric = ss.Windowed(ss.Grouped(ss.Mean()), 2).update(range(12), groups=range(12))
    ax = drawn(metric)
    assert len(ax.lines) == 12
    assert "10 of 12" in texts(ax)


def test_each_head_has_its_picture_and_metrics_without_one_are_named():
    heads = ss.MultiTask({"a": ss.RocAuc(), "b": ss.RocAuc(), "c": ss.MeanAbsoluteError()})
    heads.update([0, 1], {"a": [0.1, 0.9], "b": [0.9, 0.1], "c": [1, 1]})
    figure = drawn(heads).figure
    assert [ax.get_title() for ax in figure.axes] == ["a: ROC curve", "b: ROC curve"]
    assert "Not drawn: c." in texts(figure)
    same_curve = ss.MetricSet([ss.RocAuc(), ss.RocCurve()]).update(**BINARY)
    assert len(drawn(same_curve).figure.axes) == 1


@pytest.mark.parametrize("by", ["step", "groups", "columns"])
def test_values_over_dates_are_a_time_series_with_a_band(by):
    days = np.datetime64("2026-03-01") + np.arange(300) % 5
    values, metric = np.arange(300.0), ss.ConfidenceInterval(ss.Mean())
    if by == "step":
        filled = ss.Windowed(metric, "7d", every="1d").update(values, step=days)
    else:
        groups = days if by == "groups" else {"shop": np.arange(300) % 2, "day": days}
        filled = ss.Grouped(metric).update(values, groups=groups)
    ax = ss.plot(filled)
    ax.figure.canvas.draw()
    assert len(ax.lines) == len(ax.collections) == (2 if by == "columns" else 1)
    assert [time.day for time in ax.lines[0].get_xdata()] == [1, 2, 3, 4, 5]
    assert "Mar" in [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize(
    "values",
    [[3.0], [0.5, 0.5], np.arange(500) % 7, 1.7e9 + np.arange(99) / 7, np.geomspace(1, 1e9, 150)],
    ids=["one", "constant", "ties", "timestamps", "heavy tail"],
)
def test_a_histograms_bars_hold_the_shares_of_its_values(values):
    ax = drawn(ss.Histogram().update([*values, None]))
    heights, edges, _ = ax.patches[0].get_data()
    assert heights == pytest.approx(np.histogram(values, edges)[0] / (len(values) + 1))
    assert heights.sum() == pytest.approx(len(values) / (len(values) + 1))
    assert "missing" in ax.get_legend().get_texts()[0].get_text()


def test_the_rarest_values_share_one_bar():
    ax = drawn(ss.ValueCounts().update(["$x^$"] * 20 + list("abcdefghijklmnopqrs") + [None]))
    names = [label.get_text() for label in ax.get_yticklabels()]
    shares = dict(zip(names, (bar.get_width() for bar in ax.patches), strict=True))
    assert len(shares) == 17
    assert [shares[name] for name in ("$x^$", "(5 others)", "(missing)")] == [0.5, 0.125, 0.025]
