"""The laws, for every exported accumulator."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, strategies
from support import data
from support.cases import ALL_CASES, METRIC_CASES, rng_of
from support.compare import assert_same, quietly, value

import skigen_stream as ss
from skigen_stream.saving import description
from skigen_stream.statistics.counts import Tally
from skigen_stream.statistics.histogram import ScoreHistogram
from skigen_stream.statistics.units import UnitFingerprint

pytestmark = pytest.mark.sweep
seeds = strategies.integers(0, 2**32)
every_case = pytest.mark.parametrize("case", ALL_CASES, ids=str)


def only_counts(accumulator):
    needs = (need for own in accumulator._plans for need in own.needs)
    return all(isinstance(need, Tally | ScoreHistogram | UnitFingerprint) for need in needs)


def last_is(column, bad):
    if isinstance(column, dict):
        return column | {"b": last_is(column["b"], bad)}
    return np.concatenate([column[:-1].astype(object), np.full_like(column[:1], bad, object)])


def filled(case, seed=0, weighted=True):
    return case.build().update(**case.rows(rng_of(seed), weighted))


@every_case
@given(seed=seeds, n_batches=strategies.integers(1, 12), n_workers=strategies.integers(1, 4))
def test_any_split_order_and_merge_tree_give_the_same_value(
    backend, case, seed, n_batches, n_workers
):
    for weighted in (False, True):
        rng = rng_of(seed)
        rows = case.rows(rng, weighted)
        whole = case.build().update(**rows)
        split = data.streamed(case.build(), rows, rng, n_workers, n_batches)
        assert split.n_samples == whole.n_samples
        assert_same(value(split), value(whole), 0 if only_counts(whole) and not weighted else 1e-12)


@pytest.mark.parametrize("case", METRIC_CASES, ids=str)
@given(seed=seeds)
def test_it_equals_the_independent_reference(backend, case, seed):
    references = pytest.importorskip("support.references")
    for weighted in (False, True):
        rng = rng_of(seed)
        rows = case.rows(rng, weighted)
        wanted = quietly(references.reference, case.kind.__name__, rows, **case.settings)
        assert_same(value(data.streamed(case.build(), rows, rng)), wanted, 1e-11)


@every_case
def test_one_row_at_a_time_gives_the_same_value(backend, case):
    rows, streamed = case.rows(rng_of(1), True, 40), case.build()
    for row in range(40):
        streamed.update(**data.take(rows, slice(row, row + 1)))
        if row % 13 == 0:
            value(streamed)
    assert_same(value(streamed), value(case.build().update(**rows)))


@every_case
def test_a_batch_read_in_blocks_and_threads_gives_the_same_value(backend, case, monkeypatch):
    rows = case.rows(rng_of(1), True)
    whole = case.build().update(**rows).update(**rows)
    monkeypatch.setattr("skigen_stream.intake.blocks.BLOCK_SAMPLES", 12)
    monkeypatch.setattr("skigen_stream.state.adding._BLOCK_VALUES", 50)
    assert_same(value(case.build().update(**rows).update(**rows)), value(whole))


@every_case
def test_a_mask_or_a_weight_of_zero_drops_rows_unseen(case):
    rng = rng_of(2)
    rows, keep = case.rows(rng, True), rng.random(200) < 0.7
    wanted = case.build().update(**data.take(rows, keep))
    for column in rows.values():
        if isinstance(column, np.ndarray) and column.dtype == float:
            column[~keep] = np.nan
    masked = case.build().update(**rows, mask=keep)
    weightless = case.build().update(
        **rows | {"sample_weight": np.nan_to_num(rows["sample_weight"])}
    )
    for got in (masked, weightless):
        assert got.n_samples == wanted.n_samples
        assert_same(value(got), value(wanted))


@every_case
def test_empty_is_the_identity(case):
    full = filled(case)
    no_rows = data.take(case.rows(rng_of(0), True), slice(0))
    for same in (
        case.build().merge(full),
        full.copy().merge(case.build()),
        full.copy().update(**no_rows),
    ):
        assert_same(value(same), value(full), 1e-15)
    for empty in (case.build(), case.build().update(**no_rows), full.reset()):
        assert empty.n_samples == 0
        with pytest.warns(ss.UndefinedMetricWarning, match="no rows"):
            assert all(np.isnan(number) for number in empty.compute_flat().values())


@every_case
def test_operands_are_neither_changed_nor_aliased(case):
    rows, other = case.rows(rng_of(3), True), filled(case, 4)
    wanted, saved = value(case.build().update(**rows).merge(other)), other.to_bytes()
    ours = case.build().update(**rows)
    for column in rows.values():
        if isinstance(column, np.ndarray):
            column[:] = column[:1]
    total = ss.merge([ours, other])
    assert_same(value(total), wanted)
    for sharer in (total, case.build().merge(other), other.copy()):
        value(sharer.update(**rows))
    assert other.to_bytes() == saved


@every_case
def test_merging_with_itself_counts_each_row_twice(case):
    once = filled(case)
    assert_same(value(ss.merge([once, once])), value(once.merge(once)))
    assert once.n_samples == 2 * filled(case).n_samples


@every_case
def test_a_refused_batch_or_merge_changes_nothing(case):
    ours, rows = filled(case), case.rows(rng_of(5), True)
    before = ours.to_bytes()
    predictions = {
        name: last_is(rows[name], np.nan) for name in ("y_pred", "y_score") if name in rows
    }
    counts_missing = (
        case.task in (data.measurements, data.categories) or case.kind is ss.ValueCounts
    )
    for fault in (
        predictions or {"y_true": last_is(rows["y_true"], np.inf)},
        {"y_true": last_is(rows["y_true"], 0.5j if counts_missing else None)},
        {"sample_weight": last_is(rows["sample_weight"], -1)},
        {"mask": np.ones(3, bool)},
    ):
        with pytest.raises(ss.InputError):
            ours.update(**rows | fault)
    for stranger in (ss.Mean(name="other").update([1]), None):
        with pytest.raises(ss.MergeError):
            ours.merge(stranger)
    assert ours.to_bytes() == before


@every_case
def test_every_way_of_saving_round_trips(case, tmp_path):
    more = case.rows(rng_of(7), False)
    for ours in (case.build(), filled(case, weighted=False), filled(case)):
        ours.save(tmp_path / "state")
        twins = [
            ss.from_bytes(ours.to_bytes()),
            ss.load(tmp_path / "state"),
            filled(case, 6).load_state_dict(json.loads(json.dumps(ours.state_dict()))),
            pickle.loads(pickle.dumps(ours)),
            copy.deepcopy(ours),
        ]
        for twin in twins:
            assert type(twin) is type(ours)
            assert twin.to_bytes() == ours.to_bytes()
            assert_same(value(twin), value(ours), 0)
        ours.update(**more)
        for twin in twins[2:] if case.kind is ss.MeanLoss else twins:
            assert_same(value(twin.update(**more)), value(ours))


@every_case
def test_update_and_compute_returns_the_value_of_the_batch(case):
    ours, rows = filled(case), case.rows(rng_of(8), False)
    assert_same(quietly(ours.update_and_compute, **rows), value(case.build().update(**rows)))
    assert_same(value(ours), value(filled(case).update(**rows)))


@every_case
def test_flat_results_are_python_floats(case):
    flat = quietly(filled(case).compute_flat, "val")
    assert all(type(number) is float and key.startswith("val/") for key, number in flat.items())
    assert flat or any(word in str(case) for word in ("Curve", "ConfusionMatrix", "Histogram"))


@every_case
def test_state_does_not_grow_with_rows(case):
    """Every batch is new. A histogram may fill its bins, so it gets few."""
    rng = rng_of(9)
    if case.task is data.long_rows and getattr(case.build(), "k", 1) is None:
        case = dataclasses.replace(case, settings=case.settings | {"k": 4})

    def size_after(n_batches):
        for _ in range(n_batches):
            rows = case.rows(rng, True, 500)
            if np.ndim(rows.get("y_score")) == 1:
                rows["y_score"] = rng.random(500)
            ours.update(**rows)
        return len(ours.to_bytes())

    ours = with_few_bins(case.build())
    assert size_after(8) * 1.5 > size_after(24)


def with_few_bins(accumulator):
    described = json.dumps(description.describe(accumulator))
    if '"max_bins": "auto"' not in described:
        return accumulator
    return description.build(json.loads(described.replace('bins": "auto"', 'bins": 4')), iter([]))
