import math

import numpy as np
import pytest
from scipy import stats
from support.compare import assert_same

import skigen_stream as ss


def progress(n, planned, alpha=0.05):
    return (-2 * math.log(alpha) + math.log(1 - 2 * math.log(alpha))) * n / planned


def multiplier(n, planned, alpha=0.05):
    r = progress(n, planned, alpha)
    return math.sqrt(2 * (1 + 1 / r) * math.log(math.sqrt(1 + r) / alpha))


@pytest.mark.parametrize("planned", [50, 500, 10**6])
def test_a_sequential_test_has_the_published_multiplier_and_p_value(planned):
    old, new = np.random.default_rng(0).normal([[0], [0.3]], 1, (2, 500))
    comparison = ss.Comparison(ss.Mean(), ["a", "b"], sequential=planned)
    got = ss.from_bytes(comparison.update({"a": old, "b": new}).to_bytes()).compute()["b"]
    error, r = stats.sem(new - old), progress(500, planned)
    z = (new - old).mean() / error
    assert got.high - got.difference == pytest.approx(multiplier(500, planned) * error)
    assert got.p_value == pytest.approx(min(1, (1 + r) ** 0.5 * math.exp(-z * z * r / (2 + 2 * r))))
    assert comparison["b"].compute().high == pytest.approx(
        new.mean() + multiplier(500, planned) * stats.sem(new)
    )
    assert round(multiplier(500, 500), 2) == 3.04


def test_a_sequential_rate_has_wilsons_interval_and_each_group_its_own_rows():
    is_right, groups = np.arange(900) % 100 > 0, np.arange(900) < 200
    interval = ss.Grouped(ss.ConfidenceInterval(ss.Accuracy(), sequential=1000))
    got = interval.update(np.ones(900, int), is_right * 1, groups=groups).compute()
    for group, n in ((True, 200), (False, 700)):
        z, trials = multiplier(n, 1000), n - 1  # The jackknife's variance divides by n - 1.
        ends = np.roots([1 + z * z / trials, -(2 * 0.99 + z * z / trials), 0.99**2])
        assert_same(got[group][1:], tuple(sorted(ends)), 1e-9)


