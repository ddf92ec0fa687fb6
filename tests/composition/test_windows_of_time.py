import datetime as dt
import warnings
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skigen_stream as ss

BERLIN = ZoneInfo("Europe/Berlin")


def week(metric=None):
    return ss.Windowed(metric or ss.Mean(), "7d", every="1d")


def stream(start, zone=None, n_rows=600):
    """Return values at irregular times over about ten days, with a quiet day among them."""
    rng = np.random.default_rng(0)
    gaps = rng.exponential(1400, n_rows)
    gaps[n_rows * 2 // 3] += 150_000
    times = pd.Timestamp(start, tz=zone) + pd.to_timedelta((gaps.cumsum() * 1000).astype(int), "ms")
    return pd.Series(rng.standard_cauchy(n_rows), times.as_unit("us"))


def by_pandas(values, every):
    if values.index.tz is not None:
        values = values.tz_convert("UTC")
    return values.groupby(values.index.floor(every)).agg(["sum", "count"])


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("rows_a_batch", [7, 600])
@pytest.mark.parametrize(
    ("start", "zone"), [("2026-03-24", BERLIN), ("2026-10-20", BERLIN), ("1969-12-25", None)]
)
@pytest.mark.parametrize(("size", "every"), [("7D", "1D"), ("30h", "90min")])
def test_it_equals_a_rolling_window_of_pandas(start, zone, size, every, rows_a_batch):
    values = stream(start, zone)
    steps = by_pandas(values, every)
    window = ss.Windowed(ss.Mean(), size, every=every)
    for first in range(0, len(values), rows_a_batch):
        part = values.iloc[first : first + rows_a_batch]
        window.update(part.to_numpy(), step=part.index)
    rolling = steps.rolling(size).sum().iloc[-1]
    assert window.compute() == pytest.approx(rolling["sum"] / rolling["count"])
    assert (window.n_samples, window.n_late) == (rolling["count"], 0)
    live = steps[steps.index > steps.index[-1] - pd.Timedelta(size)]
    assert window.by_step() == pytest.approx((live["sum"] / live["count"]).to_dict())
    assert {(type(step), step.tzinfo) for step in window.by_step()} == {
        (dt.datetime, zone and dt.UTC)
    }


CONTAINERS = {
    "datetimes": lambda times: list(times.to_pydatetime()),
    "Timestamps": list,
    "objects": lambda times: pd.Series(times.to_pydatetime(), dtype=object),
    "ISO text": lambda times: [time.isoformat() for time in times],
    "Arrow text": lambda times: pa.array([time.isoformat() for time in times]),
    "Arrow text with spaces": lambda times: pa.array([f" {time}" for time in times]),
    "Polars text": lambda times: pl.Series([str(time) for time in times]),
    "pandas": pd.Series,
    "nanoseconds": lambda times: pd.Series(times.as_unit("ns")) + pd.Timedelta(1),
    "categories": lambda times: pd.Series(times).astype("category"),
    "pandas on Arrow": lambda times: pd.arrays.ArrowExtensionArray(pa.array(times)),
    "Polars": lambda times: pl.Series(pa.array(times)),
    "Arrow": pa.array,
    "chunks": lambda times: pa.chunked_array([pa.array(times[:9]), pa.array(times[9:])]),
}


@pytest.mark.parametrize("zone", [None, BERLIN])
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_of_times_gives_the_same_steps(container, zone):
    values = stream("2026-10-20", zone)
    hours = ss.Windowed(ss.Mean(), "30d", every="1h")
    hours.update(values.to_numpy(), step=CONTAINERS[container](values.index))
    steps = by_pandas(values, "1h")
    assert hours.by_step() == pytest.approx((steps["sum"] / steps["count"]).to_dict())


@pytest.mark.parametrize(
    "days",
    [
        [dt.date(1969, 12, 31), dt.date(1970, 1, 2)],
        *(np.array(["1969-12-31", "1970-01-02"], f"M8[{unit}]") for unit in ("D", "h", "s", "ns")),
        pl.Series([dt.date(1969, 12, 31), dt.date(1970, 1, 2)]),
        pa.array([dt.date(1969, 12, 31), dt.date(1970, 1, 2)]),
        ["1969-12-31", "1970-01-02"],
    ],
)
def test_dates_are_their_midnights_together_or_one_at_a_time(days):
    wanted = {dt.datetime(1969, 12, 30, 23): 1, dt.datetime(1970, 1, 1, 20): 2}
    window = ss.Windowed(ss.Mean(), 20, every="5h")
    assert window.copy().update([1, 2], step=days).by_step() == wanted
    assert window.update([1], step=days[0]).update([2], step=days[1]).by_step() == wanted


def test_the_hour_that_comes_twice_is_two_steps():
    times = [dt.datetime(2026, 10, 25, 2, 30, fold=fold, tzinfo=BERLIN) for fold in (0, 1)]
    window = ss.Windowed(ss.Mean(), "1d", every="1h").update([1, 2], step=times)
    assert [step.hour for step in window.by_step()] == [0, 1]


def test_equal_durations_are_one_setting():
    days = (dt.timedelta(1), np.timedelta64(86_400 * 10**9, "ns"), pd.Timedelta("1D"), "24 hours")
    windows = [ss.Windowed(ss.Mean(), 7 * day if day != "24 hours" else 7, day) for day in days]
    merged = ss.merge([week(), *(w.update([2], step="2026-01-01") for w in windows)])
    assert (merged.n_samples, merged.size, merged.every) == (4, "7d", "1d")
    assert ss.Windowed(ss.Mean(), "1w", "1h30min").every == "90min"


@pytest.mark.parametrize(
    ("size", "every", "words"),
    [
        ("7d", None, "needs every"),
        ("7d", "2d", "not a whole multiple"),
        ("1h", "1d", "not a whole multiple"),
        *((size, "1d", "months and years") for size in ("1M", "1mo", "1MS", "2 months", "1y")),
        (np.timedelta64(1, "M"), "1d", "months and years"),
        (12, np.timedelta64(1, "M"), "months and years"),
        ("1h", "15m", '"15min" for minutes'),
        ("7d", 1, "a duration"),
        ("7", "1d", "a duration"),
        ("0d", "1d", "longer than 0"),
        (dt.timedelta(-1), "1d", "longer than 0"),
        ("1s", pd.Timedelta(1500), "whole microseconds"),
        (2**60, "1d", "size is"),
    ],
)
def test_bad_durations_are_refused(size, every, words):
    with pytest.raises(ss.InputError, match=words):
        ss.Windowed(ss.Mean(), size, every=every)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (None, "step is missing"),
        (np.array(["2026-01-02", "NaT"], "M8[ns]"), "missing.*row 1"),
        (np.array(["2026-01-02", "12026-01-02"], "M8[s]"), "years 1 to 9999"),
        (pl.Series([dt.datetime(2026, 1, 2), None]), "missing.*row 1"),
        (["2026-01-02", ""], "missing.*row 1"),
        ([dt.datetime(2026, 1, 2), pd.NaT], "missing.*row 1"),
        (pd.NaT, "Give the batch its time"),
        (["2026-01-02", "2026-01-02T00:00Z"], "time zone"),
        (pa.array(["2026-01-02", "2026-01-02T00:00Z"]), "time zone"),
        (pd.to_datetime(["2026-01-02"] * 2, utc=True).as_unit("ns"), "time zone"),
        ("2026-01-02 00:00:00 UTC", "time zone"),
        (["01/02/2026", "01/03/2026"], "not an ISO time"),
        (["1701011201230"] * 2, "not an ISO time"),
        (["2026-01-02+05:00"] * 2, "not an ISO time"),
        (pa.array(["2026-01-02-05:00"] * 2), "not an ISO time"),
        (np.array([1767225600, 1767225601]), "seconds since 1970"),
        (3, "not a time"),
    ],
)
@pytest.mark.parametrize("earlier", [np.array(["2026-01-01"] * 2, "M8[ns]"), dt.date(2026, 1, 1)])
def test_bad_times_are_refused_and_lose_nothing_even_with_batches_waiting(earlier, step, words):
    window = week()
    for _ in range(4):
        window.update(np.array([1.0, 3.0]), step=earlier)
    with pytest.raises(ss.InputError, match=words):
        window.update(np.array([9.0, 9.0]), step=step)
    assert (window.compute(), window.n_samples) == (2, 8)


