"""CSR batches in a graph: the product with a dense node, and the way back to a dense one."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple, NoReturn

import numpy as np

from dalliance.augment.sparse.pattern import entry_rows, refuse, require_csr
from dalliance.augment.tensors.axes import check_layout, shape_argument
from dalliance.kernels.batch import Array, DType, checked_size
from dalliance.kernels.expr import BOOL, I32, Expr, loop, minimum, unify
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Constant, Operator, as_node, group_length
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


class CSRBatch(NamedTuple):
    """A CSR matrix for each sample, as four nodes. A pipeline that returns it has four outputs."""

    data: Any
    """The stored values: (entries,), or (entries, channels) for a picture."""
    indices: Any
    """Each entry's column."""
    indptr: Any
    """Where each row's entries start, and where the last row's end."""
    shape: Any
    """The numbers of rows and columns."""

    def to_dense(self, layout: str | None = None) -> DataNode:
        """Give the matrices with their zeros, as HW or HWC unless a layout is given.

        Entries at one place are added up.
        """
        node: DataNode = ToDense(shape=self.shape, layout=layout)(*map(as_node, self[:3]))
        return node

    def __mul__(self, dense: Any) -> CSRBatch:
        return product(dense, self)

    def __rmul__(self, dense: Any) -> CSRBatch:
        return product(dense, self)

    __truediv__ = __rtruediv__ = __floordiv__ = __add__ = __sub__ = refuse  # type: ignore[misc]


# NumPy arrays defer to the reflected operators.
CSRBatch.__array_ufunc__ = None  # type: ignore[attr-defined]


@group_length.register
def _(nodes: CSRBatch) -> NoReturn:
    raise TypeError("the input is a CSR batch; give its .to_dense() or its .data")


def product(dense: Any, csr: Any) -> CSRBatch:
    """Multiply a node by a CSR batch, or by one matrix for all samples."""
    if not isinstance(csr, CSRBatch):
        require_csr("the sparse operand", csr)
        parts = csr.data, csr.indices, csr.indptr, np.array(csr.shape)
        csr = CSRBatch(*(part if isinstance(part, np.ndarray) else part.get() for part in parts))
    operator, (data, indices, indptr) = Product(shape=csr.shape), map(as_node, csr[:3])
    data = operator(dense, data, indices, indptr)
    return CSRBatch(data, indices, indptr, as_node(operator.shape))


class _Places(Operator, kind="sparse.pattern"):
    """Checks each sample's pattern, and gives each entry's index in the flattened matrix.

    If `grouped`, a row for each entry holds, in the order of those indices: the index, the entry's
    number, and the first row and the number of rows that have the same index.
    """

    grouped: bool

    host_only = True

    def table(self, indices: Array, indptr: Array, shape: Array) -> Array:
        if shape.shape != (2,) or shape.dtype.kind not in "iu":
            raise ValueError(f"shape must be two integers, the rows and columns, not {shape}")
        rows, columns = shape.tolist()
        checked_size((rows, columns))
        places: Array = (entry_rows(np, indices, indptr, (rows, columns)) * columns).astype(I32)
        places += indices.astype(I32)
        if not self.grouped:
            return places
        order = places.argsort(kind="stable")
        places = places[order]
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        lengths = np.diff(firsts, append=len(places))
        fields = places, order, firsts.repeat(lengths), lengths.repeat(lengths)
        return np.stack(fields, axis=1, dtype=I32)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        sources = [node.step.operator for node in inputs]
        known = [source.value for source in sources if isinstance(source, Constant)]
        if len(known) == len(inputs):
            return Constant(value=self.table(*known)).connect(identity)
        return super().connect(identity, *inputs)

    def run(self, ctx: Context, indices: Sample, indptr: Sample, shape: Sample) -> Sample:
        table: Sample = ctx.python(self.table, indices, indptr, shape)
        return table


class _OnEntries(Operator):
    """Its last two inputs, a pattern's indices and indptr, reach `run` as one checked table."""

    shape: Arg = arg(min=0, integer=True)

    role_rules = Rules(Rule.DROPPED)
    runs_at_once = False

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        *values, indices, indptr = inputs
        places = _Places(grouped=isinstance(self, ToDense))
        table = places.connect(identity, indices, indptr, as_node(self.shape))
        return super().connect(identity, *values, table)


