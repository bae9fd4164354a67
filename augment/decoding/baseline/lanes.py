"""The readers that follow many places in the bit stream at once, one in each lane of some vectors.

Each look-up waits for the one before it, so one stream leaves the processor idle most of the time.
A round reads 57 bits or more for every lane, and then takes a few steps. A lane that runs out of
bits stands still for the rest of the round, so that no step has a branch.
"""

from dalliance.augment.decoding.baseline import huffman
from dalliance.augment.decoding.baseline.linking import Module, primitive
from dalliance.augment.decoding.baseline.vectors import AVX2, AVX512, PORTABLE, Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.expr import I32, U32

import os
MOST = 64
_COUNTS = {AVX512: int(os.environ.get("NL",48)), AVX2: int(os.environ.get("NL",24)), PORTABLE: 12}
"""Enough to hide the time of a look-up."""

POSITION, COEFFICIENT, SCHEDULE, TARGET, STOP, TASK = range(0, 6 * MOST, MOST)
"""The rows of int32 that hold the lanes' state between rounds."""
STATE_SIZE = 6 * MOST


@primitive
def count(module: Module) -> int:
    return _COUNTS[module.width]


class Readers:
    """One vector of lanes, during a round."""

    def __init__(self, code: Code, state: Span, first: int, stream: Span):
        self.code, self.first, self._state = code, first, state + 4 * first
        self._rows = {
            row: code.variable(self.read(row)) for row in (POSITION, COEFFICIENT, SCHEDULE, TARGET)
        }
        self.position, self.coefficient, self.schedule, self.target = self._rows.values()
        start = self.position.get()
        self._high, self._low = map(code.variable, code.read_bits(stream, start))
        self._reach, self._limit = code.variable(start), (start & -8) + 65

    def read(self, row: int) -> Vector:
        return self.code.load(self._state + 4 * row, U32)

    def look_up(self, tables: Span, offset: Int, bits: int) -> tuple[Vector, Vector]:
        """Give the next word, and its entry in the table that each lane is at."""
        word = self._high.get()
        start = huffman.table_start(self.schedule.get())
        start |= self.coefficient.get().minimum(1) << huffman.TABLE_BITS
        return word, self.code.gather(tables, start + huffman.table_index(word, offset, bits), U32)

    def consume(self, length: Vector) -> Vector:
        """Pass over some bits, and give the lanes that had so many."""
        high, low = self._high.get(), self._low.get()
        self._high.set(self.code.shift_in(high, low, length))
        self._low.set(low << length)
        self._reach.set(reach := self._reach.get() + length)
        return reach.view(I32) < self._limit.view(I32)

    def save(self) -> None:
        for row, variable in self._rows.items():
            variable.get().store(self._state + 4 * row)


def begin_round(code: Code, state: Span, stream: Span) -> list[Readers]:
    return [Readers(code, state, at, stream) for at in range(0, _COUNTS[code.width], code.width // 4)]


def end_round(code: Code, readers: list[Readers], finished: list[Vector]) -> Int:
    """Store the lanes' state, and give a bit for each lane that has finished its task."""
    bits = code.whole(0)
    for each, done in zip(readers, finished, strict=True):
        each.save()
        bits += done.bits() * (1 << each.first)
    return bits
