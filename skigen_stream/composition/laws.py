"""Checks on users' own data that a metric keeps the laws."""

import warnings
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ..accumulator import Accumulator, blank_copy, from_bytes, merge
from ..errors import InputError
from ..inputs.arguments import leaves_of
from ..inputs.containers import take_rows
from ..kernels.arrays import ArrayLike
from .grouped import Grouped


def check_laws(
    metric: Accumulator,
    data: Mapping[str, ArrayLike] | tuple[ArrayLike, ArrayLike],
    *,
    tolerance: float = 1e-9,
) -> None:
    """Raise `AssertionError`, naming the law, unless every way of feeding the rows gives one value.

    Args:
        metric: only its settings are used.
        data: `(y_true, y_pred)`, or the keywords of `update`; at least four rows.
        tolerance: relative to the value, or absolute where that is below 1.
    """
    rows = dict(data if isinstance(data, Mapping) else zip(("y_true", "y_pred"), data, strict=True))
    n_rows = len(next(leaves_of(rows["y_true"])))
    if n_rows < 4:
        raise InputError(
            f"The data have {n_rows} rows. Pass four or more, so that they can be split."
        )
    with warnings.catch_warnings(action="ignore"):
        for law, got, wanted in _trials(blank_copy(metric), rows, n_rows):
            if not _is_close(got, wanted, tolerance):
                raise AssertionError(f"{law} gives {got!r:.300}, and not {wanted!r:.300}.")


def _trials(
    empty: Accumulator, rows: dict[str, Any], n_rows: int
) -> Iterator[tuple[str, object, object]]:
    """Yield each way of feeding the rows, the value that it gives, and the right one."""

    def fed(*parts: Mapping[str, Any]) -> Accumulator:
        filled = empty.copy()
        for part in parts:
            filled.update(**part)
        return filled

    whole = fed(rows)
    wanted = whole.compute()
    cuts = sorted({0, 1, n_rows // 3, n_rows - 2, n_rows})
    parts = [take_rows(rows, start, stop) for start, stop in pairwise(cuts)]
    yield "A second compute()", whole.compute(), wanted
    yield "Updating in batches", fed(*parts).compute(), wanted
    yield "Reversing the batches", fed(*reversed(parts)).compute(), wanted
    yield "Merging shards", merge([fed(), *map(fed, parts), fed()]).compute(), wanted
    saved = from_bytes(fed(*parts[1:]).to_bytes())
    yield "Saving and resuming", fed(parts[0]).merge(saved).compute(), wanted
    if rows.keys() & {"mask", "sample_weight", "groups"}:
        return
    is_late = np.arange(n_rows) >= cuts[2]
    yield "A mask", fed(rows | {"mask": is_late}).compute(), fed(*parts[2:]).compute()
    groups = Grouped(empty).update(**rows, groups=is_late).compute()
    yield "Grouping", groups[True], fed(*parts[2:]).compute()
    yield "Weights of 1", fed(rows | {"sample_weight": np.ones(n_rows)}).compute(), wanted


def _is_close(got: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, Mapping):
        if got.keys() != wanted.keys():
            return False
        return all(_is_close(got[key], wanted[key], tolerance) for key in got)
    if isinstance(wanted, tuple):
        return all(_is_close(*pair, tolerance) for pair in zip(got, wanted, strict=True))
    if wanted is None or np.shape(got) != np.shape(wanted):
        return got is wanted
    return bool(np.allclose(got, wanted, tolerance, tolerance, equal_nan=True))
