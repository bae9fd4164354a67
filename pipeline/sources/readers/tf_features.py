"""How a user describes the features of a TensorFlow `Example`."""

import enum
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, checked_size
from dalliance.pipeline.operators.arguments import static_value
from dalliance.pipeline.operators.storable import storable


@storable("feature_type")
class FeatureType(enum.IntEnum):
    """The values are DALI's."""

    int64 = 0
    string = 1
    float32 = 2


@storable("feature")
@dataclass(frozen=True)
class Feature:
    """What `FixedLenFeature` and `VarLenFeature` return."""

    dtype: FeatureType
    shape: tuple[int, ...]
    """Of a feature of any length, the extents after the first."""
    is_fixed: bool
    default: Any = None

    def defaults(self) -> Array:
        """Return the default's bytes, or its one number, or its number for each element."""
        if self.dtype == FeatureType.string:
            return np.frombuffer(self.default or b"", np.uint8)
        return np.array([] if self.default is None else self.default, self.dtype.name)


def _checked(shape: Any, dtype: Any) -> tuple[FeatureType, tuple[int, ...]]:
    if not isinstance(dtype, int) or dtype not in list(FeatureType):
        raise TypeError(
            f"dtype must be tfrecord.int64, tfrecord.float32 or tfrecord.string, not {dtype!r}"
        )
    extents = static_value("shape", shape, tuple[int, ...])
    if min(extents, default=1) < 1:
        raise ValueError(f"a feature's extents must be at least 1, not {extents}")
    checked_size(extents)
    return FeatureType(dtype), extents


def FixedLenFeature(shape: Any, dtype: int, default_value: Any = None) -> Feature:
    """Describe a feature that has the same number of values in every record.

    Args:
        shape: The output's shape. A string is always a vector of its bytes: give `()` or `[1]`.
        dtype: `tfrecord.int64`, `tfrecord.float32` or `tfrecord.string`.
        default_value: What a record without values gives: a string, a number, or an array of
            `shape`. Without it, such a record is an error.
    """
    kind, extents = _checked(shape, dtype)
    default = default_value
    if kind == FeatureType.string:
        if math.prod(extents) > 1:
            raise ValueError(f"a string feature is one string, so its shape cannot be {extents}")
        default = default.encode() if isinstance(default, str) else default
        if not isinstance(default, bytes | None):
            raise TypeError(f"a string feature's default must be a string, not {default!r}")
    elif default is not None:
        values = np.ravel(default)
        is_number = values.dtype.kind in "biuf"
        if not is_number or (kind == FeatureType.int64 and (np.floor(values) != values).any()):
            raise TypeError(f"the default must be of the type {kind.name}, not {default!r}")
        if values.size not in (1, math.prod(extents)):
            raise ValueError(f"the default must be one number, or have the shape {extents}")
        default = tuple(values.astype(kind.name).tolist())
    return Feature(kind, extents, True, default)


def VarLenFeature(*arguments: Any) -> Feature:
    """Describe a list of numbers of any length, which is empty where a record lacks it.

    The arguments are `dtype, default_value` or `partial_shape, dtype, default_value`. The output's
    shape is `(n, *partial_shape)`. As in DALI the default is never used, and it may be left out.
    """
    has_shape = bool(arguments) and isinstance(arguments[0], list | tuple | np.ndarray)
    shape, *others = arguments if has_shape else ((), *arguments)
    if len(others) not in (1, 2):
        raise TypeError("give dtype and default_value, perhaps after partial_shape")
    kind, extents = _checked(shape, others[0])
    if kind == FeatureType.string:
        raise ValueError("a tensor cannot hold a list of strings; for one, use FixedLenFeature")
    return Feature(kind, extents, False)
