"""Renders a traced kernel as CUDA C. A team of thread blocks takes one block descriptor.

A thread takes four neighbouring columns where that pays: they share their Philox blocks, and
move as whole vectors. Otherwise it takes one, so that a warp's gathers stay close together.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dalliance.kernels.batch import DType
from dalliance.kernels.cuda.primitives import PRELUDE, literal, primitive, stored_name, type_name
from dalliance.kernels.expr import I32, Expr, Loop, in_order, invariants
from dalliance.kernels.kernel import COLUMNS_SLOT, Kernel, Store

ENTRY = "run"
THREADS = 256
"""In a thread block."""
TEAM = 8
"""Thread blocks that share a descriptor, so that the host has fewer to write."""

_LIGHT = 128  # nodes; a longer body hides its own loads, and unrolling only slows the compiler
_LIGHT_LOOP = 32  # nodes
_VECTOR_REGISTERS = 64  # of a thread's 255, for the elements that it moves as vectors


def render(kernel: Kernel) -> str:
    """Return a program that defines `run(table, blocks)`."""
    return f"{PRELUDE}\n{render_function(kernel)}"


def render_function(kernel: Kernel, name: str = ENTRY) -> str:
    """Return the kernel alone. One prelude serves any number of them."""
    renderer = _Renderer(kernel)
    # Unless told that one resident block is enough, the assembler spills to fit more of them.
    signature = f"void __launch_bounds__({THREADS}, 1) {name}(const i64* table, const i64* blocks)"
    with renderer.scope(f'extern "C" __global__ {signature}'):
        renderer.block()
    return "\n".join([*renderer.lines, ""])


def _is_light(nodes: Sequence[Expr], limit: int) -> bool:
    work = [node.op for node in nodes if node.op not in ("const", "result")]
    return len(work) <= limit and "loop" not in work


def _strides(nodes: Sequence[Expr], column: Expr) -> dict[int, int]:
    """Return, by id, how much each value that is linear in the column grows with it."""
    strides = {id(column): 1}
    for node in nodes:
        if node.op not in ("add", "sub", "mul") or node.dtype != I32:
            continue
        left, right = (strides.get(id(arg)) if id(column) in arg.free else 0 for arg in node.args)
        factors = [int(arg.detail) for arg in node.args if arg.op == "const"]
        if left is None or right is None:
            continue
        if node.op != "mul":
            strides[id(node)] = left + right if node.op == "add" else left - right
        elif factors:
            strides[id(node)] = (left + right) * factors[0]
    return strides


class _Renderer:
    def __init__(self, kernel: Kernel):
        self.kernel = kernel
        self.lines: list[str] = []
        self.values: dict[int, list[str]] = {}
        self._depth = 0
        self._numbers = itertools.count()
        self.roots = [part for store in kernel.stores for part in (store.index, *store.values)]
        self.per_row = invariants(self.roots, [kernel.column])
        self.body = in_order(self.roots, {id(node) for node in self.per_row})
        """What differs from column to column."""
        self.quads = [node for node in self.body if node.op == "quad"]
        self.light = _is_light(self.body, _LIGHT)
        self._strides = _strides(self.body, kernel.column)
        self._registers = 0
        # Vector stores are put off until the group's end, so they must not pass other stores.
        apart = {s.buffer for s in kernel.stores if s.accumulates or not self._joins(s)}
        self.writes = [s for s in kernel.stores if s.buffer not in apart]
        self.reads = [node for node in self.body if node.op == "load" and self._joins(node)]

    def _joins(self, access: Store | Expr) -> bool:
        """Whether four columns' elements are adjacent and fit in registers, which it reserves."""
        if isinstance(access, Store):
            index, buffer, count = access.index, access.buffer, len(access.values)
        else:
            index, (buffer, count) = access.args[0], access.detail
        registers = self._registers + count * max(buffer.dtype.itemsize, 4)
        if self._strides.get(id(index)) != count or registers > _VECTOR_REGISTERS:
            return False
        self._registers = registers
        return True

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    @contextmanager
    def scope(self, head: str) -> Iterator[None]:
        outer = dict(self.values)
        self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")
        self.values = outer

    def declare(self, dtype: DType, text: str) -> str:
        name = f"v{next(self._numbers)}"
        self.line(f"{type_name(dtype)} {name} = {text};")
        return name

    def array(self, dtype: DType, size: int) -> str:
        name = f"a{next(self._numbers)}"
        self.line(f"{stored_name(dtype)} {name}[{size}] = {{}};")
        return name

    def block(self) -> None:
        kernel = self.kernel
        vectors = (self.reads or self.writes) and self.light and kernel.vectorize
        width = 4 if self.quads or vectors else 1
        self.line(f"const i64* block = blocks + 3 * u64(blockIdx.x / {TEAM});")
        self.line(f"const i64* slots = table + {kernel.width} * block[0];")
        self.line(f"u32 thread = blockIdx.x % {TEAM} * {THREADS} + threadIdx.x;")
        self.line(f"u32 count = block[2], first = thread * {width};")
        self.line("if (first >= count) return;")
        self.line(f"u32 columns = slots[{COLUMNS_SLOT}], pitch = (columns + 3) & ~3u;")
        self.line("u32 top = u64(block[1]) / pitch, start = u32(block[1]) - top * pitch;")
        for buffer in kernel.buffers:
            name = stored_name(buffer.dtype)
            self.line(f"{name}* b{buffer.slot} = buffer<{name}>(slots[{buffer.slot}]);")
        self.evaluate(invariants(self.roots, [kernel.row, kernel.column]))
        cells = f"u32 cell = start + first; cell < start + count; cell += {TEAM * THREADS * width}"
        with self.scope(f"ROLLED for ({cells})"):
            self.line("u32 down = cell < pitch ? 0 : cell / pitch, column = cell - down * pitch;")
            self.values[id(kernel.row)] = [self.declare(I32, "top + down")]
            self.values[id(kernel.column)] = [self.declare(I32, "column")]
            if width == 1:
                self.line("if (column >= columns) continue;")
                self._cell({})
            else:
                self._group()

    def _group(self) -> None:
        """Compute up to four columns, between reading and writing them together."""
        self.line("i32 valid = columns - column < 4 ? columns - column : 4;")
        self.evaluate(self.per_row)
        taken: dict[Expr, tuple[str, int]] = {}
        for node in self.reads:
            buffer, count = node.detail
            taken[node] = self.array(buffer.dtype, 4 * count), count
            with self.scope(""):
                (index,) = self.evaluate(node.args)
                self.line(f"read({taken[node][0]}, b{buffer.slot} + {index}, valid * {count});")
        for node in self.quads:
            taken[node] = self._quad(node), node.detail.count
        given = {s: self.array(s.buffer.dtype, 4 * len(s.values)) for s in self.writes}
        with self.scope(f"{'UNROLLED' if self.light else 'ROLLED'} for (i32 k = 0; k < 4; ++k)"):
            for store, name in given.items():
                self.line(f"advance<{len(store.values)}>({name});")
            with self.scope("if (k < valid)"):
                self.values[id(self.kernel.column)] = [self.declare(I32, "column + k")]
                for source, (name, count) in taken.items():
                    self.values[id(source)] = [
                        self.declare(source.dtype, f"{name}[{item}]") for item in range(count)
                    ]
                self._cell(given)
            for name, count in taken.values():
                self.line(f"advance<{count}>({name});")
        for store, name in given.items():
            (index,) = self.evaluate([store.index])
            target = f"b{store.buffer.slot} + {index}"
            self.line(f"write({name}, {target}, valid * {len(store.values)});")

    def _quad(self, node: Expr) -> str:
        quad = node.detail
        name = self.array(node.dtype, 4 * quad.count)
        with self.scope(f"ROLLED for (u32 k = 0; k < {quad.count}; ++k)"):
            counter = self.declare(quad.counter.dtype, f"column / 4 * {quad.count} + k")
            self.values[id(quad.counter)] = [counter]
            self.line(f"advance<4>({name});")
            for item, value in enumerate(self.evaluate(quad.lanes), 4 * quad.count - 4):
                self.line(f"{name}[{item}] = {value};")
        return name

    def _cell(self, given: dict[Store, str]) -> None:
        """Compute one column. A store in `given` goes to the end of that array."""
        self.evaluate(self.roots)
        for store in self.kernel.stores:
            index, *values = self.evaluate([store.index, *store.values])
            buffer = f"b{store.buffer.slot}"
            for item, value in enumerate(values):
                if store.accumulates:
                    word = f"u{8 * store.buffer.dtype.itemsize}"
                    self.line(f"atomicAdd(({word}*){buffer} + {index}, {word}({value}));")
                elif store in given:
                    self.line(f"{given[store]}[{3 * len(values) + item}] = {value};")
                else:
                    self.line(f"({buffer} + {index})[{item}] = {value};")

    def evaluate(self, roots: Sequence[Expr]) -> list[str]:
        for node in in_order(roots, self.values):
            args = [self.values[id(arg)][0] for arg in node.args]
            if node.op == "const":
                values = [literal(node.detail, node.dtype)]
            elif node.op == "result":
                values = [self.values[id(node.args[0])][node.detail]]
            elif node.op == "load":
                buffer, count = node.detail
                place = f"(b{buffer.slot} + {args[0]})"
                values = [self.declare(node.dtype, f"{place}[{item}]") for item in range(count)]
            elif node.op == "loop":
                values = self._loop(node.detail, args)
            else:
                values = [self.declare(node.dtype, primitive(node, args))]
            self.values[id(node)] = values
        return [self.values[id(root)][0] for root in roots]

    def _loop(self, loop: Loop, args: Sequence[str]) -> list[str]:
        cells = [self.declare(old.dtype, arg) for old, arg in zip(loop.state, args, strict=False)]
        light = _is_light(in_order([loop.done, *loop.updates], self.values), _LIGHT_LOOP)
        counter = f"n{next(self._numbers)}"
        with self.scope(f"{'' if light else 'ROLLED'} for (i32 {counter} = 0;; ++{counter})"):
            self.values[id(loop.counter)] = [counter]
            for variable, cell in zip(loop.state, cells, strict=True):
                self.values[id(variable)] = [self.declare(variable.dtype, cell)]
            self.line(f"if ({self.evaluate([loop.done])[0]}) break;")
            for cell, value in zip(cells, self.evaluate(loop.updates), strict=True):
                self.line(f"{cell} = {value};")
        return cells
