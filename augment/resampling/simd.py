"""Building blocks of the CPU's own uint8 filters, which give the traced kernels' bits faster.

They multiply pairs of 16-bit numbers and add the products in one step, which the traced language
cannot say. The IR is portable; its shuffles stay within 16-byte lanes, where all processors are
quick, and LLVM picks the instructions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dalliance.kernels.batch import DType
from dalliance.kernels.cpu import jit
from dalliance.kernels.cpu.ir import Function, Value, literal, type_name
from dalliance.kernels.cpu.jit import BOUNDS_CHECKED
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.expr import BOOL, I16, I32, I64, U8
from dalliance.kernels.kernel import HEADER

LANE = 16
"""Bytes that a shuffle may rearrange."""
WIDEST = 64
"""Bytes in the widest vector. Scratch rows are padded to it."""
_BYTES_AHEAD = 2048


def vector_bytes() -> int:
    """Return 64 with AVX-512, else 32. LLVM splits vectors that a processor finds too wide."""
    return 2 * jit.vector_lanes()


@dataclass(frozen=True)
class Int:
    """An int64 in the code being written. Python's operators on it write more code."""

    code: Code
    value: Value

    def _with(self, instruction: str, other: Int | int) -> Int:
        right = other if isinstance(other, int) else other.value
        return Int(self.code, self.code.binary(instruction, self.value, right))

    def __add__(self, other: Int | int) -> Int:
        return self._with("add", other)

    def __sub__(self, other: Int | int) -> Int:
        return self._with("sub", other)

    def __mul__(self, other: Int | int) -> Int:
        return self._with("mul", other)

    def __floordiv__(self, other: Int | int) -> Int:
        return self._with("udiv", other)

    def __and__(self, other: Int | int) -> Int:
        return self._with("and", other)

    def __lt__(self, other: Int | int) -> Value:
        return self._with("icmp slt", other).value

    def equals(self, other: Int | int) -> Value:
        return self._with("icmp eq", other).value


@dataclass(frozen=True)
class Span:
    """Memory from `address` on. With bounds checks, an access must lie from `start` to `end`."""

    address: Int
    start: Int
    end: Int

    def __add__(self, offset: Int | int) -> Span:
        return Span(self.address + offset, self.start, self.end)

    def _pointer(self, nbytes: int) -> str:
        code = self.address.code
        address = self.address
        if BOUNDS_CHECKED:
            # A stray access goes to the stack and is noted: a branch for each is slow to compile.
            inside = (self.start - 1 < address), (address + (nbytes - 1) < self.end)
            valid = code.binary("and", *inside)
            code.set(code.valid, code.binary("and", code.get(code.valid), valid))
            address = code.choose(valid, address, code.spare.address)
        return code.assign(f"inttoptr {address.value} to ptr")

    def load(self, dtype: DType, lanes: int = 1) -> Value:
        text = f"load {type_name(dtype, lanes)}, ptr {self._pointer(dtype.itemsize * lanes)}"
        return self.address.code.emit(f"{text}, align 1", dtype, lanes)

    def store(self, value: Value) -> None:
        pointer = self._pointer(value.dtype.itemsize * value.lanes)
        self.address.code.statement(f"store {value}, ptr {pointer}, align 1")

    def prefetch(self) -> None:
        """Ask for a cache line. Any address will do."""
        code = self.address.code
        pointer = code.assign(f"inttoptr {self.address.value} to ptr")
        code.declarations["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"] = None
        code.statement(f"call void @llvm.prefetch.p0(ptr {pointer}, i32 0, i32 3, i32 1)")

    def item(self, index: Int) -> Int:
        """Read from an array of int32."""
        code = self.address.code
        return Int(code, code.convert("sext", (self + index * 4).load(I32), I64))


