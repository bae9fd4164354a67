"""Loads and stores in LLVM IR: whole vectors where columns are adjacent, else lane by lane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dalliance.kernels.batch import DType
from dalliance.kernels.cpu import avx2, rgb
from dalliance.kernels.cpu.ir import Function, Value, literal, mangled, type_name, vector
from dalliance.kernels.expr import BOOL, I32, I64, U8, U32, U64

_LINE, _PREFETCH_DISTANCE = 64, 4096  # bytes
_CACHE = 1 << 21  # bytes


@dataclass(frozen=True)
class Index:
    """An index for each lane. Where they are evenly spaced, also the first one and the step."""

    value: Value
    first: Value | None = None
    stride: int | None = None

    @classmethod
    def spaced(cls, code: Function, first: Value, stride: int, lanes: int) -> Index:
        if lanes == 1:
            return cls(first)
        steps = vector([lane * stride for lane in range(lanes)])
        return cls(code.binary("add", first, steps), first, stride)


@dataclass(frozen=True)
class Region:
    """Memory that a kernel reads or writes."""

    code: Function
    pointer: str
    dtype: DType
    size: Value
    checked: bool
    prefetches: bool = False
    """For memory that is used in bursts, which the processor's own prefetcher does not follow."""
    gathers: bool = False
    """Whether scattered words are read with the processor's gather instructions."""
    uses_avx2: bool = False
    """Whether pixels of three bytes are moved in the way that suits AVX2."""

    @property
    def _stored(self) -> DType:
        return U8 if self.dtype == BOOL else self.dtype

    def _at(self, index: Value) -> str:
        element = type_name(self._stored)
        return self.code.assign(f"getelementptr {element}, ptr {self.pointer}, {index}")

    def _read(self, index: Value, dtype: DType, lanes: int = 1) -> Value:
        text = f"load {type_name(dtype, lanes)}, ptr {self._at(index)}, align 1"
        return self.code.emit(text, dtype, lanes)

    def _write(self, index: Value, value: Value) -> None:
        self.code.statement(f"store {value}, ptr {self._at(index)}, align 1")

    def _prefetch(self, index: Value, count: int) -> None:
        for offset in range(0, count * self._stored.itemsize if self.prefetches else 0, _LINE):
            ahead = f"getelementptr i8, ptr {self._at(index)}, i32 {_PREFETCH_DISTANCE + offset}"
            self.code.declarations["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"] = None
            pointer = self.code.assign(ahead)
            self.code.statement(f"call void @llvm.prefetch.p0(ptr {pointer}, i32 0, i32 3, i32 1)")

    def warm(self) -> None:
        """Stream the region into the cache, if it fits. A burst of prefetches would be dropped."""
        code, size = self.code, self._stored.itemsize
        fits = code.binary("icmp sle", self.size, _CACHE // size)
        with code.count(literal(0), code.select(fits, self.size, literal(0)), _LINE // size) as at:
            code.assign(f"load volatile i8, ptr {self._at(at)}")

    def _check(self, index: Value, count: int) -> None:
        if self.checked:
            code = self.code
            fits = code.binary("icmp sle", index, code.binary("sub", self.size, count))
            valid = code.binary("and", fits, code.binary("icmp sge", index, 0))
            code.continue_if(code.all(valid), "%fail")

    def load(self, index: Index, count: int) -> list[Value]:
        code, lanes = self.code, index.value.lanes
        self._check(index.value, count)
        if lanes > 1 and index.first and index.stride in (count, -count):
            start = code.binary("add", index.first, min(index.stride, 0) * (lanes - 1))
            self._prefetch(start, lanes * count)
            wide = self._read(start, self._stored, lanes * count)
            order = range(lanes) if index.stride > 0 else range(lanes - 1, -1, -1)
            values = [
                code.shuffle(wide, None, [i * count + k for i in order]) for k in range(count)
            ]
            if self.dtype == U8 and index.stride == 3 and lanes % 16 == 0:
                words = self._load_rgb(start, lanes)
                values = [replace(v, wide=w) for v, w in zip(values, words, strict=True)]
        elif lanes > 1 and self._stored.itemsize <= 2 and count > 1:
            values = self._gather_packed(index.value, count)
        else:
            values = [
                self._gather(code.binary("add", index.value, k), self._stored) for k in range(count)
            ]
        return [code.binary("icmp ne", v, 0) for v in values] if self.dtype == BOOL else values

    def _load_rgb(self, start: Value, lanes: int) -> list[Value]:
        code = self.code
        if self.uses_avx2:
            offsets = [at + k for at in range(0, 3 * lanes, 3 * avx2.LANES) for k in (0, 8)]
            return avx2.channels(code, [self._read(self._past(start, k), U8, 16) for k in offsets])
        starts = start, code.binary("add", start, lanes)
        return rgb.channels(code, [self._read(at, I32, lanes // 2) for at in starts])

    def _past(self, index: Value, offset: int) -> Value:
        """Add in 64 bits, where the offset becomes a part of the instruction's address."""
        return self.code.binary("add nsw", self.code.convert("sext", index, I64), offset)

    def _gather(self, index: Value, dtype: DType) -> Value:
        if index.lanes == 1:
            return self._read(index, dtype)
        if self.gathers and dtype.itemsize >= 4:
            lanes, kind = index.lanes, type_name(dtype, index.lanes)
            every = self.code.widen(literal(True, BOOL), lanes)
            given = (f"<{lanes} x ptr>", self._at(index)), ("i32", "1"), (every.type, every.name)
            name = f"masked.gather.{mangled(dtype, lanes)}.v{lanes}p0"
            return Value(self.code.intrinsic(name, kind, [*given, (kind, "poison")]), dtype, lanes)
        # Separate loads are as fast as the gather instructions of most processors, or faster.
        # The indices pass through memory, which leaves the vector units free.
        cell = self.code.stack(index.type)
        self.code.statement(f"store volatile {index}, ptr {cell}")
        result = Value("poison", dtype, index.lanes)
        for lane in range(index.lanes):
            place = self.code.assign(f"getelementptr i32, ptr {cell}, i32 {lane}")
            element = self._read(self.code.emit(f"load volatile i32, ptr {place}", I32), dtype)
            text = f"insertelement {result}, {element}, i32 {lane}"
            result = self.code.emit(text, dtype, index.lanes)
        return result

    def _gather_packed(self, index: Value, count: int) -> list[Value]:
        """Fetch small elements by the word, moved back where it would pass the sample's end."""
        code, lanes, size = self.code, index.lanes, self._stored.itemsize
        word = U32 if count * size <= 4 else U64
        held = word.itemsize // size
        if count > held:
            rest = self._gather_packed(code.binary("add", index, held), count - held)
            return self._gather_packed(index, held) + rest
        # A sample shorter than a word is read from a copy.
        short = code.binary("icmp slt", self.size, held)
        spare = Region(code, code.stack(type_name(word)), self._stored, literal(held), False)
        with code.count(literal(0), code.select(short, self.size, literal(0)), 1) as k:
            spare._write(k, self._read(k, self._stored))
        pointer = code.assign(f"select {short}, ptr {spare.pointer}, ptr {self.pointer}")
        last = code.select(short, literal(0), code.binary("sub", self.size, held))
        start = code.smaller(index, last)
        words = replace(self, pointer=pointer)._gather(start, word)
        moved = code.binary("mul", code.binary("sub", index, start), 8 * size)
        parts = [code.binary("lshr", words, code.convert("zext", moved, word))]
        if word == U64:
            halves = code.emit(f"bitcast {parts[0]} to {type_name(U32, 2 * lanes)}", U32, 2 * lanes)
            parts = [code.shuffle(halves, None, range(k, 2 * lanes, 2)) for k in range(2)]
        return [
            code.convert("trunc", code.binary("lshr", parts[at // 4], 8 * (at % 4)), self._stored)
            for at in range(0, count * size, size)
        ]

    def store_rgb(self, index: Index, values: Sequence[Value], saturate: bool) -> None:
        """Write adjacent pixels of three bytes, given as int32."""
        assert index.first
        self._check(index.value, 3)
        self._prefetch(index.first, 3 * index.value.lanes)
        vectors = self.code.align(index.value, *values)[1:]
        if saturate and self.uses_avx2:
            for offset, part in avx2.saturated(self.code, vectors):
                self._write(self._past(index.first, offset), part)
            return
        self._write(index.first, (rgb.saturated if saturate else rgb.wrapped)(self.code, vectors))

    def store(self, index: Index, values: Sequence[Value]) -> None:
        code = self.code
        self._check(index.value, len(values))
        indices, *values = code.align(index.value, *values)
        values = [code.convert("zext", value, self._stored) for value in values]
        if indices.lanes > 1 and index.first and index.stride == len(values):
            self._prefetch(index.first, indices.lanes * len(values))
            self._write(index.first, code.interleave(values))
            return
        for lane in range(indices.lanes):
            start = code.lane(indices, lane)
            for k, value in enumerate(values):
                self._write(code.binary("add", start, k), code.lane(value, lane))

    def accumulate(self, index: Value, value: Value) -> None:
        self._check(index, 1)
        self._write(index, self.code.binary("add", self._read(index, self.dtype), value))
