"""How an operator declares its arguments, and the checks that follow from the declaration."""

from __future__ import annotations

import dataclasses
import enum
import math
import numbers
import os
import sys
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from dalliance.kernels.batch import ELEMENT_TYPES, Array

MAX_OUTPUTS = 1024
"""The most that an argument `num_outputs` may ask for."""

Arg: TypeAlias = Annotated[Any, "per sample"]
"""A numeric argument: a number, an array, or a graph node that gives one for each sample."""

DTypeArg: TypeAlias = Annotated[Any, "dtype"]
"""`types.FLOAT` and its like, or a NumPy dtype. The operator sees a NumPy dtype, or None."""

PathArg: TypeAlias = Annotated[Any, "path"]
"""A string or path object. The operator sees a string, or None."""


@dataclass(frozen=True)
class Limits:
    min: float | None = None
    max: float | None = None
    above: float | None = None
    integer: bool = False
    finite: bool = True
    scalar: bool = False
    table: bool = False
    precise: bool = False

    def check(self, name: str, values: Array) -> None:
        """Refuse values that break the limits."""
        if values.size == 0:
            return
        low, high = values.item(values.argmin()), values.item(values.argmax())
        if self.finite and not -np.inf < low <= high < np.inf:
            raise ValueError(f"{name} must be finite, not {high if low > -np.inf else low}")
        if self.min is not None and not low >= self.min:
            raise ValueError(f"{name} must be {self._range()}, not {low}")
        if self.above is not None and not low > self.above:
            raise ValueError(f"{name} must be {self._range()}, not {low}")
        if self.max is not None and not high <= self.max:
            raise ValueError(f"{name} must be {self._range()}, not {high}")
        if self.integer and values.dtype.kind == "f" and (values != np.floor(values)).any():
            fraction = values[values != np.floor(values)].flat[0]
            raise ValueError(f"{name} must be a whole number, not {fraction}")

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest float that is allowed."""
        most = sys.float_info.max if self.finite else math.inf
        above = None if self.above is None else math.nextafter(self.above, math.inf)
        low = max(each for each in (-most, self.min, above) if each is not None)
        return low, most if self.max is None else self.max

    def check_shape(self, name: str, shape: tuple[Any, ...]) -> None:
        if self.scalar and any(extent != 1 for extent in shape):
            problem = f"{name} must be one number for each sample, not of shape {shape}"
            if shape == (2,):
                problem += "; to draw it from a range, give fn.random.uniform(range=(low, high))"
            raise ValueError(problem)

    def _range(self) -> str:
        bounds = [("at least", self.min), ("above", self.above), ("at most", self.max)]
        return " and ".join(f"{word} {bound:.15g}" for word, bound in bounds if bound is not None)


def arg(
    default: Any = dataclasses.MISSING,
    *,
    min: float | None = None,
    max: float | None = None,
    above: float | None = None,
    integer: bool = False,
    finite: bool = True,
    scalar: bool = False,
    table: bool = False,
    precise: bool = False,
) -> Any:
    """Declare an argument's default and limits. Without a default it is required.

    Args:
        min, max: Inclusive bounds on every value.
        above: An exclusive lower bound.
        integer: Only whole numbers.
        finite: Refuse NaN and infinity.
        scalar: One number for each sample, so not one for each channel or element.
        table: A pointwise operator indexes the values itself; they are not broadcast.
        precise: A pointwise operator sees float64 whatever it computes in, as probabilities need.
    """
    limits = Limits(min, max, above, integer, finite, scalar, table, precise)
    return dataclasses.field(default=default, metadata={"limits": limits})


def numeric_constant(name: str, value: Any, limits: Limits) -> Array:
    """Return a checked, private copy of a constant `Arg`."""
    try:
        array = np.array(value)
    except ValueError:
        raise ValueError(f"the rows of {name} must have one length") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a number, an array or a graph node, not {value!r}")
    limits.check_shape(name, array.shape)
    limits.check(name, array)
    return array


def checked_count(name: str, value: Any, least: int) -> Any:
    """Return an integer of at least `least`, or None."""
    value = static_value(name, value, int | None)
    if value is not None and value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return value


def as_dtype(name: str, value: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(value)
    except TypeError:
        raise TypeError(f"{name} must be a type such as types.FLOAT, not {value!r}") from None
    if dtype not in ELEMENT_TYPES:
        raise TypeError(f"{name} must be a boolean, integer or float type, not {dtype}")
    return dtype


def static_value(name: str, value: Any, annotation: Any) -> Any:
    """Check and convert an argument that is the same for all samples, by its annotation."""
    origin, options = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        others = [option for option in options if option is not types.NoneType]
        if value is None and len(others) < len(options):
            return None
        return static_value(name, value, others[0]) if len(others) == 1 else value
    if annotation == DTypeArg:
        return value if value is None else as_dtype(name, value)
    if annotation == PathArg:
        if not isinstance(value, str | bytes | os.PathLike | None):
            shown = f"a {type(value).__name__}" if "://" in repr(value) else repr(value)
            raise TypeError(f"{name} must be a path, not {shown}")  # a URL may hold a credential
        return value if value is None else os.path.expanduser(os.fsdecode(value))
    if origin is Literal:
        if not isinstance(value, type(options[0])) or value not in options:
            raise ValueError(
                f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}"
            )
        return value
    if origin is tuple:
        items = value if isinstance(value, Sequence | np.ndarray) else [value]
        items = [value] if isinstance(value, str) else items
        if options[-1] is not Ellipsis and len(items) != len(options):
            raise ValueError(f"{name} must have {len(options)} values, not {len(items)}")
        if typing.get_origin(options[0]) is tuple and any(map(np.isscalar, items)):
            raise ValueError(f"{name} must be a list of tuples, such as [(0, 1)], not {value!r}")
        return tuple(static_value(name, item, options[0]) for item in items)
    if annotation in _SCALARS:
        _require(name, value, *_SCALARS[annotation])
        if isinstance(value, int) and abs(value) > sys.float_info.max:
            raise ValueError(f"{name} must be finite as a float, not {value}")
        return annotation(value)
    if isinstance(annotation, enum.EnumMeta):
        _require(name, value, (annotation,), f"a member of types.{annotation.__name__}")
    return value


_SCALARS: dict[Any, tuple[tuple[type, ...], str]] = {
    bool: ((numbers.Real, np.bool_), "True or False"),
    int: ((numbers.Integral,), "an integer"),
    float: ((numbers.Real,), "a number"),
    str: ((str,), "a string"),
}


def _require(name: str, value: Any, kinds: tuple[type, ...], description: str) -> None:
    if not isinstance(value, kinds):
        raise TypeError(f"{name} must be {description}, not {value!r}")
