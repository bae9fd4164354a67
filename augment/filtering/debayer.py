"""`debayer`."""

from __future__ import annotations

import functools
from typing import Literal

from dalliance.augment.filtering import demosaicing
from dalliance.augment.filtering.windows import Margins, padded
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import U8, U16, U32, Expr, cast, clamp, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

_METHODS = {
    "bilinear_ocv": demosaicing.bilinear,
    "edgeaware_ocv": demosaicing.edge_aware,
    "gray_ocv": demosaicing.quadrupled,
    "vng_ocv": demosaicing.variable_gradients,
    "default_npp": demosaicing.chroma_correlated,
}
_MIRRORED = "vng_ocv", "default_npp"
"""They read two cells away, in a padded picture. The others repeat their results at the edges."""
_LUMA = 4899, 9617, 1868  # ITU-R BT.601, in units of 2**-14


@functools.cache
def _kernel(dtype: DType, algorithm: str, at_edges: bool = False) -> Kernel:
    """With `at_edges`, the grid's two rows walk down the picture's first and last column."""
    kernel = Kernel("debayer", vectorize=not at_edges)
    kernel.is_narrow = dtype == U8 and algorithm not in ("vng_ocv", "gray_ocv")
    height, width = kernel.scalar("height"), kernel.scalar("width")
    if algorithm in _MIRRORED:
        y, x = row, column = kernel.row, kernel.column
        pitch = width + 4
        start = (y + 2) * pitch + 2 + x
    else:
        if at_edges:
            row, column, x = kernel.column, kernel.row * (width - 1), 1 + kernel.row * (width - 3)
        else:
            row, column, x = kernel.row, kernel.column + 1, kernel.column + 1
        y, pitch = clamp(row, 1, height - 2), width
        start = y * pitch + x
    source, wide = kernel.buffer("source", dtype), U16 if dtype == U8 else U32

    @functools.cache
    def at(down: int, across: int) -> Expr:
        return cast(source[start + (down * pitch + across)], wide)

    # The position counts from the second row and column.
    has_blue = (y + kernel.scalar("blue_y")) & 1
    is_green = cast(x + (kernel.scalar("blue_x") + has_blue), wide) & 1 != 0
    in_row, green, other = _METHODS[algorithm](at, is_green)
    pixel = [where(has_blue, other, in_row), green, where(has_blue, in_row, other)]
    if algorithm == "gray_ocv":
        red, green, blue = (cast(v, U32) * weight for v, weight in zip(pixel, _LUMA, strict=True))
        pixel = [red + green + blue + (1 << 15) >> 16]
    if algorithm != "vng_ocv":  # means are in range, so they need no clamp
        pixel = [cast(value, dtype) for value in pixel]
    kernel.buffer("target", dtype).store((row * width + column) * len(pixel), pixel)
    return kernel


class Debayer(Operator, kind="debayer"):
    """Turn a Bayer sensor's picture into RGB, of the layout HWC.

    The input is uint8 or uint16, of shape (height, width) or (height, width, 1), with even sides of
    at least 4. Masks and boxes stay as they are.

    Args:
        blue_position: The (y, x) of blue in the 2x2 tile that starts in the second row and column,
            as in OpenCV. So (0, 0) is a sensor whose first cell is red.
        algorithm: "bilinear_ocv", "edgeaware_ocv", "vng_ocv" (variable number of gradients, uint8
            only) and "gray_ocv" (one channel) follow OpenCV. "default_npp" is the method that DALI
            takes on a GPU. Each runs on both devices.
    """

    blue_position: Arg = arg(min=0, max=1, integer=True)
    algorithm: Literal["bilinear_ocv", "edgeaware_ocv", "vng_ocv", "gray_ocv", "default_npp"] = (
        "bilinear_ocv"
    )

    role_rules = SPARES_ALL
    frames = Frames.EACH

    def _check(self, x: Sample) -> None:
        if x.dtype != U8 and (x.dtype != U16 or self.algorithm == "vng_ocv"):
            allowed = "uint8" if self.algorithm == "vng_ocv" else "uint8 or uint16"
            raise TypeError(f"for {self.algorithm}, the input must be {allowed}, not {x.dtype}")
        if x.layout not in ("", "HW", "HWC") or x.ndim < 2 or x.shape[2:] not in ((), (1,)):
            raise ValueError(
                f"the input must be HW or HWC with one channel, not {x.layout!r} of shape {x.shape}"
            )
        if ((x.shape[0] | x.shape[1]) & 1) | (n.minimum(*x.shape[:2]) < 4):
            raise ValueError(f"the height and width must be even and at least 4, not {x.shape[:2]}")

    def run(self, ctx: Context, x: Sample) -> Sample:
        self._check(x)
        (height, width), blue = x.shape[:2], ctx.arg("blue_position")
        if blue.size != 2:
            raise ValueError(f"blue_position must be two numbers, (y, x), not {blue.size}")
        output = ctx.output(
            (height, width, 1 if self.algorithm == "gray_ocv" else 3), x.dtype, "HWC"
        )
        values = {"blue_y": n.to_int(blue.flat[0]), "blue_x": n.to_int(blue.flat[1])}
        values |= {"height": height, "width": width, "target": output}
        kernel = _kernel(x.dtype, self.algorithm)
        if self.algorithm in _MIRRORED:
            picture = Picture(x.reshape((height, width), "HW"))
            source = padded(ctx, picture, Margins.around(5, 5), "reflect_101")
            ctx.launch(kernel, height, width, source=source, **values)
        else:
            ctx.launch(kernel, height, width - 2, source=x, **values)
            ctx.launch(_kernel(x.dtype, self.algorithm, True), 2, height, source=x, **values)
        return output
