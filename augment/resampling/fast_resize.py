"""The CPU's own resampling of uint8 pictures."""

import functools

from dalliance.augment.resampling.filters import Axis, Weights
from dalliance.augment.resampling.simd import LANE, WIDEST, Code, Int, Routine, Span
from dalliance.kernels.batch import DType
from dalliance.kernels.cpu.ir import literal
from dalliance.kernels.expr import I16, I32, U8
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_OVERRUN = 2 * LANE
"""Bytes that the first pass may read past a row's end: a lane, from a tap that is padding."""
_SPARE_ROWS = WIDEST // LANE + 1
"""The first pass fills its last strip, and the second reads a padding tap's row."""
_LINES_AHEAD = 4
"""The processor's own prefetcher does not follow several short rows that are read side by side."""


class _Taps:
    """An axis's arguments."""

    def __init__(self, code: Code, dtype: DType):
        self.first, self.values = code.batch(I32), code.batch(dtype)
        self.extent, self.size, self.taps, self.bits = (code.number() for _ in range(4))
        self.digits = dtype.itemsize // 2
        """A pair of int32 weights becomes a pair of upper digits, then one of lower digits."""
        self.pitch = (self.size + 3 & -4) * (4 * self.digits)
        if self.digits == 2:
            with code.each((self.taps + 3) // 4 * 2 * self.pitch, LANE) as offset:
                whole = (self.values + offset).load(I32, 4)
                parts = code.binary("ashr", whole, 8), code.binary("and", whole, 255)
                paired = code.shuffle(*parts, [0, 1, 4, 5, 2, 3, 6, 7])
                (self.values + offset).store(code.convert("trunc", paired, I16))

    def weights(self, index: Int) -> Span:
        """Return an output pixel's first pair of weights. The next is `pitch` bytes on."""
        return self.values + index * (4 * self.digits)


def _across(
    code: Code, x: _Taps, channels: int, rows: list[Span], ahead: Int, outputs: list[Span]
) -> None:
    """Filter a strip of rows, one in each lane. A lane's sums are one pixel's channels."""
    pairing = [tap * channels + c for c in range(4) for tap in range(2)]
    packing = [4 * k + c for k in range(4) for c in range(channels)]
    packing += [LANE] * (LANE - len(packing))
    for pairs in code.cases((x.taps + 1) // 2, (1, 2)):
        short = isinstance(pairs, int)
        quads, halves = (1, pairs) if isinstance(pairs, int) else ((pairs + 1) // 2, 2)
        with code.each(x.size, 4) as group:
            totals = code.totals(x.bits)
            uppers = [code.cell(code.widen(literal(0), code.width // 4)) for _ in totals]
            for quad in code.repeat(quads):
                for k, cells in enumerate(zip(uppers, totals, strict=True)):
                    offset = (x.first.item(group + k) + quad * 4) * channels
                    for row in rows if k % (4 if short else 2) == 0 else ():
                        (row + (offset + ahead)).prefetch()
                    pixels = code.join([(row + offset).load(U8, LANE) for row in rows])
                    for half in range(halves):
                        values = code.words(pixels, [2 * half * channels + at for at in pairing])
                        weights = x.weights(group + k) + (quad * 2 + half) * x.pitch
                        for digit, cell in enumerate(cells[-x.digits :]):
                            code.add_products(cell, values, code.weight_pair(weights + 4 * digit))
            for upper, total in zip(uppers, totals, strict=True):
                carried = code.binary("shl", code.get(upper), 8)
                code.set(total, code.binary("add", code.get(total), carried))
            result = code.in_lanes(code.rounded(totals, x.bits), None, packing)
            for lane, output in enumerate(outputs):
                part = code.shuffle(result, None, range(lane * LANE, lane * LANE + LANE))
                (output + group * channels).store(part)


def _write(channels: int, dtype: DType, code: Code) -> None:
    source, target, between, tail = (code.batch() for _ in range(4))
    y, x = _Taps(code, I16), _Taps(code, dtype)
    planes, top, span, pitch = (code.number() for _ in range(4))
    stride, length, lanes = x.extent * channels, x.size * channels, code.width // LANE

    # Rows so near the sample's end that a load could pass it are read from a copy.
    total = planes * y.extent * stride
    copied = code.least((stride + (_OVERRUN - 1)) // stride * stride, total)
    safe = total - copied
    code.copy(tail, source + safe, copied)
    # Without antialiasing, a strong shrink skips rows: each output row then gets its own taps.
    sparse = y.size * y.taps < span
    lines = code.least(y.size * y.taps, span)

    def row_offset(plane: Int, line: Int) -> Int:
        line = code.least(line, lines - 1)
        owner = code.choose(sparse, line // y.taps, 0)
        picked = y.first.item(owner) + line - owner * y.taps
        return (plane * y.extent + code.choose(sparse, picked, top + line)) * stride

    with code.each(planes) as plane:
        with code.each(lines, lanes) as strip:
            offsets = [row_offset(plane, strip + lane) for lane in range(lanes)]
            rows = [code.either(at < safe, source + at, tail + (at - safe)) for at in offsets]
            ahead = row_offset(plane, strip + _LINES_AHEAD) - offsets[0]
            outputs = [between + (strip + lane) * pitch for lane in range(lanes)]
            _across(code, x, channels, rows, ahead, outputs)
        for pairs in code.cases((y.taps + 1) // 2, (1, 2)):
            with code.each(y.size) as index:
                line = code.choose(sparse, index * y.taps, y.first.item(index) - top)
                first, weights = between + line * pitch, y.weights(index)
                for at, place in code.across_row(
                    target + (plane * y.size + index) * length, length
                ):
                    place.store(code.blend(first + at, pitch, weights, y.pitch, pairs, y.bits))


@functools.cache
def _routine(channels: int, dtype: DType) -> Routine:
    return Routine("resample_bytes", functools.partial(_write, channels, dtype))


def resample_bytes(
    ctx: Context,
    source: Sample,
    target: Sample,
    planes: int,
    channels: int,
    axes: tuple[Axis, Axis],
    weights: tuple[Weights, Weights],
) -> None:
    """Launch both passes, for planes of up to four interleaved channels."""
    y, x = axes
    pitch = x.size * channels + (2 * LANE + WIDEST - 1) & -WIDEST
    between = ctx.empty((y.span + _SPARE_ROWS, pitch), U8)
    tail = ctx.empty((x.extent * channels + 2 * _OVERRUN,), U8)
    taps = [
        value
        for axis, table in zip(axes, weights, strict=True)
        for value in (*table, axis.extent, axis.size, axis.taps, axis.bits)
    ]
    routine = _routine(channels, weights[1].values.dtype)
    ctx.call(routine, source, target, between, tail, *taps, planes, y.low, y.span, pitch)
