"""The traced kernels that decode a parcel: by segment, then by block, then by pixel.

They are built from the tables and formulas of the CPU's routines. A kernel cannot hand a file back
to Pillow, so where a damaged block overflows it does what libjpeg-turbo does on x86.
"""

import functools
from collections.abc import Sequence

from dalliance.augment.decoding.baseline import color, huffman, idct
from dalliance.augment.decoding.baseline import parcel as p
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.kernels.expr import (
    I16,
    I32,
    U8,
    U32,
    U64,
    Expr,
    cast,
    clamp,
    const,
    loop,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel

_Z5, _Z3, _Z4 = 9633, -16069, -3196  # libjpeg's weights for the sums of two odd inputs


class _Parcel:
    def __init__(self, kernel: Kernel):
        self.words = kernel.buffer("parcel", I32)
        self.offset = cast(self.words[p.OFFSET], U32)

    def record(self, field: int) -> Expr:
        return self.words[p.RECORD + field]

    def job(self, field: Expr | int) -> Expr:
        return self.words[p.JOB + field]

    def segment(self, number: Expr) -> list[Expr]:
        return self.words.load(
            self.words[p.FIRST_SEGMENT] + number * p.SEGMENT_FIELDS, p.SEGMENT_FIELDS
        )

    def component(self, block: Expr | int) -> Expr:
        luma = self.record(r.ACROSS) * self.record(r.DOWN)
        return maximum(block % self.record(r.BLOCKS) - luma + 1, 0)

    def symbol(self, position: Expr, component: Expr, is_ac: bool) -> tuple[Expr, Expr, Expr]:
        """Give the run and the value of the symbol at a position, and the position after it."""
        high, low = (
            cast(_swapped(cast(each, U32)), U64) for each in self.words.load(position >> 5, 2)
        )
        word = cast((high << 32 | low) << (position & 31) >> 32, U32)
        place = huffman.table_index(word, self.offset, huffman.SYMBOL_BITS) - self.offset
        start = p.TABLES + (2 * minimum(component, 1) + is_ac) * self.words[p.TABLE_SIZE]
        entry = cast(self.words[start + cast(place, I32)], U32)
        length = huffman.length_of(entry)
        run, value = huffman.run_of(entry), huffman.value_of(entry, word, length)
        return cast(run, I32), cast(value, I32), position + cast(length, I32)


def _swapped(word: Expr) -> Expr:
    return word << 24 | (word & 0xFF00) << 8 | word >> 8 & 0xFF00 | word >> 24


def _short(value: Expr) -> Expr:
    return cast(cast(value, I16), I32)


def _pass_ac(
    parcel: _Parcel, position: Expr, component: Expr, is_used: Expr, packs: int
) -> list[Expr]:
    """Give the position after a block's AC symbols, and `packs` uint64 of its coefficients."""

    def step(_: Expr, state: list[Expr]) -> list[Expr]:
        rank, position, *packed = state
        run, value, position = parcel.symbol(position, component, True)
        rank = minimum(rank + run, 63)
        bits = cast(value & 0xFFFF, U64) << 16 * (rank & 3)
        return [
            rank + 1,
            position,
            *(where(rank >> 2 == k, old | bits, old) for k, old in enumerate(packed)),
        ]

    initial = [where(is_used, const(1, I32), 64), position, *[const(0, U64)] * packs]
    return loop(63, initial, step, until=lambda state: state[0] > 63)[1:]


@functools.cache
def find_blocks() -> Kernel:
    """A column for each segment. It gives each block's DC value, and the position after that."""
    kernel = Kernel("jpeg_blocks", vectorize=False)
    parcel = _Parcel(kernel)
    found: list[Expr] = []
    position, _, _, count, *values = parcel.segment(kernel.column)
    for block in range(r.SEGMENT_BLOCKS):
        component, is_used = parcel.component(block), block < count * parcel.record(r.BLOCKS)
        _, difference, after = parcel.symbol(position, component, False)
        values = [where(component == k, old + difference, old) for k, old in enumerate(values)]
        position = where(is_used, after, position)
        found += position, where(component == 0, values[0], where(component == 1, *values[1:]))
        if block + 1 < r.SEGMENT_BLOCKS:
            (position,) = _pass_ac(parcel, position, component, is_used, 0)
    kernel.buffer("blocks", I32).store(kernel.column * len(found), found)
    return kernel


def _transform_line(x: Sequence[Expr], shift: int) -> list[Expr]:
    """Apply the matrix. The four sums that libjpeg-turbo makes in int16 wrap as they do there."""
    total, gap, z3, z4 = (
        _short(each) - each for each in (x[0] + x[4], x[0] - x[4], x[7] + x[3], x[5] + x[1])
    )
    wraps = (z3 + z4) * _Z5 + z4 * _Z4, (z3 + z4) * _Z5 + z3 * _Z3
    halves = []
    for at, weights in enumerate(idct.WEIGHTS[8]):
        even = sum(
            (x[k] * weights[k] for k in range(0, 8, 2)), (gap if 0 < at < 3 else total) * weights[0]
        )
        odd = sum((x[k] * weights[k] for k in range(1, 8, 2)), wraps[at & 1])
        halves.append((even + (1 << shift - 1), odd))
    sums = [even + odd for even, odd in halves] + [even - odd for even, odd in reversed(halves)]
    return [clamp(each >> shift, -0x8000, 0x7FFF) for each in sums]


@functools.cache
def decode_blocks() -> Kernel:
    """A column for each block of each segment. It writes the block's samples to the planes."""
    kernel = Kernel("jpeg_samples", vectorize=False)
    parcel, block = _Parcel(kernel), kernel.column % r.SEGMENT_BLOCKS
    _, row, column, count, *_ = parcel.segment(kernel.column // r.SEGMENT_BLOCKS)
    mcu, component = block // parcel.record(r.BLOCKS), parcel.component(block)
    row += (column + mcu) // parcel.record(r.MCU_COLUMNS)
    column = (column + mcu) % parcel.record(r.MCU_COLUMNS) - parcel.job(w.FIRST_COLUMN)
    is_used = (
        (mcu < count) & (row >= 0) & (column >= 0) & ((component == 0) | (parcel.job(w.BLUE) > 0))
    )
    is_used &= column < parcel.job(w.END_COLUMN) - parcel.job(w.FIRST_COLUMN)

    position, dc = kernel.buffer("blocks", I32).load(2 * kernel.column, 2)
    _, *packed = _pass_ac(parcel, position, component, is_used, 16)
    ranked = [dc] + [
        cast(packed[rank >> 2] >> 16 * (rank & 3) & 0xFFFF, I32) for rank in range(1, 64)
    ]
    factors = parcel.words.load(p.QUANTIZERS + 64 * component, 64)
    inputs = {
        at: _short(value * factor)
        for at, value, factor in zip(idct.ZIGZAG, ranked, factors, strict=True)
    }
    lower = (value for (y, _), value in zip(idct.ZIGZAG, ranked, strict=True) if y)
    # Where only the first row is set, libjpeg-turbo takes a shortcut that wraps.
    is_flat = functools.reduce(Expr.__or__, lower) == 0
    columns = [
        _transform_line([inputs[y, x] for y in range(8)], idct.SHIFTS[8][0]) for x in range(8)
    ]

    pitch, within = parcel.job(w.PITCH), block % parcel.record(r.BLOCKS)
    luma = 8 * (row * parcel.record(r.DOWN) * pitch + column * parcel.record(r.ACROSS))
    luma += parcel.job(w.BLOCK_PLACES + minimum(within, 3))
    chroma = 8 * (row * pitch + column) + pitch + parcel.job(w.BLUE + maximum(component - 1, 0))
    corner = where(is_used, where(component == 0, luma, chroma), 0)
    planes = kernel.buffer("planes", U8)
    for y in range(8):
        line = [where(is_flat, _short(inputs[0, x] << 2), columns[x][y]) for x in range(8)]
        planes.store(
            corner + y * pitch, [each + 128 for each in _transform_line(line, idct.SHIFTS[8][1])]
        )
    return kernel


@functools.cache
def write_pixels(colors: str, channels: int) -> Kernel:
    """A cell for each pixel of the stored window. It upsamples, converts and turns."""
    kernel = Kernel("jpeg_pixels", vectorize=False)
    parcel, planes = _Parcel(kernel), kernel.buffer("planes", U8)
    y, x = parcel.job(w.TOP) + kernel.row, parcel.job(w.LEFT) + kernel.column
    pitch = parcel.job(w.PITCH)
    below, beside = parcel.record(r.DOWN) - 1, parcel.record(r.ACROSS) - 1
    top, left = 8 * parcel.job(w.FIRST_ROW), 8 * parcel.job(w.FIRST_COLUMN)

    def sample(plane: Expr | int, row: Expr, column: Expr) -> Expr:
        return cast(planes[plane + (row + 1) * pitch + column], I32)

    def upsampled(field: int) -> Expr:
        height = parcel.record(r.STORED_HEIGHT) + below >> below
        width = parcel.record(r.STORED_WIDTH) + beside >> beside
        reach = (width > 2) | (beside == 0)
        rows, columns = (
            [
                (at >> spread) - first,
                clamp((at >> spread) + (2 * (at & 1) - 1) * spread * reach, 0, size - 1) - first,
            ]
            for at, spread, size, first in ((y, below, height, top), (x, beside, width, left))
        )
        plane = where(parcel.job(w.BLUE) > 0, parcel.job(field), 0)
        near, far = (3 * sample(plane, rows[0], at) + sample(plane, rows[1], at) for at in columns)
        bias = where(beside == 0, 4 + 4 * (y & 1), where(x & 1, 8 - below, 4 + 4 * below))
        return where(plane > 0, (3 * near + far + bias >> 4) - 128, 0)

    pixel = [luma := sample(w.PLANE_GAP, y - (top << below), x - (left << beside))]
    if channels == 3:
        blue, red = upsampled(w.BLUE), upsampled(w.RED)
        green = blue * color.GREEN_WEIGHTS[0] + red * color.GREEN_WEIGHTS[1] + 0x8000 >> 16
        pixel = [
            clamp(luma + red + (red * color.RED_WEIGHT + 0x4000 >> 15), 0, 255),
            clamp(luma - red + green, 0, 255),
            clamp(luma + 2 * blue + (blue * color.BLUE_WEIGHT + 0x4000 >> 15), 0, 255),
        ]
        pixel = (
            color.studio_range([cast(each, U32) for each in pixel]) if colors == "YCbCr" else pixel
        )
    at = (
        parcel.job(w.CORNER)
        + kernel.row * parcel.job(w.STEP_DOWN)
        + kernel.column * parcel.job(w.STEP_ACROSS)
    )
    kernel.buffer("target", U8).store(at, pixel[::-1] if colors == "BGR" else pixel)
    return kernel
