"""Translated loops give what Python gives for the same functions."""

import ast
import ctypes
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dalliance.kernels.cpu import translate
from dalliance.kernels.cpu.pointers import libc, load_word, shift_down, span, view
from dalliance.kernels.cpu.system_calls import nanoseconds
from dalliance.kernels.cpu.translate import Translated, _definitions

SCALE = 3
absolute = libc("abs", 32)


def call(body, *row):
    """Return whether every index was inside, and the row afterwards."""
    table = np.array([0, 1, len(row), *row], np.int64)
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)(Translated(body).address)
    return bool(function(table.ctypes.data, 0, 0)), table[3:].tolist()


def ordered(a, b):
    if a > b:
        return b, a
    return a, b


def expressions(row):
    a, b = row[0], row[1]
    row[2] = (a * SCALE - b) // 7 + (a >> 1) + (~b << 2 | -a & 5)
    row[3] = (0 <= a < b) + 2 * (a != b) + 4 * (not a) + 8 * (a >= b == 3)
    row[4], row[5] = a and b and 9, a or b
    row[6] = row[7] = min(a, b) if a & 1 else max(a, b)
    row[0], row[1] = ordered(b, a)


def statements(row):
    total, bound = 0, row[0]
    for index in range(row[1], bound, 2):
        bound -= 1
        if index == 4:
            continue
        elif index > 12:
            break
        for other in range(index):
            total += other
    while total > 50:
        total //= 2
        if total & 1:
            return
    row[2] = total


@pytest.mark.parametrize("body", [expressions, statements])
def test_python_agrees(body):
    for pair in itertools.product([-15, -7, 0, 3, 8, 21], repeat=2):
        expected = [*pair, *[-1] * 6]
        _, got = call(body, *expected)
        body(expected)
        assert got == expected


def memory(row):
    data, signed = view(row[0], 16, np.uint8), view(row[0], 8, np.int16)
    row[2], row[3], row[4] = data[15], signed[7], shift_down(load_word(data, 7), 8)
    row[5], row[6] = span(signed, 2, 1) - row[0], absolute(-5)
    data[row[1]] = 0x1FF


def test_memory():
    data = np.full(16, 0xFE, np.uint8)
    _, row = call(memory, data.ctypes.data, *[0] * 6)
    assert row[2:] == [0xFE, 0xFEFE - 0x10000, 0xFEFEFEFEFEFEFE, 4, 5]
    assert data[:2].tolist() == [0xFF, 0xFE]


@pytest.mark.parametrize("index", [-1, 0, 15, 16])
def test_bounds_checking(index, monkeypatch):
    monkeypatch.setattr(translate, "BOUNDS_CHECKED", True)
    data = np.zeros(16, np.uint8)
    assert call(memory, data.ctypes.data, index, *[0] * 5)[0] == (0 <= index < 16)


def divides(row):
    row[0] = row[0] / 2


def test_what_it_cannot_translate_is_named():
    with pytest.raises(SyntaxError, match=r"row\[0\] / 2"):
        call(divides, 1)


def reals(row):
    x = view(row[0], 9, np.float64)
    a, b = x[0], x[1]
    x[2], x[3] = a * 0.1 + b, (a - b) / b
    x[4], x[5] = min(a, b), max(a, b)
    x[6] = a if a >= b else -2.5
    total = 0.0
    for _ in range(3):
        total += a
    x[7] = total
    row[1] = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b)


def test_python_agrees_on_floats(monkeypatch):
    values = [0.0, -0.0, 0.3, -7.0, 5e-324, 1e308, np.inf, -np.inf, np.nan]
    for pair in itertools.product(values, repeat=2):
        got, expected, row = np.array([*pair, *[0] * 7]), np.array([*pair, *[0] * 7]), [0, 0]
        _, (_, comparisons) = call(reals, got.ctypes.data, 0)
        with monkeypatch.context() as patch, np.errstate(all="ignore"):
            patch.setitem(globals(), "view", lambda *_, array=expected: array)
            reals(row)
        assert (repr(got.tolist()), comparisons) == (repr(expected.tolist()), row[1])


def adds_a_float(row):
    row[0] = row[0] + 0.5


def changes_type(row):
    value = 1
    value = 0.5
    row[0] = value < 1.0


@pytest.mark.parametrize("body", [adds_a_float, changes_type])
def test_floats_never_mix_with_integers(body):
    with pytest.raises((TypeError, SyntaxError), match="float"):
        call(body, 1)


def read_the_clock(row):
    row[0] = nanoseconds(span(row, 1, 2))


def test_the_native_clock_counts_nanoseconds():
    """Differences are compared, since the clocks may start apart."""

    def reading():
        return time.perf_counter_ns(), call(read_the_clock, 0, 0, 0)[1][0], time.perf_counter_ns()

    first, _, second = reading(), time.sleep(0.05), reading()
    least, most = second[0] - first[2], second[2] - first[0]
    assert 0.999 * least <= second[1] - first[1] <= 1.001 * most


def test_threads_parse_in_turn(monkeypatch):
    parse, inside, crowds = ast.parse, [], []

    def slowly(source):
        inside.append(source)
        time.sleep(0.02)
        crowds.append(len(inside))
        return parse(inside.pop())

    with monkeypatch.context() as patch, ThreadPoolExecutor(3) as threads:
        patch.setattr(ast, "parse", slowly)
        list(threads.map(_definitions.__wrapped__, [__file__] * 3))
    assert crowds == [1, 1, 1]
