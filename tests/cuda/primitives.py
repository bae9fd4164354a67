"""A kernel for each element type that applies every primitive, and awkward values for it."""

import functools
import operator

import numpy as np

from dalliance.kernels import expr
from dalliance.kernels.batch import ELEMENT_TYPES
from dalliance.kernels.kernel import Kernel

DTYPES = sorted(ELEMENT_TYPES, key=str)


def awkward(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, limits.smallest_subnormal, limits.smallest_normal, limits.max, np.inf, np.nan]
        sizes += [1 / 3, 0.5, 1, 1 + limits.eps, 2.5, 127.5, 255.5, 6e-8, 65504, 2**31, 2**63]
        with np.errstate(over="ignore"):
            return np.array([sign * float(size) for size in sizes for sign in (1, -1)], dtype)
    limits = np.iinfo(dtype)
    values = [limits.min, limits.min + 1, limits.max, limits.max - 1, limits.max // 3]
    values += [0, 1, 2, 7, 31, 32, 100, -1, -2, -7, 2**24 + 1, 2**32, 2**53 + 1]
    return np.array([value for value in values if limits.min <= value <= limits.max], dtype)


def _results(a, b):
    names = ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "le", "eq", "ne"]
    names += {"f": [], "b": ["and_", "or_", "xor"]}.get(
        a.dtype.kind, ["and_", "or_", "xor", "lshift", "rshift"]
    )
    yield from (getattr(operator, name)(a, b) for name in names)
    yield from (-a, abs(a), expr.sqrt(a), expr.floor(a), expr.fma(a, b, a), a * b + a)
    for other in b, 0.0, -0.0, 1.0:
        yield from (expr.minimum(a, other), expr.maximum(a, other), expr.minimum(other, a))
    yield from (a.astype(dtype) for dtype in DTYPES)
    yield from (expr.where(a < b, a, value) for value in awkward(a.dtype)[:12])
    if a.dtype.kind in "iu":
        yield from (expr.cast(a, dtype) for dtype in DTYPES)
        yield expr.cast(expr.cast(a, expr.U32), expr.U64) * (expr.cast(b, expr.U64) & 0xFFFFFFFF)


@functools.cache
def primitives_kernel(dtype):
    """Return the kernel, and the number of results of each type that a column writes."""
    kernel = Kernel(f"primitives of {dtype}", vectorize=False)
    a, b = (kernel.buffer(name, dtype)[kernel.column] for name in "ab")
    results = {}
    for value in _results(a, b):
        results.setdefault(value.dtype, []).append(value)
    for kind, values in results.items():
        kernel.buffer(str(kind), kind).store(kernel.column * len(values), values)
    return kernel, {kind: len(values) for kind, values in results.items()}
