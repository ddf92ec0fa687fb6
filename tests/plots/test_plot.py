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
