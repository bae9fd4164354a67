"""Writes LLVM IR as text: types, instructions on scalars and vectors, and counted loops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import BOOL, F32, F64, I16, I32


@dataclass(frozen=True)
class Value:
    """An SSA value: a scalar if `lanes` is 1, else a vector."""

    name: str
    dtype: DType
    lanes: int = 1
    wide: Value | None = None
    """The same bytes as int32 lanes, where a load gives those more cheaply than widening does."""

    @property
    def type(self) -> str:
        return type_name(self.dtype, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def type_name(dtype: DType, lanes: int = 1) -> str:
    """Name a type. float16 is only ever stored, so it is held as its bits."""
    element = {BOOL: "i1", F32: "float", F64: "double"}.get(dtype) or f"i{8 * dtype.itemsize}"
    return element if lanes == 1 else f"<{lanes} x {element}>"


def mangled(dtype: DType, lanes: int) -> str:
    """Name a type as the names of LLVM's intrinsics do."""
    element = f"f{8 * dtype.itemsize}" if dtype in (F32, F64) else type_name(dtype)
    return element if lanes == 1 else f"v{lanes}{element}"


def literal(number: Any, dtype: DType = I32) -> Value:
    if dtype in (F32, F64):
        return Value(f"0x{int(np.float64(number).view(np.uint64)):016X}", dtype)
    return Value(str(int(np.array(number, dtype).view(f"i{dtype.itemsize}"))), dtype)


def vector(numbers: Sequence[int], dtype: DType = I32) -> Value:
    """Make a constant vector of integers."""
    elements = ", ".join(f"{type_name(dtype)} {number}" for number in numbers)
    return Value(f"<{elements}>", dtype, len(numbers))


