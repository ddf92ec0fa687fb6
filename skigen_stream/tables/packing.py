"""Packs many columns of one type into a column of lists, for the temporary files of a join.

Parquet's writer and readers hold a description of each column of each row group in memory. With
a thousand columns, that would grow by about a gigabyte for every million rows.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

_MIN_COLUMNS_TO_PACK = 16


class Packing:
    """Which of a table's columns go into each packed column."""

    def __init__(self, types: Sequence[pa.DataType], packs: bool = True) -> None:
        """Unless it `packs`, every column stays by itself, in its place."""
        self.groups: list[list[int]] = []
        if not packs:
            self.groups = [[position] for position in range(len(types))]
            return
        positions_by_type: dict[pa.DataType, list[int]] = {}
        for position, data_type in enumerate(types):
            positions_by_type.setdefault(data_type, []).append(position)
        for positions in positions_by_type.values():
            if len(positions) >= _MIN_COLUMNS_TO_PACK:
                self.groups.append(positions)
            else:
                self.groups += [[position] for position in positions]

    def pack(self, columns: Sequence[pa.Array]) -> list[pa.Array]:
        """Return a column for each group."""
        packed = []
        for group in self.groups:
            if len(group) == 1:
                packed.append(columns[group[0]])
                continue
            by_column = pa.concat_arrays([columns[position] for position in group])
            offsets = np.arange(0, len(by_column) + 1, len(group), dtype=np.int32)
            packed.append(pa.ListArray.from_arrays(offsets, _transposed(by_column, len(group))))
        return packed

    def unpack(self, packed: Sequence[pa.Array]) -> list[pa.Array]:
        """Return the columns that were packed, in their first order."""
        columns = {}
        for group, column in zip(self.groups, packed, strict=True):
            n_rows = len(column)
            by_column = column if len(group) == 1 else _transposed(column.flatten(), n_rows)
            for index, position in enumerate(group):
                columns[position] = by_column.slice(index * n_rows, n_rows)
        return [columns[position] for position in sorted(columns)]


def _transposed(values: pa.Array, n_rows: int) -> pa.Array:
    """Take the values as a matrix of so many rows, and return them column by column."""
    return values.take(np.arange(len(values)).reshape(n_rows, -1).T.ravel())