class Code(Function):
    """A loop under construction, which reads its arguments in the order that they are passed."""

    def __init__(self, width: int):
        super().__init__()
        self.width = width
        """Bytes in a vector."""
        self.valid = self.cell(literal(True, BOOL))
        """Whether every access so far was within bounds."""
        start = Int(self, self.emit(f"ptrtoint ptr {self.stack(type_name(U8, width))} to i64", I64))
        self.spare = Span(start, start, start + width)
        """A vector's worth of stack."""
        self._slot = HEADER

    def number(self) -> Int:
        """Take an integer argument."""
        pointer = self.assign(f"getelementptr i64, ptr %row, i32 {self._slot}")
        self._slot += 1
        return Int(self, self.emit(f"load i64, ptr {pointer}", I64))

    def batch(self, dtype: DType = U8) -> Span:
        """Take a batch argument."""
        address, size = self.number(), self.number()
        return Span(address, address, address + size * dtype.itemsize)

    def whole(self, number: Int | int) -> Int:
        return Int(self, literal(number, I64)) if isinstance(number, int) else number

    def choose(self, condition: Value, chosen: Int | int, otherwise: Int | int) -> Int:
        values = self.whole(chosen).value, self.whole(otherwise).value
        return Int(self, self.select(condition, *values))

    def least(self, first: Int, second: Int | int) -> Int:
        return self.choose(first < second, first, second)

    def most(self, first: Int, second: Int | int) -> Int:
        return self.choose(first < second, second, first)

    @contextmanager
    def each(self, stop: Int | int, step: int = 1, start: Int | int = 0) -> Iterator[Int]:
        with self.count(self.whole(start).value, self.whole(stop).value, step) as index:
            yield Int(self, index)

    def cases(self, number: Int, common: Sequence[int]) -> Iterator[Int | int]:
        """Write a loop's body once for each `common` value of a number, and once for the rest."""
        done = self.fresh("joined")
        for value in common:
            otherwise = self.fresh("else")
            self.continue_if(number.equals(value), otherwise)
            yield value
            self.statement(f"br label {done}")
            self.lines.append(f"{otherwise[1:]}:")
        yield number
        self.place(done)

    def repeat(self, count: Int | int) -> Iterator[Int]:
        """Write a loop's body as a loop, or unrolled if the count is known."""
        if isinstance(count, int):
            yield from map(self.whole, range(count))
        else:
            with self.each(count) as index:
                yield index

    def copy(self, target: Span, source: Span, nbytes: Int) -> None:
        vectors = nbytes & -LANE
        for lanes, start, stop in ((LANE, self.whole(0), vectors), (1, vectors, nbytes)):
            with self.each(stop, lanes, start) as offset:
                (target + offset).store((source + offset).load(U8, lanes))

    def join(self, parts: Sequence[Value]) -> Value:
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [self.shuffle(a, b, range(2 * a.lanes)) for a, b in pairs]
        return parts[0]

    def in_lanes(self, first: Value, second: Value | None, picks: Sequence[int]) -> Value:
        """Shuffle every lane alike. Picks past a lane's length are from `second`, or else zero."""
        second = second or Value("zeroinitializer", first.dtype, first.lanes)
        size = LANE // first.dtype.itemsize
        places = [pick % size + first.lanes * (pick >= size) for pick in picks]
        starts = range(0, first.lanes, size)
        return self.shuffle(first, second, [start + at for start in starts for at in places])

    def words(self, data: Value, picks: Sequence[int]) -> Value:
        """Widen eight bytes of every lane to int16."""
        return self.view(self.in_lanes(data, None, [k for at in picks for k in (at, LANE)]), I16)

    def weight_pair(self, place: Span) -> Value:
        """Repeat two int16 across a vector."""
        return self.view(self.widen(place.load(I32), self.width // 4), I16)

    def totals(self, bits: Int) -> list[Value]:
        """Make four cells of int32 that hold a half, in fixed point."""
        half = self.binary("shl", literal(1), self.convert("trunc", (bits - 1).value, I32))
        return [self.cell(self.widen(half, self.width // 4)) for _ in range(4)]

    def add_products(self, total: Value, values: Value, weights: Value) -> None:
        """Add the products of each two neighbouring int16 to a cell."""
        products = self.binary(
            "mul nsw", *(self.convert("sext", v, I32) for v in (values, weights))
        )
        even, odd = (self.shuffle(products, None, range(k, products.lanes, 2)) for k in range(2))
        self.set(total, self.binary("add", self.get(total), self.binary("add", even, odd)))

    def rounded(self, totals: Sequence[Value], bits: Int) -> Value:
        """Turn four cells into saturated bytes: in every lane, four from each cell in turn."""
        shift = self.convert("trunc", bits.value, I32)
        a, b, c, d = (self.binary("ashr", self.get(total), shift) for total in totals)
        return self.packed(self.packed(a, b, I16), self.packed(c, d, I16), U8)

    def blend(
        self,
        data: Span,
        step: Int | int,
        table: Span,
        pitch: Int | int,
        pairs: Int | int,
        bits: Int,
    ) -> Value:
        """Give a vector of weighted sums. Taps are `step` bytes apart, and weight pairs `pitch`."""
        totals = self.totals(bits)
        for pair in self.repeat(pairs):
            first, second = ((data + (pair * 2 + k) * step).load(U8, self.width) for k in range(2))
            weights = self.weight_pair(table + pair * pitch)
            for half in range(2):
                picks = [8 * half + k + row for k in range(8) for row in (0, LANE)]
                mixed = self.in_lanes(first, second, picks)
                for quarter in range(2):
                    values = self.words(mixed, range(8 * quarter, 8 * quarter + 8))
                    self.add_products(totals[2 * half + quarter], values, weights)
        return self.rounded(totals, bits)

    def across_row(self, target: Span, nbytes: Int) -> Iterator[tuple[Int, Span]]:
        """Write a loop over a row's vectors, given as an offset and the place to store it.

        The last vector overlaps the one before it, and a shorter row passes through the stack.
        """
        short, spare = nbytes < self.width, self.spare
        through = self.either(short, spare, target)
        last = self.most(nbytes - self.width, 0)
        with self.each(nbytes, self.width) as offset:
            at = self.least(offset, last)
            (through + at + _BYTES_AHEAD).prefetch()
            yield at, through + at
        self.copy(target, spare, self.choose(short, nbytes, 0))

    def either(self, condition: Value, chosen: Span, otherwise: Span) -> Span:
        pairs = zip(vars(chosen).values(), vars(otherwise).values(), strict=True)
        return Span(*(self.choose(condition, *pair) for pair in pairs))


class Routine(Native):
    """A loop for `Context.call`, which `write` puts into code when it is first needed."""

    def __init__(self, name: str, write: Callable[[Code], None]):
        self.name, self._write = name, write

    def source(self) -> str:
        code = Code(vector_bytes())
        self._write(code)
        head = 'define i32 @kernel(ptr %row, i64 %offset, i64 %count) nounwind "no-builtins" {'
        code.statement(f"ret {code.convert('zext', code.get(code.valid), I32)}")
        return "\n".join([head, *code.prologue, *code.lines, "}", *code.declarations, ""])
