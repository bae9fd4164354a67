"""The CPU's own filling of a canvas's sides, which copies runs of pixels in registers."""

import functools

from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.simd import Code, Routine
from dalliance.kernels.expr import U8
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context

_RUN = 8  # pixels
_LARGEST_PIXEL = 4  # bytes


def _write(size: int, border: BorderMode, code: Code) -> None:
    canvas = code.batch()
    rows, columns, left, width = (code.number() for _ in range(4))
    right, skipped, last = left + width, int(border == "reflect_101"), [_RUN - 1] * _RUN
    with code.each(rows) as row:
        line = canvas + row * columns * size
        for start, stop, edge, inwards in (0, left, left, 1), (right, columns, right, -1):
            with code.each(stop, _RUN, start) as column:
                x = code.least(column, stop - _RUN)  # the last run overlaps the one before it
                if border == "wrap":
                    origin, order = x + width * inwards, list(range(_RUN))
                elif border == "replicate":
                    origin, order = (left, [0] * _RUN) if inwards > 0 else (right - _RUN, last)
                else:
                    origin, order = edge * 2 - x - _RUN + skipped * inwards, list(range(_RUN))[::-1]
                pixels = (line + origin * size).load(U8, _RUN * size)
                picks = [pixel * size + at for pixel in order for at in range(size)]
                (line + x * size).store(code.shuffle(pixels, None, picks))


@functools.cache
def _routine(size: int, border: BorderMode) -> Routine:
    return Routine("extend_runs", functools.partial(_write, size, border))


def extend_runs(
    ctx: Context, canvas: Picture, left: Number, width: Number, border: BorderMode
) -> bool:
    """Fill the sides from the middle, and return True, if they suit runs and pixels are small."""
    x = canvas.sample
    size = canvas.lanes * x.dtype.itemsize
    first, second = (
        (side == 0) | (side >= _RUN) & (side < width)
        for side in (left, canvas.width - width - left)
    )
    if size > _LARGEST_PIXEL or border == "constant" or not first & second:
        return False
    data = x.view(0, (x.size * x.dtype.itemsize,), dtype=U8)
    ctx.call(_routine(size, border), data, canvas.planes * canvas.height, canvas.width, left, width)
    return True
