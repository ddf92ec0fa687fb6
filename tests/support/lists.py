"""A list a row, in each library's container."""

import numpy as np
import pytest

from support.data import ragged

LIST_COLUMNS = {
    "lists": list,
    "arrays": lambda rows: ragged([np.array(row) for row in rows]),
    "pandas": lambda rows: pytest.importorskip("pandas").Series(rows),
    "polars": lambda rows: pytest.importorskip("polars").Series(rows),
    "arrow": lambda rows: pytest.importorskip("pyarrow").array(rows),
}
