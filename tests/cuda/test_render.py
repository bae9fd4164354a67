"""Single kernels, on the GPU against the CPU and against plain NumPy."""

import numpy as np
import pytest

from dalliance.kernels.cuda import queue
from dalliance.kernels.cuda.render import render
from dalliance.kernels.expr import BOOL, F32, F64, I32, I64, U8, U32, cast, const, loop
from dalliance.kernels.kernel import Kernel
from tests.cuda.comparing import launched, on_both
from tests.cuda.primitives import DTYPES, awkward, primitives_kernel

SIZES = np.array([0, 1, 2, 3, 4, 5, 1023, 1024, 1025, 8193])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_primitive_gives_the_cpus_bits(cupy, dtype):
    kernel, counts = primitives_kernel(dtype)
    a, b = (grid.ravel() for grid in np.meshgrid(awkward(dtype), awkward(dtype)))
    outputs = {str(kind): [np.zeros(a.size * count, kind)] for kind, count in counts.items()}
    on_both(kernel, 1, a.size, a=[a], b=[b], **outputs)


@pytest.mark.parametrize("dtype", [U8, np.dtype("i2"), F32, F64], ids=str)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_vectors_serve_every_size_and_alignment(cupy, dtype, count):
    kernel = Kernel("reverse channels")
    place = (kernel.row * kernel.columns + kernel.column) * count
    kernel.buffer("y", dtype).store(place, kernel.buffer("x", dtype).load(place, count)[::-1])
    assert "  read(" in render(kernel) and "  write(" in render(kernel)
    rng = np.random.default_rng(0)
    x = [rng.integers(0, 100, (5, size, count)).astype(dtype) for size in SIZES]
    found = launched("gpu", kernel, 5, SIZES, x=x, y=[np.zeros_like(each) for each in x])
    for sample, model in zip(found["y"], x, strict=True):
        np.testing.assert_array_equal(sample, model[..., ::-1])


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_columns_take_a_quads_items_in_order(cupy, count):
    kernel = Kernel("count")
    items = kernel.quad(lambda n: [n * 4 + k + cast(kernel.row, U32) for k in range(4)], count)
    kernel.buffer("y", U32).store((kernel.row * kernel.columns + kernel.column) * count, items)
    found = launched("gpu", kernel, 3, SIZES, y=[np.zeros((3, n * count), U32) for n in SIZES])
    for sample in found["y"]:
        np.testing.assert_array_equal(sample, np.indices(sample.shape).sum(axis=0))


@pytest.mark.parametrize("vectorize", [True, False])
def test_threads_take_many_steps_through_large_blocks(cupy, monkeypatch, vectorize):
    monkeypatch.setattr(queue, "_BLOCKS", 3)
    kernel = Kernel("number", vectorize=vectorize)
    place = kernel.row * kernel.columns + kernel.column
    kernel.buffer("y", I32)[place] = place
    found = launched("gpu", kernel, 9, SIZES, y=[np.full(9 * size, -1, I32) for size in SIZES])
    for sample in found["y"]:
        np.testing.assert_array_equal(sample, np.arange(sample.size))


def test_nested_loops_update_their_state_at_once(cupy):
    def fibonacci(steps):
        return loop(steps, [const(0, I32), const(1, I32)], lambda _, s: [s[1], s[0] + s[1]])[0]

    kernel = Kernel("sums")
    (total,) = loop(
        kernel.column,
        [const(0, I32)],
        lambda step, state: [state[0] + fibonacci(step)],
        until=lambda state: state[0] > 50,
    )
    kernel.buffer("y", I32)[kernel.column] = total
    found = on_both(kernel, 1, 12, y=[np.zeros(12, I32)])
    assert found["y"][0].tolist() == [0, 0, 1, 2, 4, 7, 12, 20, 33, 54, 54, 54]


@pytest.mark.parametrize("dtype", [I32, I64], ids=str)
def test_accumulating_counts_every_element_once(cupy, dtype):
    kernel = Kernel("histogram")
    kernel.buffer("bins", dtype).accumulate(kernel.buffer("x", U8)[kernel.column], -3)
    x = [np.random.default_rng(0).integers(0, 256, size, U8) for size in SIZES]
    found = on_both(kernel, 1, SIZES, x=x, bins=[np.zeros(256, dtype)] * len(x))
    np.testing.assert_array_equal(found["bins"], [-3 * np.bincount(v, minlength=256) for v in x])


def test_any_byte_but_zero_is_true(cupy):
    kernel = Kernel("widen")
    kernel.buffer("y", I32)[kernel.column] = kernel.buffer("x", BOOL)[kernel.column]
    x = np.array([0, 1, 2, 255, 128], U8).view(BOOL)
    assert on_both(kernel, 1, 5, x=[x], y=[np.zeros(5, I32)])["y"][0].tolist() == [0, 1, 1, 1, 1]


def test_a_later_store_to_one_element_wins(cupy):
    kernel = Kernel("twice")
    y = kernel.buffer("y", I32)
    y[kernel.column] = 1
    y[kernel.column ^ 0] = 2
    assert on_both(kernel, 1, 9, y=[np.zeros(9, I32)])["y"][0].tolist() == [2] * 9


def test_a_grid_may_have_more_than_32_bits_of_cells(cupy, monkeypatch):
    rows, columns = 70_000, 99_999
    last = np.array([[0, rows * 100_000 - 1024, 1024]])
    monkeypatch.setattr(queue, "_uniform_blocks", lambda *_: last)
    kernel = Kernel("corner")
    kernel.buffer("y", I32).store((columns - 1 - kernel.column) * 2, [kernel.row, kernel.column])
    found = launched("gpu", kernel, rows, columns, y=[np.zeros((1023, 2), I32)])
    assert found["y"][0].tolist() == [[rows - 1, columns - 1 - k] for k in range(1023)]


def test_names_stay_out_of_the_source():
    kernel = Kernel("secret")
    kernel.buffer("secret_buffer", F32)[kernel.column] = kernel.scalar("secret_scalar", F32)
    assert "secret" not in render(kernel)
