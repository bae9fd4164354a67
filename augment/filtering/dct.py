"""What JPEG loses in one plane of samples: its 8x8 blocks are transformed, quantised and restored.

The transform is that of Loeffler, Ligtenberg and Moschytz (1989), with the 13-bit constants and the
roundings of libjpeg's accurate integer method, so that the results are libjpeg's.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from dalliance.kernels.expr import F32, I16, I32, U8, U32, Expr, cast, clamp, copysign, fma
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

BLOCK = 8
_BITS = 13
_GUARD_BITS = 2  # kept between the two passes


def row_start(y: Expr, pitch: Expr, rows: Expr) -> Expr:
    """Give the index of a row in a plane whose `rows` and `pitch` are multiples of 8.

    A plane holds the first rows of all blocks, then the second rows, and so on. A kernel can then
    take all blocks of a picture as one long row, however narrow the picture is.
    """
    return ((y & 7) * (rows >> 3) + (y >> 3)) * pitch


def _times(value: Expr, factor: float) -> Expr:
    return value * round(factor * (1 << _BITS))


def _descaled(values: Sequence[Expr], bits: int) -> list[Expr]:
    return [value + (1 << bits - 1) >> bits for value in values]


def _even_rotation(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    shared = _times(a + b, 0.541196100)
    return shared + _times(a, 0.765366865), shared - _times(b, 1.847759065)


def _odd_rotations(a: Expr, b: Expr, c: Expr, d: Expr) -> list[Expr]:
    """Multiply by the odd frequencies' matrix. It is symmetric, so it serves both directions."""
    shared = _times(a + b + c + d, 1.175875602)
    ad, bc = _times(a + d, -0.899976223), _times(b + c, -2.562915447)
    ac, bd = shared + _times(a + c, -0.390180644), shared + _times(b + d, -1.961570560)
    return [
        _times(a, 1.501321110) + ad + ac,
        _times(b, 3.072711026) + bc + bd,
        _times(c, 2.053119869) + bc + ac,
        _times(d, 0.298631336) + ad + bd,
    ]


def _forward(x: Sequence[Expr]) -> list[Expr]:
    """Give eight frequencies, scaled by `sqrt(8) * 2**13`."""
    a, b, c, d = (x[k] + x[7 - k] for k in range(4))
    second, sixth = _even_rotation(a - d, b - c)
    even = (a + d) + (b + c) << _BITS, second, (a + d) - (b + c) << _BITS, sixth
    odd = _odd_rotations(*(x[k] - x[7 - k] for k in range(4)))
    return [value for pair in zip(even, odd, strict=True) for value in pair]


def _inverse(x: Sequence[Expr]) -> list[Expr]:
    """Give eight samples, scaled as by `_forward`."""
    outer, inner = _even_rotation(x[2], x[6])
    high, low = x[0] + x[4] << _BITS, x[0] - x[4] << _BITS
    even = high + outer, low + inner, low - inner, high - outer
    pairs = list(zip(even, _odd_rotations(*x[1::2]), strict=True))
    return [e + o for e, o in pairs] + [e - o for e, o in reversed(pairs)]


@functools.cache
def _rows_kernel() -> Kernel:
    """Transform the blocks' rows, each read as two words, into one array for each frequency."""
    kernel = Kernel("dct_rows")
    words = kernel.buffer("plane", U32).load(kernel.column * 2, 2)
    samples = [cast(word >> shift & 255, I32) - 128 for word in words for shift in (0, 8, 16, 24)]
    target = kernel.buffer("spectra", I16)
    for k, value in enumerate(_descaled(_forward(samples), _BITS - _GUARD_BITS)):
        target[k * kernel.columns + kernel.column] = cast(value, I16)
    return kernel


def _quantised(value: Expr, step: Expr) -> Expr:
    """Round to the nearest multiple of `step`, ties away from zero. The value is scaled by 8."""
    real, inverse = cast(value, F32), 1 / cast(8 * step, F32)
    # Half a unit more carries a tie safely past the rounding of float32, and nothing else.
    return cast(fma(real, inverse, copysign(fma(0.5, inverse, 0.5), real)), I32) * step


@functools.cache
def _columns_kernel() -> Kernel:
    """Transform, quantise and restore the blocks' columns. The grid is frequencies by blocks."""
    kernel = Kernel("dct_columns")
    source, target = kernel.buffer("spectra", I16), kernel.buffer("restored", I16)
    steps = kernel.buffer("steps", U8)
    places = [(kernel.row * BLOCK + y) * kernel.columns + kernel.column for y in range(BLOCK)]
    spectrum = _descaled(_forward([cast(source[at], I32) for at in places]), _BITS + _GUARD_BITS)
    kept = [_quantised(v, cast(steps[k * BLOCK + kernel.row], I32)) for k, v in enumerate(spectrum)]
    for at, value in zip(places, _descaled(_inverse(kept), _BITS - _GUARD_BITS), strict=True):
        target[at] = cast(value, I16)
    return kernel


@functools.cache
def _restore_kernel() -> Kernel:
    kernel = Kernel("inverse_dct_rows")
    source = kernel.buffer("restored", I16)
    spectrum = [cast(source[k * kernel.columns + kernel.column], I32) for k in range(BLOCK)]
    samples = _descaled(_inverse(spectrum), _BITS + _GUARD_BITS + 3)
    levels = [cast(clamp(value + 128, 0, 255), U32) for value in samples]
    words = [a | b << 8 | c << 16 | d << 24 for a, b, c, d in (levels[:4], levels[4:])]
    kernel.buffer("plane", U32).store(kernel.column * 2, words)
    return kernel


def quantise_plane(ctx: Context, plane: Sample, steps: Sample) -> None:
    """Overwrite a plane of bytes, stored as `row_start` says, given its 64 quantisation steps."""
    size: Number = plane.size
    values = {name: ctx.empty((size,), I16) for name in ("spectra", "restored")}
    values |= {"plane": plane.view(0, (size // 4,), dtype=U32), "steps": steps}
    ctx.launch(_rows_kernel(), 1, size // BLOCK, **values)
    ctx.launch(_columns_kernel(), BLOCK, size // BLOCK**2, **values)
    ctx.launch(_restore_kernel(), 1, size // BLOCK, **values)
