"""The host's queue: it takes each sample through all queued kernels while it is in cache.

Launches wait for `flush`, which gives up the GIL once for all of them. Every release can cost a
whole switch interval when another Python thread is busy, so tiny launches keep the GIL instead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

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
from dalliance.kernels.cpu.jit import kernel_address
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.cpu.program import BLOCK_SIZE, Launch, Spread, run, run_split
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER, Kernel
from dalliance.kernels.memory import Allocation, Pool
from dalliance.kernels.queue import Queue

_TINY = 16  # grid cells per sample


class HostQueue(Queue):
    device = "cpu"

    def __init__(self, pool: Pool, spread: Spread | None = None):
        self.seconds: dict[str, float] = defaultdict(float)
        """The time that kernels took, by label."""
        self._pool = pool
        self._spread = spread
        self._launches: list[Launch] = []
        self._checks: list[Callable[[], None]] = []
        self._busy: set[int] = set()
        """The ids of the owners of memory that queued launches write."""
        self._results: dict[int, tuple[Batch, str]] = {}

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
        batches = [(values[buffer.name], buffer.slot) for buffer in kernel.buffers]
        table = kernel.table(slots, rows, columns, values)
        size = largest(rows * columns)
        splits = size > 2 * BLOCK_SIZE and not kernel.accumulates
        launch = Launch(kernel.name, self.label, kernel_address(kernel), table, batches, splits)
        if size <= _TINY and all(self._busy.isdisjoint(map(id, b.owners)) for b, _ in batches):
            self._run_now(launch)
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
        batches = []
        columns: list[Any] = [slots, 1, 0]
        for argument in arguments:
            if isinstance(argument, Batch):
                batches.append((argument, len(columns)))
                columns += argument.addresses, argument.sizes
            else:
                columns.append(argument)
        columns[COLUMNS_SLOT] = len(columns) - HEADER
        table = np.empty((len(slots), len(columns)), np.int64)
        by_slot = table.T
        for slot, column in enumerate(columns):
            by_slot[slot] = column
        launch = Launch(native.name, self.label, native.address, table, batches)
        if at_once:
            self._run_now(launch)
            return
        self._launches.append(launch)
        for batch, _ in batches:
            self._busy.update(map(id, batch.owners))

    def _run_now(self, launch: Launch) -> None:
        for batch, _ in launch.batches:
            for owner in batch.owners:
                self._results.pop(id(owner), None)
        run([launch], self.seconds, brief=True)

    def note_result(self, batch: Batch, label: str) -> None:
        """Tell `overlay` of a new batch that the launches with this label are about to write."""
        self._results[id(batch.owners[0])] = batch, label

    def overlay(self, needed: Iterable[Batch]) -> None:
        """Put all samples of each result that is not needed after the next flush in one place.

        That place stays in cache, and the rest of the result's memory is never touched. It is
        safe if only queued launches use the result, each sample at its own turn.
        """
        results = self._results
        uses: dict[int, list[Array]] = defaultdict(list)
        for owner in [owner for batch in needed for owner in batch.owners]:
            results.pop(id(owner), None)
        for launch in self._launches:
            for batch, slot in launch.batches:
                for key in results.keys() & map(id, batch.owners):
                    result, label = results[key]
                    if batch.addresses is result.addresses and (uses[key] or launch.label == label):
                        uses[key].append(launch.table[:, slot])
                    else:
                        del results[key]
        for key, (result, _) in results.items():
            for column in uses[key]:
                column.fill(result.addresses.item(0))

    def after(self, check: Callable[[], None]) -> None:
        """Call `check` at the end of the next flush, so that it can read what loops reported."""
        self._checks.append(check)

    def flush(self, *, brief: bool = False) -> None:
        """`brief` keeps the GIL, for work that is done sooner than it could be taken back."""
        launches, checks = self._launches, self._checks
        self._launches, self._checks, self._busy, self._results = [], [], set(), {}
        if self._spread and any(launch.splits for launch in launches):
            run_split(launches, self._spread, self.seconds)
        elif launches:
            run(launches, self.seconds, brief=brief)
        for check in checks:
            check()
