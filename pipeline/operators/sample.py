"""One sample of a node, as an operator sees it while it is traced."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dalliance.kernels.batch import DType
from dalliance.kernels.plan.numbers import Number, size_of

Shape = tuple[Number, ...]

TEMPORARY, LASTING, CONSTANT = -1, -2, -3
"""Memory that is reused after the sample, that outlasts the batch, or that also never changes."""


@dataclass(slots=True, eq=False)
class Sample:
    """A C-contiguous tensor. Its address and extents are scalars where they may vary."""

    address: Number
    shape: Shape
    dtype: DType
    layout: str = ""
    device: str = "cpu"
    home: int = TEMPORARY
    """How long its memory lasts, or else the number of the arena that holds a batch's result."""
    role: Any = None
    """What the elements mean, such as a mask or boxes. None is a picture or a plain tensor."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Number:
        return size_of(self.shape)

    def stored(self) -> Sample:
        """Return this sample. A result that waits to be fused has this method too."""
        return self

    def marked(self, role: Any) -> Sample:
        """Return the same elements with another role."""
        return Sample(
            self.address, self.shape, self.dtype, self.layout, self.device, self.home, role
        )

    def reshape(self, shape: Iterable[Number], layout: str = "") -> Sample:
        """View the same elements in another shape, of the same size."""
        return Sample(
            self.address, tuple(shape), self.dtype, layout, self.device, self.home, self.role
        )

    def view(
        self, start: Number, shape: Iterable[Number], layout: str = "", dtype: DType | None = None
    ) -> Sample:
        """View the memory from the element `start` on, perhaps as another type."""
        address = self.address + start * self.dtype.itemsize
        home = TEMPORARY if self.home == TEMPORARY else LASTING
        dtype = self.dtype if dtype is None else dtype
        return Sample(address, tuple(shape), dtype, layout, self.device, home, self.role)
