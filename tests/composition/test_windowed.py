import tracemalloc

import numpy as np
import pytest

import skigen_stream as ss

pytestmark = pytest.mark.usefixtures("backend")


def test_updates_are_steps_by_default_even_empty_ones():
    window = ss.Windowed(ss.Mean(), 3)
    for batch in ([9], [1, 2], [], [6]):
        window.update(batch)
    assert (window.compute(), window.n_samples, window.by_step()) == (3, 3, {1: 1.5, 3: 6})
    assert window.update_and_compute([8]) == 8
    assert ss.from_bytes(window.to_bytes()).update([0]).by_step() == {3: 6, 4: 8, 5: 0}
    with pytest.raises(ss.InputError, match="always, or never"):
        window.update([1], step=9)


def test_gaps_count_and_late_rows_find_their_step():
    window = ss.Windowed(ss.Mean(), 5).update([9], step=0).update([1], step=np.int64(10))
    assert window.update([3, 9], step=[6, 5]).compute() == 2
    assert window.to_columns() == {"step": [6, 10], "rows": [1, 1], "mean": [3, 1]}
    with pytest.warns(ss.UndefinedMetricWarning):
        assert np.isnan(window.update([], step=20).compute())


@pytest.mark.parametrize(
    "step", [1.5, "x", [1, 1.5], [1, None], ["a", "b"], [1, 2, 3], True, 2**70]
)
def test_bad_steps_are_refused(step):
    with pytest.raises(ss.InputError, match="step"):
        ss.Windowed(ss.Mean(), 5).update([1, 2], step=step)


def test_a_window_inside_groups_ends_at_the_latest_step_of_the_whole_stream():
    grouped = ss.Grouped(ss.Windowed(ss.Mean(), 2))
    grouped.update([9, 1, 5, 7], groups=["a", "a", "b", "gone"], step=[1, 2, 3, 1])
    assert grouped.compute() == {"a": 1, "b": 5}
    assert (grouped["a"].by_step(), grouped.overall()) == ({2: 1}, 3)


def test_groups_inside_a_window_by_step():
    window = ss.Windowed(ss.Grouped(ss.Mean()), 2).update(
        [1, 2, 3], groups=["a", "b", "a"], step=[1, 1, 2]
    )
    assert window.by_step() == {1: {"a": 1, "b": 2}, 2: {"a": 3}}
    assert window.to_columns() == {
        "step": [1, 1, 2],
        "group": ["a", "b", "a"],
        "rows": [1] * 3,
        "mean": [1, 2, 3],
    }


def test_groups_that_left_the_window_are_forgotten():
    window = ss.Windowed(ss.Grouped(ss.Mean(), max_groups=5), 2)
    for step in range(400):
        window.update([step, 0], groups=[f"user {step}", "all"])
    assert window.compute() == {"all": 0, "user 398": 398, "user 399": 399}
    assert len(window.to_bytes()) < 4000


def test_memory_stays_flat_over_a_million_steps():
    window, held = ss.Windowed(ss.MetricSet([ss.R2Score(), ss.MedianAbsoluteError()]), 50), []
    window.copy().update(np.arange(9999), np.arange(9999), step=np.arange(9999)).compute()
    tracemalloc.start()
    for steps in np.split(np.arange(10**6), 200):
        window.update(steps, steps + 1, step=steps)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[100:]) < max(held[:100]) + 100_000
    assert (window.n_samples, window.compute()["median_absolute_error"]) == (50, 1)
