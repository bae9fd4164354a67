"""`median_blur`. Small windows go through a sorting network, and others are searched bit by bit."""

from __future__ import annotations

import functools

import numpy as np

from dalliance.augment.filtering.fast_median import median_of_bytes
from dalliance.augment.filtering.motion import MAX_WINDOW, odd_window
from dalliance.augment.filtering.windows import Margins, Windows, launch_windows, padded
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling import separable
from dalliance.augment.resampling.sizing import Pair, axis_pair
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import (
    U8,
    U16,
    Expr,
    bitcast,
    cast,
    const,
    loop,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

_LARGEST_NETWORK = 81
"""Values in a window. Each shape of window up to this area compiles a kernel of its own."""


def _key(value: Expr) -> Expr:
    """Give an unsigned integer that sorts as the value does. A NaN lies beyond the infinities."""
    bits = bitcast(value, f"u{value.dtype.itemsize}")
    sign = 1 << 8 * value.dtype.itemsize - 1
    if value.dtype.kind == "f":
        return where(bits >= sign, ~bits, bits ^ sign)
    return bits ^ sign if value.dtype.kind == "i" else bits


def _value(key: Expr, dtype: DType) -> Expr:
    """Undo `_key`."""
    sign = 1 << 8 * dtype.itemsize - 1
    if dtype.kind == "f":
        return bitcast(where(key >= sign, key ^ sign, ~key), dtype)
    return bitcast(key ^ sign if dtype.kind == "i" else key, dtype)


def _merged(first: list[Expr], second: list[Expr]) -> list[Expr]:
    """Merge two sorted lists by Batcher's odd-even method (Knuth, volume 3, section 5.3.4)."""
    if not first or not second:
        return first + second
    if len(first) == len(second) == 1:
        return [minimum(first[0], second[0]), maximum(first[0], second[0])]
    even, odd = (_merged(first[start::2], second[start::2]) for start in (0, 1))
    pairs = list(zip(odd, even[1:], strict=False))
    middle = [pick(*pair) for pair in pairs for pick in (minimum, maximum)]
    return [even[0], *middle, *odd[len(pairs) :], *even[len(pairs) + 1 :]]


def _sorted(values: list[Expr]) -> list[Expr]:
    half = len(values) // 2
    return _merged(_sorted(values[:half]), _sorted(values[half:])) if half else values


def _middle(first: list[Expr], second: list[Expr]) -> Expr:
    """Give the median of two sorted lists: the least top of any half that their starts make up."""
    half = (len(first) + len(second)) // 2 + 1
    counts = range(max(half - len(first), 0), min(half, len(second)) + 1)
    tops = (first[: half - count][-1:] + second[:count][-1:] for count in counts)
    return functools.reduce(minimum, (functools.reduce(maximum, top) for top in tops))


@functools.cache
def _network_kernel(dtype: DType, down: int, across: int) -> Kernel:
    """Two windows, one above the other, sort the rows that they share once."""
    kernel = Kernel("median_network")
    windows = Windows(kernel, dtype, 2)
    top, *between, bottom = (
        [_key(windows.at(y, x)) for x in range(across)] for y in range(down + 1)
    )
    shared = _sorted([key for row in between for key in row])
    windows.store(dtype, [_value(_middle(shared, _sorted(row)), dtype) for row in (top, bottom)])
    return kernel


@functools.cache
def _search_kernel(dtype: DType) -> Kernel:
    """Find the largest key that has at most half of the window below it, highest bit first."""
    kernel = Kernel("median_search")
    windows = Windows(kernel, dtype)
    down, across = kernel.scalar("down"), kernel.scalar("across")
    unsigned, bits = np.dtype(f"u{dtype.itemsize}"), 8 * dtype.itemsize

    def settle(bit: Expr, found: list[Expr]) -> list[Expr]:
        trial = found[0] | const(1 << bits - 1, unsigned) >> bit

        def count_row(y: Expr, total: list[Expr]) -> list[Expr]:
            def count(x: Expr, below: list[Expr]) -> list[Expr]:
                return [below[0] + (_key(windows.at(y, x)) < trial)]

            return loop(across, total, count)

        (below,) = loop(down, [const(0, U16)], count_row)
        return [where(below <= cast(down * across // 2, U16), trial, found[0])]

    (median,) = loop(bits, [const(0, unsigned)], settle)
    windows.store(dtype, [_value(median, dtype)])
    return kernel


def _window(sizes: Array) -> Pair:
    down, across = map(odd_window, axis_pair("window_size", sizes))
    return down, across


class MedianBlur(Operator, kind="median_blur"):
    """Replace each level by the median of the window around it, in its own channel.

    Beyond its edges a picture repeats its outermost pixels, as in OpenCV's `medianBlur`. Takes
    uint8, uint16, int16, float16 and float32. Masks and boxes stay as they are.

    Args:
        window_size: The window's odd side in pixels, up to 255: one number, or (height, width).
    """

    window_size: Arg = arg((3, 3), min=1, max=MAX_WINDOW, integer=True)

    positional = ("window_size",)
    role_rules = SPARES_ALL
    frames = Frames.EACH

    def validate(self) -> None:
        if isinstance(self.window_size, np.ndarray):
            _window(self.window_size)

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, (down, across) = Picture(x), _window(ctx.arg("window_size"))
        separable.check_filtered_type(x.dtype, x.dtype)
        output = picture.output(ctx, picture.height, picture.width)
        if x.size == 0:
            return output
        source = padded(ctx, picture, Margins.around(down, across), "replicate")
        if (down * across <= _LARGEST_NETWORK) & (picture.height > 1):
            kernel = _network_kernel(x.dtype, n.fixed(down), n.fixed(across))
            launch_windows(ctx, kernel, source, output, 2)
        elif x.dtype == U8 and separable.has_fast_path(ctx):
            median_of_bytes(ctx, source, output, picture.lanes, down, across)
        else:
            launch_windows(ctx, _search_kernel(x.dtype), source, output, down=down, across=across)
        return output
