"""Keys of any type to tokens, and back."""

import datetime as dt

import numpy as np
import pytest

from skigen_stream.inputs.containers import to_column
from skigen_stream.slots.group_keys import KeyEncoder, sort_order

KEYS = ["a", 7, None, 0.5, dt.date(2024, 2, 29), ("a", 1), 2**70, -(2**63), "7", 0]


def test_distinct_keys_get_distinct_tokens_and_come_back():
    encoder = KeyEncoder()
    tokens = encoder.tokens_of(KEYS * 2)
    assert len(set(tokens.tolist())) == len(KEYS)
    assert encoder.keys_of(tokens) == KEYS * 2
    assert [encoder.peek(key) for key in KEYS * 2] == tokens.tolist()
    assert encoder.holds(tokens)
    assert not encoder.holds(np.array([encoder.peek("unseen")]))


@pytest.mark.parametrize(
    "keys", [[3, -1, 3], [True, False], ["b", "a", "b"], ["b", None], [0.5, 2.5], [-(2**63), 1]]
)
def test_a_column_comes_back_with_its_types(keys):
    encoder = KeyEncoder()
    found = encoder.keys_of(encoder.read(to_column(np.array(keys), "groups")))
    assert [(key, type(key)) for key in found] == [(key, type(key)) for key in keys]


def test_equal_keys_of_other_types_share_a_token():
    tokens = KeyEncoder().tokens_of([2, 2.0, np.int8(2), None, np.nan]).tolist()
    assert tokens == [2, 2, 2, tokens[3], tokens[3]]


def test_tokens_are_translated_between_encoders_that_met_keys_in_other_orders():
    ours, theirs = KeyEncoder(), KeyEncoder()
    ours.tokens_of(["z", None, "a"])
    assert ours.keys_of(ours.translate(theirs, theirs.tokens_of(KEYS))) == KEYS


def test_a_copy_is_independent():
    encoder = KeyEncoder()
    encoder.tokens_of(["a"])
    twin = encoder.copy()
    twin.tokens_of(["b"])
    encoder.tokens_of(["c"])
    assert (encoder.named, twin.named) == (["a", "c"], ["a", "b"])


def test_mixed_keys_sort_with_none_last():
    ordered = [-1, 0.5, 2, "10", "9", dt.date(2024, 1, 1), ("a", 1), ("a", None), None]
    shuffled = ordered[1::2] + ordered[::2]
    assert sorted(shuffled, key=sort_order) == ordered
