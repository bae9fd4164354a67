"""Every call that needs a real GPU. Streams are raw handles, as DLPack passes them."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.cuda import compiler
from dalliance.kernels.cuda.render import ENTRY, TEAM, THREADS
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Allocation, Pool

DEFAULT_STREAM = 1
"""CUDA's legacy default stream. Work on it follows the work on all other blocking streams."""
PER_THREAD_STREAM = 2
_SMALLEST = 512  # bytes that CUDA allocates


def library() -> Any:
    """Return CuPy."""
    try:
        import cupy
    except ImportError as error:
        message = f"the GPU needs CuPy, which could not be imported; {compiler.INSTALL}"
        raise RuntimeError(message) from error
    return cupy


def _count(cuda: Any) -> int:
    try:
        return int(cuda.runtime.getDeviceCount())
    except cuda.runtime.CUDARuntimeError as error:
        raise RuntimeError(
            f"no NVIDIA GPU can be used ({error}); check that nvidia-smi lists one and that "
            'the extra, cuda12 or cuda13, fits its driver, or use device="cpu"'
        ) from error


def current_device() -> int:
    """Return the GPU that the calling thread has selected, through any library."""
    cuda = library().cuda
    return int(cuda.runtime.getDevice()) if _count(cuda) > 1 else 0


@contextmanager
def _selected(cuda: Any, device_id: int) -> Iterator[None]:
    # A thread that never used CUDA counts as being on GPU 0. Going back there would create a
    # context of some hundred megabytes on it, for every rank.
    previous = cuda.runtime.getDevice()
    if previous != device_id and not cuda.driver.ctxGetCurrent():
        previous = device_id
    cuda.runtime.setDevice(device_id)
    try:
        yield
    finally:
        if previous != device_id:
            cuda.runtime.setDevice(previous)


def _fresh(cuda: Any, device_id: int, nbytes: int) -> tuple[object, int]:
    with _selected(cuda, device_id):
        memory = cuda.Memory(nbytes)
    return memory, memory.ptr


