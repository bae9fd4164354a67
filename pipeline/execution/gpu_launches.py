"""The rows that one worker's samples add to GPU launches, until these are queued."""

from __future__ import annotations

import numpy as np

from dalliance.kernels.batch import array_at
from dalliance.kernels.expr import I64
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import instructions as i
from dalliance.kernels.queue import DeviceQueue
from dalliance.pipeline.execution.plan import MAX_SITES, Plan


class GpuLaunches:
    def __init__(self, plan: Plan, state: memoryview):
        self._plan, self._state = plan, state
        self._sites = np.zeros((MAX_SITES, i.SITE_FIELDS), np.int64)
        self._used = np.empty(MAX_SITES, np.int64)
        state[i.SITES], state[i.USED_SITES] = address_of(self._sites), address_of(self._used)

    def take(self) -> list[tuple[int, list[int]]]:
        """Return the number and the fields of each site that was used, and clear them."""
        numbers = self._used[: self._state[i.USED_COUNT]]
        found = list(zip(numbers.tolist(), self._sites[numbers].tolist(), strict=True))
        self._sites[numbers], self._state[i.USED_COUNT] = 0, 0
        return found

    def queue(self, queue: DeviceQueue) -> None:
        """Queue one launch for each site, in an order that keeps every sample's own."""
        sites = self._plan.sites
        for number, fields in sorted(self.take(), key=lambda each: sites[each[0]].order):
            if (kernel := sites[number].kernel) is not None:
                table = array_at(fields[i.HOST_ADDRESS], (fields[i.ROWS], kernel.width), I64)
                address, ragged = fields[i.DEVICE_ADDRESS], bool(fields[i.IS_RAGGED])
                queue.launch_staged(kernel, table, address, ragged)
