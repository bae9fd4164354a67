"""The host device: a stand-in for the part of CuPy that the back end uses, with two GPUs.

It sits below `kernels/cuda/driver.py`, so all of the back end runs as it would on a GPU.
"""

import ctypes
import threading
import weakref
from collections import Counter
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from dalliance.kernels.cuda import compiler, driver
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.execution import direct
from tests.cuda import host_kernels
from tests.cuda.host_arrays import Array, Chunk, MemoryPool, Pointer, poison
from tests.cuda.host_kernels import KernelFault
from tests.cuda.host_streams import LOCK, Event, Lane, Stream

_COUNT = 2
_TO_DEVICE, _TO_HOST, _WITHIN = 1, 2, 3


class _Thread(threading.local):
    def __init__(self):
        self.device_id = None
        self.streams = []
        self.importing = False


class HostCupy:
    def __init__(self):
        self.calls = Counter()
        """How many launches, uploads, downloads, allocations and waits there were."""
        self.kernels = {}
        """Those that were loaded, in order."""
        self.contexts = set()
        """The GPUs that were touched."""
        self.thread = _Thread()
        self.lanes = {(1, device_id): Lane(device_id) for device_id in range(_COUNT)}
        self.events, self.streams = weakref.WeakValueDictionary(), weakref.WeakValueDictionary()
        self.chunks = []
        self.held = 0
        """The bytes that the back end has taken from the GPUs and not given back."""
        self.capacity = float("inf")
        self.faults = []
        self._rng = np.random.default_rng(0)
        self._null = Stream(self, null=True)
        self._pool = MemoryPool(self)
        self.ndarray = type("ndarray", (Array,), {"host": self})
        runtime = SimpleNamespace(
            CUDARuntimeError=type("CUDARuntimeError", (RuntimeError,), {}),
            memcpyHostToDevice=_TO_DEVICE,
            memcpyDeviceToHost=_TO_HOST,
            memcpyDeviceToDevice=_WITHIN,
            getDeviceCount=lambda: _COUNT,
            getDevice=lambda: self.thread.device_id or 0,
            setDevice=self._set_device,
            memcpyAsync=self._copy,
            eventRecord=self._record,
            streamWaitEvent=self._wait,
            deviceSynchronize=self._synchronize,
        )
        self.cuda = SimpleNamespace(
            runtime=runtime,
            driver=SimpleNamespace(ctxGetCurrent=lambda: int(self.thread.device_id is not None)),
            Device=lambda device: SimpleNamespace(compute_capability="90"),
            Stream=partial(Stream, self),
            Event=partial(Event, self),
            Module=partial(_Module, self),
            Memory=partial(_Memory, self),
            PinnedMemoryPool=partial(MemoryPool, self, pinned=True),
            MemoryPointer=Pointer,
            UnownedMemory=lambda ptr, size, owner, device_id: SimpleNamespace(
                ptr=ptr, owner=owner, device_id=device_id
            ),
            get_current_stream=self.current_stream,
        )

    def _set_device(self, device):
        self.thread.device_id = device
        self.contexts.add(device)

    def device_id(self):
        """Return the calling thread's GPU, for a call that needs a context."""
        self._set_device(self.thread.device_id or 0)
        return self.thread.device_id

    def current_stream(self, device_id=-1):
        device_id = self.device_id() if device_id < 0 else device_id
        own = [stream for on, stream in self.thread.streams if on == device_id]
        return own[-1] if own else self._null

    def lane(self, handle):
        if handle in (0, 1):
            return self.lanes[1, self.device_id()]
        assert handle in self.streams, "the stream was destroyed"
        assert self.lanes[handle].device_id == self.device_id(), "the stream is another GPU's"
        return self.lanes[handle]

    def add_chunk(self, chunk):
        self.calls["allocations"] += 1
        self.chunks.append(chunk)
        return chunk

    def _require_on(self, device_id, starts, sizes):
        """Check that ranges lie in one GPU's memory, or for None in pinned memory."""
        own = [(c.ptr, c.ptr + c.size) for c in self.chunks if c.device_id == device_id]
        low, high = np.array(sorted([(0, 0), *own])).T
        inside = starts + sizes <= high[np.searchsorted(low, starts, "right") - 1]
        if not np.all(inside | (sizes == 0)):
            raise KernelFault(f"an address is not in the memory of GPU {device_id}")

    def _copy(self, dst, src, size, kind, stream):
        lane = self.lane(stream)
        self.calls[{_TO_DEVICE: "uploads", _TO_HOST: "downloads", _WITHIN: "copies"}[kind]] += 1
        self._require_on(lane.device_id, dst if kind == _TO_DEVICE else src, size)
        if kind == _TO_DEVICE:
            self._require_on(None, src, size)
        if kind == _WITHIN:
            self._require_on(lane.device_id, dst, size)
        lane.put(partial(ctypes.memmove, dst, src, size))

    def _record(self, event, stream):
        lane = self.lane(stream)
        assert self.events[event].device_id == lane.device_id, "the event is another GPU's"
        self.events[event].place = lane, lane.queued

    def _wait(self, stream, event):
        self.lane(stream).follow(*self.events[event].place)

    def _synchronize(self):
        self.calls["host waits"] += 1
        for lane in list(self.lanes.values()):
            if lane.device_id == self.device_id():
                lane.run()

    def launch(self, kernel, device_id, grid, block, args, *, stream):
        lane = self.lane(stream.ptr)
        assert lane.device_id == device_id, "the kernel was loaded on another GPU"
        assert 0 < grid[0] < 2**31 and [type(arg) for arg in args] == [np.uint64] * 2
        self.calls["launches"] += 1

        def run():
            host_kernels.build(list(self.kernels))
            on_device = partial(self._require_on, device_id)
            try:
                host_kernels.run(kernel, *grid, *block, *map(int, args), on_device, self._rng)
            except KernelFault as fault:
                self.faults.append(fault)
                raise

        lane.put(run)

    def empty(self, shape, dtype):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        return self.ndarray(shape, dtype, self._pool.malloc(size))

    def asarray(self, data):
        if isinstance(data, Array):
            return data
        interface = getattr(data, "__cuda_array_interface__", None)
        if interface is None:
            return self.empty(np.shape(data), np.asarray(data).dtype).assign(np.array(data))
        if interface.get("stream"):
            self.lane(interface["stream"]).run()
        memory = SimpleNamespace(ptr=interface["data"][0], owner=data, device_id=self.device_id())
        shape, strides = interface["shape"], interface.get("strides")
        return self.ndarray(shape, interface["typestr"], Pointer(memory, 0), strides)

    def from_dlpack(self, array, copy=None):
        previous, self.thread.importing = self.device_id(), True
        try:
            self._set_device(array.__dlpack_device__()[1])
            stream = self.current_stream().ptr or 1
            return array.__dlpack__(stream=stream, max_version=(1, 0), copy=copy)
        finally:
            self._set_device(previous)
            self.thread.importing = False

    def finish(self):
        """Run what is left, and raise if anything went wrong on the way."""
        with LOCK:
            for lane in list(self.lanes.values()):
                lane.run()
            for chunk in self.chunks:
                chunk.check_guards()
            if self.faults:
                raise self.faults[0]


