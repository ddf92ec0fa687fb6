import datetime as dt
import itertools

import numpy as np
import pytest
from support import data
from support.compare import assert_same, quietly, value

import skigen_stream as ss

pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
references = pytest.importorskip("support.references")
pytestmark = pytest.mark.usefixtures("backend")

WRAPPERS = {
    "group": ss.Grouped,
    "window": lambda m: ss.Windowed(m, 3),
    "interval": ss.ConfidenceInterval,
}
NESTINGS = [order for n in (1, 2, 3) for order in itertools.permutations(WRAPPERS, n)]


@pytest.mark.parametrize("nesting", NESTINGS, ids="-".join)
@pytest.mark.parametrize(
    ("kind", "task", "settings"),
    [
        (ss.R2Score, data.outputs, {}),
        (ss.F1Score, data.named, {"average": "macro"}),
        (ss.RocAuc, data.binary, {}),
    ],
)
def test_every_nesting_equals_recomputing_from_the_rows(nesting, kind, task, settings):
    rng, metric = np.random.default_rng(0), kind(**settings)
    rows = task(rng, 900) | {"sample_weight": rng.random(900)}
    groups, steps = rng.choice(["a", "b", "c"], 900), rng.choice([1, 4, 5, 7], 900)
    for wrapper in nesting:
        metric = WRAPPERS[wrapper](metric)
    keywords = {"groups": groups} if "group" in nesting else {}
    keywords |= {"step": steps} if "window" in nesting else {}
    got = data.streamed(metric, rows | keywords, rng).compute()
    for key, own in got.items() if "group" in nesting else [(None, got)]:
        kept = ((groups == key) | (key is None)) & ((steps > 4) | ("window" not in nesting))
        wanted = references.reference(kind.__name__, data.take(rows, kept), **settings)
        assert_same(own.estimate if "interval" in nesting else own, wanted)


DAY, MOMENT = dt.date(2024, 2, 29), dt.datetime(2024, 2, 29, 12, 30)
KEYS = [
    (7, -(2**63)),
    (2**62 + 1, 0),
    ("b", "None"),
    (True, False),
    (0.5, 2.0),
    (DAY, dt.date(1, 1, 1)),
    (MOMENT, dt.datetime(1970, 1, 1)),
    (MOMENT.replace(tzinfo=dt.UTC), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)),
]


