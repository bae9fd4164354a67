"""Traced expressions: the language in which a kernel is written once for every back end.

Every primitive is exact or correctly rounded, so all back ends give the same bits.

| primitive | meaning |
|---|---|
| const, variable, scalar | a constant; an index or loop state; a per-sample number |
| add, sub, mul, div | integers wrap, divide towards zero, and give 0 for a zero divisor |
| and, or, xor, shl, shr | shr is arithmetic on signed types; counts are below the width |
| lt, le, eq, ne, select | comparisons with NaN are false, except ne |
| fma, sqrt, floor | IEEE 754 |
| cast, bitcast | C's conversion, for values in range; the same bits as another type |
| load, quad, loop | give several values, which `result` picks from |
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from dalliance.kernels.batch import DType

BOOL = np.dtype(np.bool_)
U8, U16, U32, U64 = (np.dtype(f"u{size}") for size in (1, 2, 4, 8))
I8, I16, I32, I64 = (np.dtype(f"i{size}") for size in (1, 2, 4, 8))
F16, F32, F64 = (np.dtype(f"f{size}") for size in (2, 4, 8))

Operand: TypeAlias = "Expr | float | np.generic"


class Expr:
    """A typed symbolic value. Python's operators on it record a computation.

    A Python number takes the type of the value it meets, except that a float makes integers
    float32. `//` and `%` on integers round towards zero, as in C. float16 only stores values:
    it is widened to float32 by every operation.
    """

    __slots__ = ("args", "detail", "dtype", "free", "op")
    __array_ufunc__ = None  # NumPy scalars defer to the reflected operators here

    def __init__(self, op: str, dtype: DType, args: Sequence[Expr] = (), detail: Any = None):
        self.op = op
        self.dtype = dtype
        self.args = tuple(args)
        self.detail = detail
        self.free: frozenset[int] = frozenset().union(*(arg.free for arg in args))
        """The ids of the variables that this value depends on."""

    def __repr__(self) -> str:
        return f"<traced {self.dtype} value>"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a traced value stands for all elements at once, so `if`, `and`, `or`, `not`, `min` "
            "and `max` cannot test it. Write `where(x > 0, a, b)` for `a if x > 0 else b`, and "
            "use `&`, `|`, `~`, `minimum` and `maximum`"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a traced value has no number yet, so `math` and NumPy functions cannot take it; "
            "use the functions in `dalliance.rng.math`"
        )

    def __hash__(self) -> int:
        return id(self)

    def __add__(self, other: Operand) -> Expr:
        return _arithmetic("add", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return _arithmetic("add", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return _arithmetic("sub", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return _arithmetic("sub", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return _arithmetic("mul", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return _arithmetic("mul", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return _floating("div", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return _floating("div", other, self)

    def __floordiv__(self, other: Operand) -> Expr:
        quotient = _arithmetic("div", self, other)
        return floor(quotient) if quotient.dtype.kind == "f" else quotient

    def __rfloordiv__(self, other: Operand) -> Expr:
        return unify(other, self)[0] // self

    def __mod__(self, other: Operand) -> Expr:
        return self - self // other * other

    def __rmod__(self, other: Operand) -> Expr:
        return unify(other, self)[0] % self

    def __pow__(self, other: Operand) -> Expr:
        from dalliance.kernels.elementary import power

        return power(self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return unify(other, self)[0] ** self

    def __neg__(self) -> Expr:
        return self * -1.0 if self.dtype.kind == "f" else 0 - self

    def __abs__(self) -> Expr:
        if self.dtype.kind == "f":
            return copysign(self, 0.0)
        return where(self < 0, -self, self) if self.dtype.kind == "i" else self

    def __and__(self, other: Operand) -> Expr:
        return _bitwise("and", self, other)

    def __or__(self, other: Operand) -> Expr:
        return _bitwise("or", self, other)

    def __xor__(self, other: Operand) -> Expr:
        return _bitwise("xor", self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __invert__(self) -> Expr:
        return self ^ Expr("const", self.dtype, detail=~self.dtype.type(0))

    def __lshift__(self, count: Expr | int) -> Expr:
        return _bitwise("shl", self, cast(count, self.dtype) & (8 * self.dtype.itemsize - 1))

    def __rshift__(self, count: Expr | int) -> Expr:
        return _bitwise("shr", self, cast(count, self.dtype) & (8 * self.dtype.itemsize - 1))

    def __lt__(self, other: Operand) -> Expr:
        return _compare("lt", self, other)

    def __le__(self, other: Operand) -> Expr:
        return _compare("le", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return _compare("lt", other, self)

    def __ge__(self, other: Operand) -> Expr:
        return _compare("le", other, self)

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return _compare("eq", self, other)

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return _compare("ne", self, other)

    def astype(self, dtype: DTypeLike) -> Expr:
        """Convert: to nearest with ties away from zero, saturating, and NaN to 0."""
        from dalliance.kernels.convert import convert

        return convert(self, np.dtype(dtype))


def const(value: float | np.generic, dtype: DTypeLike) -> Expr:
    kind: DType = np.dtype(dtype)
    return Expr("const", kind, detail=kind.type(value))


def variable(dtype: DType) -> Expr:
    """Make an index or a loop's state, which a renderer binds."""
    result = Expr("variable", dtype)
    result.free = frozenset([id(result)])
    return result


