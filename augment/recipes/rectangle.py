"""A kernel's grid laid over a rectangle of each picture."""

from typing import Any

from dalliance.augment.color.base import planes_and_lanes
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import Expr
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context


def rectangle_element(kernel: Kernel, lanes: int) -> tuple[Expr, Expr]:
    """Give the index and the channel of the element at the kernel's row and column."""
    top, left, rows, height, width = map(kernel.scalar, ("top", "left", "rows", "height", "width"))
    plane = kernel.row // rows
    start = ((plane * height + top + kernel.row % rows) * width + left) * lanes
    return start + kernel.column, plane if lanes == 1 else kernel.column % lanes


def launch_over(
    ctx: Context, kernel: Kernel, picture: Picture, window: tuple[Array, ...], **values: Any
) -> None:
    """Queue a kernel over each picture's (top, left, height, width), which may be empty."""
    top, left, rows, columns = window
    planes, lanes = planes_and_lanes(picture)
    values.update(top=top, left=left, rows=rows, height=picture.height, width=picture.width)
    ctx.launch(kernel, planes * rows, columns * lanes, **values)