class _Memory:
    def __init__(self, host, size):
        with LOCK:
            if host.held + size > host.capacity:
                raise host.cuda.runtime.CUDARuntimeError("cudaErrorMemoryAllocation")
            host.held += size
            self.ptr = host.add_chunk(Chunk(size, host.device_id())).ptr
        weakref.finalize(self, self._free, host, size)

    @staticmethod
    def _free(host, size):
        with LOCK:
            host.device_id()
            host.held -= size


class _Module:
    """Takes the kernel itself in place of its cubin."""

    def __init__(self, host):
        self._host = host

    def load(self, cubin):
        assert isinstance(cubin, Kernel), "a worker is still prefetching after its test has ended"
        self._kernel, self._device_id = cubin, self._host.device_id()
        self._host.kernels[cubin] = None

    def get_function(self, name):
        return partial(self._host.launch, self._kernel, self._device_id)


@contextmanager
def installed():
    """Make the back end use a fresh host device, which is given in CuPy's place."""
    host, allocate = HostCupy(), driver.Driver.allocate

    def scribbled(self, nbytes):
        memory = allocate(self, nbytes)
        if self.cupy is host:
            host.lanes[self.stream].put(partial(poison, memory.address, nbytes))
        return memory

    direct._device.cache_clear()
    with (
        patch.object(driver, "library", lambda: host),
        patch.object(driver.Driver, "allocate", scribbled),
        patch.object(compiler, "cubin", lambda kernel, architecture: kernel),
    ):
        try:
            yield host
            host.finish()
        finally:
            direct._device.cache_clear()
            for kernel in list(host.kernels):  # kernels are cached, and would keep all the memory
                for device_id in range(_COUNT):
                    kernel.compiled.pop((host, device_id), None)