class Function:
    """The body of one function. Mutable values live in stack cells, which LLVM turns into phis."""

    def __init__(self) -> None:
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self._count = 0

    def fresh(self, prefix: str = "v") -> str:
        self._count += 1
        return f"%{prefix}{self._count}"

    def statement(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def assign(self, text: str) -> str:
        name = self.fresh()
        self.statement(f"{name} = {text}")
        return name

    def emit(self, text: str, dtype: DType, lanes: int = 1) -> Value:
        return Value(self.assign(text), dtype, lanes)

    def widen(self, value: Value, lanes: int) -> Value:
        """Repeat a scalar across a vector."""
        if value.lanes == lanes:
            return value
        vector = type_name(value.dtype, lanes)
        first = self.emit(f"insertelement {vector} poison, {value}, i32 0", value.dtype, lanes)
        text = f"shufflevector {first}, {vector} poison, <{lanes} x i32> zeroinitializer"
        return self.emit(text, value.dtype, lanes)

    def align(self, *values: Value) -> list[Value]:
        lanes = max(value.lanes for value in values)
        return [self.widen(value, lanes) for value in values]

    def binary(self, instruction: str, left: Value, right: Value | int) -> Value:
        """Emit an arithmetic instruction, or a comparison such as `icmp slt`."""
        if isinstance(right, int):
            right = literal(right, left.dtype)
        left, right = self.align(left, right)
        dtype = BOOL if "cmp" in instruction else left.dtype
        return self.emit(f"{instruction} {left}, {right.name}", dtype, left.lanes)

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        lanes = max(condition.lanes, chosen.lanes, otherwise.lanes)
        chosen, otherwise = self.widen(chosen, lanes), self.widen(otherwise, lanes)
        return self.emit(f"select {condition}, {chosen}, {otherwise}", chosen.dtype, lanes)

    def smaller(self, left: Value, right: Value) -> Value:
        return self.select(self.binary("icmp slt", left, right), left, right)

    def convert(self, instruction: str, value: Value, dtype: DType) -> Value:
        target = type_name(dtype, value.lanes)
        if target == value.type:
            return Value(value.name, dtype, value.lanes)
        return self.emit(f"{instruction} {value} to {target}", dtype, value.lanes)

    def intrinsic(self, name: str, result: str, arguments: Sequence[tuple[str, str]]) -> str:
        """Call `llvm.<name>` with (type, value) pairs."""
        types = ", ".join(kind for kind, _ in arguments)
        self.declarations[f"declare {result} @llvm.{name}({types})"] = None
        return self.assign(f"call {result} @llvm.{name}({', '.join(map(' '.join, arguments))})")

    def all(self, flags: Value) -> Value:
        if flags.lanes == 1:
            return flags
        name = f"vector.reduce.and.{mangled(BOOL, flags.lanes)}"
        return Value(self.intrinsic(name, "i1", [(flags.type, flags.name)]), BOOL)

    def lane(self, value: Value, index: int) -> Value:
        if value.lanes == 1:
            return value
        return self.emit(f"extractelement {value}, i32 {index}", value.dtype)

    def shuffle(self, first: Value, second: Value | None, picks: Sequence[int]) -> Value:
        if len(picks) == 1:
            return self.lane(first, picks[0])
        mask = ", ".join(f"i32 {pick}" for pick in picks)
        text = f"shufflevector {first}, {second or first.type + ' poison'}"
        return self.emit(f"{text}, <{len(picks)} x i32> <{mask}>", first.dtype, len(picks))

    def interleave(self, vectors: Sequence[Value]) -> Value:
        """Join vectors so that lane i of vector k lands at `i * len(vectors) + k`."""
        count, lanes = len(vectors), vectors[0].lanes
        joined = list(vectors)
        while len(joined) > 1:
            pairs = zip(joined[::2], [*joined[1::2], None], strict=False)
            joined = [self.shuffle(a, b, range(2 * a.lanes)) for a, b in pairs]
        picks = [k * lanes + i for i in range(lanes) for k in range(count)]
        return joined[0] if count == 1 else self.shuffle(joined[0], None, picks)

    def view(self, value: Value, dtype: DType) -> Value:
        lanes = value.lanes * value.dtype.itemsize // dtype.itemsize
        return self.emit(f"bitcast {value} to {type_name(dtype, lanes)}", dtype, lanes)

    def packed(self, first: Value, second: Value, dtype: DType) -> Value:
        """Saturate to int16 or uint8. Each 16 bytes take `first`'s, then `second`'s."""
        width = first.lanes * first.dtype.itemsize
        if width == 64:
            # Only AVX-512 has this width, and there LLVM misses the instruction in the code below.
            name = "x86.avx512.pack" + ("ssdw.512" if dtype == I16 else "uswb.512")
            return self.call(name, dtype, 2 * first.lanes, first, second)
        value, limits = self.shuffle(first, second, range(2 * first.lanes)), np.iinfo(dtype)
        for name, bound in (("smax", limits.min), ("smin", limits.max)):
            limit = self.widen(literal(bound, value.dtype), value.lanes)
            name += "." + mangled(value.dtype, value.lanes)
            value = self.call(name, value.dtype, value.lanes, value, limit)
        order = np.arange(value.lanes).reshape(2, width // 16, -1).swapaxes(0, 1)
        return self.shuffle(self.convert("trunc", value, dtype), None, order.ravel().tolist())

    def call(self, name: str, dtype: DType, lanes: int, *values: Value) -> Value:
        """Call `llvm.<name>`, which gives a vector."""
        arguments = [(value.type, value.name) for value in values]
        return Value(self.intrinsic(name, type_name(dtype, lanes), arguments), dtype, lanes)

    def stack(self, type_text: str) -> str:
        name = self.fresh("cell")
        self.prologue.append(f"  {name} = alloca {type_text}, align 64")
        return name

    def cell(self, initial: Value) -> Value:
        """Make a mutable value, for `get` and `set`."""
        cell = Value(self.stack(initial.type), initial.dtype, initial.lanes)
        self.set(cell, initial)
        return cell

    def get(self, cell: Value) -> Value:
        return self.emit(f"load {cell.type}, ptr {cell.name}", cell.dtype, cell.lanes)

    def set(self, cell: Value, value: Value) -> None:
        self.statement(f"store {self.widen(value, cell.lanes)}, ptr {cell.name}")

    def place(self, label: str) -> None:
        """End the current block by falling into a new one."""
        self.statement(f"br label {label}")
        self.lines.append(f"{label[1:]}:")

    def continue_if(self, condition: Value, otherwise: str) -> None:
        label = self.fresh("then")
        self.statement(f"br {condition}, label {label}, label {otherwise}")
        self.lines.append(f"{label[1:]}:")

    @contextmanager
    def forever(self) -> Iterator[str]:
        """Repeat the enclosed code, which leaves by branching to the label given."""
        head, end = self.fresh("loop"), self.fresh("done")
        self.place(head)
        yield end
        self.statement(f"br label {head}")
        self.lines.append(f"{end[1:]}:")

    @contextmanager
    def count(self, start: Value, stop: Value, step: int) -> Iterator[Value]:
        cell = self.cell(start)
        with self.forever() as end:
            index = self.get(cell)
            self.continue_if(self.binary("icmp slt", index, stop), end)
            yield index
            self.set(cell, self.binary("add nsw", index, step))
