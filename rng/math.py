"""Functions of traced values, for the `generate` and `apply` of your own operators.

They give the same bits on every device. Integers are taken as float32 where a function needs
floats. Python's arithmetic, comparisons, `&`, `|`, `~` and `abs` work on traced values too.
"""

from dalliance.kernels.elementary import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cbrt,
    ceil,
    cos,
    cosh,
    exp,
    expm1,
    fabs,
    log,
    log1p,
    log2,
    log10,
    power,
    rsqrt,
    sin,
    sinh,
    tan,
    tanh,
)
from dalliance.kernels.expr import clamp, copysign, floor, fma, maximum, minimum, sqrt, where

__all__ = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "clamp",
    "copysign", "cos", "cosh", "exp", "expm1", "fabs", "floor", "fma", "log", "log1p", "log2",
    "log10", "maximum", "minimum", "power", "rsqrt", "sin", "sinh", "sqrt", "tan", "tanh", "where",
]  # fmt: skip
