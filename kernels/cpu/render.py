"""Renders a traced kernel as LLVM IR with explicit vectors across the columns of a row.

Vectors are spelled out, not left to an auto-vectoriser, so rejection loops and gathers get them
too, and a kernel compiles in a fraction of the time that numba's type inference would take.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dalliance.kernels.batch import DType
from dalliance.kernels.cpu import avx2, staging
from dalliance.kernels.cpu.access import Index, Region
from dalliance.kernels.cpu.ir import Function, Value, literal, mangled, type_name
from dalliance.kernels.cpu.rgb import before_clamp, before_rounding
from dalliance.kernels.expr import BOOL, F64, I32, I64, U8, Expr, Loop, in_order, invariants
from dalliance.kernels.kernel import COLUMNS_SLOT, Buffer, Kernel, Quad, Store

TILE = 512
"""Columns whose random words are drawn together, in a loop of their own, before they are used."""

_COMPARISONS = {  # float, signed, unsigned
    "lt": ("fcmp olt", "icmp slt", "icmp ult"),
    "le": ("fcmp ole", "icmp sle", "icmp ule"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
}
_BINARY = {
    **_COMPARISONS,
    **{op: (f"f{op}", op, op) for op in ("add", "sub", "mul")},
    **{op: ("", op, op) for op in ("and", "or", "xor", "shl")},
    "shr": ("", "ashr", "lshr"),
}


def render(
    kernel: Kernel, lanes: int, checked: bool, gathers: bool = False, uses_avx2: bool = False
) -> str:
    """Return a module defining `i32 @kernel(row, offset, count)`: 1, or 0 for a bad index.

    With `gathers`, the kernel's `scattered` buffers are read with gather instructions.
    `uses_avx2` says that the processor has AVX2 and no AVX-512.
    """
    renderer = _Renderer(kernel, lanes, checked, gathers, uses_avx2)
    renderer.block()
    code = renderer.code
    return "\n".join([
        'define i32 @kernel(ptr %row, i64 %offset, i64 %count) nounwind "no-builtins" {',
        *code.prologue,
        *code.lines,
        "  ret i32 1",
        "fail:",
        "  ret i32 0",
        "}",
        *code.declarations,
        "",
    ])  # fmt: skip


class _Renderer:
    def __init__(self, kernel: Kernel, lanes: int, checked: bool, gathers: bool, uses_avx2: bool):
        self.kernel = kernel
        self.lanes = lanes
        self.checked = checked
        self.gathers = gathers
        self.uses_avx2 = uses_avx2
        self.tile = staging.TILE if uses_avx2 else TILE
        self.code = Function()
        self.values: dict[int, list[Value]] = {}
        self.ramps: dict[int, tuple[Value, int]] = {}
        """The first lane and the step of each vector whose lanes are evenly spaced."""
        self.staged: dict[Quad, tuple[Region, Value]] = {}
        """Where each quad's items for this tile are, and the tile's first column."""
        self.stages: dict[Quad, staging.Stage] = {}
        self.roots = [part for store in kernel.stores for part in (store.index, *store.values)]
        self.quads = [node.detail for node in in_order(self.roots) if node.op == "quad"]
        self.regions = {buffer: self._region(buffer) for buffer in kernel.buffers}

    def _slot(self, slot: int, dtype: DType = I64) -> Value:
        pointer = self.code.assign(f"getelementptr i64, ptr %row, i32 {slot}")
        return self.code.emit(f"load {type_name(dtype)}, ptr {pointer}", dtype)

    def _region(self, buffer: Buffer) -> Region:
        pointer = self.code.assign(f"inttoptr {self._slot(buffer.slot)} to ptr")
        size = self.code.convert("trunc", self._slot(buffer.slot + 1), I32)
        bursts = bool(self.quads or self.kernel.scattered or self.kernel.prefetches)
        gathers = self.gathers and buffer in self.kernel.scattered
        return Region(
            self.code, pointer, buffer.dtype, size, self.checked, bursts, gathers, self.uses_avx2
        )

    def block(self) -> None:
        """Walk the rows that a block descriptor covers."""
        code, kernel = self.code, self.kernel
        for buffer in kernel.scattered:
            self.regions[buffer].warm()
        self.evaluate(invariants(self.roots, [kernel.row, kernel.column]))
        columns = self._slot(COLUMNS_SLOT)
        pitch = code.binary("and", code.binary("add", columns, 3), ~3)
        offset = Value("%offset", I64)
        end = code.binary("add", offset, Value("%count", I64))
        last_row = code.binary("udiv", code.binary("sub", end, 1), pitch)
        first_row = code.binary("udiv", offset, pitch)
        with code.count(first_row, code.binary("add", last_row, 1), 1) as row:
            origin = code.binary("mul", row, pitch)
            start = code.binary("sub", offset, code.smaller(origin, offset))
            stop = code.smaller(code.binary("sub", end, origin), columns)
            self.values[id(kernel.row)] = [code.convert("trunc", row, I32)]
            self.evaluate(invariants(self.roots, [kernel.column]))
            for quad in self.quads:
                if self.uses_avx2 and kernel.vectorize and staging.philox_words(quad):
                    self.stages[quad] = staging.Stage(code, quad, self._given, self.checked)
            self._tiles(code.convert("trunc", start, I32), code.convert("trunc", stop, I32))

    def _tiles(self, start: Value, stop: Value) -> None:
        code = self.code
        if not self.quads:
            self._columns(start, stop)
            return
        with code.count(start, stop, self.tile) as tile:
            size = code.smaller(code.binary("sub", stop, tile), literal(self.tile))
            for quad in self.quads:
                self._stage(quad, tile, size)
            self._columns(tile, code.binary("add", tile, size))

    def _stage(self, quad: Quad, tile: Value, size: Value) -> None:
        code, dtype = self.code, quad.lanes[0].dtype
        # Philox is one long chain of dependent steps, so it takes more vectors to keep a core busy.
        lanes = 2 * self.lanes if self.kernel.vectorize else 1
        capacity = self.tile * quad.count
        pointer = code.stack(f"[{capacity} x {type_name(dtype)}]")
        region = Region(code, pointer, dtype, literal(capacity), self.checked)
        first = code.binary("mul", code.binary("lshr", tile, 2), quad.count)
        items = code.binary("mul", size, quad.count)
        self.staged[quad] = region, tile
        if quad in self.stages:
            blocks = code.binary("lshr", code.binary("add", items, 3), 2)
            self.stages[quad].fill(region, first, blocks)
            return
        with code.count(literal(0), items, 4 * lanes) as item:
            self._bind(quad.counter, code.binary("add", first, code.binary("lshr", item, 2)), lanes)
            values = [code.widen(value, lanes) for value in self.evaluate(quad.lanes)]
            region.store(Index.spaced(code, item, 4, lanes), values)

    def _given(self, roots: Sequence[Expr], known: Mapping[int, Value]) -> list[Value]:
        """Evaluate with some nodes' values given, and forget all of it afterwards."""
        outer = self.values
        self.values = outer | {name: [value] for name, value in known.items()}
        values = self.evaluate(roots)
        self.values = outer
        return values

    def _columns(self, start: Value, stop: Value) -> None:
        code, kernel = self.code, self.kernel
        widths = [self.lanes] if kernel.vectorize and not kernel.accumulates else []
        if kernel.is_narrow:  # a small picture's rows do not fill a vector of its bytes
            widths += [lanes // 2 for lanes in widths if lanes > 32]
        for lanes in widths if self.lanes > 1 else ():
            # The last vector overlaps the one before it, so only short rows need the scalar loop.
            last = code.binary("sub", stop, lanes)
            rest = code.select(code.binary("icmp sge", last, start), stop, start)
            with code.count(start, rest, lanes) as column:
                self._cells(code.smaller(column, last), lanes)
            start = rest
        with code.count(start, stop, 1) as column:
            self._cells(column, 1)

    def _cells(self, column: Value, lanes: int) -> None:
        outer = dict(self.values), dict(self.ramps)
        self._bind(self.kernel.column, column, lanes)
        self.evaluate(self.roots)
        for store in self.kernel.stores:
            region, values = self.regions[store.buffer], self.evaluate(store.values)
            if store.accumulates:
                region.accumulate(self._index(store.index).value, values[0])
            elif lanes % 16 == 0 and self._is_rgb(store):
                words = [value.args[0] for value in store.values]
                raw = [each for each in map(before_clamp, words) if each is not None]
                values = self.evaluate(raw if len(raw) == 3 else words)
                region.store_rgb(self._index(store.index), values, saturate=len(raw) == 3)
            elif self.uses_avx2 and lanes % 16 == 0 and (terms := self._rounded(store)):
                value, half = self.evaluate(terms)
                packed = avx2.rounded_bytes(self.code, self.code.widen(value, lanes), half)
                region.store(self._index(store.index), [packed])
            else:
                region.store(self._index(store.index), values)
        self.values, self.ramps = outer

    def _rounded(self, store: Store) -> tuple[Expr, Expr] | None:
        return before_rounding(store.values[0]) if len(store.values) == 1 else None

    def _is_rgb(self, store: Store) -> bool:
        """Whether a store narrows int32 to adjacent pixels of three bytes."""
        narrows = all(v.op == "cast" and v.args[0].dtype == I32 for v in store.values)
        adjacent = self._index(store.index).stride == len(store.values) == 3
        return narrows and adjacent and store.buffer.dtype == U8

    def _bind(self, variable: Expr, first: Value, lanes: int) -> None:
        value = Index.spaced(self.code, first, 1, lanes).value
        self.values[id(variable)] = [Value(value.name, variable.dtype, lanes)]
        if lanes > 1:
            self.ramps[id(variable)] = first, 1

    def _index(self, index: Expr) -> Index:
        return Index(self.values[id(index)][0], *self.ramps.get(id(index), (None, None)))

    def evaluate(self, roots: Sequence[Expr]) -> list[Value]:
        for node in in_order(roots, self.values):
            args = [self.values[id(arg)][0] for arg in node.args]
            if node.op == "load":
                buffer, count = node.detail
                values = self.regions[buffer].load(self._index(node.args[0]), count)
            elif node.op == "quad":
                values = self._staged_items(node.detail, node.args[0])
            elif node.op == "loop":
                values = self._loop(node.detail, args)
            elif node.op == "result":
                values = [self.values[id(node.args[0])][node.detail]]
            else:
                values = [self._primitive(node, args)]
                self._follow_ramp(node, args)
            self.values[id(node)] = values
        return [self.values[id(root)][0] for root in roots]

    def _staged_items(self, quad: Quad, column: Expr) -> list[Value]:
        region, tile = self.staged[quad]
        index = self._index(column)
        place = self.code.binary("sub", index.first or index.value, tile)
        first = self.code.binary("mul", place, quad.count)
        return region.load(
            Index.spaced(self.code, first, quad.count, index.value.lanes), quad.count
        )

    def _follow_ramp(self, node: Expr, args: Sequence[Value]) -> None:
        """Note when a vector's lanes stay evenly spaced, so that loads need not gather."""
        if node.op not in ("add", "sub", "mul") or node.dtype != I32:
            return
        left, right = (
            (value, 0) if value.lanes == 1 else self.ramps.get(id(arg))
            for arg, value in zip(node.args, args, strict=True)
        )
        if left is None or right is None or left[1] == right[1] == 0:
            return
        if node.op == "mul":
            factors = [int(arg.detail) for arg in node.args if arg.op == "const"]
            if not factors:
                return
            stride = (left[1] + right[1]) * factors[0]
        else:
            stride = left[1] + right[1] if node.op == "add" else left[1] - right[1]
        self.ramps[id(node)] = self.code.binary(node.op, left[0], right[0]), stride

    def _loop(self, loop: Loop, args: Sequence[Value]) -> list[Value]:
        code = self.code
        lanes = max(arg.lanes for arg in args)
        cells = [code.cell(code.widen(value, lanes)) for value in args[: len(loop.state)]]
        counter = code.cell(literal(0))
        with code.forever() as end:
            count = code.get(counter)
            state = [code.get(cell) for cell in cells]
            for variable, value in zip([loop.counter, *loop.state], [count, *state], strict=True):
                self.values[id(variable)] = [value]
            (done,) = self.evaluate([loop.done])
            code.continue_if(code.binary("xor", code.all(done), literal(True, BOOL)), end)
            for cell, old, new in zip(cells, state, self.evaluate(loop.updates), strict=True):
                code.set(cell, code.select(done, old, new) if done.lanes > 1 else new)
            code.set(counter, code.binary("add nsw", count, 1))
            if loop.is_branch:
                code.continue_if(literal(False, BOOL), end)
        return [code.get(cell) for cell in cells]

    def _primitive(self, node: Expr, args: Sequence[Value]) -> Value:
        code, op = self.code, node.op
        if op == "const":
            return literal(node.detail, node.dtype)
        if op == "scalar":
            return self._slot(node.detail, node.dtype)
        if op == "select":
            return code.select(*args)
        if op == "bitcast":
            return code.convert("bitcast", args[0], node.dtype)
        if op == "cast":
            return self._cast(args[0], node.dtype)
        if op == "div":
            return self._divide(args[0], args[1], node.args[1].op == "const")
        if op in _BINARY:
            kind = {"f": 0, "i": 1}.get(args[0].dtype.kind, 2)
            return code.binary(_BINARY[op][kind], args[0], args[1])
        args = code.align(*args)
        name = f"{op}.{mangled(node.dtype, args[0].lanes)}"
        result = code.intrinsic(name, args[0].type, [(arg.type, arg.name) for arg in args])
        return Value(result, node.dtype, args[0].lanes)

    def _cast(self, value: Value, dtype: DType) -> Value:
        if value.wide and dtype.itemsize >= 4:
            value = value.wide
        source = value.dtype
        wider = dtype.itemsize > source.itemsize or source == BOOL
        if source.kind == "f" and dtype.kind == "f":
            instruction = "fpext" if wider else "fptrunc"
        elif source.kind == "f":
            # Out of range the result is arbitrary, but it must not poison what is computed from it.
            whole = self.code.convert("fptosi" if dtype.kind == "i" else "fptoui", value, dtype)
            return self.code.emit(f"freeze {whole}", dtype, whole.lanes)
        elif dtype.kind == "f" and source.itemsize < 4 and value.lanes > 1:
            # Without the freeze, LLVM packs gathered words into bytes only to widen them again.
            whole = self.code.emit(f"freeze {self._cast(value, I32)}", I32, value.lanes)
            return self._cast(whole, dtype)
        elif dtype.kind == "f":
            instruction = "sitofp" if source.kind == "i" else "uitofp"
        else:
            instruction = ("sext" if source.kind == "i" else "zext") if wider else "trunc"
        return self.code.convert(instruction, value, dtype)

    def _divide(self, left: Value, right: Value, constant: bool) -> Value:
        code, dtype = self.code, left.dtype
        if dtype.kind == "f":
            return code.binary("fdiv", left, right)
        # Dividing by 0, or the lowest integer by -1, would trap.
        is_zero = code.binary("icmp eq", right, 0)
        special, fallback = is_zero, literal(0, dtype)
        if dtype.kind == "i":
            special = code.binary("or", is_zero, code.binary("icmp eq", right, -1))
            fallback = code.select(is_zero, fallback, code.binary("sub", fallback, left))
        divisor = code.select(special, literal(1, dtype), right)
        if max(left.lanes, right.lanes) > 1 and dtype.itemsize <= 4 and not constant:
            # There is no vector division of integers, and float64 is exact enough for 32 bits.
            ratio = code.binary("fdiv", self._cast(left, F64), self._cast(divisor, F64))
            quotient = self._cast(ratio, dtype)
        else:
            quotient = code.binary("sdiv" if dtype.kind == "i" else "udiv", left, divisor)
        return code.select(special, fallback, quotient)
