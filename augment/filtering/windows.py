"""A filter's windows on a padded picture, where its taps need no test for the edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from dalliance.augment.geometry.extension import extend
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import Expr, minimum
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


def padded(
    ctx: Context,
    picture: Picture,
    margins: Margins,
    border: BorderMode,
    fill: Number = 0,
    dtype: DType | None = None,
) -> Sample:
    """Return (planes, rows, elements of a row). The picture must not be empty."""
    rows = picture.height + margins.top + margins.bottom
    columns = picture.width + margins.left + margins.right
    shape = picture.by_axis(rows, columns, picture.channels)
    canvas = ctx.empty(shape, picture.sample.dtype if dtype is None else dtype)
    extend(ctx, picture, canvas, margins.top, margins.left, border, fill)
    return canvas.reshape((picture.planes, rows, columns * picture.lanes))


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
