"""Each Numba kernel equals its NumPy twin, in what it returns and in what it changes."""

import copy

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.kernels import bins, checks, front, hashing, moments, top_scores
from skigen_stream.kernels.arrays import NO_FLOATS, NO_INTS
from skigen_stream.kernels.backend import backend
from skigen_stream.kernels.key_table import distinct_rows

pytest.importorskip("numba")
for name in ss.__all__:  # So that every kernel is imported, and so found.
    getattr(ss, name)

N = 5000
ODD_SCORES = [0.0, 0.5, 1.0, -1.0, 5e-324, -5e-324, 1e308, -1e308, 1 - 2**-53, 1 + 2**-52]


def scores(rng):
    mixed = [
        rng.random(N),
        rng.normal(size=N) * 9,
        0.3 + rng.random(N) * 1e-9,
        rng.choice(ODD_SCORES, N),
    ]
    return np.choose(rng.integers(0, rng.integers(1, 5), N), mixed)


def logits_and_best(rng):
    logits = rng.normal(size=(5, rng.choice([2, 1024, 3001]))) * rng.choice([1, 30])
    logits[0, 0], logits[1, 1] = -np.inf, -1e30
    return (logits := logits.astype(rng.choice(["f4", "f8"]))), logits.argmax(axis=1)


def planes(rng):
    values = rng.choice(
        [0, 1, 2, 3, -np.inf, np.nan], (2, 4, 2500), p=[0.2, 0.2, 0.2, 0.1, 0.25, 0.05]
    )
    return (values.astype(rng.choice(["f4", "f8"])),)


def merge_top(rng):
    k, held = int(rng.choice([1, 10, 100, 2**62])), (np.zeros(9, int), np.zeros((0, 3)))
    for _ in range(2):
        arguments = *held, rng.choice([0, 1, 1, 1, 4], 900), rng.integers(-99, 99, (900, 3)) / 2, k
        held = top_scores.merge_top.plain(*arguments)
    return arguments


def runs(rng):
    weight = rng.lognormal(size=N) if rng.random() < 0.5 else NO_FLOATS
    return (
        rng.normal(size=N),
        rng.normal(size=N),
        weight,
        np.array([0, 1, 40, N]),
        np.array([4, 0, 2]),
    )


def merge_arguments(rng, n_cells):
    own, weights = scores(rng), rng.integers(1, 3, (N, 2))
    empty = np.zeros(n_cells + 1, int), np.zeros((0, 4)), np.zeros(n_cells, int)
    return (
        *empty,
        rng.integers(0, n_cells, N),
        np.column_stack([own, own, weights]),
        int(rng.choice([2, 50, 9000])),
    )


def histogram(rng):
    arguments = merge_arguments(rng, rng.integers(1, 4))
    return *bins.merge_bins.plain(*arguments), arguments[2], arguments[-1]


def merge_bins(rng):
    starts, held, levels, limit = histogram(rng)
    cells, extra = merge_arguments(rng, len(levels))[3:5]
    if len(levels) > 1 and rng.random() < 0.5:
        extra = np.column_stack([extra[:, 0], extra[:, 2] * rng.choice([-1, 1], N)])
    return starts, held, levels, cells, extra, limit


def find_bins(rng):
    starts, held, levels, _ = histogram(rng)
    table, owners = (
        hashing.empty_table(2 * len(held)),
        np.repeat(np.arange(len(levels)), np.diff(starts)),
    )
    hashing.insert_keys.plain(table, bins.table_keys(held[:, 0].copy(), owners, levels), 0)
    cells = rng.integers(0, len(levels), N) if len(levels) > 1 else NO_INTS
    return table, starts, held, levels, cells, scores(rng)


def stretch_bins(rng):
    arguments = find_bins(rng)
    return arguments[2], bins.find_bins.plain(*arguments), arguments[-1], rng.integers(0, 2, N)


def find_keys(rng, insert=hashing.insert_keys.plain):
    keys = rng.integers(-40, 40, (N, rng.integers(1, 3))) * 3600
    known, table = distinct_rows(keys[:60]), hashing.empty_table(64)
    insert(table, known, 0)
    return table, known, keys


def count_outcomes(rng):
    n_classes, slots = rng.choice([3, 200]), rng.integers(0, 2, N * rng.integers(2))
    return np.zeros((2, n_classes, 4), int), *rng.integers(0, n_classes, (2, N)), slots


def copy_ranges(rng):
    _, held = bins.merge_bins.plain(*(arguments := merge_arguments(rng, 1)))
    places = np.tile(np.float32([np.inf, 0, 0, 0]), (front.N_PLACES, 1))
    return (
        places,
        np.full(front.N_PLACES, -1, np.int32),
        held,
        int(arguments[2][0]),
        rng.integers(0, len(held), N),
    )


def count_inside(rng):
    front.copy_ranges.plain(*(arguments := copy_ranges(rng)))
    return arguments[0], arguments[3], scores(rng), rng.integers(0, 2, N)


