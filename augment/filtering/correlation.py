"""`filter`: the correlation of pictures with any two-dimensional filter."""

from __future__ import annotations

import functools
from typing import Literal

import numpy as np

from dalliance.augment.filtering import fourier
from dalliance.augment.filtering.windows import Margins, Windows, launch_windows, padded
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.separable import check_filtered_type
from dalliance.augment.resampling.sizing import axis_pair
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import F32, Expr, const, fma, loop
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample, Shape

_BORDERS: dict[str, BorderMode] = {
    "reflect_101": "reflect_101", "reflect_1001": "reflect", "wrap": "wrap", "clamp": "replicate",
    "constant": "constant",
    # DALI's other spellings
    "101": "reflect_101", "reflect101": "reflect_101", "1001": "reflect", "reflect1001": "reflect",
    "reflect": "reflect", "const": "constant", "fill": "constant", "pad": "constant",
}  # fmt: skip
_BAND = 4
"""Rows that are computed together, so that a loaded value serves several sums."""


@functools.cache
def _kernel(dtype: DType, band: int) -> Kernel:
    kernel = Kernel("filter")
    windows, weights = Windows(kernel, F32, band), kernel.buffer("weights", F32)
    down, across = kernel.scalar("down"), kernel.scalar("across")

    def add_column(x: Expr, sums: list[Expr]) -> list[Expr]:
        """Walk down a column of the filter. The state is the sums, then the last values read."""

        def add_tap(y: Expr, state: list[Expr]) -> list[Expr]:
            values, weight = [*state[band:], windows.at(y + (band - 1), x)], weights[y * across + x]
            return [fma(weight, *pair) for pair in zip(values, state, strict=False)] + values[1:]

        def add_taps(group: Expr, state: list[Expr]) -> list[Expr]:
            """After `band` taps all values are new, so none has to move between registers."""
            for y in range(band):
                state = add_tap(group * band + y, state)
            return state

        state = loop(down // band, sums + [windows.at(y, x) for y in range(band - 1)], add_taps)
        done = down // band * band
        return loop(down - done, state, lambda y, state: add_tap(done + y, state))[:band]

    windows.store(dtype, loop(across, [const(0, F32)] * band, add_column))
    return kernel


def _extents(shape: Shape) -> Shape:
    if len(shape) != 2 or n.size_of(shape) == 0:
        raise ValueError(
            f"filter must have two axes and at least one weight, but its shape is {shape}"
        )
    return shape


def _margins(anchor: Array, extents: Shape) -> Margins:
    sides: list[Number] = []
    for place, extent in zip(map(n.to_int, axis_pair("anchor", anchor)), extents, strict=True):
        if place >= extent:
            raise ValueError(
                f"anchor must be -1 or lie inside the filter of shape {extents}, not {place}"
            )
        before = n.where(place < 0, extent // 2, place)
        sides += [before, extent - 1 - before]
    return Margins(*sides)


class Correlation(Operator, kind="filter"):
    """Correlate each channel with a filter, as OpenCV's `filter2D` does. It is not flipped.

    Takes uint8, uint16, int16, float16 and float32, and adds in float32. Masks and boxes stay as
    they are, so `mode="valid"`, which cuts the picture, refuses them. Filters from about 17x17 go
    through a Fourier transform, which spreads a NaN or an infinity over up to 128 rows.

    Args:
        filter: The weights, of the shape (rows, columns). They are not normalised.
        fill_value: The level beyond the edges, for `border="constant"`. By default it is 0.
        anchor: The filter's (row, column) that lies on the output's pixel. -1 is the middle.
        border: What lies beyond the edges of `abcd`: "reflect_101" gives `cb|abcd|cb`,
            "reflect_1001" `ba|abcd|dc`, "wrap" `cd|abcd|ab`, "clamp" `aa|abcd|dd`, and "constant"
            the `fill_value`. DALI's other spellings, such as "101" and "1001", work too.
        mode: "same" keeps the size. "valid" gives only the places where the whole filter lies
            inside the picture, and ignores `anchor` and `border`.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

    filter: Arg = arg()
    fill_value: Arg = arg(None, scalar=True)
    anchor: Arg = arg(-1, min=-1, integer=True)
    border: Literal[
        "reflect_101", "reflect_1001", "wrap", "clamp", "constant",
        "101", "reflect101", "1001", "reflect1001", "reflect", "const", "fill", "pad",
    ] = "reflect_101"  # fmt: skip
    mode: Literal["same", "valid"] = "same"
    dtype: DTypeArg = None

    positional = ("filter", "fill_value")
    role_rules = SPARES_ALL
    frames = Frames.EACH

    def validate(self) -> None:
        if self.fill_value is not None and _BORDERS[self.border] != "constant":
            raise ValueError(f'fill_value needs border="constant", not "{self.border}"')
        if isinstance(self.filter, np.ndarray):
            extents = _extents(self.filter.shape)
            if self.mode == "same" and isinstance(self.anchor, np.ndarray):
                _margins(self.anchor, extents)

    def spared(self, ctx: Context, x: Sample) -> Sample:
        if self.mode == "valid":
            raise ValueError(
                'mode="valid" cuts the picture, so masks and boxes would no longer fit it; '
                'use mode="same", and then fn.crop on all of them'
            )
        return x

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, dtype = Picture(x), x.dtype if self.dtype is None else self.dtype
        check_filtered_type(x.dtype, dtype)
        weights = ctx.converted(ctx.arg_sample("filter"), F32)
        down, across = _extents(weights.shape)
        height, width = picture.height, picture.width
        if self.mode == "same":
            margins = _margins(ctx.arg("anchor"), weights.shape)
        elif (down > height) | (across > width):
            raise ValueError(
                f'with mode="valid", the filter of shape {weights.shape} must fit inside the '
                f"picture of shape {x.shape}"
            )
        else:
            margins, height, width = Margins(0, 0, 0, 0), height - down + 1, width - across + 1
        output = picture.output(ctx, height, width, dtype)
        if x.size == 0:
            return output
        fill = 0 if self.fill_value is None else ctx.arg("fill_value")
        border = _BORDERS[self.border]
        if fourier.is_faster(down, across):
            fourier.correlate(ctx, padded(ctx, picture, margins, border, fill), weights, output)
            return output
        source = padded(ctx, picture, margins, border, fill, F32)
        band = _BAND if height >= _BAND else 1
        values = {"weights": weights, "down": down, "across": across}
        launch_windows(ctx, _kernel(dtype, band), source, output, band, **values)
        return output
