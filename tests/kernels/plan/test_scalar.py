"""Recorded arithmetic gives what NumPy gives, on edge values and on seeded random ones."""

import itertools
import math
import operator as op

import numpy as np
import pytest

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, TOO_LARGE
from dalliance.kernels.cpu.queue import HOLDING_GIL
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.interpreter import interpret
from dalliance.kernels.plan.recorder import MAX_SLOTS, Recorder
from dalliance.kernels.plan.scalar import Scalar

_rng = np.random.default_rng(10)
LOWEST, HIGHEST = -(2**63), 2**63 - 1
INTS = [0, 1, -1, 2, -2, 7, -7, 2**31, 2**53 + 1, 2**62 - 1, -(2**62), HIGHEST, LOWEST]
INTS += _rng.integers(-999, 999, 4).tolist()
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.0, 1.5, 2.5, -2.5, 5e-324, 1e-40, 1e39, 2.0**63, 1.7e308]
FLOATS += [math.inf, -math.inf, math.nan, *_rng.normal(0, 99, 4).tolist()]
BOOLS = [False, True]
KINDS = {bool: "bool", int: "int", float: "float"}


class Machine:
    """Records a function on its first arguments, and replays that code on all later ones."""

    def __init__(self, function):
        self._function, self._result = function, None
        self._slots, self._times = np.zeros(256, np.int64), np.zeros(1, np.int64)
        self.frame = memoryview(self._slots)
        self._row = np.array([0, 1, i.STATE_FIELDS] + [0] * i.STATE_FIELDS, np.int64)
        self._state = self._row[3:]
        self._state[[i.FRAME, i.TIMES]] = self._slots.ctypes.data, self._times.ctypes.data
        self._interpret = HOLDING_GIL(interpret.address)

    def execute(self, words):
        code = np.array([*words, i.STOP, 0, 0, 0, 0, 0], np.int64)
        self._state[i.AT] = code.ctypes.data
        self._interpret(self._row.ctypes.data, 0, 0)
        assert self._state[i.REASON] == i.STOP, "a guard has failed"

    def __call__(self, *values):
        places = list(enumerate(values, i.RESERVED))
        for slot, value in places:
            self._slots.view(np.float64 if type(value) is float else np.int64)[slot] = value
        if self._result is None:
            self.recorder = Recorder(self, i.RESERVED + len(values), None)
            scalars = [Scalar(self.recorder, slot, KINDS[type(v)]) for slot, v in places]
            self._result = self._function(*scalars)
        self.execute(self.recorder.words)
        return n.current(self._result)


def check(function, reference, *domains, plain=False):
    """Try all as scalars, then each in turn as a constant and, if `plain`, all as constants."""
    replayed = Machine(function)
    for values in itertools.product(*domains):
        with np.errstate(all="ignore"):
            expected = np.asarray(reference(*(np.array(v)[()] for v in values))).item()
        results = [replayed(*values), *([function(*values)] if plain else [])]
        for place in range(len(values)) if len(values) > 1 else ():

            def mixed(*scalars, place=place, values=values):
                return function(*scalars[:place], values[place], *scalars[place + 1 :])

            results.append(Machine(mixed)(*values))
        # Their spelling tells 1 from 1.0 and 0.0 from -0.0, and makes NaN equal to itself.
        assert list(map(repr, results)) == [repr(expected)] * len(results), values


@pytest.mark.parametrize(
    "function", [op.add, op.sub, op.mul, op.truediv, op.lt, op.le, op.gt, op.ge, op.eq, op.ne]
)
def test_operators_on_integers_and_floats(function):
    for domains in itertools.product([INTS, FLOATS], repeat=2):
        check(function, function, *domains)


@pytest.mark.parametrize("function", [op.floordiv, op.mod, op.and_, op.or_, op.xor])
def test_operators_on_integers(function):
    check(function, function, INTS, INTS)
    with pytest.raises(TypeError, match="takes integers"):
        Machine(function)(1.0, 2)


@pytest.mark.parametrize("function", [op.lshift, op.rshift])
def test_shifts(function):
    check(function, function, INTS, [0, 1, 31, 32, 63])


@pytest.mark.parametrize("function", [op.and_, op.or_, op.xor, op.eq, op.ne])
def test_logic(function):
    check(function, function, BOOLS, BOOLS)


def test_truth_values_count_as_0_and_1():
    for function in (op.add, op.sub, op.mul):
        check(function, lambda a, b, f=function: f(a.astype(np.int64), b), BOOLS, [0, 1, -7])


