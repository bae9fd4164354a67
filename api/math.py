"""Mathematical functions of graph nodes, element by element, named as in DALI.

Operands may be nodes, numbers or arrays, and broadcast as in NumPy. Functions of real numbers give
float64 for float64, and float32 for any other type. Outside a pipeline they run at once on arrays.
"""

from typing import Any

from dalliance.augment.tensors.arithmetic import apply as _apply

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "clamp",
    "cos",
    "cosh",
    "exp",
    "fabs",
    "floor",
    "fpow",
    "log",
    "log2",
    "log10",
    "max",
    "min",
    "pow",
    "round",
    "rsqrt",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "where",
]  # fmt: skip


def sqrt(input: Any) -> Any:
    """Give the square root."""
    return _apply("sqrt", input)


def rsqrt(input: Any) -> Any:
    """Give `1 / sqrt(x)`."""
    return _apply("rsqrt", input)


def cbrt(input: Any) -> Any:
    """Give the real cube root."""
    return _apply("cbrt", input)


def exp(input: Any) -> Any:
    """Give e to the power x."""
    return _apply("exp", input)


def log(input: Any) -> Any:
    """Give the natural logarithm."""
    return _apply("log", input)


def log2(input: Any) -> Any:
    """Give the logarithm to base 2."""
    return _apply("log2", input)


def log10(input: Any) -> Any:
    """Give the logarithm to base 10."""
    return _apply("log10", input)


def abs(input: Any) -> Any:
    """Give the absolute value, in the input's type."""
    return _apply("abs", input)


def fabs(input: Any) -> Any:
    """Give the absolute value, as a float."""
    return _apply("fabs", input)


def floor(input: Any) -> Any:
    """Round down to a whole number, as a float."""
    return _apply("floor", input)


def ceil(input: Any) -> Any:
    """Round up to a whole number, as a float."""
    return _apply("ceil", input)


def round(input: Any) -> Any:
    """Round to the nearest whole number, and a half to the even one. Integers stay as they are."""
    return _apply("round", input)


def sin(input: Any) -> Any:
    """Give the sine of an angle in radians."""
    return _apply("sin", input)


def cos(input: Any) -> Any:
    """Give the cosine of an angle in radians."""
    return _apply("cos", input)


def tan(input: Any) -> Any:
    """Give the tangent of an angle in radians."""
    return _apply("tan", input)


def asin(input: Any) -> Any:
    """Give the arcsine, from -pi/2 to pi/2."""
    return _apply("asin", input)


def acos(input: Any) -> Any:
    """Give the arccosine, from 0 to pi."""
    return _apply("acos", input)


def atan(input: Any) -> Any:
    """Give the arctangent, from -pi/2 to pi/2."""
    return _apply("atan", input)


def sinh(input: Any) -> Any:
    """Give the hyperbolic sine."""
    return _apply("sinh", input)


def cosh(input: Any) -> Any:
    """Give the hyperbolic cosine."""
    return _apply("cosh", input)


def tanh(input: Any) -> Any:
    """Give the hyperbolic tangent."""
    return _apply("tanh", input)


def asinh(input: Any) -> Any:
    """Give the inverse hyperbolic sine."""
    return _apply("asinh", input)


def acosh(input: Any) -> Any:
    """Give the inverse hyperbolic cosine."""
    return _apply("acosh", input)


def atanh(input: Any) -> Any:
    """Give the inverse hyperbolic tangent."""
    return _apply("atanh", input)


def min(left: Any, right: Any) -> Any:
    """Give the smaller value, or `right` if either is NaN."""
    return _apply("min", left, right)


def max(left: Any, right: Any) -> Any:
    """Give the larger value, or `right` if either is NaN."""
    return _apply("max", left, right)


def pow(base: Any, exponent: Any) -> Any:
    """Give `base ** exponent`. Two integers give an integer, which wraps."""
    return _apply("pow", base, exponent)


def fpow(base: Any, exponent: Any) -> Any:
    """Give `base ** exponent` as a float."""
    return _apply("fpow", base, exponent)


def atan2(x: Any, y: Any) -> Any:
    """Give the arctangent of `x / y` in the right quadrant, from -pi to pi."""
    return _apply("atan2", x, y)


def clamp(value: Any, lo: Any, hi: Any) -> Any:
    """Limit a value to the range from `lo` to `hi`. NaN stays NaN."""
    return _apply("clamp", value, lo, hi)


def where(condition: Any, x: Any, y: Any) -> Any:
    """Give `x` where the condition is not 0, else `y`. A Python int takes the other's type."""
    return _apply("where", condition, x, y)
