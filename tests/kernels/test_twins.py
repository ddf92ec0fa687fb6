"""Each Numba kernel equals its NumPy twin, in what it returns and in what it changes."""

import copy

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.kernels import bins, checks, hashing, moments, score_words, top_scores
from skigen_stream.kernels.arrays import NO_FLOATS
from skigen_stream.kernels.backend import backend
from skigen_stream.kernels.key_table import distinct_rows
from skigen_stream.kernels.runs import starts_of_sizes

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


def ordered_bins(rng, n_cells):
    """A bin for each score, by cell and then by score; and where each cell starts."""
    lows, cells = scores(rng) + 0.0, rng.choice(n_cells, N, p=rng.dirichlet([0.1] * n_cells))
    lows = lows[np.lexsort((lows, cells))]
    starts = starts_of_sizes(np.bincount(cells, minlength=n_cells))
    return starts, np.column_stack([lows, lows, rng.integers(0, 3, N), rng.integers(0, 2, N)])


def merge_bins(rng):
    n_cells, max_bins = rng.integers(1, 5), int(rng.choice([2, 50, 9000]))
    held, levels = (np.zeros(n_cells + 1, int), np.zeros((0, 4))), np.zeros(n_cells, int)
    if rng.random() < 0.7:
        held = bins.merge_bins.plain(*held, *ordered_bins(rng, n_cells), levels, max_bins)
    return *held, *ordered_bins(rng, n_cells), levels, max_bins


def pack_words(rng):
    """Scores that fit. A twin that finds a misfit may leave anything in the words."""
    word_type = np.dtype(rng.choice(["u4", "i4", "u8", "i8"]))
    shape = rng.choice([1, 16, 2500]), rng.choice([1, 3])
    values = rng.choice([0.0, -0.0, 1e-18, 0.5, 1, 1e18], shape) * rng.choice([1, 0.3, 0.9], shape)
    values *= rng.choice([1, -1 if word_type.kind == "i" else 1], shape)
    labels = rng.integers(0, 2, shape)[: rng.choice([0, N])]
    values = values.astype(f"f{word_type.itemsize}").astype(float)
    return values, labels, np.zeros(shape[::-1], word_type)


def bin_sorted_words(rng):
    values = scores(rng)
    values = values[(abs(values) < 1e18) & ((abs(values) > 1e-18) | (values == 0))]
    values = rng.choice([np.abs, np.positive])(values).astype(rng.choice(["f4", "f8"]))
    words = score_words.as_words(
        values[:, None].astype(float), rng.integers(0, 2, (len(values), 1))
    )
    level, max_bins = int(rng.choice([0, 0, 45])), int(rng.choice([2, 50, 9000]))
    return np.sort(words[0]), level, max_bins, np.zeros((N, 4))


def add_to_known_bins(rng):
    words, level = rng.permutation(bin_sorted_words(rng)[0]), int(rng.choice([1, 45, 55, 64]))
    known = np.zeros((N, 4))
    n_bins, level = bins.bin_sorted_words.plain(np.sort(words[::3]), level, N, known)
    return words, level, known[:n_bins]


def bin_ordered_scores(rng):
    (starts, ordered), order = ordered_bins(rng, 3), rng.permutation(N)
    shuffled = ordered[np.argsort(order), bins.LOW]
    return shuffled, rng.normal(size=N), order, starts, rng.choice([0, 45, 60], 3)


def search_runs(rng):
    starts, ordered = ordered_bins(rng, rng.choice([1, 4, 300]))
    return ordered[:, bins.LOW].copy(), starts, rng.integers(0, len(starts) - 1, N), scores(rng)


def sums_above(rng):
    sizes = rng.integers(0, rng.choice([5, 2000]), 9) * rng.integers(0, 2, 9)
    return rng.random(sizes.sum()), starts_of_sizes(sizes)


