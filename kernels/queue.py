"""What a plan asks of a device: memory, transfers and kernel launches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from dalliance.kernels.batch import Array, Batch, DType, Extent, as_extent, checked_size, spaced
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.kernel import Kernel


class Memory(Protocol):
    """A device allocation, valid for as long as this object is referred to."""

    address: int


def pack(count: int, nbytes: Extent) -> tuple[Array, int]:
    """Return samples' offsets and the total: back to back if they have one size, else aligned."""
    if isinstance(nbytes, int):
        return spaced(0, nbytes, count), nbytes * count
    padded = nbytes + 63 & ~63
    ends = padded.cumsum()
    return ends - padded, int(ends[-1])


class Queue(ABC):
    """Work on one device. It is used by one thread."""

    device: ClassVar[str]

    @abstractmethod
    def allocate(self, nbytes: int) -> Memory:
        """Return uninitialised memory, aligned for any vector access."""

    @abstractmethod
    def launch(
        self, kernel: Kernel, count: int, rows: Extent, columns: Extent, values: Mapping[str, Any]
    ) -> None:
        """Run a kernel over batches of `count` samples, which are on this device."""

    def empty(self, count: int, extents: Sequence[Extent], dtype: DType, layout: str = "") -> Batch:
        """Return an uninitialised batch, dense if its samples have one shape."""
        shape = tuple(map(as_extent, extents))
        offsets, total = pack(count, checked_size(shape) * dtype.itemsize)
        memory = self.allocate(total)
        return Batch(offsets + memory.address, shape, dtype, (memory,), layout, self.device)

    def packed(self, batch: Batch) -> Batch:
        """Return a copy of a batch whose samples lie in their order in one piece of memory."""
        target = self.empty(len(batch), batch.extents, batch.dtype, batch.layout)
        target.role = batch.role
        values = {"source": batch, "target": target}
        self.launch(copy_kernel(batch.dtype), len(batch), 1, batch.sizes, values)
        return target


class Staging(NamedTuple):
    """Host memory that will be copied to the device before the queued launches run."""

    address: int
    size: int
    shift: int
    """What is added to an address in it to find the copy."""
    mirror: Memory


class DeviceQueue(Queue):
    """A queue of a device with its own memory. Its launches run in order, after `flush`."""

    device = "gpu"

    @abstractmethod
    def stage(self, nbytes: int) -> Staging:
        """Reserve at least `nbytes` for uploads."""

    @abstractmethod
    def unstage(self, nbytes: int) -> None:
        """Give back the unused end of what `stage` has just returned."""

    @abstractmethod
    def launch_staged(self, kernel: Kernel, table: Array, address: int, ragged: bool) -> None:
        """Queue a kernel whose table is staged, to be found at `address` on the device."""

    @abstractmethod
    def use(self, batch: Batch) -> None:
        """Make the queued work wait for a batch that another library may still be writing."""

    @abstractmethod
    def flush(self) -> None:
        """Start everything that is queued."""

    @abstractmethod
    def download(self, batch: Batch) -> Batch:
        """Wait for a device batch, and return its copy on the host."""

    @abstractmethod
    def publish(self, batch: Batch) -> Published:
        """After the last flush, hand a batch over to the user."""


class Published(Protocol):
    """A device batch that is the user's. Its arrays offer DLPack and the CUDA array interface."""

    def array(self) -> Any:
        """View the batch, which is dense, as one array."""

    def sample(self, index: int) -> Any:
        """View one sample."""

    def export(self, index: int | None) -> Any:
        """Offer a sample, or the dense batch, to a consumer that tells its own stream."""

    def to_host(self) -> Batch:
        """Wait for the batch and copy it to the host."""


class Device(Protocol):
    """One pipeline's use of a GPU. Several threads call it."""

    def queue(self) -> DeviceQueue:
        """Return a queue for one batch."""

    def attach(self) -> None:
        """Make this GPU the calling thread's, which has not used another."""

    def close(self) -> None:
        """Give up idle memory. Batches that users hold stay valid."""