def test_few_units_widen_a_sequence_and_its_test_agrees_with_its_interval():
    rng, outcomes = np.random.default_rng(1), set()
    for gain in np.linspace(0, 4, 40):
        comparison = ss.Comparison(ss.Mean(), ["a", "b"], sequential=120)
        values = {"a": rng.normal(size=120), "b": rng.normal(gain / 5, size=120)}
        got = comparison.update(values, units=np.arange(120) // 8).compute()["b"]
        assert got.high - got.difference > 1.15 * multiplier(120, 120) * got.standard_error
        assert (got.low > 0) == (got.p_value < 0.05)
        outcomes.add(got.low > 0)
    assert outcomes == {True, False}


def test_reading_after_every_batch_gives_few_false_alarms():
    rng, alarms = np.random.default_rng(2), {None: 0, 600: 0}
    for _ in range(60):
        batches = rng.normal(size=(20, 2, 30))
        for sequential in alarms:
            comparison = ss.Comparison(ss.Mean(), ["a", "b"], sequential=sequential, max_folds=64)
            looks = (comparison.update({"a": a, "b": b}).compute()["b"] for a, b in batches)
            alarms[sequential] += any(look.p_value < 0.05 for look in looks)
    assert alarms[600] <= 3 < 8 <= alarms[None]


def test_sequential_needs_a_number_of_rows_and_no_window():
    with pytest.raises(ss.InputError, match="rows that you plan"):
        ss.ConfidenceInterval(ss.Mean(), sequential=True)
    with pytest.raises(ss.InputError, match="Leave out sequential"):
        ss.Windowed(ss.ConfidenceInterval(ss.Mean(), sequential=9), 3)
    with pytest.raises(ss.InputError, match="Leave out sequential"):
        ss.Comparison(ss.Windowed(ss.Mean(), 3), ["a", "b"], sequential=9)


def test_sequential_states_give_a_sequential_comparison():
    old, new = np.random.default_rng(3).normal(size=(2, 80))
    states = [
        ss.ConfidenceInterval(ss.Mean(), sequential=99).update(values, units=range(80))
        for values in (old, new)
    ]
    together = ss.Comparison(ss.Mean(), ["a", "b"], sequential=99).update({"a": old, "b": new})
    assert_same(ss.compare(*states), together.compute()["b"], 1e-9)


def test_independent_rows_get_welchs_test():
    rng = np.random.default_rng(4)
    old, new = rng.normal(size=12), rng.normal(1, 3, size=700)
    states = [ss.ConfidenceInterval(ss.Mean(), 0.9).update(values) for values in (old, new)]
    got, test = ss.compare(*states, paired=False), stats.ttest_ind(new, old, equal_var=False)
    gap = new.mean() - old.mean()
    wanted = old.mean(), new.mean(), gap, *test.confidence_interval(0.9), test.pvalue
    assert_same(got, (*wanted, gap / test.statistic), 1e-9)
    with pytest.raises(ss.MergeError, match="paired=False"):
        ss.compare(*states)


def test_independent_states_keep_their_own_folds_and_groups():
    rng, states = np.random.default_rng(5), []
    for n, groups in ((300, ["x", "y", "z"]), (6000, ["y", "x", "w"])):
        truth = rng.integers(0, 2, n)
        state = ss.Grouped(ss.ConfidenceInterval(ss.RocAuc()))
        states.append(state.update(truth, truth + rng.normal(size=n), groups=groups * (n // 3)))
    with pytest.warns(ss.UndefinedMetricWarning):
        got = ss.compare(*states, paired=False)
    for group in "xy":
        errors = [state[group].standard_error() for state in states]
        assert got[group].standard_error == pytest.approx(math.hypot(*errors))
        assert got[group].baseline == pytest.approx(states[0].compute()[group].estimate)
    assert math.isnan(got["w"].p_value)


def test_independent_states_without_any_spread_give_a_warning():
    states = [ss.ConfidenceInterval(ss.Mean()).update([value] * 25) for value in (0, 1)]
    with pytest.warns(UserWarning, match="no width"):
        assert ss.compare(*states, paired=False).p_value == 2.0**-24


def test_the_same_units_taken_as_independent_give_a_warning():
    state = ss.ConfidenceInterval(ss.Mean()).update([1, 2, 4], units=[1, 2, 3])
    with pytest.warns(UserWarning, match="not independent"):
        assert ss.compare(state, state, paired=False).p_value == 1


@pytest.mark.parametrize("max_folds", ["auto", 2])
def test_means_over_items_need_the_same_items_and_not_as_many_rows(max_folds):
    def state(values, items):
        return ss.ConfidenceInterval(ss.Averaged(ss.Mean()), max_folds=max_folds).update(
            values, per=items
        )

    old, new = np.random.default_rng(6).random((2, 40, 3))
    items = np.arange(40).repeat(3)
    got = ss.compare(state(old.ravel(), items), state(new.ravel()[1:], items[1:]))
    new_means = np.append(new[0, 1:].mean(), new[1:].mean(axis=1))
    assert got.difference == pytest.approx(new_means.mean() - old.mean())
    if max_folds == "auto":
        assert got.p_value == pytest.approx(stats.ttest_rel(new_means, old.mean(axis=1)).pvalue)
    for stranger in range(40, 46):
        with pytest.raises(ss.MergeError, match="same items"):
            ss.compare(
                state(old.ravel(), items), state(new.ravel(), np.where(items, items, stranger))
            )


def test_states_of_queries_that_came_one_by_one_are_compared_without_a_warning():
    old, new = (ss.ConfidenceInterval(ss.MeanReciprocalRank()) for _ in range(2))
    for query in range(50):
        for state, rank in (old, 1 + query % 4), (new, 1 + query % 2):
            state.update(np.arange(1, 5) == rank, [4, 3, 2, 1], per=[query] * 4)
            assert state.n_samples == 4 * (query + 1)
    gains = [1 / (1 + query % 2) - 1 / (1 + query % 4) for query in range(50)]
    assert ss.compare(old, new).difference == pytest.approx(np.mean(gains))
