"""The memory from which one worker's samples take what they need, as they come."""

from __future__ import annotations

import numpy as np

from dalliance.kernels.memory import ALIGNMENT, Allocation, Pool, address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.queue import DeviceQueue
from dalliance.pipeline.execution.table import BatchTable

_LEAST_BLOCK = 1 << 22  # bytes for a sample's own use; pages that none reaches are never touched
_LARGEST_GUESS = 1 << 26  # bytes that are reserved for samples which have yet to come


class Arenas:
    """An arena is a block that the interpreter fills from the start, and Python then replaces."""

    def __init__(self, count: int, pool: Pool):
        self._records = np.zeros((count, i.ARENA_FIELDS), np.int64)
        self.address = address_of(self._records)
        self._pool = pool
        self._block: Allocation | None = None
        self.held: list[object] = []
        """What must be kept until the present sample is done."""
        self._used: dict[int, int] = {}
        """By arena, the bytes of all blocks that it has had in this batch."""
        self._expected: dict[int, int] = {}
        self._is_assigned = False

    def _assign(self, arena: int, address: int, size: int, shift: int = 0) -> None:
        self._records[arena] = address, address, address + size, shift
        self._is_assigned = True

    def _unused(self, arena: int) -> int:
        return int(self._records[arena, i.END] - self._records[arena, i.CURSOR])

    def grow_sample_arena(self, nbytes: int) -> None:
        """Take a block that holds what the sample has had so far, with room to spare."""
        filled = 0
        if self._block is not None:
            filled = int(self._records[i.SAMPLE_ARENA, i.CURSOR]) - self._block.address
            self._block.discard()
            self.held.append(self._block)
        size = max((filled + nbytes) * 3 // 2, _LEAST_BLOCK)
        self._block = self._pool.allocate(size)
        self._assign(i.SAMPLE_ARENA, self._block.address, size)

    def release_sample_arena(self) -> None:
        self._block = None
        self._records[i.SAMPLE_ARENA] = 0

    def grow(self, arena: int, nbytes: int, device: str, table: BatchTable) -> None:
        """Give a further block to an arena that lasts as long as the batch."""
        nbytes, used = nbytes + ALIGNMENT, self._used.get(arena, 0) - self._unused(arena)
        guess = min(nbytes * (max(table.unclaimed, 0) + 1), _LARGEST_GUESS)
        size = max(nbytes, used // 2 or self._expected.get(arena, guess))
        memory = table.queues[device].allocate(size)
        table.owners[arena].append(memory)
        self._assign(arena, memory.address, size)
        self._used[arena] = used + size

    def grow_staging(self, nbytes: int, queue: DeviceQueue, table: BatchTable) -> None:
        """The queue sizes its first block by earlier batches, so most take only one copy."""
        filled = self._records[i.STAGING_ARENA, i.CURSOR] - self._records[i.STAGING_ARENA, i.BASE]
        self.close_staging(queue)
        staging = queue.stage(nbytes + ALIGNMENT + 3 * int(filled))
        table.owners[i.STAGING_ARENA].append(staging.mirror)
        self._assign(i.STAGING_ARENA, staging.address, staging.size, staging.shift)

    def close_staging(self, queue: DeviceQueue) -> None:
        if self._records[i.STAGING_ARENA, i.END]:
            queue.unstage(self._unused(i.STAGING_ARENA))
            self._records[i.STAGING_ARENA] = 0

    def end_batch(self) -> None:
        self.held = []
        if self._used:
            for arena, size in self._used.items():
                self._expected[arena] = (size - self._unused(arena)) * 9 // 8
            self._used = {}
        if self._is_assigned:
            self._records[i.SAMPLE_ARENA + 1 :], self._is_assigned = 0, False
