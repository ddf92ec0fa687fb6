"""The one place where a user's container becomes a typed column.

What an argument becomes follows from its name and from the metrics' readers, which hold their
input settings. Converting never refuses a batch: what cannot be read becomes `Unreadable`, and is
refused by whoever asks for it.
"""

import datetime as dt
import enum
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import TypeAlias

import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import ArrayLike
from .arguments import ARGUMENTS, Columns, Converted, SplitTable
from .column import TypedColumn, from_objects
from .containers import (
    CONVERSION_ERRORS,
    headers_of,
    is_sliceable,
    length_of,
    library_of,
    read_container,
    shape_of,
    tensor_values,
    unreadable,
)
from .id_lists import read_id_lists
from .keys import MAX_STEP, normalised
from .pending_columns import DeviceColumn, LargeColumn, Unreadable
from .ragged import read_lists
from .records import read_records
from .text import read_objects, read_text
from .times import from_datetime64, read_instant, read_times, read_typed_times

# Kinds of device on which tensors stay, to be reduced there. Others lack float64, or are the host.
REDUCING_DEVICES = {"cuda"}

# Up to this many rows, labels and keys that are strings stay `Text`, so that they can be queued.
MAX_SHORT_ROWS = 4096

# A container with more values than this is converted block by block.
MAX_VALUES_AT_ONCE = 2**18

_KEY_ARGUMENTS = "groups", "units", "per"
_ARRAY = np.ndarray
_Reading: TypeAlias = Callable[[ArrayLike], TypedColumn]


class ColumnType(enum.IntEnum):
    """What a reader takes. Where readers share an argument, it gets the last of their types.

    That serves them all, but for rows that mix lists with single values, and dicts of ids beside
    `RECORDS`. Those may be refused.
    """

    NUMBERS = 0  # Or labels, in a rectangular array.
    TEXT = 1
    TEXT_OR_LISTS = 2  # A string in each row, or a list of strings.
    LISTS = 3
    IDS = 4  # Rows may also be sets or dicts, or single values among lists.
    RECORDS = 5  # A dict in each row, with the same few keys.


class Converter:
    """Converts the arguments of one accumulator's updates."""

    def __init__(
        self,
        wanted_types: Iterable[Mapping[str, ColumnType]],
        part_names: Mapping[str, Collection[frozenset[str]]],
        steps_are_times: bool,
    ) -> None:
        """
        Args:
            wanted_types: for each reader, the arguments that it takes as more than numbers.
            part_names: for each argument, the names by which it may be split: the heads (tasks)
                of each `MultiTask`, and the models of each `Comparison`.
            steps_are_times: whether its windows are of time, and not of numbered steps.
        """
        column_types = dict.fromkeys(ARGUMENTS, ColumnType.NUMBERS)
        for wanted in wanted_types:
            for argument, column_type in wanted.items():
                column_types[argument] = max(column_types[argument], column_type)
        self._readings = {name: _READINGS[column_types[name]] for name in ARGUMENTS}
        self._readings.update(
            dict.fromkeys(_KEY_ARGUMENTS, partial(_whole_or_by_block, _read_keys))
        )
        self._readings["step"] = partial(_whole_or_by_block, _read_numbered_steps)
        self._part_names, self._steps_are_times = part_names, steps_are_times
        self.has_seen_only_arrays = True  # Of numbers, which need no converting.
        # Set for an argument that was last a tensor whose memory NumPy can share. Asking each small
        # tensor what it is would take half as long again as converting it.
        self._plain_tensor_class: dict[str, object] = dict.fromkeys(ARGUMENTS)

    def convert(self, arguments: dict[str, ArrayLike]) -> Columns:
        """Replace each argument in the dict with its typed column, and return the dict."""
        for name in arguments:
            data: ArrayLike = arguments[name]
            if type(data) is self._plain_tensor_class[name]:
                try:
                    data = arguments[name] = data.numpy()
                except CONVERSION_ERRORS:  # This one is not plain after all.
                    self._plain_tensor_class[name] = None
            if type(data) is not _ARRAY or data.dtype.kind not in "fiub" or not data.ndim:
                arguments[name] = self.convert_one(name, data)
        return arguments

    def convert_one(self, name: str, data: ArrayLike, may_stay_on_device: bool = True) -> Converted:
        """Convert one argument, or one entry of an argument that is a dict."""
        self.has_seen_only_arrays = False
        try:
            if self._steps_are_times and name == "step":
                return _read_steps_of_time(data)
            if library_of(data) == "torch":
                if may_stay_on_device and _stays_on_device(data):
                    return DeviceColumn(data)
                is_shared = data.is_cpu and (data.itemsize >= 4 or not data.is_floating_point())
                if is_shared and may_stay_on_device and not data.requires_grad:
                    self._plain_tensor_class[name] = type(data)
                if is_shared or data.numel() <= MAX_VALUES_AT_ONCE:
                    data = tensor_values(data)
            if type(data) is _ARRAY and data.dtype.kind in "fiub":
                if data.ndim:
                    return data
                if name != "step":
                    return data.reshape(1)
            return self._convert_container(name, data)
        except CONVERSION_ERRORS as error:
            return _failed_conversion(data, error)

    def _convert_container(self, name: str, data: ArrayLike) -> Converted:
        """Convert anything but a plain array of numbers."""
        if data is None:
            return None
        if isinstance(data, Mapping):
            return {key: self.convert_one(name, part) for key, part in data.items()}
        if name == "step" and not is_sliceable(data):
            return _read_single_step(data)
        if headers := headers_of(data):
            if name == "groups":
                return self._convert_each_column(name, data, headers)
            if self._is_split_by_header(name, headers):
                return SplitTable(self._convert_each_column(name, data, headers))
        return self._readings[name](data)

    def _convert_each_column(
        self, name: str, table: ArrayLike, headers: tuple[ArrayLike, ...]
    ) -> Columns:
        if len(set(headers)) < len(headers):
            raise ValueError(f"its columns {list(headers)} are not all named differently")
        return {header: self.convert_one(name, table[header]) for header in headers}

    def _is_split_by_header(self, name: str, headers: tuple[object, ...]) -> bool:
        """Return whether a table's columns are all heads or models, or include all of those."""
        return any(
            names.issuperset(headers) or names.issubset(headers)
            for names in self._part_names.get(name, ())
        )