class Driver:
    """A stream and its memory pools on one GPU. Call its methods inside `selected()`."""

    def __init__(self, device_id: int):
        self.cupy = library()
        self.device_id = device_id
        self._cuda = cuda = self.cupy.cuda
        count = _count(cuda)
        if device_id >= count:
            raise ValueError(f"device_id is {device_id}, but the last GPU here is {count - 1}")
        with self.selected():
            self._stream = cuda.Stream(non_blocking=True)
        self.stream: int = self._stream.ptr
        # A CuPy pool that is dropped never frees its idle memory, and batches outlive pipelines.
        self._pool = Pool(keep=None, fresh=partial(_fresh, cuda, device_id))
        self._pinned = cuda.PinnedMemoryPool()

    def selected(self) -> Any:
        """Make this GPU the calling thread's, for the length of a `with` block."""
        return _selected(self._cuda, self.device_id)

    def allocate(self, nbytes: int) -> Allocation:
        """Return device memory, which later work on `stream` may get once it is dropped.

        This needs no `selected()`.
        """
        nbytes = max(nbytes, _SMALLEST)
        try:
            return self._pool.allocate(nbytes)
        except self._cuda.runtime.CUDARuntimeError:
            self._pool.clear()  # idle buffers of other sizes may fill the GPU
        return self._pool.allocate(nbytes)

    def allocate_pinned(self, nbytes: int) -> Any:
        """Return page-locked host memory at `.ptr`. Once dropped, it may be reused at once."""
        return self._pinned.malloc(nbytes)

    def free_idle(self) -> None:
        self._pool.clear()
        self._pinned.free_all_blocks()

    def copy_in(self, target: int, source: int, nbytes: int) -> None:
        runtime = self._cuda.runtime
        runtime.memcpyAsync(target, source, nbytes, runtime.memcpyHostToDevice, self.stream)

    def copy_out(self, target: int, source: int, nbytes: int) -> None:
        runtime = self._cuda.runtime
        runtime.memcpyAsync(target, source, nbytes, runtime.memcpyDeviceToHost, self.stream)

    def copy_within(self, target: int, source: int, nbytes: int) -> None:
        runtime = self._cuda.runtime
        runtime.memcpyAsync(target, source, nbytes, runtime.memcpyDeviceToDevice, self.stream)

    def load(self, kernel: Kernel) -> Any:
        """Return a kernel's function. This needs no `selected()`."""
        key = self.cupy, self.device_id
        if key not in kernel.compiled:
            with self.selected():
                architecture = int(self._cuda.Device(self.device_id).compute_capability)
                module = self._cuda.Module()
                module.load(compiler.cubin(kernel, architecture))
                kernel.compiled.setdefault(key, module.get_function(ENTRY))
        return kernel.compiled[key]

    def launch(self, function: Any, count: int, table: int, blocks: int) -> None:
        """Run `count` block descriptors."""
        addresses = np.uint64(table), np.uint64(blocks)
        function((count * TEAM,), (THREADS,), addresses, stream=self._stream)

    def record(self, stream: int) -> Any:
        """Return an event, with `done` and `synchronize()`, for all that a stream has queued."""
        return _record(self._cuda, stream)

    def wait(self, stream: int, event: Any) -> None:
        """Make a stream's later work follow an event. The host does not wait."""
        self._cuda.runtime.streamWaitEvent(stream, event.ptr)

    def synchronize(self) -> None:
        """Wait for all streams of the GPU."""
        self._cuda.runtime.deviceSynchronize()

    def current_stream(self) -> tuple[int, object]:
        """Return the calling thread's CuPy stream, and what keeps its handle valid."""
        stream = self._cuda.get_current_stream(self.device_id)
        return stream.ptr or DEFAULT_STREAM, stream

    def view(self, address: int, shape: tuple[int, ...], dtype: DType, owner: object) -> Any:
        """Return a CuPy array that keeps `owner` alive."""
        nbytes = int(np.prod(shape, dtype=np.int64)) * dtype.itemsize
        memory = self._cuda.UnownedMemory(address, nbytes, owner, self.device_id)
        return self.cupy.ndarray(shape, dtype, self._cuda.MemoryPointer(memory, 0))


def _record(cuda: Any, stream: int) -> Any:
    event = cuda.Event(block=True, disable_timing=True)  # waiting must not spin on a decoder's core
    cuda.runtime.eventRecord(event.ptr, stream)
    return event


def device_of(array: Any) -> int:
    """Return the GPU that holds another library's array."""
    if hasattr(array, "__dlpack_device__"):
        return int(array.__dlpack_device__()[1])
    return int(library().asarray(array).device.id)


def adopt(arrays: Sequence[Any], device_id: int, copy: bool) -> tuple[list[Any], Any]:
    """Return device arrays as C-contiguous CuPy arrays, and an event that follows their writing."""
    cupy, torch = library(), sys.modules.get("torch")
    adopted, unordered = [], False
    with _selected(cupy.cuda, device_id):
        for given in arrays:
            if torch and isinstance(given, torch.Tensor):
                # On PyTorch's own stream, the copy precedes whatever overwrites the tensor.
                given = given.clone().contiguous() if copy else given.contiguous()
                # PyTorch exports only from its current GPU, which need not be CUDA's.
                with torch.cuda.device(device_id):
                    adopted.append(cupy.from_dlpack(given))
                continue
            is_cupy = isinstance(given, cupy.ndarray)
            by_dlpack = hasattr(given, "__dlpack__") and not is_cupy
            array = cupy.from_dlpack(given) if by_dlpack else cupy.asarray(given)
            if copy or not array.flags.c_contiguous:
                array = array.copy(order="C")
                unordered |= not is_cupy
            adopted.append(array)
        event = _record(cupy.cuda, cupy.cuda.get_current_stream(device_id).ptr)
        if unordered:  # nothing else keeps the arrays' own stream from overtaking the copies
            event.synchronize()
    return adopted, event
