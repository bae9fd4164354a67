"""Mathematical functions of graph nodes, element by element, named as in DALI.

Operands may be nodes, numbers or arrays, and broadcast as in NumPy. Functions of real numbers give
float64 for float64, and float32 for any other type. Outside a pipeline they run at once on arrays.
"""

from typing import Any, TypeVar

from dalliance._typing import Data, Nodes
from dalliance.augment.tensors import arithmetic as _arithmetic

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

_T = TypeVar("_T")


def _apply(name: str, first: _T, *others: Any) -> _T:
    result: _T = _arithmetic.apply(name, first, *others)
    return result


def sqrt(input: Data) -> Data:
    """Give the square root."""
    return _apply("sqrt", input)


def rsqrt(input: Data) -> Data:
    """Give `1 / sqrt(x)`."""
    return _apply("rsqrt", input)


def cbrt(input: Data) -> Data:
    """Give the real cube root."""
    return _apply("cbrt", input)


def exp(input: Data) -> Data:
    """Give e to the power x."""
    return _apply("exp", input)


def log(input: Data) -> Data:
    """Give the natural logarithm."""
    return _apply("log", input)


def log2(input: Data) -> Data:
    """Give the logarithm to base 2."""
    return _apply("log2", input)


def log10(input: Data) -> Data:
    """Give the logarithm to base 10."""
    return _apply("log10", input)


def abs(input: Data) -> Data:
    """Give the absolute value, in the input's type."""
    return _apply("abs", input)


def fabs(input: Data) -> Data:
    """Give the absolute value, as a float."""
    return _apply("fabs", input)


def floor(input: Data) -> Data:
    """Round down to a whole number, as a float."""
    return _apply("floor", input)


def ceil(input: Data) -> Data:
    """Round up to a whole number, as a float."""
    return _apply("ceil", input)


def round(input: Data) -> Data:
    """Round to the nearest whole number, and a half to the even one. Integers stay as they are."""
    return _apply("round", input)


def sin(input: Data) -> Data:
    """Give the sine of an angle in radians."""
    return _apply("sin", input)


def cos(input: Data) -> Data:
    """Give the cosine of an angle in radians."""
    return _apply("cos", input)


def tan(input: Data) -> Data:
    """Give the tangent of an angle in radians."""
    return _apply("tan", input)


def asin(input: Data) -> Data:
    """Give the arcsine, from -pi/2 to pi/2."""
    return _apply("asin", input)


def acos(input: Data) -> Data:
    """Give the arccosine, from 0 to pi."""
    return _apply("acos", input)


def atan(input: Data) -> Data:
    """Give the arctangent, from -pi/2 to pi/2."""
    return _apply("atan", input)


def sinh(input: Data) -> Data:
    """Give the hyperbolic sine."""
    return _apply("sinh", input)


def cosh(input: Data) -> Data:
    """Give the hyperbolic cosine."""
    return _apply("cosh", input)


def tanh(input: Data) -> Data:
    """Give the hyperbolic tangent."""
    return _apply("tanh", input)


def asinh(input: Data) -> Data:
    """Give the inverse hyperbolic sine."""
    return _apply("asinh", input)


def acosh(input: Data) -> Data:
    """Give the inverse hyperbolic cosine."""
    return _apply("acosh", input)


def atanh(input: Data) -> Data:
    """Give the inverse hyperbolic tangent."""
    return _apply("atanh", input)


def min(left: Nodes, right: Any) -> Nodes:
    """Give the smaller value, or `right` if either is NaN."""
    return _apply("min", left, right)


def max(left: Nodes, right: Any) -> Nodes:
    """Give the larger value, or `right` if either is NaN."""
    return _apply("max", left, right)


def pow(base: Nodes, exponent: Any) -> Nodes:
    """Give `base ** exponent`. Two integers give an integer, which wraps."""
    return _apply("pow", base, exponent)


def fpow(base: Nodes, exponent: Any) -> Nodes:
    """Give `base ** exponent` as a float."""
    return _apply("fpow", base, exponent)


def atan2(x: Nodes, y: Any) -> Nodes:
    """Give the arctangent of `x / y` in the right quadrant, from -pi to pi."""
    return _apply("atan2", x, y)


def clamp(value: Nodes, lo: Any, hi: Any) -> Nodes:
    """Limit a value to the range from `lo` to `hi`. NaN stays NaN."""
    return _apply("clamp", value, lo, hi)


def where(condition: Nodes, x: Any, y: Any) -> Nodes:
    """Give `x` where the condition is not 0, else `y`. A Python int takes the other's type."""
    return _apply("where", condition, x, y)
