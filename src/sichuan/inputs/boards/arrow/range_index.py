"""A pandas index that counts evenly is stored as three numbers, and as no column."""

from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa


class RangeIndex(NamedTuple):
    """One that has a name, and so was a column."""

    name: str
    numbers: range

    @classmethod
    def of(cls, schema: pa.Schema, rows: int) -> Self | None:
        """A table that has been cut or joined since keeps an index that no longer fits."""
        with suppress(KeyError, TypeError, ValueError):
            (index,) = schema.pandas_metadata["index_columns"]
            name, numbers = index["name"], range(index["start"], index["stop"], index["step"])
            if isinstance(name, str) and name not in schema.names and len(numbers) == rows:
                return cls(name, numbers)
        return None

    @property
    def field(self) -> pa.Field:
        return pa.field(self.name, pa.int64())

    def added_to(self, table: pa.RecordBatch, first_row: int) -> pa.RecordBatch:
        numbers = self.numbers[first_row : first_row + len(table)]
        values = np.arange(numbers.start, numbers.stop, numbers.step)
        return table.append_column(self.field, pa.array(values, pa.int64()))
