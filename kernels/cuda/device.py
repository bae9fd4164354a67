"""One pipeline's use of a GPU: its stream, and the memory that other work may still be using."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from dalliance.kernels.cuda.driver import Driver
from dalliance.kernels.cuda.export import Readers
from dalliance.kernels.cuda.queue import CudaQueue

_MAX_IN_FLIGHT = 8  # flushes; it bounds the pinned memory when the host runs ahead of the GPU
_REMEMBERED = 16  # flushes whose staging size predicts the next

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Flight:
    event: Any
    needs: Collection[object]


def _drained(items: deque[_Item]) -> Iterator[_Item]:
    """Take items that other threads and finalisers add and take too."""
    while items:
        try:
            yield items.popleft()
        except IndexError:
            return


class CudaDevice:
    """All work goes to one stream, whose order alone makes it safe to reuse device memory.

    Two things need more. The host and other libraries must not reuse their memory before the
    stream has read it, and the stream must not reuse a batch before its readers are done.
    """

    def __init__(self, device_id: int):
        self.driver = Driver(device_id)
        self.staged: deque[int] = deque([0], _REMEMBERED)
        """The bytes that recent flushes uploaded."""
        self.dropped: deque[tuple[Readers, object]] = deque()
        """The memory of batches that users let go. Finalisers add to it, and call no CUDA."""
        self._flights: deque[_Flight] = deque()
        self._lock = threading.Lock()

    def queue(self) -> CudaQueue:
        return CudaQueue(self)

    def attach(self) -> None:
        # Any worker may come to destroy a stream or an event, by dropping the last reference or by
        # running the collector. On a thread that has no GPU yet, that creates a context on GPU 0.
        with self.driver.selected():
            pass

    def hold(self, event: Any, needs: Collection[object]) -> None:
        """Keep memory that is not the stream's own until `event`."""
        self._flights.append(_Flight(event, needs))

    def reclaim(self) -> None:
        """Return to the pools what is no longer in use, or will not be once the stream gets it."""
        dropped = list(_drained(self.dropped))
        self.follow([readers for readers, _ in dropped])
        with self._lock:
            flights = self._flights
            while flights and (len(flights) >= _MAX_IN_FLIGHT or flights[0].event.done):
                flights[0].event.synchronize()
                flights.popleft()

    def follow(self, readers: Collection[Readers]) -> None:
        """Make the stream's later work follow all that the readers have queued."""
        if any(each.unknown for each in readers):
            self.driver.synchronize()
            return
        for stream in {stream for each in readers for stream in each.streams.copy()}:
            self.driver.wait(self.driver.stream, self.driver.record(stream))

    def close(self) -> None:
        with self.driver.selected():
            dropped = list(_drained(self.dropped))
            self.follow([readers for readers, _ in dropped])
            self.driver.record(self.driver.stream).synchronize()
            del dropped
            # A finaliser may call this on a thread that holds the lock.
            if self._lock.acquire(blocking=False):
                while self._flights and self._flights[0].event.done:
                    self._flights.popleft()
                self._lock.release()
            self.driver.free_idle()


def open_device(device_id: int) -> CudaDevice:
    """Raise a clear error if CuPy or that GPU is missing."""
    return CudaDevice(device_id)
