import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.results.rounding import rounded, rounded_interval

RNG = np.random.default_rng(0)
N = 1200
TRUTH, GROUPS = RNG.integers(0, 2, N), np.array(["a", "b", "c"])[np.arange(N) % 3]
OLD = TRUTH + RNG.normal(0, 0.5, N)
SCORES = {
    "old": OLD,
    "new/1": OLD + RNG.normal(0, np.where(GROUPS == "b", 1.5, 0.01)),
    "new": OLD + RNG.normal(0, 0.05, N),
}
PASSED = {"old": RNG.random(N) < 0.8, "new": RNG.random(N) < 0.5}


def verdicts(metric):
    return ss.Comparison(metric, list(PASSED)).update(PASSED).to_columns(long=True)["verdict"]


@pytest.mark.filterwarnings("ignore::skigen_stream.UndefinedMetricWarning")
@pytest.mark.parametrize("groups_are_outside", [True, False])
def test_p_values_are_adjusted_as_statsmodels_does(groups_are_outside):
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    metrics = ss.MetricSet({"z/auc": ss.RocAuc(), "ap": ss.AveragePrecision()})
    if groups_are_outside:
        metric = ss.Grouped(ss.Comparison(metrics, list(SCORES)))
    else:
        metric = ss.Comparison(ss.Grouped(metrics), list(SCORES))
    groups = np.where((GROUPS == "c") & (TRUTH == 1), "d", GROUPS)  # Two have one class only.
    frame = metric.update(TRUTH, SCORES, groups=groups).to_pandas(long=True)
    keys = ["group", "model", "metric", "rows"]
    assert list(frame) == [*keys, *ss.Difference._fields, "adjusted_p_value", "verdict"]
    assert frame[keys].iloc[1].tolist() == ["a", "new/1", "ap", 400]
    assert frame.p_value.isna().any()
    assert frame.adjusted_p_value.isna().equals(frame.p_value.isna())
    for _, rows in frame.dropna().groupby("metric"):
        wanted = multitest.multipletests(rows.p_value, method="holm")[1]
        assert rows.adjusted_p_value.tolist() == pytest.approx(wanted, rel=1e-12)
    worse = frame[frame.verdict != "unclear"]
    assert worse[["group", "model", "verdict"]].to_numpy().tolist() == [["b", "new/1", "worse"]] * 2
    result = metric.compute()
    wanted = result["b"]["new/1"] if groups_are_outside else result["new/1"]["b"]
    assert tuple(worse.iloc[0][list(ss.Difference._fields)]) == wanted["z/auc"]


def test_a_verdict_takes_a_side_only_where_a_direction_is_stated():
    assert verdicts(ss.Mean()) == ["lower"]
    assert verdicts(ss.Mean(higher_is_better=False)) == ["better"]
    assert verdicts(ss.Mean(higher_is_better=True)) == verdicts(ss.PassRate()) == ["worse"]
    assert ss.Mean().higher_is_better is ss.RatioOfSums().higher_is_better is False


@pytest.mark.parametrize("kind", [ss.Mean, ss.RatioOfSums])
def test_saving_keeps_whether_the_direction_was_stated(kind):
    unstated, stated = (ss.from_bytes(m.to_bytes()) for m in (kind(), kind(higher_is_better=False)))
    assert (unstated._direction, stated._direction) == (None, False)
    assert stated.merge(unstated)._direction is False
    assert ss.MeanLoss(np.subtract)._direction is False


@pytest.mark.parametrize("wrong", [0.5, 2, -1, np.nan])
def test_a_pass_rate_refuses_other_values(wrong):
    metric = ss.PassRate()
    for _ in range(4):
        metric.update(np.array([1.0, 0.0]))
    with pytest.raises(ss.InputError):
        metric.update(np.array([1.0, wrong]))
    assert (metric.n_samples, metric.compute()) == (8, 0.5)


def test_a_pass_rate_has_wilsons_interval():
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    _, *ends = ss.ConfidenceInterval(ss.PassRate()).update([1] * 190 + [0] * 10).compute()
    assert ends == pytest.approx(proportion.proportion_confint(190, 200, method="wilson"), abs=1e-3)


def test_steps_named_groups_and_classes():
    metric = ss.Windowed(ss.Grouped(ss.Recall(average=None)), 5)
    labels = ["low", "high"] * 2
    metric.update(
        labels,
        ["low", "high", "high", "low"],
        groups={"model": [1] * 4, "x": [2] * 4},
        step=[7, 7, 8, 8],
    )
    assert metric.to_columns(long=True) == {
        "model": [1] * 4,
        "x": [2] * 4,
        "step": [7, 7, 8, 8],
        "metric": ["recall/high", "recall/low"] * 2,
        "rows": [2] * 4,
        "value": [1, 1, 0, 0],
    }


def test_heads_have_their_own_rows_and_kinds_of_value():
    heads = {"z": ss.Mean(nonfinite="omit"), "a": ss.Grouped(ss.ConfidenceInterval(ss.PassRate()))}
    metric = ss.MultiTask(heads).update({"z": OLD, "a": TRUTH}, groups=GROUPS)
    columns = metric.to_columns(long=True)
    assert list(columns) == ["group", "metric", "rows", "value", "estimate", "low", "high"]
    assert (columns["group"], columns["rows"]) == ([None, *"abc"], [N, 400, 400, 400])
    assert columns["value"][0] == pytest.approx(OLD.mean())
    assert columns["low"][2] == metric.compute()["a"]["b"].low
    assert str(metric).splitlines()[1].split()[:3] == ["(all)", "z", "1,200"]


def test_users_text_stays_text_in_markdown():
    parser = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    keys = sorted(
        ["a|b", "`c`", "<img src=x>", "*d* _e_", "[f](g)", "h\\|", "&amp;", "i\nj", "k_l"]
    )
    text = ss.Grouped(ss.Mean()).update(range(len(keys)), groups=keys).to_markdown()
    cells = [token.children for token in parser.parse(text) if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert [cell[0].content for cell in cells[4::4]] == [key.replace("\n", "\\n") for key in keys]


def test_printing_shows_the_table_and_says_what_it_leaves_out():
    comparison = ss.Comparison(ss.PassRate(), list(PASSED)).update(PASSED)
    assert str(comparison).split()[-1] == "worse"
    assert "<td>worse</td>" in comparison._repr_html_()
    assert repr(comparison).startswith("Comparison(")
    assert "20 more rows" in str(ss.Grouped(ss.Mean()).update(range(100), groups=range(100)))
    with_curve = ss.MetricSet([ss.RocAuc(), ss.RocCurve()]).update(TRUTH, OLD)
    assert "Not shown: roc_curve" in str(with_curve)
    with pytest.raises(ss.InputError, match="holds numbers"):
        with_curve["roc_curve"].to_columns(long=True)


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (0.000807, 0.01601, "[0.0008, 0.0160]"),
        (0.00002, 0.2, "[2e-05, 0.200]"),
        (-1234.5, 98765.4, "[-1234, 98765]"),
        (1.234e-12, 1.456e-12, "[1.23e-12, 1.46e-12]"),
        (0.5, np.inf, "[0.5000, inf]"),
    ],
)
def test_digits_suit_the_interval(low, high, text):
    assert rounded_interval(low, high) == text
    assert rounded(np.nan, low, high) == "undefined"
