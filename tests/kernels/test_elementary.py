"""The traced elementary functions against the C library in higher precision."""

import functools
import hashlib

import numpy as np
import pytest

from dalliance.kernels import elementary
from dalliance.kernels.batch import Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool

FLOATS = [np.float32, np.float64]
UNARY = {  # the reference, and the error allowed in units of the last place
    "exp": (np.exp, 1.5), "expm1": (np.expm1, 2), "log": (np.log, 1.5), "log1p": (np.log1p, 2),
    "log2": (np.log2, 3), "log10": (np.log10, 3), "sin": (np.sin, 2), "cos": (np.cos, 2),
    "tan": (np.tan, 4), "asin": (np.arcsin, 3), "acos": (np.arccos, 3), "atan": (np.arctan, 2),
    "sinh": (np.sinh, 3), "cosh": (np.cosh, 2), "tanh": (np.tanh, 3), "asinh": (np.arcsinh, 3),
    "acosh": (np.arccosh, 3), "atanh": (np.arctanh, 3), "cbrt": (np.cbrt, 1),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 2), "ceil": (np.ceil, 0), "fabs": (np.fabs, 0),
}  # fmt: skip


@functools.cache
def _kernel(function, dtypes):
    kernel = Kernel("test")
    value = function(*(kernel.buffer(f"x{k}", d)[kernel.column] for k, d in enumerate(dtypes)))
    kernel.buffer("out", value.dtype)[kernel.column] = value
    return kernel


def evaluate(function, *arrays):
    kernel = _kernel(function, tuple(array.dtype for array in arrays))
    out = np.empty(len(arrays[0]), kernel.buffers[-1].dtype)
    values = {f"x{k}": Batch.from_array(array[None]) for k, array in enumerate(arrays)}
    queue = HostQueue(Pool())
    queue.launch(kernel, 1, 1, len(out), values | {"out": Batch.from_array(out[None])})
    return out


def edges(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.smallest_normal, 0.5, 1 - info.epsneg, 1]
    sizes += [1 + info.eps, 2, 2.5, 3, 2.0**info.nmant + 1, info.max, np.inf, np.nan]
    return np.array([sign * size for size in sizes for sign in (1, -1)], dtype)


def arguments(dtype, count=20_000):
    rng = np.random.default_rng(0)
    anything = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    top = np.log(np.finfo(dtype).max)
    spreads = [rng.uniform(-size, size, count) for size in (1, 4, 1.2 * top, 1e5)]
    near_one = 1 + rng.uniform(-1, 1, count) ** 9
    quarter_turns = np.rint(2 ** rng.uniform(0, 34, count)) * (np.pi / 2)
    hardest_to_reduce = [6381956970095103 * 2.0**797, 16367173 * 2.0**72]
    groups = [edges(dtype), anything, *spreads, near_one, quarter_turns, hardest_to_reduce]
    with np.errstate(all="ignore"):
        return np.concatenate([np.asarray(group, dtype) for group in groups])


def worst_error(actual, reference, *arrays):
    """Return the largest error in units of the last place; special values must be equal."""
    with np.errstate(all="ignore"):
        wide = np.float64 if actual.dtype == np.float32 else np.longdouble
        if np.finfo(wide).nmant == np.finfo(actual.dtype).nmant:  # as on Windows and Apple silicon
            pytest.skip("the reference needs a long double that is wider than a double")
        exact = reference(*(array.astype(wide) for array in arrays))
        rounded = exact.astype(actual.dtype)
        ordinary = np.isfinite(rounded) & (exact != 0)
        np.testing.assert_array_equal(actual[~ordinary], rounded[~ordinary])
        numbers = ~np.isnan(rounded)
        np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(rounded[numbers]))
        unit = np.spacing(np.minimum(abs(rounded), np.nextafter(np.finfo(actual.dtype).max, 0)))
        return (abs(actual - exact) / unit)[ordinary].max()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_accuracy(name, dtype):
    reference, allowed = UNARY[name]
    x = arguments(dtype)
    assert worst_error(evaluate(getattr(elementary, name), x), reference, x) <= allowed


def pairs(dtype):
    rng = np.random.default_rng(1)
    x = arguments(dtype)
    with np.errstate(all="ignore"):
        in_range = rng.uniform(-1.2, 1.2, len(x)) * np.log(np.finfo(dtype).max) / np.log(abs(x))
        grid = np.meshgrid(edges(dtype), edges(dtype))
        seconds = [rng.permutation(x), in_range, np.rint(in_range), grid[1].ravel()]
        return np.concatenate([x, x, x, grid[0].ravel()]), np.concatenate(seconds).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "reference"), [("power", np.power), ("atan2", np.arctan2)])
def test_accuracy_of_two_arguments(name, reference, dtype):
    x, y = pairs(dtype)
    assert worst_error(evaluate(getattr(elementary, name), x, y), reference, x, y) <= 2.5


@pytest.mark.parametrize("exponent", [0, 2, 3, 4.0, -2])
def test_constant_exponents(exponent):
    x = arguments(np.float32)
    assert worst_error(evaluate(lambda x: x**exponent, x), lambda x: x**exponent, x) <= 2.5


def test_integer_powers_wrap_and_round_towards_zero():
    x, y = (each.ravel() for each in np.mgrid[-5:6, -3:40].astype(np.int32))
    expected = np.where((y < 0) & (abs(x) != 1), 0, x ** abs(y))
    np.testing.assert_array_equal(evaluate(elementary.power, x, y), expected)


GOLDEN = {
    "acos": "2a71d9c467bae801", "acosh": "82b3721bea218212", "asin": "42a6401bcc368c10",
    "asinh": "8b9f5a77d8eb027e", "atan": "a2816948c7723f59", "atan2": "c348f623d3561e2e",
    "atanh": "2cfdeb790b32ea67", "cbrt": "a27dbf0d4c389220", "ceil": "2c9a4e0e2a72ec81",
    "cos": "d93ad9b517d4258b", "cosh": "4db26dd298283a8d", "exp": "37d632be4472c124",
    "expm1": "d4ad81bb833ce4be", "fabs": "5b35b86b956be650", "log": "a38234587983a18f",
    "log1p": "c936533784e0fb5c", "log2": "290f9ac36a9b3886", "log10": "e6fcbaedce459ccb",
    "power": "a449f7c17475891e", "rsqrt": "d6feb0a007043938", "sin": "4c4fdc183b58f3f1",
    "sinh": "ac65ec3807e0bddf", "tan": "c267804d938019fa", "tanh": "7bbf5a2f0b2ecb2f",
}  # fmt: skip


def golden_digest(name):
    digest = hashlib.sha256()
    for dtype in FLOATS:
        steps = np.arange(1, 5000)
        x = np.ldexp(steps * 2654435761 % 2**32 / 2**32, steps % 47 - 23).astype(dtype)
        inputs = (x, x[::-1] / (1 + x[::-1]) * 3) if name in ("power", "atan2") else (x,)
        results = evaluate(getattr(elementary, name), *inputs)
        digest.update(results[~np.isnan(results)].tobytes())  # processors differ in a NaN's sign
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("name", elementary.__all__)
def test_golden_bits(name):
    """Golden: these come from this code. Users' distributions need them never to change."""
    assert golden_digest(name) == GOLDEN[name]
