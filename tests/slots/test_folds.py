"""Folds against a search through every length of prefix."""

import json

import numpy as np
import pytest

from skigen_stream.errors import StateError
from skigen_stream.slots.folds import NO_FOLDS, Folds, unit_hashes


def prefixes(hashes, bits):
    return [value >> (64 - bits) for value in hashes.tolist()]


@pytest.mark.parametrize("n_units", [1, 16, 17, 25, 500])
def test_any_split_gives_the_longest_prefixes_that_fit(n_units):
    hashes, limit = unit_hashes(np.arange(n_units), seed=0), 16
    bits = max(bits for bits in range(1, 65) if len(set(prefixes(hashes, bits))) <= limit)
    wanted = prefixes(hashes, bits)
    possible = range(2**bits) if 2**bits <= limit else sorted(set(wanted))
    for order, n_parts in ((hashes, 1), (hashes[::-1].copy(), min(n_units, 7))):
        folds = NO_FOLDS
        for part in np.array_split(order, n_parts):
            folds = folds.extended_for(part, limit)
        assert (folds.bits, folds.size) == (bits, len(possible))
        assert folds.find(hashes).tolist() == [possible.index(prefix) for prefix in wanted]


def test_a_unit_that_has_not_been_seen_has_no_fold():
    hashes = unit_hashes(np.arange(6), seed=0)
    assert NO_FOLDS.extended_for(hashes[:5], 16).find(hashes)[-1] == -1


@pytest.mark.parametrize("n_units", [5, 500])
def test_a_header_gives_the_same_folds(n_units):
    hashes = unit_hashes(np.arange(n_units), seed=1)
    folds = NO_FOLDS.extended_for(hashes, 16)
    loaded = Folds.from_header(json.loads(json.dumps(folds.to_header())))
    assert loaded.find(hashes).tolist() == folds.find(hashes).tolist()


@pytest.mark.parametrize(("bits", "occupied"), [(0, None), (17, None), (64, [2, 1]), (4, [1])])
def test_a_malformed_header_is_refused(bits, occupied):
    with pytest.raises(StateError, match="folds are malformed"):
        Folds.from_header({"bits": bits, "occupied": occupied})


def test_hashes_are_distinct_even_and_change_with_the_seed():
    ids = np.arange(-32_000, 32_000)
    hashes = unit_hashes(ids, seed=0)
    assert len(np.unique(hashes)) == len(ids)
    folds = Folds.dense(64).find(hashes)
    assert np.abs(np.bincount(folds) - 1000).max() < 130  # Four standard deviations.
    assert np.mean(folds == Folds.dense(64).find(unit_hashes(ids, seed=1))) < 2 / 64