def test_constants_that_are_added_one_after_another_wrap_around():
    def far(x):
        return (x + (2**62 - 1) + (2**62 - 1) + (2**62 - 1)) * 3

    check(far, far, INTS)


@pytest.mark.parametrize("function", [op.neg, abs])
def test_signs(function):
    check(function, function, INTS)
    check(function, function, FLOATS)


@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "rint", "sqrt"])
def test_exact_functions(name):
    check(getattr(n, name), getattr(np, name), FLOATS, plain=True)


@pytest.mark.parametrize("name", ["cos", "sin"])
def test_circular_functions(name):
    def reference(x):
        return getattr(math, name)(x) if np.isfinite(x) else math.nan

    check(getattr(n, name), reference, FLOATS, plain=True)


@pytest.mark.parametrize("name", ["fmod", "copysign", "divide"])
def test_functions_of_two_floats(name):
    check(getattr(n, name), getattr(np, name), FLOATS, FLOATS, plain=True)


def test_choices():
    for domains in itertools.product([INTS, FLOATS], repeat=2):
        check(n.minimum, lambda a, b: np.where(a < b, a, b), *domains, plain=True)
        check(n.maximum, lambda a, b: np.where(a > b, a, b), *domains, plain=True)
    for conditions in (BOOLS, [0, -2], [0.0, -0.0, 0.5, math.nan]):
        check(n.where, np.where, conditions, [3, LOWEST], [-4], plain=True)
        check(n.where, np.where, conditions, [3], [-0.0, math.nan], plain=True)


def test_conversions():
    check(n.single, np.float32, FLOATS, plain=True)
    check(n.to_float, np.float64, INTS, plain=True)
    check(n.is_finite, np.isfinite, FLOATS, plain=True)
    whole = {-2.9: -2, 2.9: 2, math.nan: 0, 2.0**63: HIGHEST, math.inf: HIGHEST, -1e300: LOWEST}
    assert list(map(Machine(n.to_int), whole)) == list(map(n.to_int, whole)) == [*whole.values()]
    ties = {0.5: 1.0, -0.5: -1.0, 2.5: 3.0, -2.5: -3.0, 2.4: 2.0, -2.6: -3.0}
    assert list(map(Machine(n.rounded), ties)) == list(map(n.rounded, ties)) == [*ties.values()]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_float_below(dtype):
    values = [0.0, -0.0, 1.0, -1.0, 0.375, 2.0**-126, 2.0**100, -(2.0**100)]
    check(
        lambda x: n.float_below(x, np.dtype(dtype)),
        lambda x: np.nextafter(dtype(x), dtype(-np.inf)),
        values,
        plain=True,
    )


def test_exponents():
    check(n.exponent, lambda x: np.frexp(x)[1], [1.0, 1.99, 2.0, 255.0, 1.7e308], plain=True)


def test_a_size_never_wraps_around():
    def reference(*extents):
        fit = all(0 <= extent <= MAX_SAMPLE_SIZE for extent in extents)
        return min(math.prod(map(int, extents)), TOO_LARGE) if fit else TOO_LARGE

    extents = [0, 2, -1, 46340, 2**16, MAX_SAMPLE_SIZE, 2**32, LOWEST]
    check(lambda *shape: n.size_of(shape), reference, extents, extents, plain=True)


def test_numpy_numbers_are_constants_on_either_side():
    assert Machine(lambda x: np.float32(0.5) * x + np.int64(3) - x / np.uint8(2))(7) == 3.0
    assert Machine(lambda x: (np.int64(3) < x) & np.True_)(7) is True


def test_a_repeated_operation_is_recorded_once():
    machine = Machine(lambda a, b: a * b - a * b)
    assert machine(3, 4) == 0
    assert [line.split()[0] for line in i.listing(machine.recorder.words)] == ["mul", "sub"]


def test_an_if_holds_only_for_samples_that_take_the_same_way():
    machine = Machine(lambda x: x * 2 if x > 3 else x)
    assert [machine(4), machine(9)] == [8, 18]
    with pytest.raises(AssertionError, match="a guard has failed"):
        machine(3)


@pytest.mark.parametrize("use", [int, float, range, hash, math.sqrt, lambda x: [1, 2][x]])
def test_a_scalar_never_becomes_a_constant_in_silence(use):
    with pytest.raises(TypeError, match=r"differs between samples|unhashable"):
        Machine(use)(1)


def test_a_recording_cannot_leave_its_frame():
    with pytest.raises(ValueError, match="takes more than 131,072 numbers"):
        Recorder(Machine(None), i.RESERVED, None).reserve(MAX_SLOTS + 1)