def promote(first: DType, second: DType) -> DType:
    """Return the type of an operation on two types, by DALI's rules."""
    floats = [dtype for dtype in (first, second) if dtype.kind == "f"]
    if floats:
        return F64 if F64 in floats else F32
    common = np.promote_types(first, second)
    return I64 if common.kind == "f" else common


def unify(*operands: Operand) -> list[Expr]:
    """Bring operands to their common type."""
    dtype: DType = BOOL
    numbers = []
    for operand in operands:
        if isinstance(operand, Expr | np.generic):
            dtype = promote(dtype, operand.dtype)
        elif isinstance(operand, int | float):
            numbers.append(operand)
        else:
            raise TypeError(f"a traced value cannot be combined with a {type(operand).__name__}")
    for number in numbers:
        if isinstance(number, float):
            dtype = promote(dtype, F32)
        elif dtype.kind != "f" and not isinstance(number, bool) and not _holds(dtype, number):
            dtype = promote(dtype, I32 if _holds(I32, number) else I64)
    return [cast(operand, dtype) for operand in operands]


def _holds(dtype: DType, number: int) -> bool:
    return dtype != BOOL and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


def cast(value: Operand, dtype: DTypeLike) -> Expr:
    """Convert as C does: integers wrap, and floats, which must be in range, are truncated."""
    dtype = np.dtype(dtype)
    if not isinstance(value, Expr):
        return const(value, dtype)
    if value.dtype == dtype:
        return value
    if dtype == BOOL:
        return value != 0
    if F16 in (dtype, value.dtype):
        return value.astype(dtype)
    return Expr("cast", dtype, [value])


def bitcast(value: Expr, dtype: DTypeLike) -> Expr:
    """Read the same bits as another type of the same width."""
    dtype = np.dtype(dtype)
    if dtype.itemsize != value.dtype.itemsize or BOOL in (dtype, value.dtype):
        raise TypeError(f"the bits of {value.dtype} cannot be read as {dtype}")
    return value if dtype == value.dtype else Expr("bitcast", dtype, [value])


def _arithmetic(op: str, left: Operand, right: Operand) -> Expr:
    args = unify(left, right)
    if args[0].dtype == BOOL:
        args = [cast(arg, I32) for arg in args]
    return Expr(op, args[0].dtype, args)


def _floats(*operands: Operand) -> list[Expr]:
    return unify(*operands, 0.0)[:-1]


def _floating(op: str, *operands: Operand) -> Expr:
    args = _floats(*operands)
    return Expr(op, args[0].dtype, args)


def _bitwise(op: str, left: Operand, right: Operand) -> Expr:
    args = unify(left, right)
    if args[0].dtype.kind == "f":
        raise TypeError(f"bitwise {op} takes integers or booleans, not {args[0].dtype}")
    return Expr(op, args[0].dtype, args)


def _compare(op: str, left: Operand, right: Operand) -> Expr:
    return Expr(op, BOOL, unify(left, right))


