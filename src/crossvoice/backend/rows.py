"""Long vectors, dense or sparse, in a form that can be stored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record


class Rows(Record, frozen=True):
    """A matrix of one vector in each row: dense, or in compressed sparse row (CSR) form."""

    values: Floats
    columns: Ints | None  # of each value; None if every column has one
    starts: Ints  # [rows + 1] of each row among the values
    width: int

    @classmethod
    def dense(cls, matrix: Floats, precision: type[np.floating[Any]] = np.float32) -> "Rows":
        """The rows of a dense matrix, stored in this precision."""
        width = matrix.shape[1]
        return cls(np.asarray(matrix, precision).ravel(), None, width * np.arange(len(matrix) + 1), width)

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of all parts in order. The parts are all dense or all sparse."""
        listed = [part.columns for part in parts if part.columns is not None]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate(listed) if listed else None, starts, parts[0].width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def matrix(self) -> Any:
        """A NumPy or a SciPy sparse array, in single precision."""
        values = self.values.astype(np.float32, copy=False)
        if self.columns is None:
            return values.reshape(-1, self.width)
        from scipy.sparse import csr_array

        return csr_array((values, self.columns, self.starts), (len(self), self.width), copy=True)

    def products(self, other: "Rows") -> Floats:
        """Inner products [rows, the other's rows]."""
        products = self.matrix @ other.matrix.T
        return np.asarray(products if self.columns is None else products.toarray())
