"""Takes floats apart and puts them together."""

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    F32,
    I32,
    I64,
    Expr,
    Operand,
    bitcast,
    const,
    copysign,
    floor,
    fma,
    loop,
    maximum,
    unify,
    where,
)


def reals(*operands: Operand) -> list[Expr]:
    """Bring operands to their common float type."""
    return unify(*operands, 0.0)[:-1]


def bits(x: Expr) -> Expr:
    """Give a float's bits as a signed integer."""
    return bitcast(x, I32 if x.dtype == F32 else I64)


def nearest(x: Expr, factor: float) -> tuple[Expr, Expr]:
    """Round `x * factor`, which is below 2**22, and give it as a float and as an integer."""
    anchor = const(1.5 * 2.0 ** np.finfo(x.dtype).nmant, x.dtype)
    shifted = fma(x, factor, anchor)
    return shifted - anchor, bits(shifted) - bits(anchor)


def two_to(exponent: Expr, dtype: DType) -> Expr:
    """Give 2**exponent, which must be a normal number."""
    info = np.finfo(dtype)
    return bitcast((exponent + (info.maxexp - 1)) << info.nmant, dtype)


def decompose(x: Expr) -> tuple[Expr, Expr]:
    """Give m between sqrt(1/2) and sqrt(2) and the integer e of a positive `x = m * 2**e`."""
    info = np.finfo(x.dtype)
    tiny = x < info.smallest_normal
    origin = bits(const(0.7071067811865476, x.dtype))
    shifted = bits(where(tiny, x * 2.0**64, x)) - origin
    exponent = shifted >> info.nmant
    mantissa = bitcast((shifted & (1 << info.nmant) - 1) + origin, x.dtype)
    return mantissa, where(tiny, exponent - 64, exponent)


def exact_sum(large: Expr, small: Expr) -> tuple[Expr, Expr]:
    """Give a sum and its rounding error. `large` is the larger in size, or is zero."""
    total = large + small
    return total, large - total + small


def exact_product(first: Expr, second: Operand) -> tuple[Expr, Expr]:
    """Give a product and its rounding error."""
    product = first * second
    return product, fma(first, second, -product)


def ceil(x: Operand) -> Expr:
    """Round up to a whole number."""
    return -floor(-reals(x)[0])


def fabs(x: Operand) -> Expr:
    """Give the absolute value, as a float."""
    return abs(reals(x)[0])


def fmod(x: Operand, y: Operand) -> Expr:
    """Give the exact remainder of `x / y`, with the sign of x."""
    x, y = reals(x, y)
    size = abs(y)
    mantissa = decompose(size)[0]

    def subtract(_: Expr, state: list[Expr]) -> list[Expr]:
        # Scale the divisor until the quotient has about 20 bits; the remainder is then exact.
        (rest,) = state
        exponent = decompose(rest)[1] - 20
        half = exponent >> 1
        divisor = maximum(mantissa * two_to(half, x.dtype) * two_to(exponent - half, x.dtype), size)
        rest = fma(-floor(rest / divisor), divisor, rest)
        return [where(rest < 0.0, rest + divisor, rest)]

    start = where((abs(x) < np.inf) & (size > 0.0), abs(x), np.nan)
    return copysign(loop(128, [start], subtract, lambda state: ~(state[0] >= size))[0], x)
