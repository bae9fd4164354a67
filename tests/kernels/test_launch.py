import re
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Batch, checked_size
from dalliance.kernels.blocks import describe_blocks, grid_sizes
from dalliance.kernels.cpu import jit
from dalliance.kernels.cpu.queue import run_blocks
from dalliance.kernels.expr import I32, U8, U32
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool
from tests.kernels.launching import launch
from tests.running import python

WIDTHS = [0, 1, 3, 15, 16, 17, 31, 32, 33, 100, 511, 513, 1500]


@pytest.mark.parametrize("channels", [1, 3])
def test_rows_of_any_width_are_written_exactly(channels):
    kernel = Kernel("mirror")
    start = kernel.row * kernel.columns
    pixel = kernel.buffer("x", U8).load(
        (start + kernel.columns - 1 - kernel.column) * channels, channels
    )
    kernel.buffer("y", U8).store((start + kernel.column) * channels, pixel)
    for width in WIDTHS:
        x = np.random.default_rng(width).integers(1, 256, (3, width, channels), np.uint8)
        guarded = np.zeros(x.size + 128, np.uint8)
        launch(kernel, 3, width, x=x, y=guarded[64:-64])
        assert_array_equal(guarded, np.pad(x[:, ::-1].ravel(), 64))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_gathers_reach_both_ends_of_short_and_long_samples(channels):
    kernel = Kernel("gather")
    index = kernel.buffer("index", I32)[kernel.column] * channels
    pixel = kernel.buffer("x", U8).load(index, channels)
    kernel.buffer("y", U8).store(kernel.column * channels, pixel)
    for length in 1, 2, 9:
        x = np.arange(length * channels, dtype=np.uint8).reshape(length, channels) + 1
        index = np.arange(70, dtype=np.int32) * 5 % length
        y = np.zeros((70, channels), np.uint8)
        launch(kernel, 1, 70, index=index, x=x, y=y)
        assert_array_equal(y, x[index])


@pytest.mark.parametrize("count", [1, 3])
def test_a_quad_sequence_is_dealt_out_in_order(count):
    kernel = Kernel("count")
    items = kernel.quad(lambda counter: [counter * 4 + k for k in range(4)], count)
    kernel.buffer("y", U32).store(kernel.column * count, items)
    for width in WIDTHS:
        y = np.zeros(width * count, np.uint32)
        launch(kernel, 1, width, y=y)
        assert_array_equal(y, np.arange(width * count))


def test_accumulating_counts_every_element_once():
    kernel = Kernel("histogram")
    kernel.buffer("counts", I32).accumulate(kernel.buffer("x", U8)[kernel.column], 1)
    x, counts = np.random.default_rng(0).integers(0, 7, 1001, np.uint8), np.zeros(7, np.int32)
    launch(kernel, 1, len(x), x=x, counts=counts)
    assert_array_equal(counts, np.bincount(x))


def test_a_large_sample_is_split_into_blocks_that_run_in_any_order():
    kernel = Kernel("count")
    (item,) = kernel.quad(lambda counter: [counter * 4 + k for k in range(4)])
    kernel.buffer("y", U32)[kernel.row * kernel.columns + kernel.column] = item
    y, blocks = np.zeros((3, 1_000_003), np.uint32), []

    def spread(tasks):
        blocks.extend(task() for task in reversed(tasks))

    table = kernel.table(1, *y.shape, {"y": Batch.from_array(y[None])})
    size = int(grid_sizes(table)[0])
    run_blocks(kernel.name, jit.kernel_address(kernel), table.ctypes.data, size, spread)
    assert len(blocks) == 3
    assert (y == np.arange(y.shape[1])).all()


def test_block_descriptors_cover_a_ragged_batch():
    table = np.array([[0, 1, 9], [1, 0, 5], [2, 2, 3]])
    assert describe_blocks(table, 8).tolist() == [[0, 0, 8], [0, 8, 4], [2, 0, 8]]


def test_names_stay_out_of_generated_code():
    kernel = Kernel('"; evil')
    kernel.buffer("evil\n", I32)[0] = kernel.scalar("evil}")
    assert "evil" not in jit.source(kernel)


def test_shapes_beyond_the_limit_are_refused():
    assert checked_size((MAX_SAMPLE_SIZE,)) == MAX_SAMPLE_SIZE
    with pytest.raises(ValueError, match="the limit is"):
        checked_size((2**32, np.array([1, 2**32])))


def test_memory_is_reused_only_once_it_is_dropped():
    pool = Pool()
    first, second = pool.allocate(1 << 20), pool.allocate(1 << 20)
    address = first.address
    assert address % 64 == 0 and second.address != address
    del first
    assert pool.allocate(1 << 20).address == address


def test_bounds_checking_catches_a_stray_index():
    script = """
        import numpy as np
        from dalliance.kernels.kernel import Kernel
        from tests.kernels.launching import launch
        kernel = Kernel("stray")
        kernel.buffer("y", "u1")[kernel.column] = 1
        launch(kernel, 1, 100, y=np.zeros(200, "u1")[:99])
    """
    result = python(script, check=False, NUMBA_BOUNDSCHECK="1")
    assert "the kernel stray used an index out of bounds" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_cleared_pool_gives_large_buffers_back_to_the_system():
    def is_mapped(address):
        spans = re.findall(r"^(\w+)-(\w+)", Path("/proc/self/maps").read_text(), re.M)
        return any(int(start, 16) <= address < int(end, 16) for start, end in spans)

    np.empty(16 << 20, np.uint8)  # once this is freed, malloc keeps blocks of up to its size
    pool = Pool()
    address = pool.allocate(8 << 20).address
    assert is_mapped(address)
    pool.clear()
    assert not is_mapped(address)
