"""For every accumulator, a call that is cut short changes no statistic."""

from contextlib import suppress

import numpy as np
import pytest
from support.cases import ALL_CASES, rng_of
from support.compare import assert_same, value
from support.interrupts import at_line, count_lines, interrupt

import skigen_stream as ss

every_case = pytest.mark.parametrize("case", ALL_CASES, ids=str)
NEVER_BY_HEAD = "groups", "step", "units"
SIZES = (False, 9), (True, 200), (False, 30)  # Of three batches: whether weighted, and the rows.


def beside_a_later_head(rows, values):
    by_head = {name: c if name in NEVER_BY_HEAD else {"a": c} for name, c in rows.items()}
    by_head["y_true"]["z"] = values
    return by_head


@every_case
def test_a_refusal_by_a_later_member_changes_no_statistic(case):
    rng = rng_of(0)
    first, refused, last = (case.rows(rng, weighted, n) for weighted, n in SIZES)
    clean, tried = (ss.MultiTask({"a": case.build(), "z": ss.Mean()}) for _ in range(2))
    for tasks in (clean, tried):
        tasks.update(**beside_a_later_head(first, [1.0]))
    for rows in (refused, first):  # Of which only one makes the statistics grow.
        with pytest.raises(ss.InputError, match="Head 'z'"):
            tried.update(**beside_a_later_head(rows, [np.nan]))
    for tasks in (clean, tried):
        tasks.update(**beside_a_later_head(last, [2.0]))
    assert tried.to_bytes() == clean.to_bytes()


@pytest.mark.sweep
@every_case
@pytest.mark.parametrize("verb", ["update", "merge"])
def test_an_interruption_changes_no_statistic(case, verb):
    rng = rng_of(1)
    first, rows, last = (case.rows(rng, weighted, n) for weighted, n in SIZES)
    other = case.build().update(**rows)

    def change(accumulator):
        return accumulator.update(**rows) if verb == "update" else accumulator.merge(other)

    before = case.build().update(**first).update(**last)
    after = change(case.build().update(**first)).update(**last)
    counted = case.build().update(**first)
    n_lines = count_lines(lambda: change(counted))
    for share in (0.3, 0.6, 0.8, 0.9, 0.96):
        accumulator = case.build().update(**first)
        with suppress(KeyboardInterrupt), at_line(int(share * n_lines), interrupt):
            change(accumulator)
        accumulator.update(**last)
        wanted = after if accumulator.n_samples == after.n_samples else before
        assert accumulator.n_samples == wanted.n_samples
        assert_same(value(accumulator), value(wanted))
