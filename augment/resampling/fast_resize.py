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


class _Taps:
    """An axis's arguments."""

    def __init__(self, code: Code):
        self.first, self.values = code.batch(I32), code.batch(I16)
        self.extent, self.size, self.taps, self.bits = (code.number() for _ in range(4))
        self.pitch = (self.size + 3 & -4) * 4

    def weights(self, index: Int, pair: Int) -> Span:
        return self.values + pair * self.pitch + index * 4


def _across(code: Code, x: _Taps, channels: int, rows: list[Span], outputs: list[Span]) -> None:
    """Filter a strip of rows, one in each lane. A lane's sums are one pixel's channels."""
    for pairs in code.cases((x.taps + 1) // 2, (1, 2)):
        quads, halves = (1, pairs) if isinstance(pairs, int) else ((pairs + 1) // 2, 2)
        with code.each(x.size, 4) as group:
            totals = code.totals(x.bits)
            for quad in code.repeat(quads):
                for k, total in enumerate(totals):
                    offset = (x.first.item(group + k) + quad * 4) * channels
                    pixels = code.join([(row + offset).load(U8, LANE) for row in rows])
                    for half in range(halves):
                        taps = 2 * half, 2 * half + 1
                        picks = [tap * channels + c for c in range(4) for tap in taps]
                        weights = code.weight_pair(x.weights(group + k, quad * 2 + half))
                        code.add_products(total, code.words(pixels, picks), weights)
            picks = [4 * k + c for k in range(4) for c in range(channels)]
            result = code.in_lanes(
                code.rounded(totals, x.bits), None, (picks + [LANE] * LANE)[:LANE]
            )
            for lane, output in enumerate(outputs):
                part = code.shuffle(result, None, range(lane * LANE, lane * LANE + LANE))
                (output + group * channels).store(part)


def _write(channels: int, code: Code) -> None:
    source, target, between, tail = (code.batch() for _ in range(4))
    y, x = _Taps(code), _Taps(code)
    planes, top, span, pitch = (code.number() for _ in range(4))
    stride, length, spare = x.extent * channels, x.size * channels, code.spare()

    # Rows so near the sample's end that a load could pass it are read from a copy.
    total = planes * y.extent * stride
    copied = code.least((stride + (_OVERRUN - 1)) // stride * stride, total)
    safe = total - copied
    code.copy(tail, source + safe, copied)
    # Without antialiasing, a strong shrink skips rows: each output row then gets its own taps.
    sparse = y.size * y.taps < span
    lines = code.least(y.size * y.taps, span)

    with code.each(planes) as plane:
        with code.each(lines, code.width // LANE) as strip:
            rows, outputs = [], []
            for lane in range(code.width // LANE):
                line = code.least(strip + lane, lines - 1)
                owner = line // y.taps
                picked = y.first.item(code.least(owner, y.size - 1)) + line - owner * y.taps
                offset = (plane * y.extent + code.choose(sparse, picked, top + line)) * stride
                rows.append(code.either(offset < safe, source + offset, tail + (offset - safe)))
                outputs.append(between + (strip + lane) * pitch)
            _across(code, x, channels, rows, outputs)
        for pairs in code.cases((y.taps + 1) // 2, (1, 2)):
            with code.each(y.size) as index:
                line = code.choose(sparse, index * y.taps, y.first.item(index) - top)
                output = target + (plane * y.size + index) * length
                for at, place in code.across_row(output, length, spare):
                    first = between + line * pitch + at
                    place.store(
                        code.blend(
                            first, pitch, y.weights(index, code.whole(0)), y.pitch, pairs, y.bits
                        )
                    )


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
