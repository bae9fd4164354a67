"""Copies a picture into a larger one, so that a filter's taps need no test for the edge."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.tensors.borders import bordered
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F64, Expr, minimum, select, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class Margins(NamedTuple):
    """The pixels to add on each side."""

    top: Number
    bottom: Number
    left: Number
    right: Number

    @classmethod
    def around(cls, height: Number, width: Number) -> Margins:
        """Return what a centred window with odd sides needs."""
        return cls(height // 2, height // 2, width // 2, width // 2)


@functools.cache
def _rows_kernel(source_type: DType, dtype: DType, policy: str) -> Kernel:
    """Fill the middle of every row, also of those above and below the picture."""
    kernel = Kernel("pad_rows")
    kernel.prefetches, kernel.is_narrow = True, dtype.itemsize == 1
    height, rows, top, pitch, margin = map(
        kernel.scalar, ("height", "rows", "top", "pitch", "margin")
    )
    plane, y = kernel.row // rows, kernel.row % rows - top
    line = plane * height + bordered(policy, y, height)
    value = kernel.buffer("source", source_type)[line * kernel.columns + kernel.column]
    if policy == "pad":
        fill = kernel.scalar("fill", F64).astype(source_type)
        value = select((y >= 0) & (y < height), value, fill)
    kernel.buffer("target", dtype)[kernel.row * pitch + margin + kernel.column] = value
    return kernel


@functools.cache
def _sides_kernel(source_type: DType, dtype: DType, policy: str) -> Kernel:
    """Fill the margins from the middles. A row of the grid walks down one column of elements."""
    kernel = Kernel("pad_sides", vectorize=False)
    width, lanes, left, pitch = map(kernel.scalar, ("width", "lanes", "left", "pitch"))
    place = where(kernel.row < left * lanes, kernel.row, kernel.row + width * lanes)
    x = place // lanes - left
    origin = (bordered(policy, x, width) + left) * lanes + place % lanes
    value = kernel.buffer("middle", dtype)[kernel.column * pitch + origin]
    if policy == "pad":
        value = kernel.scalar("fill", F64).astype(source_type).astype(dtype)
    kernel.buffer("target", dtype)[kernel.column * pitch + place] = value
    return kernel


def padded(
    ctx: Context,
    picture: Picture,
    margins: Margins,
    policy: str,
    fill: Number = 0,
    dtype: DType | None = None,
) -> Sample:
    """Return (planes, rows, elements of a row). The policies are `slice`'s.

    The picture must not be empty.
    """
    source, planes, lanes = picture.sample, picture.planes, picture.lanes
    rows = picture.height + margins.top + margins.bottom
    pitch = (picture.width + margins.left + margins.right) * lanes
    target = ctx.empty((planes, rows, pitch), source.dtype if dtype is None else dtype)
    form = source.dtype, target.dtype, policy
    values = {"height": picture.height, "width": picture.width, "lanes": lanes, "fill": fill}
    values |= {"rows": rows, "pitch": pitch, "top": margins.top, "left": margins.left}
    values |= {"source": source, "middle": target, "target": target}
    length, sides = picture.width * lanes, (margins.left + margins.right) * lanes
    ctx.launch(_rows_kernel(*form), planes * rows, length, margin=margins.left * lanes, **values)
    ctx.launch(_sides_kernel(*form), sides, planes * rows, **values)
    return target


class Windows:
    """A kernel's view of a padded picture. A cell computes `band` elements, one above the other.

    The last band overlaps the one before it, so the output must have at least `band` rows.
    """

    def __init__(self, kernel: Kernel, dtype: DType, band: int = 1):
        kernel.is_narrow = dtype.itemsize == 1
        self._kernel, self._source = kernel, kernel.buffer("source", dtype)
        height, rows = kernel.scalar("height"), kernel.scalar("rows")
        self.pitch, self.lanes = kernel.scalar("pitch"), kernel.scalar("lanes")
        bands = (height + (band - 1)) // band
        plane, top = kernel.row // bands, minimum(kernel.row % bands * band, height - band)
        self._corner, self._line = (plane * rows + top) * self.pitch, plane * height + top

    def at(self, y: Expr | int, x: Expr | int) -> Expr:
        """Read a pixel's element, counting from the corner of the cell's first window."""
        return self.at_offset(y * self.pitch + x * self.lanes)

    def at_offset(self, offset: Expr) -> Expr:
        return self._source[self._corner + offset + self._kernel.column]

    def store(self, dtype: DType, values: Sequence[Expr]) -> None:
        """Write the cell's results, from the top down."""
        kernel = self._kernel
        target = kernel.buffer("target", dtype)
        for y, value in enumerate(values):
            target[(self._line + y) * kernel.columns + kernel.column] = value


def launch_windows(
    ctx: Context, kernel: Kernel, source: Sample, target: Sample, band: int = 1, **values: Any
) -> None:
    """Launch a kernel that is written with `Windows` on a padded picture."""
    output, (planes, rows, pitch) = Picture(target), source.shape
    values |= {"height": output.height, "lanes": output.lanes, "rows": rows, "pitch": pitch}
    grid = planes * ((output.height + band - 1) // band), output.width * output.lanes
    ctx.launch(kernel, *grid, source=source, target=target, **values)
