"""The host's queue: it takes each sample through all queued kernels while it is in cache.

Launches wait for `flush`, which gives up the GIL once for all of them. Every release can cost a
whole switch interval when another Python thread is busy, so tiny launches keep the GIL instead.
"""

from __future__ import annotations

import ctypes
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numba
import numpy as np

from dalliance.kernels.batch import (
    Array,
    Batch,
    DType,
    Extent,
    as_extent,
    checked_size,
    largest,
    spaced,
)
from dalliance.kernels.blocks import describe_blocks, grid_sizes
from dalliance.kernels.cpu.jit import kernel_address
from dalliance.kernels.cpu.native import Native, as_pointer, call, compiled
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER, ROWS_SLOT, Kernel
from dalliance.kernels.memory import Allocation, Pool, address_of
from dalliance.kernels.queue import Queue

Spread: TypeAlias = Callable[[Sequence[Callable[[], None]]], None]
"""Runs tasks, on several threads if some are idle, and returns when all are done."""

_TINY = 16  # grid cells per sample
BLOCK_SIZE = 1 << 20
"""Grid cells in a block. A sample of more than two blocks is shared among threads."""

_PROTOTYPE = (ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_RELEASING_GIL, _HOLDING_GIL = ctypes.CFUNCTYPE(*_PROTOTYPE), ctypes.PYFUNCTYPE(*_PROTOTYPE)
_FIELDS = 6  # of a launch in a program: function, table, width, samples, next sample, nanoseconds
_CLOCK = ctypes.cast(ctypes.CDLL(None).clock_gettime, ctypes.c_void_p).value
_MONOTONIC = time.CLOCK_MONOTONIC


@compiled
def _now(clock: int, timespec: Array) -> int:
    call(clock, np.int32, (np.int32(_MONOTONIC), timespec.ctypes.data))
    return int(timespec[0] * 1_000_000_000 + timespec[1])


@Native
def _run_program(row: Array) -> None:
    """Take slots `first` to `last` through the launches, and note a kernel that fails."""
    count, first, last = row[0], row[1], row[2]
    launches = numba.carray(as_pointer(row[3]), (count, _FIELDS), np.int64)
    clock, timespec = row[5], row[6:8]
    before = _now(clock, timespec)
    for slot in range(first, last + 1):
        for index in range(count):
            launch = launches[index]
            if launch[4] < launch[3]:
                address = launch[1] + 8 * launch[2] * launch[4]
                header = numba.carray(as_pointer(address), HEADER, np.int64)
                if header[0] == slot:
                    launch[4] += 1
                    size = header[ROWS_SLOT] * (header[COLUMNS_SLOT] + 3 & ~3)
                    if size > 0 and call(launch[0], np.int32, (address, np.int64(0), size)) == 0:
                        row[4] = index
                        return
                    after = _now(clock, timespec)
                    launch[5] += after - before
                    before = after


@dataclass(slots=True)
class _Launch:
    name: str
    label: str
    function: int
    table: Array
    batches: list[Batch]
    splits: bool = False


def _out_of_bounds(launch: _Launch) -> IndexError:
    return IndexError(f"the kernel {launch.name} used an index out of bounds")


def _run(launches: Sequence[_Launch], prototype: Any, seconds: dict[str, float]) -> None:
    first = min(launch.table.item(0) for launch in launches)
    last = max(launch.table.item(-1, 0) for launch in launches)
    fields: list[Any] = [0, 1, 8, len(launches), first, last, 0, -1, _CLOCK, 0, 0]
    start = len(fields)
    for launch in launches:
        count, width = launch.table.shape
        fields += (launch.function, address_of(launch.table), width, count, 0, 0)
    program = (ctypes.c_int64 * len(fields))(*fields)
    program[6] = ctypes.addressof(program) + 8 * start
    prototype(_run_program.address)(ctypes.addressof(program), 0, 0)
    if program[7] >= 0:
        raise _out_of_bounds(launches[program[7]])
    for launch, nanoseconds in zip(launches, program[start + 5 :: _FIELDS], strict=True):
        seconds[launch.label] += nanoseconds * 1e-9


def _run_block(launch: _Launch, row: Array, offset: int, count: int) -> None:
    if count and not _RELEASING_GIL(launch.function)(address_of(row), offset, count):
        raise _out_of_bounds(launch)


class HostQueue(Queue):
    device = "cpu"

    def __init__(self, pool: Pool, spread: Spread | None = None):
        self.seconds: dict[str, float] = defaultdict(float)
        """The time that kernels took, by label."""
        self._pool = pool
        self._spread = spread
        self._launches: list[_Launch] = []
        self._checks: list[Callable[[], None]] = []
        self._busy: set[int] = set()
        """The ids of the owners of memory that queued launches write."""

    def allocate(self, nbytes: int) -> Allocation:
        return self._pool.allocate(nbytes)

    def scratch(self, count: int, extents: Sequence[Extent], dtype: DType) -> Batch:
        # Samples pass through the launches one at a time, so they all share one cached buffer.
        shape = tuple(map(as_extent, extents))
        memory = self.allocate(largest(checked_size(shape)) * dtype.itemsize)
        self._busy.add(id(memory))
        return Batch(spaced(memory.address, 0, count), shape, dtype, (memory,))

    def is_ready(self, batch: Batch) -> bool:
        """Whether a batch's elements may be read now."""
        return not self._launches or self._busy.isdisjoint(map(id, batch.owners))

    def launch(
        self, kernel: Kernel, slots: Array, rows: Extent, columns: Extent, values: Mapping[str, Any]
    ) -> None:
        batches = [values[buffer.name] for buffer in kernel.buffers]
        table = kernel.table(slots, rows, columns, values)
        size = largest(rows * columns)
        splits = size > 2 * BLOCK_SIZE and not kernel.accumulates
        launch = _Launch(kernel.name, self.label, kernel_address(kernel), table, batches, splits)
        if size <= _TINY and all(self._busy.isdisjoint(map(id, b.owners)) for b in batches):
            _run([launch], _HOLDING_GIL, self.seconds)
            return
        self._launches.append(launch)
        for store in kernel.stores:
            self._busy.update(map(id, values[store.buffer.name].owners))

    def call(
        self, native: Native, slots: Array, arguments: Sequence[Any], *, at_once: bool = False
    ) -> None:
        """Queue a hand-written loop, which may write to any batch that it is given.

        An integer, or an array of one per sample, fills one place of the loop's row, and a batch
        two: its address and its number of elements. Floats go in a batch. A very short loop over
        finished batches may run `at_once`, which keeps the GIL.
        """
        batches = [argument for argument in arguments if isinstance(argument, Batch)]
        width = len(arguments) + len(batches)
        columns: list[Any] = [slots, 1, width]
        for argument in arguments:
            is_batch = isinstance(argument, Batch)
            columns += (argument.addresses, argument.sizes) if is_batch else (argument,)
        table = np.empty((len(slots), HEADER + width), np.int64)
        by_slot = table.T
        for slot, column in enumerate(columns):
            by_slot[slot] = column
        launch = _Launch(native.name, self.label, native.address, table, batches)
        if at_once:
            _run([launch], _HOLDING_GIL, self.seconds)
            return
        self._launches.append(launch)
        for batch in batches:
            self._busy.update(map(id, batch.owners))

    def after(self, check: Callable[[], None]) -> None:
        """Call `check` at the end of the next flush, so that it can read what loops reported."""
        self._checks.append(check)

    def flush(self, *, brief: bool = False) -> None:
        """`brief` keeps the GIL, for work that is done sooner than it could be taken back."""
        launches, checks = self._launches, self._checks
        self._launches, self._checks, self._busy = [], [], set()
        if self._spread and any(launch.splits for launch in launches):
            _run_split(launches, self._spread, self.seconds)
        elif launches:
            _run(launches, _HOLDING_GIL if brief else _RELEASING_GIL, self.seconds)
        for check in checks:
            check()


def _run_split(launches: Sequence[_Launch], spread: Spread, seconds: dict[str, float]) -> None:
    """Run sample by sample, offering the blocks of large grids to idle threads."""
    rows = [(launch, row) for launch in launches for row in launch.table]
    for launch, row in sorted(rows, key=lambda pair: int(pair[1][0])):
        start = time.perf_counter()
        if launch.splits:
            blocks = describe_blocks(row[None], BLOCK_SIZE).tolist()
            spread([partial(_run_block, launch, row, offset, count) for _, offset, count in blocks])
        else:
            _run_block(launch, row, 0, int(grid_sizes(row[None])[0]))
        seconds[launch.label] += time.perf_counter() - start
