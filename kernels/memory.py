"""Memory that is recycled once nothing refers to it."""

import contextlib
import ctypes
import mmap
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dalliance.kernels.system import private_pages

ALIGNMENT = 64
_SMALL = 1 << 15  # bytes; the allocator serves less than this without page faults
_LARGE = 1 << 20  # bytes; mapped apart, since the allocator would keep them once they are dropped
_HEADROOM = 1 << 27  # bytes
_pointer_at = ctypes.c_size_t.from_address


def address_of(array: NDArray[Any]) -> int:
    """Return the address of an array's first element."""
    # NumPy's C interface puts it first in the object. `array.ctypes.data` takes ten times as long.
    return _pointer_at(id(array) + object.__basicsize__).value


def size_class(nbytes: int) -> int:
    """Round a size up to one of four steps per power of two."""
    step = 1 << max(nbytes.bit_length() - 3, 0)
    return -(-nbytes // step) * step


class Allocation:
    """Aligned memory, which goes back to its pool when this object is dropped."""

    __slots__ = ("_free", "_storage", "address")

    def __init__(self, storage: tuple[object, int], free: deque[tuple[object, int]] | None):
        self._storage = storage
        self._free = free
        self.address = storage[1]

    def discard(self) -> None:
        """Have the memory go back to the system, and not to the pool."""
        self._free = None

    def __del__(self) -> None:
        free = getattr(self, "_free", None)  # Ctrl-C may have cut `__init__` short
        if free is not None:
            free.append(self._storage)


class Pool:
    """Keeps dropped buffers, since page faults make a fresh one twice as slow to fill.

    It takes no lock: the deques' own operations are atomic, and buffers return from finalisers.
    """

    def __init__(
        self, keep: int | None = 8, fresh: Callable[[int], tuple[object, int]] | None = None
    ):
        """`keep` is the most idle buffers held of any one size.

        `fresh` gives other memory than the host's, of some size: its owner and its address.
        """
        self._fresh, self._small = (fresh, 0) if fresh else (_fresh, _SMALL)
        self._free: dict[int, deque[tuple[object, int]]] = defaultdict(lambda: deque(maxlen=keep))

    def allocate(self, nbytes: int) -> Allocation:
        if nbytes < self._small:
            return Allocation(_fresh(nbytes), None)
        size = candidate = size_class(nbytes)
        while candidate < 1.5 * size:
            free = self._free[candidate]
            try:
                return Allocation(free.pop(), free)
            except IndexError:
                candidate = size_class(candidate + 1)
        return Allocation(self._fresh(size), self._free[size])

    def clear(self) -> None:
        """Give the idle buffers back to the system."""
        for free in self._free.copy().values():  # buffers in use keep their deque alive
            free.clear()
        self._free.clear()


def _mapped(nbytes: int) -> mmap.mmap:
    """Never take the last of the memory: LLVM and the C library abort when they find none."""
    try:
        with private_pages(_HEADROOM):
            return private_pages(nbytes)
    except MemoryError:
        raise MemoryError(f"no room for {nbytes / 2**20:,.0f} MiB more") from None


def _fresh(nbytes: int) -> tuple[object, int]:
    if nbytes >= _LARGE:
        pages = _mapped(nbytes)
        with contextlib.suppress(AttributeError, OSError):  # not every system has huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
        return pages, address_of(np.frombuffer(pages, np.uint8))
    storage = np.empty(nbytes + ALIGNMENT, np.uint8)
    return storage, -(-address_of(storage) // ALIGNMENT) * ALIGNMENT
