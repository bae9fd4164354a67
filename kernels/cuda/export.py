"""Hands device batches to other libraries, and notes which streams may be reading them."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.kernels.cuda.driver import DEFAULT_STREAM, PER_THREAD_STREAM

if TYPE_CHECKING:
    from dalliance.kernels.cuda.device import CudaDevice

_NO_STREAM = -1  # DLPack's word for "do not order anything"


@dataclass
class Readers:
    """Who was given a batch."""

    streams: dict[int, object] = field(default_factory=dict)
    """Handles, each with what keeps it valid if that is known."""
    unknown: bool = False
    """Somebody named no stream, so any may be reading."""


class Lease:
    """The user's hold on a batch that is complete after `event`. Every view refers to it."""

    def __init__(self, device: CudaDevice, batch: Batch, event: Any):
        self._device, self._driver = device, device.driver
        self._batch, self._event = batch, event
        self._readers = Readers()
        # Unlike `__del__`, this keeps the memory out of any garbage cycle that the lease is in,
        # whose finalisers would return it to the pool at once.
        weakref.finalize(self, device.dropped.append, (self._readers, batch.owners))

    def view(self, index: int | None) -> Any:
        """View a sample, or the whole batch, with no regard to whether it is complete."""
        batch = self._batch
        shape = (len(batch), *batch.extents) if index is None else batch.shape(index)
        with self._driver.selected():
            return self._driver.view(int(batch.addresses[index or 0]), shape, batch.dtype, self)

    def admit(self, stream: int | None = None) -> None:
        """Make a stream follow the batch's event. The default is the thread's CuPy stream."""
        with self._driver.selected():
            current, keeper = self._driver.current_stream()
            stream = stream or current
            self._driver.wait(stream, self._event)
        # Code that takes a batch on a side stream often goes on with it on the default stream,
        # which also stands in for the per-thread stream, whose handle differs between threads.
        streams = self._readers.streams
        streams[DEFAULT_STREAM] = None
        if stream != PER_THREAD_STREAM:
            streams[stream] = keeper if stream == current else streams.get(stream)

    def admit_all(self) -> None:
        """Wait for the batch, for a reader whose stream is not known."""
        self._event.synchronize()
        self._readers.unknown = True

    def array(self) -> Any:
        self.admit()
        return self.view(None)

    def sample(self, index: int) -> Any:
        self.admit()
        return self.view(index)

    def export(self, index: int | None) -> Export:
        return Export(self, index)

    def copy(self, index: int | None) -> Lease:
        """Return a lease on a copy of a sample, or of the whole batch, as a batch of one."""
        source, driver = self.view(index), self._driver
        with driver.selected():
            self._device.reclaim()
            self._device.follow([self._readers])  # they may have written to it
            memory = driver.allocate(source.nbytes)
            driver.copy_within(memory.address, source.data.ptr, source.nbytes)
            event = driver.record(driver.stream)
        place = np.array([memory.address], np.int64)
        copy = replace(self._batch, addresses=place, extents=source.shape, owners=(memory,))
        return Lease(self._device, copy, event)

    def to_host(self) -> Batch:
        with self._driver.selected():
            self._device.follow([self._readers])  # they may have written to it
        return self._device.queue().download(self._batch)


class Export:
    """A sample or a dense batch, on its way out by DLPack or the CUDA array interface."""

    def __init__(self, lease: Lease, index: int | None):
        self._lease, self._index = lease, index
        self._array = lease.view(index)

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        leaves = options.get("dl_device") not in (None, self.__dlpack_device__())
        if options.get("copy") and not leaves:  # CuPy copies only on the way to the host
            copy = self._lease.copy(self._index).export(0)
            return copy.__dlpack__(stream=stream, **options | {"copy": None})
        if stream == _NO_STREAM or leaves:
            self._lease.admit_all()
        else:
            self._lease.admit(stream or DEFAULT_STREAM)
        return self._array.__dlpack__(stream=_NO_STREAM, **options)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # This protocol does not tell the consumer's stream, and consumers may ignore ours.
        self._lease.admit_all()
        return {**self._array.__cuda_array_interface__, "version": 3, "stream": None}
