"""Joins a translated loop and the vector routines that it calls into one native loop.

The translated part parses and keeps the books. It calls a routine as it calls any function.
"""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline import vectors
from dalliance.augment.resampling import simd
from dalliance.augment.resampling.simd import WIDEST, Int, Span
from dalliance.kernels import expr, kernel
from dalliance.kernels.batch import Array
from dalliance.kernels.cache import cached, digest
from dalliance.kernels.cpu import jit, scalar
from dalliance.kernels.cpu.ir import Value
from dalliance.kernels.cpu.pointers import Memory, Primitive
from dalliance.kernels.cpu.translate import Translated, inline, source_of
from dalliance.kernels.expr import I64
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER

_FILES = [
    *sorted(Path(__file__).parent.glob("*.py")),
    *sorted(Path(scalar.__file__).parent.glob("*.py")),
    *(Path(inspect.getfile(module)) for module in (simd, kernel)),
]
_SOURCES = digest(*(source_of(str(path)).decode() for path in _FILES))
"""Stands for all the code that writes a loop."""

_HEAD = "i32 @kernel(i64 %row, i64 %offset, i64 %count)"


class Module(scalar.Code):
    """A translated function under construction, and all that its loop has defined so far."""

    def __init__(self, variant: Any, caller: Module | None = None):
        super().__init__(jit.BOUNDS_CHECKED)
        self.variant = variant
        self.width = vectors.vector_width()
        self.functions: dict[str, list[str]] = caller.functions if caller else {}
        self.declared: dict[str, None] = caller.declared if caller else {}

    def finish(self, name: str, head: str) -> None:
        declarations, _, body = self.text().partition(f"define {_HEAD}")
        self.declared |= dict.fromkeys(declarations.splitlines())
        self.functions[name] = [f"define {head}{body}"]

    def require(self, valid: str, kind: str) -> None:
        """With bounds checks, leave if a function that was called has found a stray index."""
        if self.checked:
            self.begin(self.fork(self.emit(f"zext {kind} {valid} to i64"), "outside")[0])


class Linked(Translated):
    """A translated loop that calls routines and `hot` functions. Routines can read its `variant`.

    The loop itself is not optimized, which makes it five times faster to compile.
    """

    def __init__(self, body: Callable[[Any], None], variant: Any = None):
        super().__init__(body)
        self.variant = variant

    def source(self) -> str:
        """Writing the text takes a twentieth of a second, so the kernel cache keeps that too."""
        target = vectors.vector_width(), jit.has_feature("avx512vbmi2"), jit.BOUNDS_CHECKED
        name = digest(_SOURCES, self.name, repr((self.variant, target)))
        return cached(f"k{name}.ll", lambda: self._write().encode()).decode()

    def _write(self) -> str:
        module = Module(self.variant)
        header = Memory(module.pointer("%row"), HEADER, I64)
        row = Memory(header.locate(module, HEADER, 0), header.load(module, COLUMNS_SLOT), I64)
        inline(module, self.body, [row])
        module.finish("@kernel", f"{_HEAD} noinline optnone nounwind")
        return "\n".join([*itertools.chain(*module.functions.values()), *module.declared, ""])


def _numbers(module: Module, value: Any) -> list[Any]:
    """Take an argument apart into int64."""
    if isinstance(value, Parts):
        return [number for each in value.views.values() for number in _numbers(module, each)]
    if isinstance(value, Memory):
        return [module.emit(f"ptrtoint ptr {value.pointer} to i64"), value.count]
    return [value]


def _rebuilt(module: Module, value: Any, numbers: Iterator[str]) -> Any:
    if isinstance(value, Parts):
        views = {name: _rebuilt(module, each, numbers) for name, each in value.views.items()}
        return Parts("", 0, value.dtype, views)
    if isinstance(value, Memory):
        return Memory(module.pointer(next(numbers)), next(numbers), value.dtype)
    return next(numbers)


def hot(function: Callable[..., Any]) -> Any:
    """Compile a translated function apart, and optimized. It returns one number or none."""
    name = f"@{function.__name__}.hot"

    def emit(module: Module, *arguments: Any) -> str:
        numbers = [number for each in arguments for number in _numbers(module, each)]
        if name not in module.functions:
            inner, names = Module(module.variant, module), [f"%a{k}" for k in range(len(numbers))]
            taken = iter(names)
            value = inline(inner, function, [_rebuilt(inner, each, taken) for each in arguments])
            inner.write("%result", value or 0)
            parameters = "".join(f", i64 {each}" for each in names)
            inner.finish(name, f"internal i32 {name}(ptr %result{parameters}) noinline nounwind")
        result, given = module.variable(), "".join(f", i64 {each}" for each in numbers)
        module.require(module.emit(f"call i32 {name}(ptr {result}{given})"), "i32")
        return module.read(result)

    return Primitive(emit)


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
        if name not in module.functions:
            module.functions[name] = _define(module, name, write, arguments)
        pair = module.emit(f"call {{i64, i1}} {name}({', '.join(f'i64 {n}' for n in numbers)})")
        module.require(module.emit(f"extractvalue {{i64, i1}} {pair}, 1"), "i1")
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
    signature = f"{{i64, i1}} {name}({', '.join(code.parameters)})"
    head = f'define internal {signature} noinline nounwind "no-builtins" {{'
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
