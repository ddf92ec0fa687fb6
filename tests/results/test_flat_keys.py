"""The keys of `compute_flat`, and the columns of `to_columns`."""

import datetime as dt

import numpy as np
import pytest

import skigen_stream as ss


def means_by(groups):
    n_rows = len(groups["shop"] if isinstance(groups, dict) else groups)
    return ss.Grouped(ss.Mean()).update(np.arange(n_rows), groups=groups)


@pytest.mark.parametrize(
    ("prefix", "sep", "key"),
    [
        ("", "/", "mean"),
        ("val", "/", "val/mean"),
        ("val_", "/", "val_mean"),
        ("v1", ".", "v1.mean"),
    ],
)
def test_a_prefix_is_followed_by_the_separator_unless_it_ends_in_one(prefix, sep, key):
    assert ss.Mean().update([1, 3]).compute_flat(prefix, sep) == {key: 2.0}


def test_classes_and_fields_get_keys_and_matrices_are_left_out():
    metrics = {
        "recall": ss.Recall(average=None),
        "matrix": ss.ConfusionMatrix(),
        "ratios": ss.ClassLikelihoodRatios(pos_label="b"),
    }
    flat = ss.MetricSet(metrics).update(list("aabbbb"), list("abbbba")).compute_flat()
    wanted = {"recall/a": 0.5, "recall/b": 0.75, "ratios/positive": 1.5, "ratios/negative": 0.5}
    assert flat == wanted
    assert {type(value) for value in flat.values()} == {float}


def test_strings_are_quoted_only_where_two_keys_would_read_alike():
    flat = means_by([1, "1", None, "None", "a", dt.date(2024, 2, 29)]).compute_flat()
    groups = ["1", "'1'", "None", "'None'", "a", "2024-02-29"]
    assert flat == {f"{group}/mean": float(row) for row, group in enumerate(groups)}


def test_two_values_never_share_a_key():
    inner = ss.MetricSet({"b": ss.Mean()})
    metrics = ss.MetricSet({"a/b": ss.Mean(), "a": inner}).update([1])
    with pytest.raises(ss.InputError, match="Pass another sep"):
        metrics.compute_flat()
    assert metrics.compute_flat(sep=".") == {"a/b": 1.0, "a.b": 1.0}


def test_several_columns_of_groups():
    grouped = means_by({"shop": ["b", "a", "b"], "rows": [1, 2, 1]})
    assert grouped.compute_flat() == {"a/2/mean": 1.0, "b/1/mean": 1.0}
    wanted = {"shop": ["a", "b"], "rows": [2, 1], "rows_": [1, 2], "mean": [1.0, 1.0]}
    assert grouped.to_columns() == wanted
