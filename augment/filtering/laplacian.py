"""`laplacian`: a sum of second derivatives, each of which is a separable filter."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.filtering.windows import Margins, padded
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import F32, Expr, const, fma, loop, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames, spatial_axes
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

_WIDEST = 31


@functools.cache
def _windows() -> Array:
    """Tabulate the smoothing windows by their size, and then the windows of the derivative."""
    table = np.zeros((2, _WIDEST + 1, _WIDEST), F32)
    for kind, window in enumerate((np.ones(1), np.array([1.0, -2.0, 1.0]))):
        while window.size <= _WIDEST:
            table[kind, window.size, : window.size] = window
            window = np.convolve(window, [1, 2, 1])
    return table


@functools.cache
def _kernel(source_type: DType, target_type: DType, is_padded: bool, adds: bool) -> Kernel:
    """Filter along padded rows, or else along an axis before them, whose ends are mirrored."""
    kernel = Kernel("laplacian")
    source, windows = kernel.buffer("source", source_type), kernel.buffer("windows", F32)
    size, step = kernel.scalar("size"), kernel.scalar("step")
    first = (kernel.scalar("derives") * (_WIDEST + 1) + size) * _WIDEST
    if is_padded:
        start = kernel.row * kernel.scalar("pitch") + kernel.scalar("start")
    else:
        extent = kernel.scalar("extent")
        place = kernel.row // step % extent

    def add_tap(tap: Expr, total: list[Expr]) -> list[Expr]:
        if is_padded:
            offset = start + tap * step
        else:
            wanted = place + tap - (size >> 1)
            offset = (kernel.row + (_mirrored(wanted, extent) - place) * step) * kernel.columns
        return [fma(windows[first + tap], source[offset + kernel.column].astype(F32), total[0])]

    (value,) = loop(size, [const(0, F32)], add_tap)
    value, at = value * kernel.scalar("scale", F32), kernel.row * kernel.columns + kernel.column
    if adds:
        value = value + kernel.buffer("total", F32)[at]
    kernel.buffer("target", target_type)[at] = value
    return kernel


def _mirrored(place: Expr, extent: Expr) -> Expr:
    """Mirror without a division, which would cost more than a tap. Few places need two turns."""

    def is_inside(state: list[Expr]) -> Expr:
        return state[0] < extent

    def turn(_: Expr, state: list[Expr]) -> list[Expr]:
        return [abs(2 * extent - 2 - state[0])]

    return loop(_WIDEST, [where(extent > 1, abs(place), 0)], turn, until=is_inside)[0]


def _per_axis(ctx: Context, name: str, count: int) -> list[Number] | None:
    if (given := ctx.arg(name)) is None:
        return None
    if given.size not in (1, count):
        raise ValueError(
            f"{name} must be one value, or one for each of the {count} axes, not {given.size}"
        )
    return [given.flat[axis % given.size] for axis in range(count)]


def _odd_sizes(ctx: Context, name: str, count: int) -> list[Number]:
    sizes = list(map(n.to_int, _per_axis(ctx, name, count) or ()))
    if any(size % 2 == 0 for size in sizes):
        raise ValueError(f"{name} must be odd, not {sizes}")
    return sizes


class Laplacian(Operator, kind="laplacian"):
    """Add the second derivatives along one to three axes, as OpenCV's `Laplacian` does for two.

    Frames and channels are kept apart, and the edges are mirrored. It computes in float32, and
    integers saturate, so ask for `dtype=types.FLOAT` to keep what is negative. Masks and boxes stay
    as they are.

    Args:
        window_size: The odd size of the derivative's window, from 3 to 31, or one for each axis.
        smoothing_size: The odd size, from 1 to 31, of the window that smooths along an axis while
            the derivative is taken along another. By default it is that derivative's size.
        scale: Multiplies all derivatives, or each.
        normalized_kernel: Instead, scale them so that the windows' sizes do not change the level.
        dtype: The output's type: the input's, or `types.FLOAT`.
    """

    window_size: Arg = arg(3, min=3, max=_WIDEST, integer=True)
    smoothing_size: Arg = arg(None, min=1, max=_WIDEST, integer=True)
    scale: Arg = arg(None)
    normalized_kernel: bool = False
    dtype: DTypeArg = None

    role_rules = SPARES_ALL
    frames = Frames.PLANES

    def validate(self) -> None:
        if self.normalized_kernel and self.scale is not None:
            raise ValueError("give scale or normalized_kernel, not both")

    def _terms(self, ctx: Context, count: int) -> list[tuple[list[Number], Number]]:
        """Return for each derivative its window's size along each axis, and its scale."""
        windows, smoothing = (_odd_sizes(ctx, f"{k}_size", count) for k in ("window", "smoothing"))
        terms = []
        for axis, scale in enumerate(_per_axis(ctx, "scale", count) or [1.0] * count):
            sizes = list(smoothing or [windows[axis]] * count)
            sizes[axis] = windows[axis]
            if self.normalized_kernel:
                for size in sizes:
                    scale = scale / (1 << size - 1)
                scale = 4 * scale
            terms.append((sizes, scale))
        return terms

    def run(self, ctx: Context, x: Sample) -> Sample:
        axes, dtype = spatial_axes(x), x.dtype if self.dtype is None else self.dtype
        if dtype not in (x.dtype, F32):
            raise TypeError(f"dtype must be the input's, {x.dtype}, or types.FLOAT, not {dtype}")
        terms, output = self._terms(ctx, len(axes)), ctx.output(x.shape, dtype, x.layout)
        if x.size == 0:
            return output
        last = axes[-1]
        rows, width, lanes = (
            n.size_of(x.shape[:last]),
            x.shape[last],
            n.size_of(x.shape[last + 1 :]),
        )
        margin = functools.reduce(n.maximum, (sizes[-1] for sizes, _ in terms)) // 2
        flat = Picture(x.reshape((rows, width, lanes), "HWC"))
        lines = padded(ctx, flat, Margins(0, 0, margin, margin), "reflect_101")
        spare = [ctx.empty(x.shape, F32) for _ in range(len(axes) - 1)]
        totals = [ctx.empty(x.shape, F32) for _ in spare] + [output]
        for term, (sizes, scale) in enumerate(terms):
            source = lines
            for done, (axis, size) in enumerate(zip(axes[::-1], sizes[::-1], strict=True)):
                is_last = axis == axes[0]
                target = totals[term] if is_last else spare[done]
                values = {
                    "size": size,
                    "derives": axis == axes[term],
                    "scale": scale if is_last else 1.0,
                    "step": n.size_of(x.shape[axis + 1 : last]) if done else lanes,
                    "extent": x.shape[axis],
                    "pitch": lines.shape[2],
                    "start": (margin - size // 2) * lanes,
                    "windows": ctx.constant(_windows()),
                    "total": totals[term - 1],
                }
                kernel = _kernel(source.dtype, target.dtype, not done, is_last and term > 0)
                ctx.launch(kernel, rows, width * lanes, source=source, target=target, **values)
                source = target
        return output
