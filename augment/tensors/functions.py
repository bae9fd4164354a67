"""What each of Python's operators and each function of `math` computes, by DALI's type rules."""

import operator
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from dalliance.kernels import elementary
from dalliance.kernels.elementary.floats import fmod, reals
from dalliance.kernels.expr import (
    BOOL,
    I32,
    U64,
    Expr,
    cast,
    copysign,
    floor,
    maximum,
    minimum,
    promote,
    sqrt,
    unify,
    where,
)

Function: TypeAlias = Callable[..., Expr]


def _numeric(function: Function) -> Function:
    def checked(*operands: Expr) -> Expr:
        if all(each.dtype == BOOL for each in operands):
            raise TypeError(
                "booleans cannot be added, subtracted, negated, divided or raised to a power; "
                "use |, &, ^ and ~, or fn.cast one of them to a number"
            )
        return function(*operands)

    return checked


def _multiply(x: Expr, y: Expr) -> Expr:
    return x & y if x.dtype == y.dtype == BOOL else x * y


def _divide(x: Expr, y: Expr) -> Expr:
    """DALI's `//`: C's division, which leaves floats unrounded."""
    x, y = unify(x, y)
    return x / y if x.dtype.kind == "f" else x // y


def _remainder(x: Expr, y: Expr) -> Expr:
    x, y = unify(x, y)
    return fmod(x, y) if x.dtype.kind == "f" else where(y == 0, y, x % y)


def _invert(x: Expr) -> Expr:
    if x.dtype.kind == "f":
        raise TypeError(f"~ takes integers or booleans, not {x.dtype}")
    return ~x


def _shift(function: Function) -> Function:
    def shifted(x: Expr, count: Expr) -> Expr:
        dtype = promote(x.dtype, count.dtype)
        if dtype.kind == "f":
            raise TypeError(f"<< and >> take integers, not {dtype}")
        return cast(function(cast(x, I32 if dtype.itemsize < 4 else dtype), count), dtype)

    return shifted


def _comparison(function: Function) -> Function:
    def compared(x: Expr, y: Expr) -> Expr:
        if U64 not in (x.dtype, y.dtype) or "i" not in (x.dtype.kind, y.dtype.kind):
            return function(x, y)
        # No integer type holds both, but a negative value is below every unsigned one.
        signs = [cast(each >= 0, I32) for each in (x, y)]
        return where(signs[0] == signs[1], function(cast(x, U64), cast(y, U64)), function(*signs))

    return compared


def _clamp(value: Expr, low: Expr, high: Expr) -> Expr:
    value, low, high = unify(value, low, high)
    return minimum(high, maximum(low, value))  # in this order, NaN stays NaN


def _round(x: Expr) -> Expr:
    if x.dtype.kind != "f":
        return x
    (x,) = reals(x)
    whole = 2.0 ** np.finfo(x.dtype).nmant  # from here on, floats have no fraction
    return where(abs(x) < whole, copysign(abs(x) + whole - whole, x), x)


OPERATORS: dict[str, Function] = {
    **{name: _numeric(getattr(operator, name)) for name in ("add", "sub", "truediv", "neg", "pow")},
    **{name: _comparison(getattr(operator, name)) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    **{name: _shift(getattr(operator, name)) for name in ("lshift", "rshift")},
    "mul": _multiply,
    "floordiv": _numeric(_divide),
    "mod": _numeric(_remainder),
    "abs": operator.abs,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "invert": _invert,
}
"""By the names of the methods of `DataNode`."""

FUNCTIONS: dict[str, Function] = {
    **OPERATORS,
    **{name: getattr(elementary, name) for name in elementary.__all__},
    "sqrt": sqrt,
    "floor": floor,
    "round": _round,
    "min": minimum,
    "max": maximum,
    "clamp": _clamp,
    "fpow": lambda x, y: elementary.power(*reals(x, y)),
}
