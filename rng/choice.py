"""Random picks from a sample's first axis: with replacement, or each once."""

import functools
import inspect
import numbers
from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F64, I32, I64, Expr, const, loop, where
from dalliance.kernels.kernel import Buffer, Kernel
from dalliance.kernels.permutation import permute
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity, current_scope
from dalliance.pipeline.operators.operator import Operator, as_node
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample, Shape
from dalliance.rng.base import drawn_shape, require_one_shape
from dalliance.rng.stream import Stream, column_stream, kernel_stream, stream_values
from dalliance.rng.uniform import wide_integer
from dalliance.rng.weights import running_sums, weight_table


def _category(rng: Stream, sums: Buffer) -> Expr:
    """Find the last running sum that a uniform draw reaches, by bisection."""
    u = rng.uniform(F64)

    def halve(_: Expr, state: list[Expr]) -> list[Expr]:
        low, high = state
        middle = low + (high - low >> 1)
        reached = sums[middle] <= u
        return [where(reached, middle, low), where(reached, high, middle)]

    return loop(31, [const(0, I32), sums.size - 1], halve, lambda s: s[1] - s[0] == 1)[0]


@functools.cache
def _choice_kernel(dtype: DType, weighted: bool, single: bool) -> Kernel:
    kernel = Kernel("choice", vectorize=not single)
    rng = kernel_stream(kernel) if single else column_stream(kernel)
    if weighted:
        index = _category(rng, kernel.buffer("sums", F64))
    elif dtype.itemsize == 8:
        index = wide_integer(rng, kernel.scalar("size", np.uint64) - 1)
    else:
        index = rng.integer(kernel.scalar("size", I64))
    kernel.buffer("indices", dtype)[kernel.column] = index
    return kernel


@functools.cache
def _shuffle_kernel() -> Kernel:
    kernel = Kernel("shuffle")
    place = permute(kernel.column, kernel.columns, kernel_stream(kernel).bits64())
    kernel.buffer("indices", I32)[kernel.column] = place
    return kernel


@functools.cache
def _take_kernel(dtype: DType, short: int) -> Kernel:
    """Copy the rows that `indices` name. A column takes a whole row of `short` elements."""
    kernel = Kernel("take")
    source, output = kernel.buffer("source", dtype), kernel.buffer("output", dtype)
    indices, row, column = kernel.buffer("indices", I32), kernel.row, kernel.column
    if short:
        output.store(column * short, source.load(indices[column] * short, short))
    else:
        output[row * kernel.columns + column] = source[indices[row] * kernel.columns + column]
    return kernel


def _take(ctx: Context, source: Sample, indices: Sample, shape: Shape, layout: str) -> Sample:
    output = ctx.output((*shape, *source.shape[1:]), source.dtype, layout)
    length = n.size_of(source.shape[1:])
    short = n.few(length) or 0
    grid = (1, indices.size) if short else (indices.size, length)
    ctx.launch(
        _take_kernel(source.dtype, short), *grid, source=source, indices=indices, output=output
    )
    return output


class Choice(Operator, kind="random.choice"):
    """Pick from `a` with replacement. The result has the dtype of `a`.

    `a` is a list of values, an array whose first axis is picked from, or an integer n, which
    stands for 0 to n - 1. Outside a pipeline, an integer, a flat list or array, or any `a` with
    `batch_size=` serves all samples; otherwise `a` is a batch.

    Args:
        p: Each item's probability, or a weight that is divided by the weights' sum. By default all
            are equally likely.
        shape: The shape of the picks, unless a second input gives it. By default, one pick.
    """

    p: Arg = arg(None, min=0, table=True)
    shape: Arg = arg(None, min=0, max=2**31, integer=True)
    seed: int | None = None

    role_rules = Rules(Rule.SELECTED)

    def validate(self) -> None:
        self._sums = running_sums(np.atleast_1d(self.p)) if isinstance(self.p, np.ndarray) else None

    def prepare_call(
        self, inputs: tuple[Any, ...], batch_size: int | None
    ) -> tuple[Operator, tuple[Any, ...]]:
        a, *rest = inputs
        items = a if isinstance(a, list | tuple | range) else [a]
        flat = all(isinstance(item, numbers.Real) for item in items)
        shared = batch_size is not None or flat or (isinstance(a, np.ndarray) and a.ndim < 2)
        if shared and current_scope().written is None:
            return _SharedChoice(**self.given, a=a), tuple(rest)
        return self, inputs

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        require_one_shape(self.shape, inputs[1:])
        return super().connect(identity, *inputs)

    def run(self, ctx: Context, a: Sample, shape_like: Sample | None = None) -> Sample:
        shape = drawn_shape(ctx) if shape_like is None else shape_like.shape
        values = stream_values(ctx) | {"size": a.shape[0] if a.ndim else _range_size(ctx, a)}
        if values["size"] < 1:
            raise ValueError("a must have at least one item to pick from")
        if self.p is not None:
            values["sums"] = weight_table(ctx, self._sums)
            given, needed = values["sums"].size - 1, values["size"]
            if given != needed:
                raise ValueError(f"p must have a weight for each of {needed} items, not {given}")
        indices = ctx.empty(shape, I32) if a.ndim else ctx.output(shape, a.dtype)
        kernel = _choice_kernel(indices.dtype, self.p is not None, not shape)
        ctx.launch(kernel, 1, indices.size, indices=indices, **values)
        layout = a.layout[1 - len(shape) :] if len(shape) < 2 else ""
        picks = _take(ctx, a, indices, shape, layout) if a.ndim else indices
        ctx.report("", picks)
        return picks


class _SharedChoice(Choice, kind=Choice.kind):
    """Outside a pipeline an input is a batch, so items that serve all samples are an argument."""

    a: Any

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return super().input_parameters()[1:]

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        return super().connect(identity, as_node(self.a), *inputs)


def _range_size(ctx: Context, a: Sample) -> Any:
    if a.dtype.kind not in "iu":
        raise TypeError(f"a must be a list of values or an integer, not one {a.dtype}")
    size = ctx.load(a)
    if n.is_float(size):  # as a uint64 is that an int64 cannot hold
        raise ValueError(f"a must be below 2**63, not {ctx.peek(a)}")
    return size


class Shuffle(Operator, kind="random.shuffle"):
    """Put each sample's first axis in a random order.

    Given a list of nodes, such as `[points, labels]`, it puts them all in the same order.
    """

    seed: int | None = None

    role_rules = Rules(Rule.SELECTED)

    def run(self, ctx: Context, x: Sample) -> Sample:
        if not x.ndim:
            raise ValueError(
                "the samples are single numbers, with no axis to shuffle; fn.permute_batch "
                "reorders the samples of a batch"
            )
        indices = ctx.empty(x.shape[:1], I32)
        ctx.launch(_shuffle_kernel(), 1, indices.size, indices=indices, **stream_values(ctx))
        return _take(ctx, x, indices, x.shape[:1], x.layout)
