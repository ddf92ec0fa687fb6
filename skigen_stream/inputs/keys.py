"""Keys and ids of any kind: read from a column, as JSON, and as numbers."""

import datetime as dt
import decimal
import json
import numbers
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels.arrays import ArrayLike, Ints
from .column import Column, from_objects
from .containers import to_column
from .selection import Selection


def read_keys(data: ArrayLike, selection: Selection, argument: str) -> Column:
    """The key of each kept sample."""
    if isinstance(data, list | tuple) and any(isinstance(key, tuple) for key in data):
        column = from_objects(data, (len(data),))
    else:
        column = to_column(data, argument)
    column = selection.spread(column, argument)
    nulls = [selection.take(marks) for marks in (column.null, column.masked) if marks is not None]
    null = np.logical_or.reduce(nulls)
    return Column(
        selection.take(column.values), column.names, null if nulls and null.any() else None
    )


def normalised(key: Any) -> Any:
    """The plain Python value that stands for the key in results and in saved state."""
    if isinstance(key, np.datetime64):
        key = to_column(key, "A key").objects()[0]
    elif isinstance(key, np.generic):
        key = key.item()
    if key is None or key != key:
        return None
    if isinstance(key, bool):
        return key
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, numbers.Real | decimal.Decimal):
        return int(key) if abs(key) != np.inf and key == int(key) else float(key)  # type: ignore[arg-type]
    if isinstance(key, tuple):
        return tuple(map(normalised, key))
    if isinstance(key, dt.datetime):
        zone = None if key.utcoffset() is None else dt.UTC
        plain = key.astimezone(zone) if zone else key
        return dt.datetime.combine(plain.date(), plain.time(), zone)
    if isinstance(key, dt.date):
        return dt.date(key.year, key.month, key.day)
    if type(key).__name__ in ("Interval", "Period"):  # The categories of pandas' cut and to_period.
        return str(key)
    raise InputError(
        f"{key!r:.80} ({type(key).__name__}) cannot be a key. Use numbers, strings, bools, "
        "dates, or tuples of them; for anything else, pass its text."
    )


def key_to_json(key: Any) -> Any:
    if isinstance(key, tuple):
        return list(map(key_to_json, key))
    if isinstance(key, dt.date):
        return {type(key).__name__: key.isoformat()}
    return key


def key_from_json(saved: Any) -> Any:
    if isinstance(saved, list):
        return tuple(map(key_from_json, saved))
    if isinstance(saved, dict):
        ((kind, text),) = saved.items()
        return {"date": dt.date, "datetime": dt.datetime}[kind].fromisoformat(text)
    return saved


def stable_hash(key: Any) -> int:
    """The same in every process and release. An integer is its own hash."""
    key = normalised(key)
    if isinstance(key, int) and -(2**63) <= key < 2**63:
        return key
    return int.from_bytes(digest(json.dumps(key_to_json(key)).encode()), "little", signed=True)


def digest(data: bytes) -> bytes:
    import hashlib  # Late, as it loads OpenSSL.

    return hashlib.blake2b(data, digest_size=8).digest()


def key_numbers(ids: Column) -> Ints:
    if ids.names is None and np.can_cast(ids.values.dtype, np.int64):
        return np.ascontiguousarray(ids.values, np.int64)
    distinct, codes = np.unique(ids.values, return_inverse=True)
    keys = distinct.tolist() if ids.names is None else [ids.names[i] for i in distinct]
    return np.array([stable_hash(key) for key in keys], np.int64)[codes]
