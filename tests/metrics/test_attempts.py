"""pass@k from ragged lists, and from a row for each attempt."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import data
from support.compare import assert_same, value
from support.lists import LIST_COLUMNS

import skigen_stream as ss

LISTS = [[1, 0, 0], [0, 0, 0, 1, 1]]
LONG = {"y_true": np.concatenate(LISTS), "per": np.array([*"aaabbbbb"])}
PASS_AT_2 = pytest.approx(41 / 60, rel=1e-13)
RELEASED = Path(__file__).parents[1] / "saving/fixtures/0.2.0/wrapped_attempts.pickle.gz"


@pytest.mark.parametrize("seed", range(4))
def test_attempts_as_long_rows_in_any_order_or_split(seed):
    assert data.streamed(ss.PassAtK(2), LONG, np.random.default_rng(seed)).compute() == PASS_AT_2


@pytest.mark.parametrize("wrap", LIST_COLUMNS.values(), ids=LIST_COLUMNS)
def test_ragged_lists(wrap):
    metric = ss.PassAtK(2).update(wrap(LISTS))
    assert (metric.compute(), metric.n_samples) == (PASS_AT_2, 2)


def test_masks_and_weights_by_problem_or_by_attempt():
    wanted = pytest.approx((2 / 3 + 3 * 0.7) / 4)
    mask = [[1, 1, 1, 0], [1] * 5]
    assert ss.PassAtK(2).update([[1, 0, 0, 7], LISTS[1]], mask=mask).compute() == PASS_AT_2
    assert ss.PassAtK(2).update([*LISTS, []], sample_weight=[1, 3, 0]).compute() == wanted
    weights = [0.5, 1, 1.5, 3, 3, 3, 3, 3]
    assert ss.PassAtK(2).update(**LONG, sample_weight=weights).compute() == wanted
    assert ss.PassAtK(2, nan_policy="omit").update([None, *LISTS]).compute() == PASS_AT_2


def test_a_batch_may_have_only_missing_problems():
    metric = ss.PassAtK(2, nan_policy="omit").update(LISTS).update([None])
    for _ in range(4):  # Enough for a queue to start.
        metric.update(np.array([np.nan, np.nan]))
    with pytest.raises(ss.InputError, match="per="):
        metric.update(np.array([1.0, 0.0]))
    assert (metric.compute(), metric.n_samples) == (PASS_AT_2, 2)
    with pytest.raises(ss.InputError, match="missing"):
        ss.PassAtK(2).update([None])


@pytest.mark.parametrize(
    ("attempts", "message"),
    [
        ([[1, 0], [1]], "too few attempts.*row 1"),
        ([[1, 0], []], "too few attempts.*row 1"),
        ([[1, 0], None], "missing"),
        ([[1, 0], [0, 0, 0.5]], "row 1"),
        ([1, 0, 0], "per="),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(attempts, message):
    metric = ss.PassAtK(2).update(LISTS)
    with pytest.raises(ss.InputError, match=message):
        metric.update(attempts)
    assert metric.compute() == PASS_AT_2


def test_long_rows_are_computed_once_there_are_enough():
    metric = ss.PassAtK(2).update(**data.take(LONG, slice(4)))
    with pytest.raises(ss.InputError, match="1 of 2 problems have too few"):
        metric.compute()
    assert metric.update(**data.take(LONG, slice(4, None))).compute() == PASS_AT_2


def test_a_window_pools_the_attempts_of_its_steps_and_forgets_the_others():
    windowed = ss.Windowed(ss.PassAtK(2), 2).update([1], per=["gone"], step=0)
    assert windowed.update(**LONG, step=[1, 2] * 4).compute() == PASS_AT_2


def test_intervals_and_paired_tests_count_problems():
    rng = np.random.default_rng(0)
    passed = {name: rng.random((40, 5)) < rng.random((40, 1)) for name in "ab"}
    long, per = {name: own.ravel() for name, own in passed.items()}, np.arange(40).repeat(5)
    interval = ss.ConfidenceInterval(ss.PassAtK(2))
    whole = interval.copy().update(passed["a"], units=np.arange(40))
    assert_same(value(interval.copy().update(long["a"], per=per)), value(whole))
    comparison = ss.Comparison(ss.PassAtK(2), ["a", "b"])
    wanted = value(comparison.copy().update(passed, units=np.arange(40)))
    assert_same(value(comparison.update(long, per=per)), wanted)
    apart = [interval.copy().update(long[name], per=per) for name in "ab"]
    together = [interval.copy().update(passed[name], units=np.arange(40)) for name in "ab"]
    assert_same(ss.compare(*apart), ss.compare(*together))


def test_inside_averaged_per_names_sets_of_problems():
    metric = ss.Averaged(ss.PassAtK(1)).update([[1, 1], [1, 0], [0, 0, 0]], per=[*"xxy"])
    assert metric.compute() == 0.375


@pytest.mark.parametrize("last", [[0, 0], [0, 0, 0]])
def test_lists_are_whole_problems_even_if_another_metric_reads_per(last):
    lists, per = [[1, 1], [1, 0], last], [*"xxy"]
    with pytest.raises(ss.InputError, match="Leave out per"):
        ss.PassAtK(1).update(lists, per=per)
    both = ss.MetricSet({"all": ss.PassAtK(1), "by_task": ss.Averaged(ss.PassAtK(1))})
    assert both.update(lists, per=per).compute() == {"all": 0.5, "by_task": 0.375}


def test_wrapped_states_of_0_2_0_open_go_on_and_merge():
    """Each entry has the accumulator, its rows, and its value with those once and twice."""
    for old, rows, once, twice in pickle.loads(gzip.decompress(RELEASED.read_bytes())):
        assert_same(value(old), once)
        new = old.copy().reset().update(**rows)
        for total in (old.copy().merge(new), new.merge(old), old.update(**rows)):
            assert_same(value(ss.from_bytes(total.to_bytes())), twice)
