"""The CPU's own resampling of uint8 pictures."""

import functools

from dalliance.augment.resampling.filters import Axis, Weights
from dalliance.augment.resampling.simd import LANE, WIDEST, Code, Int, Routine, Span
from dalliance.kernels.batch import Batch
from dalliance.kernels.expr import I16, I32, U8
from dalliance.pipeline.context import Context

_OVERRUN = 2 * LANE
"""Bytes that the first pass may read past a row's end: a lane, from a tap that is padding."""
_SPARE_ROWS = WIDEST // LANE + 1
"""The first pass fills its last strip, and the second reads a padding tap's row."""
_LINES_AHEAD = 4
"""The processor's own prefetcher does not follow several short rows that are read side by side."""


class _Taps:
    """An axis's arguments."""

    def __init__(self, code: Code):
        self.first, self.values = code.batch(I32), code.batch(I16)
        self.extent, self.size, self.taps, self.bits = (code.number() for _ in range(4))
        self.pitch = (self.size + 3 & -4) * 4

    def weights(self, index: Int) -> Span:
        """Return an output pixel's first pair of weights. The next is `pitch` bytes on."""
        return self.values + index * 4


def _across(
    code: Code, x: _Taps, channels: int, rows: list[Span], ahead: Int, outputs: list[Span]
) -> None:
    """Filter a strip of rows, one in each lane. A lane's sums are one pixel's channels."""
    packing = [4 * k + c for k in range(4) for c in range(channels)]
    packing += [LANE] * (LANE - len(packing))
    for pairs in code.cases((x.taps + 1) // 2, (1, 2)):
        short = isinstance(pairs, int)
        quads, halves = (1, pairs) if isinstance(pairs, int) else ((pairs + 1) // 2, 2)
        with code.each(x.size, 4) as group:
            totals = code.totals(x.bits)
            for quad, (k, total) in ((q, t) for q in code.repeat(quads) for t in enumerate(totals)):
                offset = (x.first.item(group + k) + quad * 4) * channels
                for row in rows if k % (4 if short else 2) == 0 else ():
                    (row + (offset + ahead)).prefetch()
                pixels = code.join([(row + offset).load(U8, LANE) for row in rows])
                for half in range(halves):
                    picks = [(2 * half + tap) * channels + c for c in range(4) for tap in range(2)]
                    weights = code.weight_pair(x.weights(group + k) + (quad * 2 + half) * x.pitch)
                    code.add_products(total, code.words(pixels, picks), weights)
            result = code.in_lanes(code.rounded(totals, x.bits), None, packing)
            for lane, output in enumerate(outputs):
                part = code.shuffle(result, None, range(lane * LANE, lane * LANE + LANE))
                (output + group * channels).store(part)


def _write(channels: int, code: Code) -> None:
    source, target, between, tail = (code.batch() for _ in range(4))
    y, x = _Taps(code), _Taps(code)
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
def _routine(channels: int) -> Routine:
    return Routine("resample_bytes", functools.partial(_write, channels))


def resample_bytes(
    ctx: Context,
    source: Batch,
    target: Batch,
    planes: int,
    channels: int,
    axes: tuple[Axis, Axis],
    weights: tuple[Weights, Weights],
) -> None:
    """Queue both passes, for planes of up to four interleaved channels."""
    y, x = axes
    pitch = x.size * channels + (2 * LANE + WIDEST - 1) & -WIDEST
    between = ctx.scratch((y.span + _SPARE_ROWS, pitch), U8)
    tail = ctx.scratch((x.extent * channels + 2 * _OVERRUN,), U8)
    taps = [
        value
        for axis, table in zip(axes, weights, strict=True)
        for value in (*table, axis.extent, axis.size, axis.taps, axis.bits)
    ]
    ctx.call(_routine(channels), source, target, between, tail, *taps, planes, y.low, y.span, pitch)
