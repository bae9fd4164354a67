"""The host device's memory, with guard zones around it, and its arrays."""

import weakref
from collections import defaultdict
from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.cuda.host_kernels import KernelFault, memory_at
from tests.cuda.host_streams import LOCK

_GUARD = 512  # bytes, and the alignment
_POISON = 0xA5


def poison(address, size):
    memory_at(address, size)[:] = _POISON


class Chunk:
    """One cudaMalloc or cudaHostAlloc."""

    def __init__(self, size, device_id):
        self.size, self.device_id = size, device_id
        self._storage = np.empty(size + 3 * _GUARD, np.uint8)
        start = -self._storage.ctypes.data % _GUARD + _GUARD
        self.ptr = self._storage.ctypes.data + start
        self._guards = self._storage[:start], self._storage[start + size :]
        for guard in self._guards:
            guard[:] = _POISON

    def check_guards(self):
        if any((guard != _POISON).any() for guard in self._guards):
            raise KernelFault("a guard zone was written to")


class Pointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id


class MemoryPool:
    """Hands a dropped chunk to the very next request of its size, and scribbles on it first."""

    def __init__(self, host, pinned=False):
        self._host, self._pinned = host, pinned
        self._free = defaultdict(list)

    def malloc(self, size):
        host = self._host
        size = -(-max(size, 1) // _GUARD) * _GUARD
        with LOCK:
            place = None if self._pinned else host.device_id()
            free = self._free[size, place, self._pinned or host.current_stream().ptr]
            chunk = free.pop() if free else host.add_chunk(Chunk(size, place))
            if self._pinned:
                poison(chunk.ptr, size)
            else:
                host.lane(host.current_stream().ptr).put(partial(poison, chunk.ptr, size))
        pointer = Pointer(chunk, 0)
        weakref.finalize(pointer, free.append, chunk)
        return pointer

    def free_all_blocks(self):
        self._free.clear()


class Array:
    """Stands in for cupy.ndarray. DLPack shows it as a host array, so NumPy and PyTorch take it."""

    host = None

    def __init__(self, shape, dtype, memptr, strides=None):
        self.data, self.device = memptr, SimpleNamespace(id=memptr.device_id)
        data = {"data": (memptr.ptr, False), "typestr": np.dtype(dtype).str, "version": 3}
        self._interface = data | {"shape": tuple(shape), "strides": strides}
        self._raw = np.asarray(SimpleNamespace(__array_interface__=self._interface, of=memptr))
        for name in ("shape", "dtype", "ndim", "size", "nbytes", "flags"):
            setattr(self, name, getattr(self._raw, name))

    def __len__(self):
        return len(self._raw)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __getitem__(self, key):
        return self._view(self._raw[(*key, ...) if isinstance(key, tuple) else (key, ...)])

    def reshape(self, shape):
        return self._view(self._raw.reshape(shape, copy=False))

    def _view(self, part):
        pointer = Pointer(self.data, part.ctypes.data - self.data.ptr)
        return type(self)(part.shape, part.dtype, pointer, part.strides)

    def _unowned(self):
        """Queued work keeps no memory alive."""
        return np.asarray(SimpleNamespace(__array_interface__=self._interface))

    def _lane(self):
        return self.host.lane(self.host.current_stream().ptr)

    def assign(self, source):
        self._lane().put(partial(np.copyto, self._unowned(), source, "unsafe"))
        return self

    def fill(self, value):
        self.assign(value)

    def copy(self, order="C"):
        return self.host.empty(self.shape, self.dtype).assign(self._unowned())

    def get(self):
        self._lane().run()
        return self._raw.copy()

    @property
    def __cuda_array_interface__(self):
        return self._interface | {"stream": self.host.current_stream().ptr or 1}

    def __dlpack_device__(self):
        return 1, self.device.id

    def __dlpack__(self, *, stream=None, **options):
        host = self.host
        if options.get("copy"):
            raise BufferError("like CuPy's, this array is copied only on its way to the host")
        if stream != -1:
            host.lane(stream or 1).follow(self._lane(), self._lane().queued)
        if host.thread.importing:
            return self
        host.lanes[1, self.device.id].run()  # the consumer reads now, on the default stream
        return self._raw.__dlpack__(**options)