def _channels(data: Sample, table: Sample) -> Number:
    """Check the stored values against their pattern, and count those of one entry."""
    if data.ndim not in (1, 2) or data.shape[0] != table.shape[0]:
        raise ValueError(f"data has the shape {data.shape}, but there are {table.shape[0]} indices")
    return data.shape[1] if data.ndim == 2 else 1


@functools.cache
def _product_kernel(dense_type: DType, data_type: DType, lanes: int, shared: bool) -> Kernel:
    """A column is an entry, and a row a group of `lanes` channels."""
    kernel = Kernel("sparse product")
    entry, channel, channels = kernel.column, kernel.row * lanes, kernel.rows * lanes
    place = kernel.buffer("table", I32)[entry]
    pixel = kernel.buffer("dense", dense_type).load(place * channels + channel, lanes)
    data, index = kernel.buffer("data", data_type), entry * channels + channel
    factors = [data[entry]] * lanes if shared else data.load(index, lanes)
    pairs = zip(pixel, factors, strict=True)
    values = [a & b if a.dtype == b.dtype == BOOL else a * b for a, b in pairs]
    kernel.buffer("output", values[0].dtype).store(index, values)
    return kernel


class Product(_OnEntries, kind="sparse.elemwise_mul"):
    """Gives the stored values of the product."""

    def run(self, ctx: Context, dense: Sample, *parts: Sample) -> Sample:
        (data, table), size = parts, shape_argument(ctx, "shape")
        channels = dense.shape[2] if dense.ndim == 3 else 1
        if dense.ndim not in (2, 3) or dense.layout.startswith("C"):
            raise ValueError(
                f"the dense samples must be matrices or HWC pictures, not {dense.shape} "
                f"{dense.layout}".strip()
            )
        unequal = (dense.shape[0] != size[0]) | (dense.shape[1] != size[1])
        given = _channels(data, table)
        if data.ndim == 2:
            unequal = unequal | (given != channels) | (dense.ndim == 2)
        if unequal:
            raise ValueError(
                f"a dense sample has the shape {dense.shape}, and its CSR matrix "
                f"{(*size, *data.shape[1:])}; they must be equal"
            )
        lanes = n.few(channels) or 1
        kernel = _product_kernel(dense.dtype, data.dtype, lanes, data.ndim == 1)
        output = ctx.output((table.shape[0], *dense.shape[2:]), kernel.buffers[-1].dtype)
        values = {"dense": dense, "data": data, "table": table, "output": output}
        ctx.launch(kernel, channels // lanes, table.shape[0], **values)
        return output


@functools.cache
def _zero_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("zeros")
    kernel.buffer("output", dtype)[kernel.column] = 0
    return kernel


@functools.cache
def _scatter_kernel(dtype: DType, lanes: int) -> Kernel:
    """Entries at one place all write the sum of them all, so their order does not matter."""
    kernel = Kernel("sparse to dense")
    channel, channels = kernel.row * lanes, kernel.rows * lanes
    table, data = kernel.buffer("table", I32), kernel.buffer("data", dtype)
    place, _, first, length = table.load(kernel.column * 4, 4)

    def pixel(row: Expr) -> list[Expr]:
        entry = table[minimum(row, kernel.columns - 1) * 4 + 1]
        return unify(*data.load(entry * channels + channel, lanes))

    def add(counter: Expr, totals: list[Expr]) -> list[Expr]:
        return [a + b for a, b in zip(totals, pixel(first + counter + 1), strict=True)]

    totals = loop(length - 1, pixel(first), add)
    kernel.buffer("output", dtype).store(place * channels + channel, totals)
    return kernel


class ToDense(_OnEntries, kind="sparse.to_dense"):
    """Gives the matrices with their zeros."""

    layout: str | None = None

    def run(self, ctx: Context, *parts: Sample) -> Sample:
        data, table = parts
        channels = _channels(data, table)
        extents = (*shape_argument(ctx, "shape"), *data.shape[1:])
        layout = "HWC"[: len(extents)] if self.layout is None else self.layout
        output = ctx.output(extents, data.dtype, check_layout(layout, len(extents)))
        lanes = n.few(channels) or 1
        ctx.launch(_zero_kernel(data.dtype), 1, output.size, output=output)
        values = {"data": data, "table": table, "output": output}
        ctx.launch(_scatter_kernel(data.dtype, lanes), channels // lanes, data.shape[0], **values)
        return output
