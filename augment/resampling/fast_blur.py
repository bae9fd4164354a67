"""The CPU's own blur of uint8 pictures."""

from dalliance.augment.resampling.simd import WIDEST, Code, Int, Routine
from dalliance.kernels.expr import I16, I32, U8
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_UNROLLED = (2, 3, 4)  # pairs of taps, for windows of 3, 5 and 7


def _reflected(code: Code, index: Int, extent: Int) -> Int:
    period = code.most(extent * 2 - 2, 1)
    distance = code.most(index, index * -1)
    place = distance - distance // period * period
    return code.least(place, period - place)


def _write(code: Code) -> None:
    source, target, between, line = (code.batch() for _ in range(4))
    borders, weights = code.batch(I32), code.batch(I16)
    planes, height, width, channels, pitch, columns = (code.number() for _ in range(6))
    radius_y, radius_x, bits_y, bits_x = (code.number() for _ in range(4))
    length, margin = width * channels, radius_x * channels

    # Where in its row each byte of the left margin is found, and then of the right margin.
    with code.each(radius_x * 2) as index:
        x = code.choose(index < radius_x, index, index + width) - radius_x
        start = _reflected(code, x, width) * channels
        with code.each(channels) as channel:
            value = code.convert("trunc", (start + channel).value, I32)
            (borders + (index * channels + channel) * 4).store(value)

    with code.each(planes) as plane:
        origin, inner = plane * height * length, between + radius_y * pitch
        for pairs in code.cases(radius_x + 1, _UNROLLED):
            with code.each(height) as y:
                row = source + origin + y * length
                with code.each(margin) as at:
                    (line + at).store((row + borders.item(at)).load(U8))
                    (line + margin + length + at).store((row + borders.item(margin + at)).load(U8))
                code.copy(line + margin, row, length)
                with code.each(length, code.width) as at:
                    (row + length * 2 + at).prefetch()
                    blended = code.blend(
                        line + at, channels, weights + columns * 2, 4, pairs, bits_x
                    )
                    (inner + y * pitch + at).store(blended)
        with code.each(radius_y * 2) as index:
            y = code.choose(index < radius_y, index, index + height) - radius_y
            code.copy(inner + y * pitch, inner + _reflected(code, y, height) * pitch, length)
        for pairs in code.cases(radius_y + 1, _UNROLLED):
            with code.each(height) as y:
                for at, place in code.across_row(target + origin + y * length, length):
                    place.store(
                        code.blend(between + y * pitch + at, pitch, weights, 4, pairs, bits_y)
                    )


_ROUTINE = Routine("blur_bytes", _write)


def blur_bytes(
    ctx: Context,
    source: Sample,
    target: Sample,
    shape: tuple[int, Number, Number, int],
    radii: tuple[Number, Number],
    bits: tuple[Number, Number],
    weights: Sample,
) -> None:
    """Launch both passes. `shape` is (planes, height, width, interleaved channels)."""
    _, height, width, channels = shape
    pitch = width * channels + (WIDEST - 1) & -WIDEST
    # An odd window's last pair of taps reads one more row or pixel, which has no weight.
    between = ctx.empty((height + 2 * radii[0] + 1, pitch), U8)
    line = ctx.empty((pitch + (2 * radii[1] + 1) * channels,), U8)
    buffers = source, target, between, line, ctx.empty((2 * radii[1] * channels,), I32), weights
    ctx.call(_ROUTINE, *buffers, *shape, pitch, weights.shape[1], *radii, *bits)