def test_a_masked_row_needs_no_time():
    assert week().update([1, 9], step=["2026-01-01", None], mask=[True, False]).compute() == 1


def test_states_with_and_without_a_zone_do_not_merge():
    naive, zoned = (week().update([1], step=t) for t in ("2026-01-01", "2026-01-01T00:00+01:00"))
    with pytest.raises(ss.MergeError, match="time zone"):
        naive.merge(ss.from_bytes(zoned.to_bytes()))


@pytest.mark.parametrize("step", [dt.date(2026, 1, 1), np.array([1], "M8[ns]"), ["2026-01-01"]])
def test_a_window_of_numbered_steps_says_how_to_take_times(step):
    with pytest.raises(ss.InputError, match='every="1d"'):
        ss.Windowed(ss.Mean(), 7).update([1], step=step)


def test_windows_of_hours_and_days_share_a_stream_and_move_on_together():
    hours = ss.Windowed(ss.Mean(), "2h", every="1h")
    both = ss.MultiTask({"hours": hours, "days": week()})
    both.update({"hours": [9], "days": [9]}, step="2026-01-01T10:00")
    both.update({"hours": [1]}, step="2026-01-08T10:00").update({"days": [2]}, step="2026-01-02")
    assert both.compute() == {"hours": 1, "days": 2}
    with pytest.raises(ss.InputError, match="Give every to both"):
        ss.MetricSet({"a": hours, "b": ss.Windowed(ss.Mean(), 2)})


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_times_come_from_files(suffix, tmp_path):
    values = stream("2026-10-20", None if suffix == "xlsx" else BERLIN, 300)
    frame = pd.DataFrame({"time": values.index, "value": values.to_numpy()})
    path = tmp_path / f"log.{suffix}"
    {
        "csv": lambda: frame.to_csv(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "parquet": lambda: pq.write_table(pa.table(frame), path),
        "xlsx": lambda: frame.to_excel(path),
    }[suffix]()
    steps = by_pandas(values, "1D")
    steps = steps[steps.index > steps.index[-1] - pd.Timedelta("7D")]
    found = ss.evaluate(week(), path, y_true="value", step="time").by_step()
    assert found == pytest.approx((steps["sum"] / steps["count"]).to_dict())


@pytest.mark.parametrize("cell", ["", "NA", "2026-02-30", "2026-01-01T10:00Z"])
def test_a_bad_time_in_a_file_is_located(cell, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(f"time,value\n2026-01-01,1\n2026-01-02,1\n{cell},1\n2026-01-03,1\n")
    with pytest.raises(ss.InputError, match="row 3"):
        ss.evaluate(week(), path, y_true="value", step="time")


# Late rows


def late_one_by_one(steps, size):
    return sum(step <= max(steps[: at + 1]) - size for at, step in enumerate(steps))


@pytest.mark.filterwarnings("ignore:Step")
@pytest.mark.parametrize("verb", ["update", "update_and_compute"])
@pytest.mark.parametrize("rows_a_batch", [1, 5, 200])
def test_late_rows_are_counted_in_order_however_they_are_batched(rows_a_batch, verb):
    rng = np.random.default_rng(0)
    steps = np.arange(200) // 4 - rng.geometric(0.3, 200)
    window = ss.Windowed(ss.Mean(), 3)
    for batch in steps.reshape(-1, rows_a_batch):
        step = int(batch[0]) if rows_a_batch == 1 else batch
        getattr(window, verb)(np.ones(rows_a_batch), step=step)
    assert window.n_late == late_one_by_one(steps.tolist(), 3) > 20
    assert ss.merge([window, ss.from_bytes(window.to_bytes())]).n_late == 2 * window.n_late
    assert window.reset().n_late == 0


def test_a_huge_batch_counts_late_rows_across_its_blocks():
    steps = np.repeat([5, 9999, 6], [1, 400_000, 2_000_000])
    window = ss.Windowed(ss.Mean(), 7).update(np.ones(len(steps)), step=steps)
    assert window.n_late == 2_000_000
    with pytest.warns(UserWarning, match="Step 9999"):
        window.compute()


def fed(*steps, metric=None):
    window = ss.Windowed(metric or ss.Mean(), 7)
    for step in steps:
        window.update(np.ones(np.size(step) if isinstance(step, list) else 3), step=step)
    return window


@pytest.mark.parametrize(
    "steps",
    [
        (1, 2, 9999, 3),
        ([1, 2, 9999, 3],),
        ([1, 2], [9999, 9999], [3, 4]),
        (1, 2, 3, 4, 9999, *range(5, 60)),
        (1, 9999, [2] * 500, [9999], [3] * 500),
        (9999, 1, 2),
    ],
)
def test_one_wrong_step_is_named(steps):
    window = fed(*steps)
    for asked in (window, ss.from_bytes(window.to_bytes()), fed(1, 2).merge(window)):
        with pytest.warns(UserWarning, match="Step 9999 left all earlier steps behind"):
            asked.compute()


@pytest.mark.parametrize(
    "steps",
    [
        (1, 2, 50),
        (1, 2, 50, 51),
        (1, 2, 50, 50, 3),
        (1, 2, 50, 3, 50),
        (1, 2, 50, 3, 49),
        (1, 2, 50, 51, 3),
        (1, 5, 9, 1),
        (10, 1),
        (list(range(30, 0, -1)),),
    ],
)
def test_an_ordinary_gap_or_straggler_gives_no_warning(steps):
    with warnings.catch_warnings(action="error"):
        assert fed(*steps).compute() == 1


def test_a_wrong_time_is_named_as_a_time_through_any_wrapper():
    grouped = ss.Grouped(week(ss.MetricSet([ss.Mean()])))
    grouped.update([1, 2, 3], groups=["a"] * 3, step=["2026-01-01", "9999-12-31", "2026-01-02"])
    with pytest.warns(UserWarning, match="Step 9999-12-31 00:00:00 left"):
        grouped.compute()
    assert grouped.pooled().n_late == 1


@pytest.mark.parametrize("container", [list, pa.array])
def test_a_first_batch_may_not_mix_times_with_and_without_a_zone(container):
    with pytest.raises(ss.InputError, match="time zone"):
        week().update([1, 2], step=container(["2026-01-02", "2026-01-02T00:00Z"]))


FIRST_HALF_PAST_TWO = dt.datetime(2026, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
THE_HOUR_TWICE = [FIRST_HALF_PAST_TWO, FIRST_HALF_PAST_TWO, FIRST_HALF_PAST_TWO.replace(fold=1)]


@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda times: np.array(times, object),
        lambda times: pl.Series(times, dtype=pl.Object),
        lambda times: pl.DataFrame({"time": times}),
        lambda times: pa.table({"time": times}),
    ],
)
def test_the_hour_that_comes_twice_is_two_steps_groups_and_items(container):
    values, times = [1, 1, 4], container(THE_HOUR_TWICE)
    hours, groups = ss.Windowed(ss.Mean(), "5h", every="1h"), ss.Grouped(ss.Mean())
    items = ss.Averaged(ss.Mean())
    for _ in range(5):  # The later batches may be queued.
        hours.update(values, step=times)
        groups.update(values, groups=times)
        items.update(values, per=times)
    assert list(hours.by_step().values()) == list(groups.compute().values()) == [1, 4]
    assert items.compute() == 2.5


def test_the_hour_that_comes_twice_is_two_keys_inside_tuples():
    keys = [("de", time) for time in THE_HOUR_TWICE] + [("de", pd.NaT)]
    groups = ss.Grouped(ss.Mean()).update([1, 1, 4, 9], groups=keys)
    assert list(groups.compute().values()) == [1, 4, 9]


def test_numpys_nanoseconds_beside_a_missing_value_stay_times():
    time = np.datetime64("2026-03-01T09:30", "ns")
    groups = ss.Grouped(ss.Mean()).update([1], groups=[time]).update([3, 9], groups=[time, None])
    assert groups.compute() == {dt.datetime(2026, 3, 1, 9, 30): 2, None: 9}
    for value in time, time - time:
        with pytest.raises(ss.InputError, match="non-numbers"):
            ss.Histogram().update([value, None])


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02+05",
        "2026-01-02+0500",
        "2026-01-02-0500",
        "2026-01-02 10.30",
        "2026-01-02T10:30,5",
    ],
)
def test_text_that_python_would_read_as_another_time_is_refused(text):
    for step in text, [text], pa.array([text]):
        with pytest.raises(ss.InputError, match="not an ISO time"):
            ss.Windowed(ss.Mean(), "1h", every="1min").update([1], step=step)
