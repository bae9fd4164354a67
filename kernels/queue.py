"""What operators ask of a device: memory, and kernel launches that run later, in order."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

from dalliance.kernels.batch import Array, Batch, DType, Extent, as_extent, checked_size, spaced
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
    """One chunk's work on one device. It is used by one thread."""

    device: ClassVar[str]
    label = ""
    """The operator on whose behalf work is being queued."""

    @abstractmethod
    def allocate(self, nbytes: int) -> Memory:
        """Return uninitialised memory, aligned for any vector access."""

    @abstractmethod
    def launch(
        self, kernel: Kernel, slots: Array, rows: Extent, columns: Extent, values: Mapping[str, Any]
    ) -> None:
        """Queue a kernel over the samples at the rising places `slots` of the chunk.

        The batches among `values` are on this device, and are kept alive until the kernel has run.
        """

    @abstractmethod
    def flush(self) -> None:
        """Start everything queued. On the host it has then also finished."""

    def empty(self, count: int, extents: Sequence[Extent], dtype: DType, layout: str = "") -> Batch:
        """Return an uninitialised batch, dense if its samples have one shape."""
        shape = tuple(map(as_extent, extents))
        offsets, total = pack(count, checked_size(shape) * dtype.itemsize)
        memory = self.allocate(total)
        return Batch(offsets + memory.address, shape, dtype, (memory,), layout, self.device)

    def scratch(self, count: int, extents: Sequence[Extent], dtype: DType) -> Batch:
        """Return a batch that passes values between launches, with no flush among them."""
        return self.empty(count, extents, dtype)


class DeviceQueue(Queue):
    """A queue of a device with its own memory."""

    device = "gpu"

    @abstractmethod
    def upload(self, batch: Batch) -> Batch:
        """Return a finished host batch's copy on the device."""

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
