"""Gives Python lists and empty arrays the dtype and rank of their source's other samples."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType


def is_untyped(value: Any) -> bool:
    """Whether a sample's dtype is an accident: it is a list of numbers, or has no elements."""
    if not isinstance(value, list | tuple):
        is_array = hasattr(value, "ndim") and not hasattr(value, "__cuda_array_interface__")
        return is_array and hasattr(value, "__array__") and 0 in np.asarray(value).shape
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return type(value) in (list, tuple, bool, int, float)


class SampleType:
    """What one output's samples have shown so far, or were declared to be."""

    def __init__(self, dtype: DType | None = None, ndim: int | None = None):
        self._declared = dtype
        self._dtype: DType | None = None
        self._of_arrays: DType | None = None
        self._row: tuple[int, ...] | None = (0,) * (ndim - 1) if ndim else None
        """The shape after the first axis."""

    @property
    def is_known(self) -> bool:
        return self._dtype is not None

    def learn(self, values: Iterable[Any]) -> None:
        for value in values:
            array = np.asarray(value)
            if array.size and array.dtype.kind in "biuf":
                known = array.dtype if self._dtype is None else self._dtype
                self._dtype, self._row = np.promote_types(known, array.dtype), array.shape[1:]
                self._of_arrays = array.dtype if hasattr(value, "dtype") else self._of_arrays

    def fitted(self, value: Any) -> Array:
        """Convert an untyped sample, as far as that loses nothing."""
        array = np.asarray(value)
        known = self._declared, self._of_arrays, self._dtype
        dtype = next((each for each in known if each is not None), None)
        if not array.size:
            shape = (0, *(self._row or ())) if array.shape == (0,) else array.shape
            # Every other list can be joined with integers, and labels must not become floats.
            own = array.dtype if hasattr(value, "dtype") else np.dtype(np.int64)
            return np.empty(shape, own if dtype is None else dtype)
        if dtype is None or array.dtype.kind not in "biuf":
            return array
        with np.errstate(invalid="ignore", over="ignore"):
            result = array.astype(dtype)
        return result if dtype.kind == "f" or np.array_equal(result, array) else array

    def fitted_batch(self, samples: Any) -> Any:
        """Convert the untyped samples in a list of samples. Anything else passes unchanged."""
        if not isinstance(samples, list | tuple) or not samples:
            return samples
        flags = [
            not each.size if type(each) is np.ndarray else is_untyped(each) for each in samples
        ]
        if not any(flags) and self.is_known:
            return samples
        self.learn(each for each in samples if isinstance(each, list | tuple | np.ndarray))
        return [self.fitted(x) if flag else x for x, flag in zip(samples, flags, strict=True)]
