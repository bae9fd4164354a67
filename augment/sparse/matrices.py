"""The product of a dense array and a CSR matrix, and its gradients, outside a graph."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from dalliance.augment.sparse.pattern import entry_rows, is_matrix, require_csr


def _library(array: Any) -> Any:
    return importlib.import_module("cupy") if hasattr(array, "__cuda_array_interface__") else np


class _Entries:
    """The stored entries of a checked CSR matrix."""

    def __init__(self, name: str, matrix: Any):
        require_csr(name, matrix)
        if matrix.data.shape != matrix.indices.shape:
            raise ValueError(
                f"{name} has {len(matrix.data)} values for {len(matrix.indices)} indices"
            )
        self.matrix = matrix
        self.xp = _library(matrix.data)
        self.rows = entry_rows(self.xp, matrix.indices, matrix.indptr, matrix.shape)
        self.places = self.rows * matrix.shape[1]
        """Each entry's index in the flattened matrix."""
        self.places += matrix.indices.astype(np.int64, copy=False)

    def check(self, name: str, array: Any, shape: tuple[int, ...]) -> None:
        if _library(array) is not self.xp:
            raise TypeError(
                f"{name} and the CSR matrix are on different devices; use NumPy with SciPy, or "
                "CuPy with cupyx.scipy.sparse"
            )
        if array.dtype.kind not in "biufc":
            raise TypeError(f"{name} must hold numbers, not {array.dtype}")
        if shape != self.matrix.shape:
            raise ValueError(
                f"{name} has the shape {shape}, and the CSR matrix {self.matrix.shape}; they must "
                "be equal, as nothing is broadcast"
            )

    def of_dense(self, name: str, dense: Any) -> Any:
        """Return a dense array's elements at these entries. The others are never read."""
        dense = _library(dense).asarray(dense)
        self.check(name, dense, dense.shape)
        if dense.flags.c_contiguous:
            return dense.ravel().take(self.places)
        return dense[self.rows, self.matrix.indices]

    def of_sparse(self, name: str, matrix: Any) -> Any:
        """Return another CSR matrix's elements at these entries, its duplicates added up."""
        other, xp = _Entries(name, matrix), self.xp
        self.check(name, matrix.data, matrix.shape)
        places, values = other.places, matrix.data
        if len(places) == 0:
            return xp.zeros(len(self.places), values.dtype)
        if not (places[1:] > places[:-1]).all():
            places, runs = xp.unique(places, return_inverse=True)
            values = _added(xp, runs, values, len(places))
        if xp.array_equal(places, self.places):
            return values
        found = xp.minimum(xp.searchsorted(places, self.places), len(places) - 1)
        return xp.where(places[found] == self.places, values[found], values.dtype.type(0))

    def holding(self, values: Any) -> Any:
        """Return a matrix of the same class and pattern, which shares no memory with this one."""
        matrix = self.matrix
        # Neither library stores float16, and cupyx stores no integers.
        if values.dtype == np.float16 or (self.xp is not np and values.dtype.kind in "iu"):
            values = values.astype(np.promote_types(values.dtype, np.float32))
        parts = values, matrix.indices.copy(), matrix.indptr.copy()
        result = type(matrix)(parts, shape=matrix.shape)
        result.indices, result.indptr = parts[1:]  # the constructor may have narrowed int64
        return result


def _added(xp: Any, places: Any, values: Any, size: int) -> Any:
    """Return the sum of the values at each of `size` places."""
    dtype = values.dtype
    # CuPy's `add.at` takes only real floats and wide integers. Signed sums wrap like unsigned.
    if xp is not np and dtype.kind == "c":
        total = xp.zeros(size, dtype)
        total.real = _added(xp, places, values.real, size)
        total.imag = _added(xp, places, values.imag, size)
        return total
    if xp is not np and dtype.kind != "f":
        values = values.astype(np.uint64 if dtype.itemsize == 8 else np.uint32)
    total = xp.zeros(size, values.dtype)
    xp.add.at(total, places, values)
    return total.astype(dtype, copy=False)


def product(name: str, dense: Any, csr: Any) -> Any:
    """Multiply. `name` is what errors call the dense operand."""
    entries = _Entries("the sparse operand", csr)
    return entries.holding(entries.of_dense(name, dense) * csr.data)


def gradients(grad: Any, name: str, dense: Any, csr: Any) -> tuple[Any, Any]:
    """Return the gradients of the dense operand and of the CSR one."""
    entries = _Entries("the sparse operand", csr)
    factors = entries.of_dense(name, dense)
    incoming = (entries.of_sparse if is_matrix(grad) else entries.of_dense)("grad", grad)
    total = _added(entries.xp, entries.places, incoming * csr.data, csr.shape[0] * csr.shape[1])
    return total.reshape(csr.shape), entries.holding(incoming * factors)
