import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance.kernels.expr import F32, I32, U8, const, floor, fma, loop, sqrt, where
from tests.kernels.launching import elementwise


def pairs(dtype):
    """Every pair of some extreme and some ordinary values."""
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        tiny = np.finfo(dtype).smallest_subnormal
        values = [0.0, -0.0, tiny, np.inf, -np.inf, np.nan, *rng.normal(0, 100, 8)]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [0, 1, max(low, -1), low, high, *rng.integers(low, high, 8, dtype).tolist()]
    return [each.ravel() for each in np.meshgrid(*[np.array(values, dtype)] * 2)]


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "u4", "i8", "f4", "f8"])
def test_operators_equal_numpy(dtype):
    def operators(a, b):
        return [a + b, a - b, a * b, a < b, a <= b, a > b, a == b, a != b, abs(a)]

    a, b = pairs(dtype)
    with np.errstate(all="ignore"):
        for found, wanted in zip(elementwise(operators, a, b), operators(a, b), strict=True):
            assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i4", "u4", "i8"])
def test_integer_division_truncates_and_never_traps(dtype):
    a, b = pairs(dtype)
    exact = [int(Fraction(x, y)) if y else 0 for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    wrapped = np.array([value % 2**64 for value in exact], np.uint64).astype(dtype)
    assert_array_equal(elementwise(lambda x, y: [x // y], a, b)[0], wrapped)


def test_shifts_follow_the_sign_and_wrap_their_count():
    a, b = pairs("i4")
    found = elementwise(lambda x, y: [x >> y, x << y, x & y, x | y, x ^ y, ~x], a, b)
    assert_array_equal(found, [a >> (b & 31), a << (b & 31), a & b, a | b, a ^ b, ~a])


def test_only_fma_is_fused():
    x = np.full(40, 1 + 2.0**-12, np.float32)
    fused, plain = elementwise(lambda v: [fma(v, v, -1.0), v * v - 1.0], x)
    assert set(fused) == {2.0**-11 + 2.0**-24}
    assert set(plain) == {2.0**-11}


def test_float_primitives_are_correctly_rounded():
    a, b = pairs("f4")
    with np.errstate(all="ignore"):
        wanted = [np.sqrt(a), np.floor(a), a / b]
    assert_array_equal(elementwise(lambda x, y: [sqrt(x), floor(x), x / y], a, b), wanted)


def test_each_element_leaves_a_loop_at_its_own_step():
    def steps(n, limit):
        return 0 if n == 1 or not limit else 1 + steps(3 * n + 1 if n % 2 else n // 2, limit - 1)

    def collatz(start):
        def step(counter, state):
            return [where(state[0] & 1, 3 * state[0] + 1, state[0] >> 1), counter + 1]

        return loop(50, [start, const(0, I32)], step, until=lambda state: state[0] == 1)[1:]

    starts = np.arange(1, 100, dtype=np.int32)
    assert elementwise(collatz, starts)[0].tolist() == [steps(n, 50) for n in range(1, 100)]


def test_python_numbers_take_the_type_that_they_meet():
    byte = const(1, U8)
    assert [(byte + each).dtype for each in (1, 256, -1, 0.5)] == [U8, I32, I32, F32]
    assert (const(1, F32) * 2.0).dtype == F32


def test_a_traced_value_cannot_be_tested_or_computed_with():
    with pytest.raises(TypeError, match=r"where\(x > 0, a, b\)"):
        bool(const(1, F32) > 0)
    with pytest.raises(TypeError, match=r"dalliance\.rng\.math"):
        math.sin(const(1, F32))
