"""Integer vectors for the decoder's routines, and the few operations that differ by processor.

Everything else is portable LLVM IR, so one routine serves AVX-512, AVX2 and any other processor.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dalliance.augment.resampling import simd
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.batch import DType
from dalliance.kernels.cache import digest
from dalliance.kernels.cpu import jit
from dalliance.kernels.cpu.ir import Value, mangled, type_name
from dalliance.kernels.expr import BOOL, I16, I32, I64, U8, U32, U64

AVX512, AVX2, PORTABLE = 64, 32, 16
"""Each path is known by the bytes in its vectors."""

Operand: TypeAlias = "Vector | Int | int"


def vector_width() -> int:
    return AVX512 if jit.has_feature("avx512bw") else AVX2 if jit.has_avx2() else PORTABLE


def stored(content: bytes) -> tuple[str, str]:
    """Return the name and the definition of a constant in memory."""
    name, text = f"@table{digest(content.hex())}", "".join(f"\\{byte:02X}" for byte in content)
    return name, f'{name} = private constant [{len(content)} x i8] c"{text}", align 64'


def _operator(signed: str, unsigned: str = "") -> Callable[[Vector, Operand], Vector]:
    def apply(self: Vector, other: Operand) -> Vector:
        instruction = unsigned if unsigned and self.dtype.kind == "u" else signed
        return self.code.wrap(self.code.binary(instruction, self.value, self.like(other).value))

    return apply


@dataclass(frozen=True)
class Vector:
    """A vector in the code being written. A number that meets it takes its type."""

    code: Code
    value: Value

    __add__, __sub__ = _operator("add"), _operator("sub")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("ashr", "lshr")
    __radd__ = __add__
    __floordiv__ = _operator("sdiv", "udiv")
    __lt__, __le__ = _operator("icmp slt", "icmp ult"), _operator("icmp sle", "icmp ule")
    __gt__, equals = _operator("icmp sgt", "icmp ugt"), _operator("icmp eq")

    @property
    def dtype(self) -> DType:
        return self.value.dtype

    @property
    def lanes(self) -> int:
        return self.value.lanes

    def like(self, other: Operand) -> Vector:
        if isinstance(other, Vector):
            return other
        return self.code.repeat_number(other, self.dtype, self.lanes)

    def __rsub__(self, other: int) -> Vector:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Vector:
        """Multiply. A condition counts as 0 or 1."""
        if isinstance(other, Vector) and other.dtype == BOOL:
            return other.pick(self, 0)
        return _operator("mul")(self, other)

    def pick(self, chosen: Vector, otherwise: Operand) -> Vector:
        """Give `chosen` in the lanes where this condition holds."""
        other = chosen.like(otherwise).value
        return self.code.wrap(self.code.select(self.value, chosen.value, other))

    def _extreme(self, name: str, other: Operand) -> Vector:
        name = f"{self.dtype.kind.replace('i', 's')}{name}.{mangled(self.dtype, self.lanes)}"
        return self.code.invoke(name, self.dtype, self.lanes, self, self.like(other))

    def minimum(self, other: Operand) -> Vector:
        return self._extreme("min", other)

    def maximum(self, other: Operand) -> Vector:
        return self._extreme("max", other)

    def view(self, dtype: DType) -> Vector:
        return self.code.wrap(self.code.view(self.value, dtype))

    def astype(self, dtype: DType) -> Vector:
        """Truncate or extend each lane."""
        extend = "sext" if self.dtype.kind == "i" else "zext"
        instruction = "trunc" if dtype.itemsize < self.dtype.itemsize else extend
        return self.code.wrap(self.code.convert(instruction, self.value, dtype))

    def shuffle(self, other: Vector | None, picks: Sequence[int]) -> Vector:
        return self.code.wrap(self.code.shuffle(self.value, other.value if other else None, picks))

    def in_lanes(self, other: Vector | None, picks: Sequence[int]) -> Vector:
        """Shuffle each 16 bytes alike. Picks past their length are from `other`."""
        return self.code.wrap(self.code.in_lanes(self.value, other.value if other else None, picks))

    def packed(self, other: Vector, dtype: DType) -> Vector:
        """Saturate to int16 or uint8. Each 16 bytes take this vector's, then the other's."""
        return self.code.wrap(self.code.packed(self.value, other.value, dtype))

    def bits(self) -> Int:
        """Give a condition's lanes as the bits of a number."""
        kind = f"i{self.lanes}"
        name = self.code.assign(f"bitcast {self.value} to {kind}")
        name = name if kind == "i64" else self.code.assign(f"zext {kind} {name} to i64")
        return Int(self.code, Value(name, I64))

    def store(self, target: Span) -> None:
        target.store(self.value)


