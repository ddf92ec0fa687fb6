"""Small batches wait here, unread, so that they share the fixed cost of one reading.

A queue is for one form of batch, and takes only values within the ranges that the readers call
safe. So no batch that waits can be refused when its turn comes.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..inputs.batch import ARGUMENTS, Batch, EachUpdate
from ..inputs.containers import headers_of, in_whole_words, is_short_text, plain_array, shape_of
from ..inputs.parts import arrays_in
from ..inputs.ranges import Range
from ..kernels.arrays import Array
from ..kernels.checks import COPIED_TYPES, copy_floats, copy_ints
from ..kernels.key_table import KeyTable

MAX_ROWS = 2**15
MAX_VALUES = 2**17
# A batch that would fill more than an eighth of a queue is not small.
MAX_BATCH_ROWS, MAX_BATCH_VALUES = MAX_ROWS // 8, MAX_VALUES // 8

# For each argument: None, `int` for a single step, a row's type, shape and headers, or a dict.
Form: TypeAlias = tuple[Any, ...]

_ARRAY = np.ndarray
_WIDE = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_, "O": object}


class Queue:
    def __init__(self, form: Form, batch: Batch, ranges: Sequence[tuple[Any, Range]]) -> None:
        """For batches like this one. Each range is paired with the array that it is for."""
        self.n_rows = min(MAX_ROWS, MAX_VALUES // _width(form))
        self.limit = self.n_rows  # Rows that it may hold for now.
        self.ends = [0]  # Appending to this is the one step that takes a batch in.
        self._form, self._n_arguments = form, len(ARGUMENTS) if any(form[2:]) else 2
        self._is_pair = self._n_arguments == 2 and all(type(own) is tuple for own in form[:2])
        self._buffers: list[Array] = []
        self._lanes: list[tuple[Any, ...]] = []  # Plain tuples, which unpack quickest.
        for given in arrays_in({name: getattr(batch, name) for name in ARGUMENTS}):
            dtype, row, headers = _form(given)
            self._buffers.append(
                buffer := np.empty((self.n_rows, *row), _WIDE.get(dtype.kind, dtype))
            )
            safe = {own: 0 for array, own in ranges if array is given}
            self._lanes.append(
                (dtype, row, headers, buffer.reshape(-1), *_copier(dtype, row, safe))
            )

    def take(self, arguments: Sequence[Any]) -> bool:
        """Take the batch if it is of our form, is safe and has room. Say whether it was taken."""
        if len(arguments) != self._n_arguments:
            return False
        if not self._is_pair and not (arguments := self._flattened(arguments)):
            return False
        start, size, at = self.ends[-1], 0, 0
        for dtype, row, headers, buffer, copier, lowest, highest, exempt in self._lanes:
            given, at = arguments[at], at + 1
            if type(given) is not _ARRAY or given.dtype is not dtype or not given.ndim:
                given = _as_lane_of(dtype, given) if headers_of(given) == headers else None
                if given is None:
                    return False
            if not size:
                size = len(given)
                if not 0 < size <= MAX_BATCH_ROWS or start + size > self.limit:
                    return False
            if given.shape != (size, *row) if row else given.ndim != 1 or len(given) != size:
                return False
            first = start * (given.size // size) if row else start
            if not copier.run(given.ravel(), buffer, first, lowest, highest, exempt):
                return False
        self.ends.append(start + size)
        return True

    def _flattened(self, arguments: Sequence[Any]) -> list[Any]:
        """An array for each lane; none if the batch is of another form."""
        arrays: list[Any] = []
        for form, given in zip(self._form, arguments, strict=False):
            if type(form) is dict:
                if type(given) is not dict or given.keys() != form.keys():
                    return []
                arrays += map(given.get, form)
            elif form is int:
                truth = plain_array(arrays[0], MAX_BATCH_ROWS)
                if type(given) is not int or abs(given) >= 2**63 or truth is None:
                    return []
                arrays.append(np.full(len(truth), given, np.int64))
            elif form is not None:
                arrays.append(given)
            elif given is not None:
                return []
        return arrays

    def joined(self, first: int = 0) -> Batch:
        """The batches that wait, from the `first` on, as one."""
        ends = self.ends if first == 0 else self.ends[first - 1 :]
        arrays = iter([buffer[ends[0] : ends[-1]] for buffer in self._buffers])
        joined: list[Any] = []
        for form in self._form[: self._n_arguments]:
            if type(form) is dict:
                joined.append(dict(zip(form, arrays, strict=False)))
            elif form is int:
                joined.append(EachUpdate(next(arrays)[np.subtract(ends[:-1], ends[0])]))
            else:
                joined.append(form and next(arrays))
        batch = Batch(*joined)
        batch.update_ends = [end - ends[0] for end in ends[1:]]
        return batch


def _is_short_text(given: Any) -> bool:
    return type(given) is _ARRAY and given.ndim > 0 and is_short_text(given.dtype)


def _as_lane_of(dtype: np.dtype[Any], given: Any) -> Any:
    """None unless it can be held without loss, and read as that lane is."""
    if dtype.kind == "U":
        return given if _is_short_text(given) and given.itemsize <= dtype.itemsize else None
    array = None if given is None else plain_array(given, MAX_BATCH_ROWS)
    return array if array is not None and array.dtype == dtype else None


class _TextCopier:
    """For fixed-width text. It tests a word once, and from then on knows it by its bytes."""

    def __init__(self, dtype: np.dtype[Any], ranges: Iterable[Range]) -> None:
        self._ranges, self._safe = list(ranges), KeyTable(dtype.itemsize // 8)

    def run(self, values: Array, target: Array, start: int, *bounds: Any) -> bool:
        copy = target[start : start + len(values)]
        copy[...] = values
        if not self._ranges:
            return True
        words = copy.view(np.int64).reshape(len(copy), -1)
        ids, n_unknown = self._safe.find(words)
        if n_unknown:
            if not all(own.passes_tests(copy[ids < 0].astype(object)) for own in self._ranges):
                return False
            if self._safe.size > MAX_ROWS:  # Ids, which would pile up for ever.
                self._safe = KeyTable(words.shape[1])
            self._safe.number(words)
        return True


class _Copier(NamedTuple):
    """Stands in for a copying kernel, where there is none for the type or more to be tested."""

    kernel: Any
    row: tuple[int, ...]
    tests: list[Any]

    def run(self, values: Array, target: Array, start: int, *bounds: Any) -> bool:
        copy = target[start : start + len(values)]
        copy[...] = values
        if self.kernel and not self.kernel.run(copy, target, start, *bounds):
            return False
        return not self.tests or all(test(copy.reshape(-1, *self.row)) for test in self.tests)


def _copier(dtype: Any, row: tuple[int, ...], ranges: Iterable[Range]) -> tuple[Any, ...]:
    """What copies values of this type and checks them, and the bounds that it is to be given."""
    if (kind := dtype.kind) == "U":
        return _TextCopier(dtype, ranges), 0, 0, 0
    bounds: list[Any] = []
    tests: list[Any] = []
    for own in ranges:
        if kind == "b" or (kind == "f" and own.is_whole):
            tests += [] if kind == "b" and own.holds_all(np.arange(2.0)) else [own.holds_all]
        else:
            bounds.append(None if kind == "O" else own.bounds(as_ints=kind != "f"))
            tests += [own.passes_tests] if own.test or kind == "O" else []
    if not (bounds := list(filter(None, bounds))):
        return _Copier(None, row, tests), 0, 0, 0
    lowest, highest = max(own[0] for own in bounds), min(own[1] for own in bounds)
    spared = [e for *_, e in bounds if all(a <= e <= b or e == own for a, b, own in bounds)]
    exempt = max(spared, key=lambda e: not lowest <= e <= highest, default=None)
    if exempt is None:  # One that lets nothing more through, as the kernel must have one.
        exempt, tests = lowest, tests if lowest <= highest else [lambda rows: False]
    kernel = copy_floats if kind == "f" else copy_ints
    is_enough = dtype in COPIED_TYPES and not tests
    return kernel if is_enough else _Copier(kernel, row, tests), lowest, highest, exempt


def form_of(batch: Batch) -> Form | None:
    """None unless the batch is small, and made of plain arrays."""
    forms: list[Any] = []
    for argument in ARGUMENTS:
        given = getattr(batch, argument)
        if given is None or (argument == "step" and type(given) is int):
            forms.append(None if given is None else int)
        elif (own := _form(given)) is not None:
            forms.append(own)
        else:
            return None
    n_rows, form = shape_of(next(arrays_in(batch.y_true), ()), "y_true")[0], tuple(forms)
    return form if 0 < n_rows * _width(form) <= MAX_BATCH_VALUES else None


def _form(given: Any) -> Any:
    if type(given) is dict:
        forms = {name: _form(own) for name, own in given.items()}
        return forms if all(type(own) is tuple for own in forms.values()) else None
    if _is_short_text(given) and len(given) <= MAX_BATCH_ROWS:
        return in_whole_words(given.dtype), given.shape[1:], ()
    array = plain_array(given, MAX_BATCH_ROWS)
    if array is None or array.dtype == np.uint64 or array.itemsize > 8:
        return None
    return array.dtype, array.shape[1:], headers_of(given)


def _width(form: Any) -> int:
    """Values a row."""
    if form is None or form is int:
        return 0
    if type(form) is dict:
        return sum(map(_width, form.values()))
    return math.prod(form[1]) if isinstance(form[0], np.dtype) else sum(map(_width, form))
