# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Sums, extremes and averages along axes of each sample."""

from typing import Any, TypedDict, Unpack
from dalliance._typing import BoolLike, Data, Device, DTypeLike, IntLike, Nodes, OneOrSeveral

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

def max(x: Data, /, *, axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
    keep_dims: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the largest element. NaN is skipped, and no elements give the type's smallest value.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
    """

def mean(x: Data, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give the mean. That of no elements is NaN.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        dtype: The output's type. By default float32, or float64 for float64.
    """

def mean_square(x: Data, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give the mean of the squares.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        dtype: The output's type. By default float32, or float64 for float64.
    """

def min(x: Data, /, *, axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
    keep_dims: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the smallest element. NaN is skipped, and no elements give the type's largest value.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
    """

def rms(x: Data, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give the root of the mean of the squares.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        dtype: The output's type. By default float32, or float64 for float64.
    """

def std_dev(x: Nodes, mean: Any, /, *, ddof: IntLike | None = 0, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Give the standard deviation about the second input, as `variance` takes it.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        ddof: Divide by this much less than the number of elements.
    """

def sum(x: Data, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Add elements up, in 64 bits.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        dtype: The output's type. By default int64 or uint64 for integers, and float32 for floats
            other than float64.
    """

def variance(x: Nodes, mean: Any, /, *, ddof: IntLike | None = 0, axes: OneOrSeveral[IntLike] | None = None,
    axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Give the variance about the second input: the mean over the same axes, or one number.

    Args:
        axes: The axes to reduce, by number. By default all.
        axis_names: The same, by name.
        keep_dims: Leave the reduced axes in place, with extent 1.
        ddof: Divide by this much less than the number of elements.
    """