class Code(simd.Code):
    """A routine under construction."""

    def wrap(self, value: Value) -> Vector:
        return Vector(self, value)

    def invoke(self, name: str, dtype: DType, lanes: int, *arguments: Vector) -> Vector:
        """Call one of LLVM's intrinsics."""
        pairs = [(each.value.type, each.value.name) for each in arguments]
        return self.wrap(Value(self.intrinsic(name, type_name(dtype, lanes), pairs), dtype, lanes))

    def repeat_number(self, number: Int | int, dtype: DType, lanes: int = 0) -> Vector:
        lanes = lanes or self.width // dtype.itemsize
        if isinstance(number, Int):
            return self.wrap(self.widen(self.convert("trunc", number.value, dtype), lanes))
        text = f"splat ({type_name(dtype)} {number})" if lanes > 1 else str(number)
        return self.wrap(Value(text, dtype, lanes))

    def constant(self, numbers: Sequence[int], dtype: DType) -> Vector:
        """Give a vector that is filled with these numbers, over and over."""
        items = [f"{type_name(dtype)} {number}" for number in numbers]
        items *= self.width // dtype.itemsize // len(items)
        return self.wrap(Value(f"<{', '.join(items)}>", dtype, len(items)))

    def load(self, source: Span, dtype: DType, lanes: int = 0) -> Vector:
        return self.wrap(source.load(dtype, lanes or self.width // dtype.itemsize))

    def load_number(self, source: Span, dtype: DType) -> Int:
        return Int(self, self.load(source, dtype, 1).astype(I64).value)

    def variable(self, initial: Vector) -> Variable:
        return Variable(self, self.cell(initial.value))

    def stack_span(self, nbytes: int) -> Span:
        cell = self.stack(f"[{nbytes} x i8]")
        start = Int(self, self.emit(f"ptrtoint ptr {cell} to i64", I64))
        return Span(start, start, start + nbytes)

    def _checked(self, table: Span, index: Vector, scale: int, nbytes: int) -> Vector:
        """With bounds checks, note the indices that stray and replace them by 0."""
        if not jit.BOUNDS_CHECKED:
            return index
        place = index.view(I32).astype(I64) * scale + table.address
        inside = (place > table.start - 1) & (place + nbytes <= table.end)
        self.set(self.valid, self.binary("and", self.get(self.valid), self.all(inside.value)))
        return inside.pick(index, (table.start - table.address) // scale)

    def gather(self, table: Span, index: Vector, dtype: DType, scale: int = 0) -> Vector:
        """Read the elements that begin `scale` bytes apart, by default their own size."""
        scale, lanes = scale or dtype.itemsize, index.lanes
        index = self._checked(table, index, scale, dtype.itemsize)
        base = self.assign(f"inttoptr {table.address.value} to ptr")
        kind = type_name(dtype, lanes)
        if self.width == AVX2:  # left to itself, LLVM takes these gathers apart for many processors
            name = f"x86.avx2.gather.d.{'q' if dtype.itemsize == 8 else 'd'}.256"
            arguments = [(kind, "zeroinitializer"), ("ptr", base)]
            arguments += (index.value.type, index.value.name), ("", ""), ("i8", str(scale))
            arguments[3] = kind, self.repeat_number(-1, dtype).value.name
        else:
            name = f"masked.gather.{mangled(dtype, lanes)}.v{lanes}p0"
            places = self.assign(f"getelementptr i{8 * scale}, ptr {base}, {index.value}")
            arguments = [(f"<{lanes} x ptr>", places), ("i32", "1")]
            arguments += (f"<{lanes} x i1>", "splat (i1 true)"), (kind, "poison")
        return self.wrap(Value(self.intrinsic(name, kind, arguments), dtype, lanes))

    def read_bits(self, stream: Span, position: Vector) -> tuple[Vector, Vector]:
        """Give the first and the second 32 bits from each position on. The last 7 may be zeros."""
        lanes, offset = position.lanes, position >> 3
        halves = [
            self.gather(stream, offset.shuffle(None, range(start, start + lanes // 2)), U64, 1)
            for start in (0, lanes // 2)
        ]
        swap = [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]
        first, second = (half.view(U8).in_lanes(None, swap).view(U32) for half in halves)
        high, low = (first.shuffle(second, range(k, 2 * lanes, 2)) for k in range(2))
        used = position & 7
        return high << used | low >> 1 >> (31 - used), low << used

    def shift_in(self, high: Vector, low: Vector, count: Vector) -> Vector:
        """Shift up by 1 to 31 places, and fill in the top bits of `low`."""
        if jit.has_feature("avx512vbmi2"):
            return self.invoke(
                f"fshl.{mangled(U32, high.lanes)}", U32, high.lanes, high, low, count
            )
        return high << count | low >> (32 - count)

    def stored(self, content: bytes) -> Span:
        name, definition = stored(content)
        self.declarations[definition] = None
        start = Int(self, self.emit(f"ptrtoint ptr {name} to i64", I64))
        return Span(start, start, start + len(content))

    def compress(self, condition: Vector, values: Vector) -> Vector:
        """Move the int32 lanes where a condition holds to the front. AVX-512 only."""
        name = "x86.avx512.mask.compress.v16i32"
        return self.invoke(name, values.dtype, 16, values, values, condition)

    def count_ones(self, number: Int) -> Int:
        return Int(self, self.invoke("ctpop.i64", I64, 1, self.wrap(number.value)).value)

    def multiply_pairs(self, values: Vector, first: int, second: int) -> Vector:
        """Give `a * first + b * second` as int32 for each two neighbouring int16."""
        weights, lanes = self.constant([first, second], I16), values.lanes
        if self.width != PORTABLE:
            name = "x86.avx512.pmaddw.d.512" if self.width == AVX512 else "x86.avx2.pmadd.wd"
            return self.invoke(name, I32, lanes // 2, values, weights)
        products = values.astype(I32) * weights.astype(I32)
        even, odd = (products.shuffle(None, range(k, lanes, 2)) for k in range(2))
        return even + odd

    def multiply_rounding(self, values: Vector, weight: int) -> Vector:
        """Give `value * weight / 2**15` for int16, rounded half up."""
        if self.width == PORTABLE:
            return (values.astype(I32) * weight + (1 << 14) >> 15).astype(I16)
        name = "x86.avx512.pmul.hr.sw.512" if self.width == AVX512 else "x86.avx2.pmul.hr.sw"
        return self.invoke(name, I16, values.lanes, values, values.like(weight))


@dataclass(frozen=True)
class Variable:
    """A vector that changes from one turn of a loop to the next."""

    code: Code
    cell: Value

    def get(self) -> Vector:
        return self.code.wrap(self.code.get(self.cell))

    def set(self, vector: Vector) -> None:
        self.code.set(self.cell, vector.value)
