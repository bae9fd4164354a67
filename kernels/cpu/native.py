"""The base of hand-written loops, which a plan runs beside traced kernels."""

import functools
from abc import ABC, abstractmethod

from dalliance.kernels.cpu.jit import load


class Native(ABC):
    """A loop that is called without the GIL for each sample, on its row of int64 arguments."""

    name: str

    @abstractmethod
    def source(self) -> str:
        """Return LLVM IR that defines `@kernel` as traced kernels do."""

    @functools.cached_property
    def address(self) -> int:
        return load(self.source())
