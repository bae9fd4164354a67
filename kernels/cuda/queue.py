"""A batch's work on the GPU: one staging copy of samples, tables and descriptors, then launches."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dalliance.kernels.batch import Array, Batch, Extent
from dalliance.kernels.blocks import describe_blocks, grid_sizes
from dalliance.kernels.cuda.export import Lease
from dalliance.kernels.cuda.intake import Foreign
from dalliance.kernels.cuda.render import TEAM, THREADS
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER, ROWS_SLOT, Kernel
from dalliance.kernels.memory import Pool, address_of
from dalliance.kernels.queue import DeviceQueue, Memory, Staging, pack

if TYPE_CHECKING:
    from dalliance.kernels.cuda.device import CudaDevice

_BLOCKS = 512  # descriptors in a large launch; their teams fill the largest GPUs several times
_STEP = 4 * TEAM * THREADS  # grid cells that a team can take at once
_ALIGNMENT = 256  # bytes
_MIN_STAGE = 1 << 16  # bytes
_LARGE = 1 << 20  # bytes; a smaller copy keeps the GIL, which can take milliseconds to get back
_host_memory = Pool(keep=2)


class _Stage:
    """Pinned memory, which one copy will take to the same places in `mirror`."""

    def __init__(self, pinned: Any, mirror: Memory, size: int):
        self.pinned, self.mirror, self.size = pinned, mirror, size
        self.used = 0
        self.shift: int = mirror.address - pinned.ptr
        self.bytes = memoryview((ctypes.c_char * size).from_address(pinned.ptr)).cast("B")


def _blocks(table: Array) -> Array:
    total = int(grid_sizes(table).sum())
    return describe_blocks(table, max(-(-total // (_BLOCKS * _STEP)), 1) * _STEP)


@functools.lru_cache(maxsize=64)
def _uniform_blocks(count: int, rows: int, columns: int) -> Array:
    return _blocks(np.broadcast_to(np.array([0, rows, columns], np.int64), (count, HEADER)))


def _span(batch: Batch) -> int:
    """Count the bytes from a batch's first sample to the end of its last."""
    last = batch.sizes if batch.is_uniform else batch.sizes[-1]
    return int(batch.addresses[-1] - batch.addresses[0] + last * batch.dtype.itemsize)


class CudaQueue(DeviceQueue):
    def __init__(self, device: CudaDevice):
        self._device, self._driver = device, device.driver
        self._stages: list[_Stage] = []
        self._launches: list[tuple[Any, int, int, int]] = []
        self._owners: list[object] = []
        """Of the memory that the queued work uses."""
        self._event: Any = None
        """Follows all that was flushed."""
        self._reclaimed = False

    def allocate(self, nbytes: int) -> Memory:
        if not self._reclaimed:
            self._reclaimed = True
            with self._driver.selected():
                self._device.reclaim()
        return self._driver.allocate(nbytes)

    def _reserve(self, nbytes: int) -> tuple[_Stage, int]:
        """Return a stage and the address of `nbytes` in it.

        Addresses on the device are needed before the batch's total is known, so the stage is
        sized by earlier batches. Only a batch that outgrows it takes a second copy.
        """
        nbytes = -(-nbytes // _ALIGNMENT) * _ALIGNMENT
        if not self._stages or self._stages[-1].used + nbytes > self._stages[-1].size:
            expected = 0 if self._stages else max(self._device.staged.copy())
            size = 1 << (max(expected, nbytes) * 9 // 8 + _MIN_STAGE - 1).bit_length()
            mirror = self.allocate(size)
            with self._driver.selected():
                self._stages.append(_Stage(self._driver.allocate_pinned(size), mirror, size))
        stage = self._stages[-1]
        stage.used += nbytes
        return stage, stage.pinned.ptr + stage.used - nbytes

    def _send(self, array: Array) -> int:
        """Stage a contiguous array, and return where it will be on the device."""
        stage, address = self._reserve(array.nbytes)
        if array.nbytes >= _LARGE:
            ctypes.memmove(address, address_of(array), array.nbytes)
        else:
            start = address - stage.pinned.ptr
            stage.bytes[start : start + array.nbytes] = array.tobytes()
        return address + stage.shift

    def stage(self, nbytes: int) -> Staging:
        stage, address = self._reserve(nbytes)
        stage.used = stage.size
        return Staging(address, stage.pinned.ptr + stage.size - address, stage.shift, stage.mirror)

    def unstage(self, nbytes: int) -> None:
        self._stages[-1].used -= nbytes // _ALIGNMENT * _ALIGNMENT

    def launch(
        self, kernel: Kernel, count: int, rows: Extent, columns: Extent, values: Mapping[str, Any]
    ) -> None:
        table = kernel.table(count, rows, columns, values)
        for buffer in kernel.buffers:
            self.use(values[buffer.name])
        ragged = not (isinstance(rows, int) and isinstance(columns, int))
        self.launch_staged(kernel, table, self._send(table), ragged)

    def launch_staged(self, kernel: Kernel, table: Array, address: int, ragged: bool) -> None:
        grid = table[0, ROWS_SLOT : COLUMNS_SLOT + 1].tolist()
        blocks = _blocks(table) if ragged else _uniform_blocks(len(table), *grid)
        if len(blocks):
            function = self._driver.load(kernel)
            self._launches.append((function, len(blocks), address, self._send(blocks)))

    def use(self, batch: Batch) -> None:
        for owner in batch.owners:
            if isinstance(owner, Foreign) and owner.device_id != self._driver.device_id:
                raise ValueError(
                    f"the data is on GPU {owner.device_id}, but the work is on GPU "
                    f"{self._driver.device_id}; move the data, or set the pipeline's device_id"
                )
        self._owners += batch.owners

    def flush(self) -> None:
        self._submit(None)

    def _submit(self, download: tuple[int, int, int] | None) -> None:
        driver = self._driver
        stages, launches, owners = self._stages, self._launches, self._owners
        self._stages, self._launches, self._owners = [], [], []
        foreign = {owner for owner in owners if isinstance(owner, Foreign)}
        with driver.selected():
            try:
                for stage in stages:
                    if stage.used:
                        driver.copy_in(stage.mirror.address, stage.pinned.ptr, stage.used)
                for owner in foreign:
                    driver.wait(driver.stream, owner.event)
                for launch in launches:
                    driver.launch(*launch)
                if download:
                    driver.copy_out(*download)
            finally:
                self._event = driver.record(driver.stream)
                if stages or foreign:
                    self._device.hold(self._event, [*foreign, *(each.pinned for each in stages)])
        if stages:
            self._device.staged.append(sum(stage.used for stage in stages))

    def download(self, batch: Batch) -> Batch:
        offsets, nbytes = pack(len(batch), batch.sizes * batch.dtype.itemsize)
        source = batch
        if not np.array_equal(batch.addresses - batch.addresses[0], offsets):
            source = self.packed(batch)
        self.use(source)
        memory = _host_memory.allocate(nbytes)
        span = _span(source)
        self._submit((memory.address, int(source.addresses[0]), span) if span else None)
        self._event.synchronize()
        return replace(batch, addresses=offsets + memory.address, owners=(memory,), device="cpu")

    def publish(self, batch: Batch) -> Lease:
        return Lease(self._device, batch, self._event)
