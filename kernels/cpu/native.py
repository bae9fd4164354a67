"""The base of hand-written loops, which a plan runs beside traced kernels."""

from abc import ABC, abstractmethod

from dalliance.kernels.cpu.jit import load


class Native(ABC):
    """A loop that is called without the GIL for each sample, on its row of int64 arguments."""

    name: str
    _address = 0

    @abstractmethod
    def source(self) -> str:
        """Return LLVM IR that defines `@kernel` as traced kernels do."""

    @property
    def address(self) -> int:
        # In Python 3.11 `cached_property` holds a lock, which a forked child could never take.
        self._address = self._address or load(self.source())
        return self._address