@pytest.mark.parametrize("wrap", [list, pd.array, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize("keys", KEYS, ids=str)
def test_keys_of_every_kind_survive_merging_and_saving(wrap, keys):
    a, b = keys
    first = ss.Grouped(ss.Mean()).update([1, 2, 3], groups=wrap([a, None, b]))
    second = ss.Grouped(ss.Mean()).update([5, 4, 3], groups=[b, None, a])
    merged = ss.from_bytes(second.merge(first).to_bytes())
    assert merged.compute() == {a: 2, None: 3, b: 4}
    assert type(next(key for key in merged if key == a)) is type(a)
    assert merged[a].compute() == 2
    assert len(merged.compute_flat()) == 3


def test_tuples_mixed_kinds_and_numpy_dates():
    keys = [("a", 1), 1, "1", (DAY, None), 2**70]
    assert ss.Grouped(ss.Mean()).update(range(5), groups=keys).compute() == dict(
        zip(keys, range(5), strict=True)
    )
    days = np.array([DAY, "NaT"], "datetime64[D]")
    assert ss.Grouped(ss.Mean()).update([1, 2], groups=days).compute() == {DAY: 1, None: 2}
    floats = (
        ss.Grouped(ss.Mean()).update([1, 2], groups=np.array([3.0, np.nan])).update([3], groups=[3])
    )
    assert floats.compute() == {3: 2, None: 2}


def test_rollups_groups_and_columns():
    grouped = ss.Grouped(ss.MetricSet([ss.MeanAbsoluteError()]))
    grouped.update([0, 0], [1, 3], groups={"country": ["de", "de"], "paid": [True, False]})
    grouped.update([0], [8], groups=pd.DataFrame({"paid": [True], "country": ["fr"]}))
    assert grouped["de", True]["mean_absolute_error"].compute() == 1
    assert grouped.overall() == {"mean_absolute_error": 4}
    assert grouped.rollup("paid").compute_flat() == {
        "False/mean_absolute_error": 3,
        "True/mean_absolute_error": 4.5,
    }
    assert grouped.rollup("paid", "country").keys() == [(False, "de"), (True, "de"), (True, "fr")]
    columns = {
        "country": ["de", "de", "fr"],
        "paid": [False, True, True],
        "rows": [1, 1, 1],
        "mean_absolute_error": [3, 1, 8],
    }
    assert pl.DataFrame(grouped.to_columns()).to_dict(as_series=False) == columns
    assert pd.DataFrame(grouped.to_columns()).to_dict("list") == columns
    with pytest.raises(KeyError):
        grouped["fr", False]
    with pytest.raises(ss.InputError, match="country"):
        grouped.rollup("city")
    with pytest.raises(ss.InputError, match="same columns"):
        grouped.update([0], [0], groups=["de"])


def test_a_group_has_only_the_classes_and_rows_that_it_met():
    grouped = ss.Grouped(ss.Recall(average=None, ignore_index=9))
    grouped.update([0, 1, 2, 9], [0, 1, 2, 0], groups=["a", "a", "b", "never"])
    assert grouped.compute_flat() == {"a/recall/0": 1, "a/recall/1": 1, "b/recall/2": 1}


def test_a_row_of_tokens_has_one_group():
    grouped = ss.Grouped(ss.Accuracy(flatten=True, ignore_index=-100))
    assert grouped.update([[1, 2], [3, -100]], [[1, 0], [3, 0]], groups=["a", "b"]).compute() == {
        "a": 0.5,
        "b": 1,
    }


def test_many_undefined_groups_give_one_warning():
    grouped = ss.Grouped(ss.MetricSet([ss.RocAuc(), ss.AveragePrecision()]))
    with pytest.warns(ss.UndefinedMetricWarning, match="3,000 of 3,000 groups") as caught:
        grouped.update(np.zeros(3000), np.ones(3000), groups=np.arange(3000)).compute()
    assert len(caught) == 1


def test_too_many_groups_are_refused_whole():
    grouped = ss.Grouped(ss.Mean(), max_groups=3).update([1] * 9, groups=["a", "b", "c"] * 3)
    before = grouped.to_bytes()
    with pytest.raises(ss.InputError, match="4 groups.*id column"):
        grouped.update([1, 1], groups=["a", "d"])
    with pytest.raises(ss.MergeError, match="max_groups"):
        grouped.merge(ss.Grouped(ss.Mean(), max_groups=3).update([1], groups=[5]))
    assert grouped.to_bytes() == before
    with pytest.raises(ss.InputError, match="id column"):
        ss.Grouped(ss.Mean()).update(np.ones(10**6), groups=np.arange(10**6))


def test_large_state_warns_once(monkeypatch):
    monkeypatch.setattr("skigen_stream.state.state.LARGE_STATE_BYTES", 10_000)
    grouped, ids = ss.Grouped(ss.Mean()), np.arange(5000)
    with pytest.warns(UserWarning, match="now holds"):
        grouped.update(ids, groups=ids)
    assert grouped.update(ids, groups=ids).n_samples == 10_000


def test_a_hundred_thousand_groups_are_small():
    ids = np.arange(300_000) % 100_000
    grouped = ss.Grouped(ss.regression_metrics()).update(ids, ids + 1, groups=ids)
    assert sum(channel.nbytes for channel in grouped._intake.state.channels) < 50e6
    assert quietly(grouped[99_999].compute) == value(
        ss.regression_metrics().update([9] * 3, [10] * 3)
    )


def test_the_categories_of_cut_are_their_text():
    bands = pd.cut(pd.Series([1, 5]), [0, 2, 9])
    assert ss.Grouped(ss.Mean()).update([1, 2], groups=bands).compute() == {
        "(0, 2]": 1,
        "(2, 9]": 2,
    }


def test_pooled_gives_the_metric_inside():
    window = ss.Windowed(ss.Grouped(ss.RocAuc()), 1).update(
        [0, 0, 1], [9, 0, 1], groups=[1, 1, 2], step=[0, 1, 1]
    )
    assert window.pooled().pooled().bounds() == pytest.approx((1, 1))
