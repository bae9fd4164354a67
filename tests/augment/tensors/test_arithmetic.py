"""Arithmetic on nodes against NumPy, and against the values that DALI gives."""

import numpy as np
import pytest

from dalliance import fn, math, types
from tests.running import make, pictures, run

U8, I8 = np.uint8([200, 7, 0]), np.int8([-7, 7, -128])
F32, FLAGS = np.float32([-7.5, 2.5, np.nan]), np.array([True, False, True])
U64 = np.uint64([1, 7, 2**63 + 5])

CASES = {  # the inputs, the expression, and its value in DALI or, where marked, by definition
    "uint8 wraps": ([U8], lambda x: x + x, np.uint8([144, 14, 0])),
    "an int is int32": ([U8], lambda x: 100 - x, np.int32([-100, 93, 100])),
    "a float is float32": ([U8], lambda x: x * 0.5, np.float32([100, 3.5, 0])),
    "mixed signs widen": ([U8, I8], lambda x, y: x + y, np.int16([193, 14, -128])),
    "true division": ([I8], lambda x: x / 2, np.float32([-3.5, 3.5, -64])),
    "integer division": ([I8], lambda x: x // 2, np.int32([-3, 3, -64])),
    "floats are not floored": ([F32], lambda x: x // 2, F32 / 2),
    "remainder": ([I8], lambda x: x % -2, np.int32([-1, 1, 0])),
    "float remainder": ([F32], lambda x: x % 2, np.float32([-1.5, 0.5, np.nan])),
    "by zero (ours)": ([I8, U8], lambda x, y: x // y + x % y, np.int16([-7, 1, 0])),
    "negation": ([U8], lambda x: -(+x), np.uint8([56, 249, 0])),
    "abs": ([I8], abs, np.int8([7, 7, -128])),
    "power": ([U8], lambda x: x**2, np.int32([40000, 49, 0])),
    "power of a number": ([I8], lambda x: 2**x, np.int32([0, 128, 0])),
    "float power": ([U8], lambda x: math.fpow(x, 2) + x**1.0, np.float32([40200, 56, 0])),
    "shift": ([U8], lambda x: (x << 1) + (64 >> x % 4), np.int32([464, 22, 64])),
    "narrow shift": ([U8], lambda x: x << np.uint8(8), np.uint8([0, 0, 0])),
    "bitwise": ([U8], lambda x: (~x & 15 | 64) ^ 1, np.int32([70, 73, 78])),
    "booleans": ([FLAGS, U8], lambda a, x: a * (x > 0) | ~a, np.array([True, True, False])),
    "a boolean factor": ([FLAGS, U8], lambda a, x: a * x, np.uint8([200, 0, 0])),
    "NaN compares": ([F32], lambda x: (x >= 2.5) ^ (x != x), np.array([False, True, True])),
    "uint64 compares": ([U64, I8], lambda x, y: x > y, np.array([True, False, True])),
    "uint64 divides": ([U64, I8], lambda x, y: x / y, np.float32(U64) / np.float32(I8)),
    "a large uint64": ([U64], lambda x: x - np.uint64(2**63 + 1), U64 - np.uint64(2**63 + 1)),
    "min": ([F32], lambda x: math.min(x, 1), np.float32([-7.5, 1, 1])),
    "max": ([F32], lambda x: math.max(1, x), np.float32([1, 2.5, np.nan])),
    "clamp": ([F32], lambda x: math.clamp(x, 0, 1), np.float32([0, 1, np.nan])),
    "a typed constant": ([U8], lambda x: x + types.Constant(60).uint8(), np.uint8([4, 67, 60])),
    "a list": ([U8], lambda x: [1, 2, 3] * x, np.int32([200, 14, 0])),
    "an array": ([U8], lambda x: np.array([1.0, 2, 3]) + x, np.float32([201, 9, 3])),
    "float64 (ours)": ([np.float64([3])], lambda x: x * 0.1, np.float64([3 * 0.1])),
    "float16 (ours)": ([np.float16([1.5])], lambda x: -x * 2, np.float32([-3])),
    "a wide int (ours)": ([U8], lambda x: x + 2**40, U8.astype(np.int64) + 2**40),
    "numbers alone (ours)": ([], lambda: math.max(2, 2.5), np.array(2.5, np.float32)),
}


@pytest.mark.parametrize("name", CASES)
def test_types_and_values(name):
    inputs, graph, expected = CASES[name]
    np.testing.assert_array_equal(run(graph, *([x] for x in inputs))[0], expected, strict=True)


@pytest.mark.parametrize(
    "name", sorted(set(math.__all__) - {"clamp", "min", "max", "abs", "where"})
)
def test_functions(name):
    x = np.array([0.3, 0.9, 0.75], np.float32) + (name == "acosh")
    inputs = [x, x[::-1]] if name in ("pow", "fpow", "atan2") else [x]
    reference = {"rsqrt": lambda x: x**-0.5, "fpow": np.pow}.get(name) or getattr(np, name)
    actual = run(getattr(math, name), *([each] for each in inputs))[0]
    np.testing.assert_allclose(actual, reference(*inputs), rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_remainders_are_exact(dtype):
    x, y = np.frombuffer(np.random.default_rng(0).bytes(80_000), dtype).reshape(2, -1)
    edges = np.array([0, -0.0, 1, -3, np.finfo(dtype).max, 1e-45, 5e-324, np.inf, np.nan], dtype)
    x, y = np.r_[x, edges.repeat(len(edges))], np.r_[y, np.tile(edges, len(edges))]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(run(lambda x, y: x % y, [x], [y])[0], np.fmod(x, y))


def test_broadcasting():
    images = pictures()
    masks = [x[:, :, :1] > 100 for x in images]
    rows = [np.float32(x[:1, :, 0].T) for x in images]
    gains = [np.array(k, np.float32) for k in range(len(images))]
    mean = np.float32([1, 2, 3])

    def formula(x, mask, row, gain):
        return (x - mean) * mask + row * (gain + 1)

    inputs = images, masks, rows, gains
    for actual, *each in zip(run(formula, *inputs), *inputs, strict=True):
        np.testing.assert_array_equal(actual, formula(*each), strict=True)
    assert make(formula, *inputs).run()[0].layout() == "HWC"


def test_an_image_times_a_mask_is_an_image():
    images = pictures()
    labels = [x[:, :, :1] % 2 for x in images]

    def graph(x, plain):
        mask = fn.as_mask(plain)
        pairs = (mask * x, plain * x), (mask * np.uint8(9), fn.as_mask(plain * np.uint8(9)))
        return [fn.resize(each, size=(9, 9)) for pair in pairs for each in pair]

    product, image, scaled, mask = run(graph, images, labels)
    np.testing.assert_array_equal(product, image)
    np.testing.assert_array_equal(scaled, mask)


@pytest.mark.parametrize("count", [1, 2])
def test_arithmetic_keeps_boxes_however_many_there_are(count):
    def graph(x, plain):
        boxes = fn.as_boxes(plain, format="ltrb", relative=True)
        return fn.flip([x, boxes * np.full((1, 4), 0.5) + plain * 0.5])[1]

    (found,) = run(graph, pictures()[:1], [np.float32([[0.1, 0.2, 0.3, 0.6]] * count)])
    np.testing.assert_allclose(found, [[0.7, 0.2, 0.9, 0.6]] * count, atol=1e-6)


def test_on_arrays():
    x = np.float64([[1, 4], [9, 16]])
    np.testing.assert_array_equal(math.max(math.sqrt(x), 2), [[2, 2], [3, 4]])
    assert math.sqrt(x).dtype == np.float64


@pytest.mark.parametrize(
    ("graph", "error", "message"),
    [
        (lambda x: (x > 0) + (x > 1), TypeError, r"math.add.*test_arithmetic.py.*booleans"),
        (lambda x: x * 1.0 & 1, TypeError, "takes integers"),
        (lambda x: ~(x * 1.0), TypeError, "takes integers"),
        (lambda x: x * [x[0, 0, 0], 1, 1], TypeError, "join them with fn.stack"),
        (lambda x: x << 1.0, TypeError, "take integers"),
        (lambda x: x + [1, 2], ValueError, "do not broadcast"),  # noqa: RUF005
        (lambda x: x + fn.transpose(x), ValueError, "layouts CWH and HWC"),
        (lambda x: x + "1", TypeError, "numbers"),
        (lambda x: x + None, TypeError, "numbers"),
        (lambda x: x + 2**70, TypeError, "64 bits"),
    ],
)
def test_errors(graph, error, message):
    with pytest.raises(error, match=message):
        run(graph, [np.zeros((3, 3, 3), np.uint8)])


def test_a_list_of_one_node_is_that_node():
    results = run(lambda x: (2 * x) * [x] + [x], [np.int32([1, 2, 3])])
    assert [each.tolist() for each in results] == [[3, 10, 21]]