def where(condition: Operand, chosen: Operand, otherwise: Operand) -> Expr:
    """Give `chosen` where the condition holds, else `otherwise`. Both are computed."""
    args = unify(chosen, otherwise)
    return Expr("select", args[0].dtype, [cast(condition, BOOL), *args])


def select(condition: Expr, chosen: Expr, otherwise: Expr) -> Expr:
    """As `where`, for two values of one type, which is kept even if it is float16."""
    return Expr("select", chosen.dtype, [cast(condition, BOOL), chosen, otherwise])


def minimum(first: Operand, second: Operand) -> Expr:
    """Give the smaller value, or `second` if either is NaN."""
    first, second = unify(first, second)
    return where(first < second, first, second)


def maximum(first: Operand, second: Operand) -> Expr:
    """Give the larger value, or `second` if either is NaN."""
    first, second = unify(first, second)
    return where(first > second, first, second)


def clamp(value: Operand, low: Operand, high: Operand) -> Expr:
    """Limit a value to [low, high]. NaN gives `low`."""
    return minimum(maximum(value, low), high)


def fma(first: Operand, second: Operand, addend: Operand) -> Expr:
    """Give `first * second + addend` with one rounding."""
    return _floating("fma", first, second, addend)


def sqrt(value: Operand) -> Expr:
    return _floating("sqrt", value)


def floor(value: Operand) -> Expr:
    return _floating("floor", value)


def copysign(magnitude: Operand, sign: Operand) -> Expr:
    magnitude, sign = _floats(magnitude, sign)
    bits = U32 if magnitude.dtype == F32 else U64
    top = 1 << (8 * bits.itemsize - 1)
    combined = bitcast(magnitude, bits) & (top - 1) | bitcast(sign, bits) & top
    return bitcast(combined, magnitude.dtype)


def polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """Evaluate by Horner's rule with fused steps. The constant term comes first."""
    total = const(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def results(node: Expr, dtypes: Iterable[DType]) -> list[Expr]:
    """Pick each value of a load, quad or loop."""
    return [Expr("result", dtype, [node], index) for index, dtype in enumerate(dtypes)]


@dataclass(frozen=True, eq=False)
class Loop:
    """`while not done: state = updates; counter += 1`, the counter starting at 0.

    The loop node's args are the initial state, then every outside value that the body uses.
    """

    counter: Expr
    state: list[Expr]
    updates: list[Expr]
    done: Expr
    is_branch: bool
    """Whether it has one round at most, so that `done` need not be asked again."""


def loop(
    limit: Expr | int,
    initial: Sequence[Expr],
    step: Callable[[Expr, list[Expr]], Sequence[Operand]],
    until: Callable[[list[Expr]], Expr] | None = None,
) -> list[Expr]:
    """Repeat `state = step(counter, state)` at most `limit` times, or until `until(state)`.

    The CPU runs several elements in step and discards the work of those that are done, and
    loads that ignore the counter and state happen before the loop: keep every index in range.
    """
    counter = variable(I32)
    state = [variable(value.dtype) for value in initial]
    updates = [cast(new, old.dtype) for new, old in zip(step(counter, state), state, strict=True)]
    done = counter >= limit
    if until is not None:
        done = done | until(state)
    outside = invariants([*updates, done], [counter, *state])
    is_branch = isinstance(limit, int) and limit == 1
    node = Expr("loop", BOOL, [*initial, *outside], Loop(counter, state, updates, done, is_branch))
    return results(node, (value.dtype for value in initial))


def invariants(roots: Sequence[Expr], variables: Sequence[Expr]) -> list[Expr]:
    """Return the largest parts of `roots` that depend on none of `variables`."""
    bound = {id(each) for each in variables}
    found, seen, stack = [], set(), list(roots)
    while stack:
        node = stack.pop()
        if id(node) not in seen:
            seen.add(id(node))
            if node.free & bound:
                stack.extend(node.args)
            else:
                found.append(node)
    return found


def in_order(roots: Sequence[Expr], known: Container[int] = ()) -> list[Expr]:
    """List what `roots` need, arguments first, leaving out the nodes whose id is `known`."""
    ordered, seen = [], set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            ordered.append(node)
        elif id(node) not in seen and id(node) not in known:
            seen.add(id(node))
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(node.args))
    return ordered
