"""The readers that follow many places in the bit stream at once, one in each lane of some vectors.

Each look-up waits for the one before it, so one stream leaves the processor idle most of the time.
A round reads 57 bits or more for every lane, and then takes a few steps. A lane that runs out of
bits stands still for the rest of the round, so that no step has a branch.
"""

from dalliance.augment.decoding.baseline import huffman
from dalliance.augment.decoding.baseline.linking import Module, primitive
from dalliance.augment.decoding.baseline.vectors import (
    AVX2,
    AVX512,
    PORTABLE,
    Code,
    Variable,
    Vector,
)
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.expr import I32, U32

MOST = 32
_COUNTS = {AVX512: 32, AVX2: 24, PORTABLE: 12}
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
        self._changing: dict[int, Variable] = {}
        start = self.read(POSITION)
        self._high, self._low = map(code.variable, code.read_bits(stream, start))
        self._reach, self._limit = code.variable(start), (start & -8) + 65

    def read(self, row: int) -> Vector:
        return self.code.load(self._state + 4 * row, U32)

    def hold(self, *rows: int) -> None:
        """Make some rows of the state available by index, until the round ends."""
        self._changing |= {row: self.code.variable(self.read(row)) for row in rows}

    def __getitem__(self, row: int) -> Vector:
        return self._changing[row].get()

    def __setitem__(self, row: int, value: Vector) -> None:
        self._changing[row].set(value)

    def look_up(
        self, tables: Span, offset: Int, bits: int, schedule: Vector, rank: Vector
    ) -> tuple[Vector, Vector]:
        """Give the next word, and its entry in the table for a block's next coefficient."""
        word = self._high.get()
        place = huffman.table_index(word, offset, bits) + huffman.table_start(schedule)
        place += rank.minimum(1) << huffman.TABLE_BITS
        return word, self.code.gather(tables + offset * -4, place, U32)

    def consume(self, length: Vector, live: Vector) -> Vector:
        """Pass over some bits in the live lanes that have so many, and give those lanes."""
        high, low = self._high.get(), self._low.get()
        self._high.set(self.code.shift_in(high, low, length))
        self._low.set(low << length)
        self._reach.set(reach := self._reach.get() + length)
        moves = (reach.view(I32) < self._limit.view(I32)) & live
        self[POSITION] += length * moves
        return moves

    def save(self) -> None:
        for row, variable in self._changing.items():
            variable.get().store(self._state + 4 * row)


def begin_round(code: Code, state: Span, stream: Span, *rows: int) -> list[Readers]:
    """Read each lane's bits, and the rows of its state that will change besides its position."""
    readers = [
        Readers(code, state, at, stream) for at in range(0, _COUNTS[code.width], code.width // 4)
    ]
    for each in readers:
        each.hold(POSITION, *rows)
    return readers


def end_round(code: Code, readers: list[Readers], finished: list[Vector]) -> Int:
    """Store the lanes' state, and give a bit for each lane that has finished its task."""
    bits = code.whole(0)
    for each, done in zip(readers, finished, strict=True):
        each.save()
        bits += done.bits() * (1 << each.first)
    return bits
