"""Joins a translated loop and the vector routines that it calls into one native loop.

The translated part parses and keeps the books. It calls a routine as it calls any function.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline import vectors
from dalliance.augment.resampling.simd import WIDEST, Int, Span
from dalliance.kernels import expr
from dalliance.kernels.batch import Array
from dalliance.kernels.cpu import jit, scalar
from dalliance.kernels.cpu.ir import Value
from dalliance.kernels.cpu.pointers import Memory, Primitive
from dalliance.kernels.cpu.translate import Translated, inline
from dalliance.kernels.expr import I64
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER


class Module(scalar.Code):
    """A translated loop under construction, with its routines."""

    def __init__(self, variant: Any):
        super().__init__(jit.BOUNDS_CHECKED)
        self.variant = variant
        self.width = vectors.vector_width()
        self.routines: dict[str, list[str]] = {}
        self.declared: dict[str, None] = {}


class Linked(Translated):
    """A translated loop that may call routines. They can read its `variant` as they are written."""

    def __init__(self, body: Callable[[Any], None], variant: Any = None, *, optimized: bool = True):
        """A loop that does little work compiles five times faster if it is not `optimized`."""
        super().__init__(body)
        self.variant, self._optimized = variant, optimized

    def source(self) -> str:
        module = Module(self.variant)
        header = Memory(module.pointer("%row"), HEADER, I64)
        row = Memory(header.locate(module, HEADER, 0), header.load(module, COLUMNS_SLOT), I64)
        inline(module, self.body, [row])
        text = module.text()
        if not self._optimized:
            text = text.replace("%count) {", "%count) noinline optnone {", 1)
        declarations = [line for line in module.declared if line not in text]
        routines = [line for lines in module.routines.values() for line in lines]
        return "\n".join([text, *routines, *declarations, ""])


def primitive(emit: Callable[..., Any]) -> Any:
    """Declare a function for translated loops, which call it without the first argument."""
    return Primitive(emit)


def routine(write: Callable[..., Int | None]) -> Any:
    """Declare a function that is written with vectors. Views reach it as spans."""

    def emit(module: Module, *arguments: Any) -> str:
        numbers = []
        for each in arguments:
            if isinstance(each, Memory):
                address = module.emit(f"ptrtoint ptr {each.pointer} to i64")
                numbers += [address, module.compute("mul", each.count, each.dtype.itemsize)]
            else:
                numbers.append(each)
        name = f"@{write.__name__}.routine"
        if name not in module.routines:
            module.routines[name] = _define(module, name, write, arguments)
        pair = module.emit(f"call {{i64, i1}} {name}({', '.join(f'i64 {n}' for n in numbers)})")
        if module.checked:
            valid = module.emit(f"zext i1 {module.emit(f'extractvalue {{i64, i1}} {pair}, 1')} to i64")
            module.begin(module.fork(valid, "outside")[0])
        return module.emit(f"extractvalue {{i64, i1}} {pair}, 0")

    return Primitive(emit)


class RoutineCode(vectors.Code):
    def __init__(self, module: Module):
        super().__init__(module.width)
        self.variant = module.variant
        self.parameters: list[str] = []

    def number(self) -> Int:
        self.parameters.append(f"i64 {(name := self.fresh('argument'))}")
        return Int(self, Value(name, I64))


def _define(
    module: Module, name: str, write: Callable[..., Int | None], arguments: tuple[Any, ...]
) -> list[str]:
    code = RoutineCode(module)
    given: list[Span | Int] = [
        code.batch() if isinstance(each, Memory) else code.number() for each in arguments
    ]
    result = code.whole(write(code, *given) or 0)
    pair = code.assign(f"insertvalue {{i64, i1}} poison, {result.value}, 0")
    pair = code.assign(f"insertvalue {{i64, i1}} {pair}, {code.get(code.valid)}, 1")
    module.declared |= code.declarations
    head = f'define internal {{i64, i1}} {name}({", ".join(code.parameters)}) noinline nounwind "no-builtins" {{'
    return [head, *code.prologue, *code.lines, f"ret {{i64, i1}} {pair}", "}"]


@dataclass(frozen=True)
class Parts(Memory):
    """Memory that is divided into views, which are its attributes."""

    views: Mapping[str, Memory] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Memory:
        return self.views[name]


def dividing(**dtypes: type[np.integer[Any]]) -> tuple[Any, Any]:
    """Declare two functions that take the lengths of some named views, as one tuple.

    The first gives the bytes that the views need. The second divides a view of bytes into them.
    """

    def sizes(module: Module, counts: tuple[Any, ...]) -> list[str]:
        pairs = zip(counts, dtypes.values(), strict=True)
        exact = [module.compute("mul", count, np.dtype(dtype).itemsize) for count, dtype in pairs]
        return [module.compute("and", module.compute("add", n, WIDEST - 1), -WIDEST) for n in exact]

    def measure(module: Module, counts: tuple[Any, ...]) -> Any:
        add = functools.partial(module.compute, "add")
        return functools.reduce(add, sizes(module, counts), str(WIDEST))

    def divide(module: Module, memory: Memory, counts: tuple[Any, ...]) -> Parts:
        address = module.emit(f"ptrtoint ptr {memory.pointer} to i64")
        at, views = module.compute("and", module.compute("sub", 0, address), WIDEST - 1), {}
        for name, count, size in zip(dtypes, counts, sizes(module, counts), strict=True):
            views[name] = Memory(memory.locate(module, at, size), count, np.dtype(dtypes[name]))
            at = module.compute("add", at, size)
        return Parts(memory.pointer, memory.count, memory.dtype, views)

    return Primitive(measure), Primitive(divide)


class _Larger(Primitive):
    def __call__(self, first: Any, second: Any) -> Any:
        if isinstance(first, vectors.Vector):
            return first.maximum(second)
        return expr.maximum(first, second)


larger: Any = _Larger(lambda code, *pair: code.call("@llvm.smax.i64", "i64", pair))
"""`max` for definitions that translated loops, routines and traced kernels share."""


@primitive
def part(module: Module, elements: Memory, start: Any, count: Any) -> Memory:
    return Memory(elements.locate(module, start, count), count, elements.dtype)


def constant_view(table: Array) -> Any:
    """Declare a function that gives a view of a constant table."""

    def emit(module: Module) -> Memory:
        name, definition = vectors.stored(table.tobytes())
        module.declared[definition] = None
        return Memory(name, len(table), table.dtype)

    return Primitive(emit)


@primitive
def lowest_bit(module: Module, number: Any) -> str:
    """Give the place of the lowest set bit, or 64."""
    module.declared["declare i64 @llvm.cttz.i64(i64, i1)"] = None
    return module.emit(f"call i64 @llvm.cttz.i64(i64 {number}, i1 false)")


@primitive
def count_ones(module: Module, number: Any) -> str:
    return module.call("@llvm.ctpop.i64", "i64", [number])


def _drop_lowest(bits: int, count: int) -> int:
    for _ in range(count):
        bits &= bits - 1
    return bits


@primitive
def drop_lowest(module: Module, bits: Any, count: Any) -> Any:
    """Clear the lowest of a number's set bits."""
    if module.width != vectors.AVX512:  # some processors with only AVX2 are very slow at PDEP
        return inline(module, _drop_lowest, [bits, count])
    return module.call("@llvm.x86.bmi.pdep.64", "i64", [module.compute("shl", -1, count), bits])


@primitive
def fill(module: Module, elements: Memory, start: Any, count: int, value: Any) -> None:
    """Set a constant number of elements."""
    kind = f"i{8 * elements.dtype.itemsize}"
    vector = f"<{count} x {kind}>"
    first = f"insertelement {vector} poison, {kind} {module.emit(f'trunc i64 {value} to {kind}')}"
    spread = f"shufflevector {vector} {module.emit(f'{first}, i32 0')}, {vector} poison"
    values = module.emit(f"{spread}, <{count} x i32> zeroinitializer")
    module.write(elements.locate(module, start, count), values, vector)


@primitive
def move(module: Module, target: Memory, to: Any, source: Memory, start: Any, count: int) -> None:
    """Copy a constant number of elements."""
    vector = f"<{count} x i{8 * source.dtype.itemsize}>"
    values = module.read(source.locate(module, start, count), vector)
    module.write(target.locate(module, to, count), values, vector)