def find_keys(rng, insert=hashing.insert_keys.plain):
    keys = rng.integers(-40, 40, (N, rng.integers(1, 3))) * 3600
    known, table = distinct_rows(keys[:60]), hashing.empty_table(64)
    insert(table, known, 0)
    return table, known, keys


def count_outcomes(rng):
    n_classes, slots = rng.choice([3, 200]), rng.integers(0, 2, N * rng.integers(2))
    return np.zeros((2, n_classes, 4), int), *rng.integers(0, n_classes, (2, N)), slots


def floats_to_copy(rng, dtype):
    values = rng.choice([0, 1, 1, 0.5, 2, 3, np.nan], 2).astype(dtype)
    return values, np.zeros(5), 2, 0.0, 1.0, 2.0


def ints_to_copy(rng, dtype):
    values = rng.choice([0, 1, 1, -100, -1, 2], 2).astype(dtype)
    return values, np.zeros(5, np.int64), 2, int(rng.integers(2)), 1, -100


def count_matches(rng):
    groups = np.append(0, rng.integers(2, rng.choice([3, 7]), 40).cumsum())
    offsets = np.append(0, rng.choice([0, 1, 3, 50], groups[-1]).cumsum())
    return rng.choice([0, 1, 1, 900], offsets[-1]), offsets, groups, int(rng.choice([1, 4, 32]))


def match_boxes(rng):
    def boxes(n):
        return rng.integers(0, 4, (n, 4)) * 1.0

    groups = rng.integers(0, 10**7, rng.choice([3, 10]))
    detections = rng.choice(groups[1:], 400), boxes(400), rng.integers(0, 20, 400) / 20
    truth = np.sort(rng.choice(groups[:-1], 90)), boxes(90), rng.random(90) < 0.1
    return *detections, *truth, rng.random((90, 4)) < 0.6, np.array([0.25, 0.5, 0.9]), 30


def average_precisions(rng):
    starts = starts_of_sizes(rng.choice([0, 1, 5, 300], 6))
    matched_bins = np.flatnonzero(rng.random(starts[-1]) < 0.5)
    matched = rng.integers(0, 3, (len(matched_bins), 2, 4, 3)) * 1.0
    bins = rng.random(starts[-1]) < 0.5, rng.integers(0, 4, (starts[-1], 4)) * 1.0
    return starts, *bins, matched_bins, matched, rng.choice([0.0, 200, 333], (6, 4)), np.ones(6)


def find_bins(rng):
    values = scores(rng) + 0.0
    ends = np.unique(rng.choice(values, rng.choice([1, 2, 700])))
    return values, ends[::2].copy(), np.append(ends[1::2], ends[-1])[: len(ends[::2])]


ARGUMENTS = {
    "find_bins": find_bins,
    "pair_hashes": lambda rng: (scores(rng), scores(rng)),
    "earlier_weight_above": lambda rng: (
        rng.permutation(n_rows := rng.choice([1, 2, 64, N])),
        rng.integers(1, 9, n_rows) / 4,
    ),
    "match_boxes": match_boxes,
    "average_precisions": average_precisions,
    "add_rows": lambda rng: (
        np.zeros((9, 3)),
        rng.integers(0, 8, N),
        rng.random((N, 3)).round().astype(rng.choice(["?", "f8"])),
    ),
    "doubled_pairs_in_order": lambda rng: (np.sort(scores(rng)), np.sort(scores(rng)[:999])),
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
    "count_matches": count_matches,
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
    "bin_sorted_words": bin_sorted_words,
    "add_to_known_bins": add_to_known_bins,
    "bin_ordered_scores": bin_ordered_scores,
    "search_runs": search_runs,
    "pack_words": pack_words,
    "row_sums": lambda rng: (rng.random((5, rng.choice([1, 10, 5000]))),),
    "sums_above": sums_above,
    "find_positive_bins": lambda rng: ordered_bins(rng, rng.choice([1, 4, 300])),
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