def floats_to_copy(rng, dtype):
    values = rng.choice([0, 1, 1, 0.5, 2, 3, np.nan], 2).astype(dtype)
    return values, np.zeros(5), 2, 0.0, 1.0, 2.0


def ints_to_copy(rng, dtype):
    values = rng.choice([0, 1, 1, -100, -1, 2], 2).astype(dtype)
    return values, np.zeros(5, np.int64), 2, int(rng.integers(2)), 1, -100


ARGUMENTS = {
    "copy_ranges": copy_ranges,
    "doubled_pairs_in_order": lambda rng: (np.sort(scores(rng)), np.sort(scores(rng)[:999])),
    "count_inside": count_inside,
    "all_within": lambda rng: (np.append(rng.random(N), rng.choice([0, np.nan, -3])), -2.0, 2.0),
    "all_below": lambda rng: (np.append(rng.integers(0, 5, N), rng.choice([0, -1, 5])), 5),
    "total_odds_against": logits_and_best,
    "best_class_channels_first": planes,
    "merge_top": merge_top,
    "copy_float64": lambda rng: floats_to_copy(rng, np.float64),
    "copy_float32": lambda rng: floats_to_copy(rng, np.float32),
    "copy_int64": lambda rng: ints_to_copy(rng, np.int64),
    "copy_int32": lambda rng: ints_to_copy(rng, np.int32),
    "scatter": lambda rng: (rng.integers(0, 99, N), rng.permutation(N).astype(np.uint32)),
    "partition": lambda rng: (rng.integers(0, 300, N), 70_000),
    "add_at": lambda rng: (np.zeros((9, 2)), rng.integers(0, 8, N), rng.random(N)),
    "add_errors": lambda rng: (np.zeros((5, 4, 2)), *runs(rng)),
    "add_errors_within": lambda rng: (
        np.zeros((1, 4, 2)),
        *rng.permutation(
            [np.append(rng.random(N), rng.choice([0, 0, np.nan, 900])), rng.random(N + 1)]
        ),
        500.0,
    ),
    "add_moments": lambda rng: (np.tile(moments.EMPTY_CELL, (5, 1)), *runs(rng)),
    "count_at": lambda rng: (np.zeros(rng.choice([9, 9000]), int), rng.integers(0, 9, N)),
    "count_outcomes": count_outcomes,
    "count_outcomes_within": lambda rng: (
        np.zeros((1, n_classes := rng.choice([2, 5, 16]), 4), int),
        *rng.permutation(
            [
                np.append(rng.integers(0, n_classes, N), rng.choice([0, 1, 1, -1, n_classes])),
                rng.integers(0, n_classes, N + 1),
            ]
        ),
    ),
    "find_keys": find_keys,
    "merge_bins": merge_bins,
    "find_bins": find_bins,
    "stretch_bins": stretch_bins,
}


@pytest.mark.parametrize(
    "kernel",
    [k for k in backend.kernels if k is not hashing.insert_keys],
    ids=lambda k: k.name,
)
def test_twins_agree(kernel):
    for seed in range(12):
        outcomes = []
        for form in (kernel.plain, kernel.compiled()):
            arguments = copy.deepcopy(ARGUMENTS[kernel.name](np.random.default_rng(seed)))
            result = form(*arguments)
            outcomes.append(
                [
                    *arguments,
                    *(
                        result
                        if isinstance(result, tuple)
                        else [result or 0]
                        if np.ndim(result) == 0
                        else [result]
                    ),
                ]
            )
        for plain, compiled in zip(*outcomes, strict=True):
            np.testing.assert_allclose(
                compiled, plain, rtol=1e-13, atol=1e-11 * ("add" in kernel.name)
            )


def test_tables_filled_by_either_twin_find_the_same_keys():
    for seed in range(12):
        plain, compiled = (
            hashing.find_keys.plain(*find_keys(np.random.default_rng(seed), insert))[0]
            for insert in (hashing.insert_keys.plain, hashing.insert_keys.compiled())
        )
        assert (plain[:60] >= 0).all()
        assert (plain == compiled).all()


def test_score_keys_keep_the_order_of_scores():
    ordered = np.sort(np.concatenate([scores(np.random.default_rng(seed)) for seed in range(9)]))
    keys = bins.score_keys(ordered)
    assert (keys[:-1] <= keys[1:]).all()


@pytest.mark.parametrize("size", [1, 2, 7, 64, 65])
def test_compiled_range_checks_see_every_position(size):
    within, below = checks.all_within.compiled(), checks.all_below.compiled()
    assert within(np.full(size, -2.0), -2.0, 2.0)
    assert below(np.full(size, 4), 5)
    for is_odd_one in np.eye(size, dtype=bool):
        assert not any(within(np.where(is_odd_one, bad, 0.0), -2.0, 2.0) for bad in (np.nan, -3, 3))
        assert not any(below(is_odd_one * bad, 5) for bad in (-(2**63), -1, 5, 2**63 - 1))
