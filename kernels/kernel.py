"""A traced kernel: its parameters, its stores, and the table that one launch passes to it.

A kernel runs once for each (row, column) of each sample's grid. The launch table has one row of
int64 slots per sample: `HEADER` slots (one that is spare, rows, columns), then one
slot for each scalar (an int64, or a float64's bits) and two for each buffer (address, elements).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dalliance.kernels.batch import Array, Batch, DType, Extent
from dalliance.kernels.expr import (
    F64,
    I32,
    I64,
    U32,
    Expr,
    Operand,
    cast,
    invariants,
    results,
    variable,
)

HEADER = 3
ROWS_SLOT, COLUMNS_SLOT = 1, 2


@dataclass(frozen=True, eq=False)
class Buffer:
    """A kernel's view of one sample of a batch, as a flat array."""

    kernel: Kernel
    name: str
    dtype: DType
    slot: int

    @property
    def size(self) -> Expr:
        """The number of elements in the sample."""
        return cast(Expr("scalar", I64, detail=self.slot + 1), I32)

    def __getitem__(self, index: Expr | int) -> Expr:
        return self.load(index, 1)[0]

    def __setitem__(self, index: Expr | int, value: Operand) -> None:
        self.store(index, [value])

    def load(self, index: Expr | int, count: int) -> list[Expr]:
        """Read `count` consecutive elements, such as a pixel's channels.

        Fastest where the index is `column * count` or `-column * count` plus a value that the
        whole row shares; any other index is a gather.
        """
        node = Expr("load", self.dtype, [cast(index, I32)], (self, count))
        return results(node, [self.dtype] * count)

    def store(self, index: Expr | int, values: Sequence[Operand]) -> None:
        """Write consecutive elements, converted with saturation. The kernel may not read them."""
        self.kernel.stores.append(Store(self, cast(index, I32), self._typed(values), False))

    def accumulate(self, index: Expr | int, value: Operand) -> None:
        """Add to an element of a 32- or 64-bit integer buffer, where the order is immaterial."""
        if self.dtype.kind not in "iu" or self.dtype.itemsize < 4:
            raise TypeError(f"only 32- and 64-bit integers accumulate, not {self.dtype}")
        self.kernel.stores.append(Store(self, cast(index, I32), self._typed([value]), True))

    def _typed(self, values: Sequence[Operand]) -> list[Expr]:
        return [
            v.astype(self.dtype) if isinstance(v, Expr) else cast(v, self.dtype) for v in values
        ]


@dataclass(frozen=True, eq=False)
class Store:
    buffer: Buffer
    index: Expr
    values: list[Expr]
    accumulates: bool


@dataclass(frozen=True, eq=False)
class Quad:
    """A sequence that is computed four items at a time, as Philox gives its words.

    Item `4 * counter + k` is `lanes[k]`, and a column takes `count` items from `column * count`.
    The quad node's args are the column, then every outside value that the lanes use.
    """

    counter: Expr
    lanes: list[Expr]
    count: int


@dataclass(frozen=True, eq=False)
class PhiloxBlock:
    """A hint: what four traced words come from, for a back end that has a faster Philox."""

    counter: Sequence[Expr]
    keys: Sequence[Expr]
    """Two for each round."""
    multipliers: Sequence[int]

    def narrowed(self, words: Sequence[Expr]) -> list[Expr]:
        """Cast the block's words from uint64 to uint32. Each cast carries the hint."""
        return [Expr("cast", U32, [word], PhiloxWord(self, k)) for k, word in enumerate(words)]


@dataclass(frozen=True)
class PhiloxWord:
    block: PhiloxBlock
    place: int


class Kernel:
    """A computation under construction, and then ready for any back end to render."""

    def __init__(self, name: str, *, vectorize: bool = True):
        """Turn `vectorize` off where a row has few columns: it then compiles in half the time."""
        self.name = name
        """Shown to people. Renderers keep it, and parameters' names, out of source code."""
        self.vectorize = vectorize
        self.row = variable(I32)
        self.column = variable(I32)
        self.rows = cast(Expr("scalar", I64, detail=ROWS_SLOT), I32)
        self.columns = cast(Expr("scalar", I64, detail=COLUMNS_SLOT), I32)
        self.buffers: list[Buffer] = []
        self.scalars: list[tuple[str, int, bool]] = []
        """Name, slot, and whether the slot holds a float64."""
        self.stores: list[Store] = []
        self.scattered: list[Buffer] = []
        """A hint: buffers that are read nearly whole, in an order that no prefetcher follows."""
        self.prefetches = False
        """A hint: rows are walked backwards or several at once, so the CPU should fetch ahead."""
        self.is_narrow = False
        """A hint: it computes in bytes, so that more of its columns fit in the CPU's vectors."""
        self.width = HEADER
        """Slots in a row of the launch table."""
        self.compiled: dict[object, Any] = {}
        """Each back end keeps its build of this kernel here."""

    def scalar(self, name: str, dtype: DTypeLike = I32) -> Expr:
        """Declare a number that each sample brings."""
        is_float = np.dtype(dtype).kind == "f"
        self.scalars.append((name, self.width, is_float))
        self.width += 1
        return cast(Expr("scalar", F64 if is_float else I64, detail=self.width - 1), dtype)

    def buffer(self, name: str, dtype: DTypeLike) -> Buffer:
        """Declare a batch that is read or written."""
        self.buffers.append(Buffer(self, name, np.dtype(dtype), self.width))
        self.width += 2
        return self.buffers[-1]

    def quad(self, lanes: Callable[[Expr], Sequence[Expr]], count: int = 1) -> list[Expr]:
        """Give this column's `count` items of the sequence that `lanes(counter)` makes in fours."""
        counter = variable(U32)
        values = list(lanes(counter))
        args = [self.column, *invariants(values, [counter])]
        node = Expr("quad", values[0].dtype, args, Quad(counter, values, count))
        return results(node, [node.dtype] * count)

    @property
    def accumulates(self) -> bool:
        return any(store.accumulates for store in self.stores)

    def table(self, count: int, rows: Extent, columns: Extent, values: Mapping[str, Any]) -> Array:
        """Pack a launch over whole batches. A scalar is one number, or one for each sample."""
        table = np.empty((count, self.width), np.int64)
        by_slot = table.T
        by_slot[0], by_slot[ROWS_SLOT], by_slot[COLUMNS_SLOT] = 0, rows, columns
        floats = by_slot.view(np.float64)
        for name, slot, is_float in self.scalars:
            (floats if is_float else by_slot)[slot] = values[name]
        for buffer in self.buffers:
            batch: Batch = values[buffer.name]
            if batch.dtype != buffer.dtype:
                raise TypeError(
                    f"{self.name} needs {buffer.dtype} {buffer.name}, not {batch.dtype}"
                )
            by_slot[buffer.slot], by_slot[buffer.slot + 1] = batch.addresses, batch.sizes
        return table
