"""Stands in for a DataFrame, so that tests of named columns need no pandas."""

from collections.abc import Iterable
from typing import Any

import numpy as np


class Table:
    ndim = 2

    def __init__(self, values: Any, columns: Iterable[Any]) -> None:
        self._values = np.asarray(values)
        self.columns = list(columns)

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self._values

    def backwards(self) -> "Table":
        """The same table with its columns in the opposite order."""
        return Table(self._values[:, ::-1], self.columns[::-1])
