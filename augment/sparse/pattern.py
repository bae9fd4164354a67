"""Checks the index arrays of CSR matrices. The same code serves NumPy and CuPy arrays."""

from typing import Any, NoReturn

import numpy as np


def is_matrix(value: Any) -> bool:
    """Whether a value is one of SciPy's or CuPy's sparse matrices. Neither is imported."""
    return hasattr(value, "tocsr")


def require_csr(name: str, matrix: Any) -> None:
    if matrix.format != "csr":
        raise TypeError(f"{name} is in {matrix.format.upper()} format; convert it with .tocsr()")
    if len(matrix.shape) != 2:
        raise ValueError(f"{name} must have two axes, not the shape {matrix.shape}")


def refuse(*_: Any) -> NoReturn:
    raise TypeError(
        "a sparse operand can only be multiplied: dividing by it would divide by the zeros that "
        "it leaves out, and other operations fill them in. To divide it by a dense x, multiply it "
        "by 1 / x; otherwise make it dense first"
    )


def entry_rows(xp: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Any:
    """Check a matrix's pattern, and return the int64 row of each stored entry."""
    rows, columns = shape
    if indices.dtype.kind not in "iu" or indptr.dtype.kind not in "iu":
        raise TypeError(
            f"indices and indptr must be integers, not {indices.dtype} and {indptr.dtype}"
        )
    if indices.ndim != 1 or indptr.shape != (rows + 1,):
        raise ValueError(
            f"a matrix of {rows} rows needs a vector of indices and {rows + 1} values in indptr, "
            f"but their shapes are {indices.shape} and {indptr.shape}"
        )
    indptr = indptr.astype(np.int64)
    counts = indptr[1:] - indptr[:-1]
    if int(indptr[0]) != 0 or int(indptr[-1]) != len(indices) or (counts < 0).any():
        raise ValueError(f"indptr must rise from 0 to the number of entries, {len(indices)}")
    for column in (int(indices.min()), int(indices.max())) if len(indices) else ():
        if not 0 <= column < columns:
            raise ValueError(f"the column index {column} is out of range for {columns} columns")
    if xp is np:
        return np.repeat(np.arange(rows, dtype=np.int64), counts)
    return xp.searchsorted(indptr, xp.arange(len(indices), dtype=np.int64), side="right") - 1
