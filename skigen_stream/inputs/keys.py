"""Keys and ids of any kind: in their plain form, as JSON, and as numbers."""

import datetime as dt
import decimal
import json
import math
import numbers
from typing import TypeAlias

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Ints
from .column import Column
from .containers import to_column

Key: TypeAlias = "bool | int | float | str | dt.date | tuple[Key, ...] | None"
JsonKey: TypeAlias = "bool | int | float | str | list[JsonKey] | dict[str, str] | None"

MAX_STEP = 2**63 - 1


def normalised(key: object) -> Key:
    """Return the plain Python value that stands for the key in results and in saved state."""
    if isinstance(key, np.datetime64):
        key = to_column(key, "A key").objects()[0]
    elif isinstance(key, np.generic):
        key = key.item()
    if key is None or key != key:
        return None
    if isinstance(key, bool):
        return key
    if isinstance(key, str):
        return str.__str__(key)  # Without any subclass, such as an enum.
    if isinstance(key, numbers.Real | decimal.Decimal):
        is_whole = key not in (math.inf, -math.inf) and key == math.floor(key)
        return int(math.floor(key)) if is_whole else float(key)  # noqa: RUF046
    if isinstance(key, tuple):
        return tuple(map(normalised, key))
    if isinstance(key, dt.datetime):
        zone = None if key.utcoffset() is None else dt.UTC
        time = key.astimezone(zone) if zone else key
        return dt.datetime.combine(time.date(), time.time(), zone)
    if isinstance(key, dt.date):
        return dt.date(key.year, key.month, key.day)
    if type(key).__name__ in ("Interval", "Period"):  # The categories of pandas' cut and to_period.
        return str(key)
    if any(base.__name__ == "UUID" for base in type(key).__mro__):  # Importing uuid is slow.
        return str(key)
    raise InputError(
        f"{key!r:.80} ({type(key).__name__}) cannot be a key. Use numbers, strings, bools, "
        "dates, UUIDs, or tuples of them; for anything else, pass its text."
    )


def key_to_json(key: Key) -> JsonKey:
    if isinstance(key, tuple):
        return list(map(key_to_json, key))
    if isinstance(key, dt.date):
        return {type(key).__name__: key.isoformat()}
    return key


def key_from_json(saved: JsonKey) -> Key:
    if isinstance(saved, list):
        return tuple(map(key_from_json, saved))
    if isinstance(saved, dict):
        ((type_name, text),) = saved.items()
        date_class = {"date": dt.date, "datetime": dt.datetime}[type_name]
        return date_class.fromisoformat(text)
    return saved


def stable_hash(key: object) -> int:
    """Return a hash that is the same in every process and release. An integer is its own hash."""
    plain = normalised(key)
    if isinstance(plain, int) and -(2**63) <= plain < 2**63:
        return plain
    return int.from_bytes(digest(json.dumps(key_to_json(plain)).encode()), "little", signed=True)


def digest(data: bytes) -> bytes:
    """Return a hash of eight bytes."""
    import hashlib  # Late, as it loads OpenSSL.

    return hashlib.blake2b(data, digest_size=8).digest()


def key_numbers(ids: Column) -> Ints:
    """Return the `stable_hash` of each id in a vector."""
    if ids.names is None and np.can_cast(ids.values.dtype, np.int64):
        return np.ascontiguousarray(ids.values, np.int64)
    distinct, codes = np.unique(ids.values, return_inverse=True)
    keys = distinct.tolist() if ids.names is None else [ids.names[code] for code in distinct]
    return np.array([stable_hash(key) for key in keys], np.int64)[codes]