def _stays_on_device(tensor: ArrayLike) -> bool:
    kind = "cpu" if tensor.is_cpu else tensor.device.type  # The first is far quicker to ask.
    return kind in REDUCING_DEVICES and not tensor.is_complex()


def _whole_or_by_block(reading: _Reading, data: ArrayLike) -> TypedColumn:
    """Convert the data now, or if they are large, leave each block until it is needed."""
    if _may_be_large(data):  # Finding the shape costs more than reading a short container.
        shape = shape_of(data, "")
        if math.prod(shape) > MAX_VALUES_AT_ONCE:
            return LargeColumn(data, shape, partial(_read_block, reading))
    return reading(data)


def _may_be_large(data: ArrayLike) -> bool:
    if not is_sliceable(data):
        return False
    shape = getattr(data, "shape", ())
    return length_of(data) > MAX_SHORT_ROWS or math.prod(shape) > MAX_VALUES_AT_ONCE


def _read_block(reading: _Reading, data: ArrayLike) -> TypedColumn:
    try:
        return reading(data)
    except CONVERSION_ERRORS as error:
        return _failed_conversion(data, error)


def _failed_conversion(data: ArrayLike, error: Exception) -> Unreadable:
    # `shape_of` has already worded its error, but without the argument's name.
    reason = str((isinstance(error, InputError) and error.__cause__) or error)
    return Unreadable(partial(unreadable, container=type(data).__name__, reason=reason))


def _read_numbers_or_labels(data: ArrayLike) -> TypedColumn:
    return read_text(data, MAX_SHORT_ROWS) or read_container(data)


def _read_text(data: ArrayLike) -> TypedColumn:
    if isinstance(data, str):
        return Unreadable(_bare_string)
    return read_text(data, math.inf) or read_container(data)


def _read_text_or_lists(data: ArrayLike) -> TypedColumn:
    # Objects are kept as they are, so even many of them need no converting by block.
    return read_objects(data) or _whole_or_by_block(_read_lists_or_text, data)


def _read_lists_or_text(data: ArrayLike) -> TypedColumn:
    return read_lists(data) or _read_text(data)


def _read_lists(data: ArrayLike) -> TypedColumn:
    return read_lists(data) or _whole_or_by_block(_read_text, data)


def _read_ids(data: ArrayLike) -> TypedColumn:
    return read_id_lists(data) or _read_lists(data)


def _read_records(data: ArrayLike) -> TypedColumn:
    return read_records(data) or _read_lists(data)


def _read_keys(data: ArrayLike) -> TypedColumn:
    """Read keys or ids. In a list, a tuple is one key, and not a row of them."""
    if isinstance(data, list | tuple):
        item_classes = set(map(type, data))
        if any(issubclass(item_class, tuple) for item_class in item_classes):
            return from_objects(data, (len(data),))
    return _read_numbers_or_labels(data)


def _read_single_step(data: ArrayLike) -> int | Unreadable:
    step = data if type(data) is int else read_container(data).objects()[0]
    if isinstance(step, float):
        step = normalised(step)
    if type(step) is int and abs(step) <= MAX_STEP:
        return step
    return _not_whole_steps(f"step is {data!r:.80}.")


def _read_numbered_steps(data: ArrayLike) -> TypedColumn:
    if read_typed_times(data) is not None:
        return _not_whole_steps("step has times, and this window counts steps.")
    return _read_keys(data)


def _not_whole_steps(problem: str) -> Unreadable:
    return Unreadable(lambda argument: InputError(problem, Remedy.WHOLE_STEPS))


def _read_steps_of_time(data: ArrayLike) -> Converted:
    if type(data) is _ARRAY and data.dtype.kind == "M" and data.ndim:
        return from_datetime64(data)
    if isinstance(data, dt.date) or not is_sliceable(data):
        return read_instant(data)
    if length_of(data) <= MAX_VALUES_AT_ONCE:
        return read_times(data)
    return _whole_or_by_block(read_times, data)


def _bare_string(argument: str) -> InputError:
    return InputError(
        f"{argument} is one string. Pass a list, with an entry for each row, even for one row."
    )


_READINGS: dict[ColumnType, _Reading] = {
    ColumnType.NUMBERS: partial(_whole_or_by_block, _read_numbers_or_labels),
    ColumnType.TEXT: partial(_whole_or_by_block, _read_text),
    ColumnType.TEXT_OR_LISTS: _read_text_or_lists,
    ColumnType.LISTS: _read_lists,
    ColumnType.IDS: _read_ids,
    ColumnType.RECORDS: _read_records,
}
