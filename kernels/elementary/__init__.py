"""Elementary functions of traced values, built from the primitives, so all devices agree.

They work in float32 or float64, are within a few units in the last place, and follow C for zeros,
infinities and NaN. Distributions use them, so their bits are part of the stream format.
"""

from dalliance.kernels.elementary.circular import cos, sin, tan
from dalliance.kernels.elementary.exponential import exp, expm1, log, log1p, log2, log10
from dalliance.kernels.elementary.floats import ceil, fabs
from dalliance.kernels.elementary.hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from dalliance.kernels.elementary.inverse import acos, asin, atan, atan2
from dalliance.kernels.elementary.powers import cbrt, power, rsqrt

__all__ = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "cos", "cosh",
    "exp", "expm1", "fabs", "log", "log1p", "log2", "log10", "power", "rsqrt", "sin", "sinh",
    "tan", "tanh",
]  # fmt: skip
