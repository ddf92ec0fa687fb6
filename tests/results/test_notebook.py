import pandas as pd
import pytest

import skigen_stream as ss


def test_a_plain_metric_is_one_row():
    assert ss.Accuracy().update([1, 0], [1, 1]).to_columns() == {"rows": [2], "accuracy": [0.5]}


def test_groups_are_the_rows_of_a_frame():
    metric = ss.Grouped(ss.MeanAbsoluteError()).update([0, 0, 0], [1, 3, 5], groups=[*"aab"])
    frame = metric.to_pandas()
    assert isinstance(frame, pd.DataFrame)
    assert frame.to_numpy().tolist() == [["a", 2, 2.0], ["b", 1, 5.0]]


def test_a_curve_gives_its_points_and_a_matrix_its_cells():
    curve = ss.RocCurve().update([0, 1], [0.2, 0.7])
    assert [*curve.to_columns().values()] == [own.tolist() for own in curve.compute()]
    frame = ss.ConfusionMatrix().update(["a", "b", "b"], ["a", "a", "b"]).to_pandas()
    assert frame.select_dtypes("number").to_numpy().ravel().tolist() == [1, 0, 1, 1]


def test_html_is_escaped_and_cut_short():
    groups = [f"<script>{number:04}" for number in range(5000)]
    metric = ss.Grouped(ss.Accuracy(name="<b>")).update([1] * 5000, [1] * 5000, groups=groups)
    page = metric._repr_html_()
    assert "&lt;script&gt;0000" in page
    assert "<script" not in page
    assert "<b>" not in page
    assert page.count("<tr") < 100


@pytest.mark.parametrize("make", [ss.RocAuc, ss.regression_metrics, ss.ConfusionMatrix])
def test_html_of_no_rows_does_not_warn(make):
    assert "0 rows" in make()._repr_html_()


def test_an_interval_takes_a_format():
    interval = ss.Interval(0.5, 0.25, 0.75)
    assert f"{interval:.2f}" == "0.50 [0.25, 0.75]"
    assert f"{interval}" == str(interval)
