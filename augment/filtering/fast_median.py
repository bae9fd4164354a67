"""The CPU's own median of uint8 pictures, whose time does not grow with the window.

As in Perreault and Hébert (2007), each column keeps a histogram of the window's rows, and the
window's histogram gains one column and loses one at each step. Here the histograms are cumulative,
so the median is the number of levels at which the count is at most half of the window.
"""

import numpy as np

from dalliance.augment.resampling.simd import Code, Int, Routine, Span
from dalliance.kernels.cpu.ir import Value
from dalliance.kernels.expr import I64, U8, U16
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_LEVELS = 256
_STEPS = np.triu(np.ones((_LEVELS, _LEVELS), U8))
"""Row v is the cumulative histogram of the single level v."""


def _count(code: Code, flags: Value) -> Value:
    """Count the lanes that are true."""
    kind = f"i{flags.lanes}"
    bits = code.assign(f"bitcast {flags} to {kind}")
    count = code.intrinsic(f"ctpop.{kind}", kind, [(kind, bits)])
    return code.emit(f"trunc {kind} {count} to i8", U8)


def _write(code: Code) -> None:
    source, target, columns, steps = (code.batch() for _ in range(4))
    planes, rows, pitch, lanes, down, across = (code.number() for _ in range(6))
    height, padded_width = rows - down + 1, pitch // lanes
    width, words = padded_width - across + 1, code.width // 2
    half = code.convert("trunc", (down * across // 2).value, U16)

    def count_level(instruction: str, x: Int, place: Span) -> None:
        step = steps + Int(code, code.convert("zext", place.load(U8), I64)) * _LEVELS
        for at in range(0, _LEVELS, code.width):
            column = columns + x * _LEVELS + at
            pair = column.load(U8, code.width), (step + at).load(U8, code.width)
            column.store(code.binary(instruction, *pair))

    def count_column(instruction: str, window: list[Value], x: Int) -> None:
        for part, cell in enumerate(window):
            counts = code.convert(
                "zext", (columns + x * _LEVELS + part * words).load(U8, words), U16
            )
            code.set(cell, code.binary(instruction, code.get(cell), counts))

    with code.each(planes) as plane, code.each(lanes) as lane:
        first, result = source + plane * rows * pitch + lane, target + lane
        with code.each(padded_width * _LEVELS, code.width) as at:
            (columns + at).store(Value("zeroinitializer", U8, code.width))
        with code.each(down - 1) as y, code.each(padded_width) as x:
            count_level("add", x, first + y * pitch + x * lanes)
        with code.each(height) as y:
            top, bottom = first + y * pitch, first + (y + down - 1) * pitch
            zeros = Value("zeroinitializer", U16, words)
            window = [code.cell(zeros) for _ in range(_LEVELS // words)]
            with code.each(across - 1) as x:
                count_level("add", x, bottom + x * lanes)
                count_column("add", window, x)
            with code.each(width) as x:
                right = x + across - 1
                count_level("add", right, bottom + right * lanes)
                count_column("add", window, right)
                median, *rest = (
                    _count(code, code.binary("icmp ule", code.get(cell), half)) for cell in window
                )
                for count in rest:
                    median = code.binary("add", median, count)
                (result + ((plane * height + y) * width + x) * lanes).store(median)
                count_column("sub", window, x)
                count_level("sub", x, top + x * lanes)
            with code.each(padded_width, 1, width) as x:
                count_level("sub", x, top + x * lanes)


_ROUTINE = Routine("median_of_bytes", _write)


def median_of_bytes(
    ctx: Context, source: Sample, target: Sample, lanes: int, down: Number, across: Number
) -> None:
    """Launch the work on a padded picture. The window has at most 255 rows and columns."""
    columns = ctx.empty((source.shape[2] // lanes, _LEVELS), U8)
    buffers = source, target, columns, ctx.constant(_STEPS)
    ctx.call(_ROUTINE, *buffers, *source.shape, lanes, down, across)
