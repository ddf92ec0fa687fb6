"""For every accumulator, a batch that waits in the queue fares as one that is read at once."""

import importlib.util

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import data, routes
from support.cases import ALL_CASES, rng_of
from support.compare import assert_same, quietly, value
from support.containers import CONTAINERS, tensor

import skigen_stream as ss

N_BATCHES, N_ROWS = 5, 12
HAS_TORCH = importlib.util.find_spec("torch") is not None
every_case = pytest.mark.parametrize("case", ALL_CASES, ids=str)


def outcomes(case, batches):
    """What each update said, and the accumulator."""
    accumulator, messages = case.build(), []
    for batch in batches:
        try:
            quietly(accumulator.update, **batch)
            messages.append("accepted")
        except ss.InputError as error:
            messages.append(str(error))
    return messages, accumulator


def queued_and_not(case, batches, monkeypatch):
    queued = outcomes(case, batches)
    with monkeypatch.context() as patch:
        routes.force("at once", patch)
        return queued, outcomes(case, batches)


def in_container(container, column):
    if isinstance(column, dict):
        return {key: in_container(container, part) for key, part in column.items()}
    return container(column)


def whole_numbers(groups):
    return {"shop": (groups["shop"] == "a") * 1, "day": groups["day"]}


def as_lists(groups):
    return {name: column.tolist() for name, column in groups.items()}


def as_tuples(keys):
    return [(key, 0) for key in keys.tolist()]


KEY_CONTAINERS = {
    "groups": [
        pd.DataFrame,
        lambda groups: pl.DataFrame(as_lists(groups)),
        pa.table,
        lambda groups: pd.DataFrame(whole_numbers(groups)),
        lambda groups: pl.DataFrame(whole_numbers(groups)),
        lambda groups: pa.table(whole_numbers(groups)),
        lambda groups: list(zip(*groups.values(), strict=True)),
        lambda groups: tuple(zip(*whole_numbers(groups).values(), strict=True)),
        lambda groups: groups["day"],
        lambda groups: groups["day"].astype(str),
        lambda groups: groups["day"].astype("datetime64[D]"),
    ],
    "step": [
        lambda steps: int(steps[0]),
        lambda steps: steps[0],
        lambda steps: np.array(steps[0]),
        lambda steps: float(steps[0]),
        lambda steps: pa.scalar(int(steps[0])),
        lambda steps: steps * 1.0,
        *([lambda steps: tensor(steps)[0]] if HAS_TORCH else []),
    ],
    "units": [as_tuples, tuple, lambda units: units.astype(str), lambda units: units / 2],
    "per": [as_tuples, tuple, lambda ids: ids.astype(str).tolist()],
}


def variants(batches):
    """The batches with all arguments in each container, and each key in each form of its own."""
    for name, container in CONTAINERS.items():
        if name != "torch" or HAS_TORCH:
            yield [in_container(container, batch) for batch in batches]
    for argument in KEY_CONTAINERS.keys() & batches[0].keys():
        for container in KEY_CONTAINERS[argument]:
            yield [batch | {argument: container(batch[argument])} for batch in batches]


@pytest.mark.sweep
@every_case
@pytest.mark.parametrize("n_rows", [1, N_ROWS])
def test_queued_equals_unqueued_in_every_container(case, n_rows, monkeypatch):
    rng = rng_of(0)
    batches = [case.rows(rng, True, n_rows) for _ in range(N_BATCHES)]
    batches[-1]["sample_weight"] *= 0  # Its step may move a window all the same.
    if "step" in batches[0]:
        for number, batch in enumerate(batches):
            batch["step"] = batch["step"] // 4 + number
    for variant in variants(batches):
        (said, queued), (wanted, at_once) = queued_and_not(case, variant, monkeypatch)
        assert said == wanted == ["accepted"] * N_BATCHES
        assert queued.n_samples == at_once.n_samples
        assert_same(value(queued), value(at_once), 1e-9)


BAD_VALUES = {
    "f": [np.nan, np.inf, -np.inf, 1e200, 1e30, 500, 7, 1.5, 0.5, 0.01, 0, -0.5, -1],
    "i": [2**62, 500, 7, 2, 0, -1],
    "U": ["", "zzz"],
    "O": [None, np.nan, 3, 0.5, "zzz", b"bytes", (1, object())],
    "b": [False],
}


def with_each_bad_value(column):
    if isinstance(column, dict):
        for key, part in column.items():
            for spoiled in with_each_bad_value(part):
                yield column | {key: spoiled}
        return
    for bad in BAD_VALUES[column.dtype.kind]:
        spoiled = column.copy()
        spoiled[(-1,) * column.ndim] = bad
        yield spoiled


def as_floats_and_objects(column):
    return column.astype(float if column.dtype.kind in "fib" else object)


@every_case
@pytest.mark.parametrize("container", [np.asarray, as_floats_and_objects])
def test_a_bad_value_is_refused_by_its_own_update_once_the_queue_is_open(
    case, container, monkeypatch
):
    rows = case.rows(rng_of(1), True, N_ROWS) | {"mask": np.ones(N_ROWS, bool)}
    if "groups" in rows:
        rows["groups"]["shop"] = np.array(["a", "b"], object)[np.arange(N_ROWS) % 2]
    rows = in_container(container, rows)
    batches = [rows] * 3
    for argument, column in rows.items():
        batches += [rows | {argument: spoiled} for spoiled in with_each_bad_value(column)]
    (said, queued), (wanted, at_once) = queued_and_not(case, batches, monkeypatch)
    assert said == wanted
    assert said[:3] == ["accepted"] * 3
    assert len(set(said)) > 1
    assert queued.n_samples == at_once.n_samples


# Only the reading tells whether these are refused, so they never wait.
NEVER_QUEUED = "MeanLoss", "PassAtK", "soft_labels", "Span", "tags=True", "Detection"


@every_case
def test_small_batches_do_wait(case, monkeypatch):
    rows = case.rows(rng_of(2), True, 40)
    if "groups" in rows:
        rows["groups"] = whole_numbers(rows["groups"])
    if "per" in rows:
        rows.pop("units", None)
    seen, accumulator = routes.watch(monkeypatch), case.build()
    for _ in range(4):
        accumulator.update(**data.take(rows, slice(None)))
    is_exempt = any(word in repr(accumulator) for word in NEVER_QUEUED)
    is_exempt |= case.task is data.ranked_ids  # No buffer holds dicts.
    # Text is read at once, so that its own update gives any warning, or refuses its length.
    is_text = case.task in (data.sentences, data.several_references)
    assert seen["queued"] == (0 if is_text else 2) or is_exempt
