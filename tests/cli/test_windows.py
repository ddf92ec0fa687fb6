import re

import numpy as np
import pandas as pd
import pytest
from support.command import flat, run

WEEK = "--time at --window 7d --every 1d"
ERROR = "--task regression --true y --metric mean_absolute_error"


@pytest.fixture
def log(tmp_path):
    rng = np.random.default_rng(0)
    at = pd.date_range("2026-03-20", periods=1200, freq="17min", tz="Europe/Berlin")
    frame = pd.DataFrame({"at": at, "shop": rng.choice(["a", "b"], 1200), "y": 0.0})
    frame["old"] = rng.random(1200)
    frame["new"] = frame.old + (frame.shop == "b") * rng.random(1200)
    frame["day"] = at.tz_convert("UTC").day_of_year
    frame.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv", frame[frame.day > frame.day.max() - 7]


def test_a_window_of_time_or_of_numbered_steps_keeps_the_last_rows(log):
    path, week = log
    for window in (WEEK, "--time day --window 7"):
        values = flat(f"evaluate {path} {ERROR} --pred old {window}")
        assert values == pytest.approx({"mean_absolute_error": week.old.mean()})


def test_groups_gates_saved_state_and_report_go_with_a_window(log, tmp_path):
    path, week = log
    line = f"evaluate {path} {ERROR} --pred new {WEEK} --by shop --ci"
    state, page = tmp_path / "state", tmp_path / "page.html"
    gate = "--fail-over '*/mean_absolute_error=0.8'"
    result = run(f"{line} --save {state} --report {page} {gate}", status=1)
    assert "b/mean_absolute_error is" in result.stderr
    assert "a/mean" not in result.stderr
    assert f"{len(week)} rows in the window, 0 too late for it, of 1,200 read" in result.stdout
    assert "2026-04-03 00:00:00+00:00" in result.stdout
    assert all(heading in page.read_text() for heading in ("By group", "By step"))
    wanted = week.new[week.shop == "b"].mean()
    assert flat(f"show {state}")["b/mean_absolute_error/estimate"] == pytest.approx(wanted)


@pytest.mark.parametrize(("gate", "status"), [("", 1), ("a/", 0), ("b/", 1), ("*/", 1)])
def test_models_are_judged_over_the_whole_window(log, gate, status):
    line = f"compare {log[0]} {ERROR} --pred old --pred new {WEEK} --by shop"
    result = run(f"{line} --fail-if-worse '{gate}mean_absolute_error'", status=status)
    assert result.stderr.count("missed:") == status


def test_one_wrong_time_in_a_file_is_named():
    rows = "at,x\n2026-01-01,1\n2062-01-02,1\n2026-01-03,1\n"
    result = run(f"evaluate - --value x {WEEK}", given=rows)
    assert "warning: Step 2062-01-02 00:00:00 left all" in result.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--time at", "both --time and --window"),
        ("--window 7d --every 1d", "both --time and --window"),
        ("--time at --window 7d", "needs every"),
        ("--time at --window 1mo --every 1d", "months and years"),
        ("--time at --window 7", "--window 7d --every 1d"),
        ("--time day --window 7d --every 1d", "leave out --every"),
    ],
)
def test_options_that_do_not_fit_are_refused(log, options, words):
    assert words in run(f"evaluate {log[0]} --value old {options}", status=2).stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("times", "row", "problem"),
    [
        (["01/03/2026", "2026-01-02", "2026-01-03"], 1, "not an ISO time .'01/03/2026'"),
        (["2026-01-01", "2026-01-02", "01/03/2026"], 3, "not an ISO time .'01/03/2026'"),
        (["2026-01-01", None, "soon"], 3, "not an ISO time .'soon'"),
        ([4, 5, 6], 1, "not an ISO time .*leave out --every"),
        (["2026-01-01T00:00", "2026-01-02T00:00Z", "2026-01-03"], 2, "time zone"),
    ],
)
def test_a_time_that_cannot_be_read_is_located(tmp_path, suffix, times, row, problem):
    path = tmp_path / f"log.{suffix}"
    getattr(pd.DataFrame({"at": times, "x": 1}), f"to_{suffix}")(path, index=False)
    message = run(f"evaluate {path} --value x {WEEK}", status=2).stderr
    assert re.search(f"row {row}[^,]*, column 'at': .*{problem}", message)
    assert "step has" not in message


def test_rows_that_come_after_their_step_has_left_are_counted():
    rows = "at,x\n2026-01-20,1\n2026-01-01,5\n2026-01-02,5\n2026-01-19,3\n"
    shown = run(f"evaluate - --value x {WEEK}", given=rows).stdout
    assert "2 rows in the window, 2 too late for it, of 4 read" in shown


def test_dates_that_are_written_as_numbers_give_a_warning(log):
    path, _ = log
    frame = pd.read_csv(path)
    frame["ymd"] = frame["at"].str[:10].str.replace("-", "")
    frame.to_csv(path, index=False)
    job = f"evaluate {path} {ERROR} --pred old --window 7 --time"
    assert "20260403 looks like a date" in run(job, "ymd").stderr
    assert not run(job, "day").stderr
