"""Calls host kernels from Python: on a whole batch, or on the blocks of one large sample."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from dalliance.kernels.batch import Extent
from dalliance.kernels.blocks import HOST_BLOCK_SIZE, grid_sizes
from dalliance.kernels.cpu.jit import kernel_address
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Allocation, Pool, address_of
from dalliance.kernels.queue import Queue

Spread: TypeAlias = Callable[[Sequence[Callable[[], None]]], None]
"""Runs tasks, on several threads if some are idle, and returns when all are done."""

_PROTOTYPE = (ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
RELEASING_GIL, HOLDING_GIL = ctypes.CFUNCTYPE(*_PROTOTYPE), ctypes.PYFUNCTYPE(*_PROTOTYPE)
"""Make a kernel's address callable. Taking the GIL back can cost a whole switch interval."""

_BRIEF = 1 << 18  # grid cells, which take less time than it may take to get the GIL back


def out_of_bounds(name: str) -> IndexError:
    return IndexError(f"the kernel {name} used an index out of bounds")


def run_block(name: str, function: int, row: int, offset: int, count: int) -> None:
    """Run a kernel on some cells of the grid that the launch row at the address `row` gives."""
    prototype = HOLDING_GIL if count <= _BRIEF else RELEASING_GIL
    if count and not prototype(function)(row, offset, count):
        raise out_of_bounds(name)


def run_blocks(name: str, function: int, row: int, size: int, spread: Spread) -> None:
    """Offer the blocks of a large grid to idle threads."""
    spread([
        partial(run_block, name, function, row, offset, min(HOST_BLOCK_SIZE, size - offset))
        for offset in range(0, size, HOST_BLOCK_SIZE)
    ])  # fmt: skip


class HostQueue(Queue):
    """Runs each launch at once."""

    device = "cpu"

    def __init__(self, pool: Pool):
        self._pool = pool

    def allocate(self, nbytes: int) -> Allocation:
        return self._pool.allocate(nbytes)

    def launch(
        self, kernel: Kernel, count: int, rows: Extent, columns: Extent, values: Mapping[str, Any]
    ) -> None:
        table, function = kernel.table(count, rows, columns, values), kernel_address(kernel)
        first = address_of(table)
        for index, size in enumerate(grid_sizes(table).tolist()):
            run_block(kernel.name, function, first + 8 * kernel.width * index, 0, size)
