"""The inverse DCT, with the results of libjpeg's accurate integer method and its reduced forms.

That method is a matrix of integers, applied down the columns and then along the rows, with one
rounding after each pass. Here each 16 bytes of a vector belong to one block. The decoder puts
every coefficient straight where the first pass multiplies it, so the zigzag costs nothing.

libjpeg's own versions overflow in different ways on coefficients that no picture gives. Such blocks
are noticed, and their file goes to Pillow.
"""

import functools
from collections.abc import Sequence

from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.linking import RoutineCode, routine
from dalliance.augment.decoding.baseline.vectors import Code, Vector
from dalliance.augment.resampling.simd import LANE, Int, Span
from dalliance.kernels.expr import I16, I32, U8, U16, U32, U64

WEIGHTS = {
    8: [
        [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
        [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
        [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
        [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
    ],
    4: [
        [16384, 20995, 15137, 7373, 0, -4926, -6270, -4176],
        [16384, 8697, -15137, -17799, 0, 11893, 6270, -1730],
    ],
    2: [[32768, 29692, 0, -10426, 0, 6967, 0, -5906]],
    1: [[1, 0, 0, 0, 0, 0, 0, 0]],
}
"""By the number of samples, the matrix's first half. The other mirrors it, odd columns negated."""
SHIFTS = {8: (11, 18), 4: (12, 19), 2: (13, 20), 1: (0, 3)}

ZIGZAG = sorted(
    ((y, x) for y in range(8) for x in range(8)),
    key=lambda at: (sum(at), at[0] if sum(at) & 1 else at[1]),
)
"""The row and column of each coefficient, in the order of the file."""

_ORDER = [0, 4, 2, 6, 1, 3, 5, 7]  # neighbours here are multiplied and added as a pair
GROUP_BLOCKS, GROUP_SIZE = 4, 256
PLACES = [
    64 * (row // 2) + 32 * (column // 4) + 2 * (column % 4) + row % 2
    for row, column in ((_ORDER.index(y), _ORDER.index(x)) for y, x in ZIGZAG)
]
"""Where each coefficient lies, from its block's start. A group's blocks start 8 places apart."""
LIMITS = 64 * r.SEGMENT_BLOCKS
"""In `quantizers`, a segment's factors are followed by the coefficients that int16 allows them."""


def _pass(code: Code, pairs: Sequence[Vector], size: int, shift: int, bias: int) -> list[Vector]:
    """Transform four lines of each block, from pairs of int16 to int32."""
    known: dict[tuple[int, int, int], Vector] = {}

    def add(total: Vector, pair: int, weights: Sequence[int]) -> Vector:
        first, second = (weights[at] for at in _ORDER[2 * pair : 2 * pair + 2])
        if (pair, -first, -second) in known:
            return total - known[pair, -first, -second]
        if first >> 15 == 1:
            return total + code.multiply_pairs(pairs[pair], first // 2, second // 2) * 2
        if (pair, first, second) not in known:
            known[pair, first, second] = code.multiply_pairs(pairs[pair], first, second)
        return total + known[pair, first, second]

    zero = code.repeat_number(0, I32)
    start = zero.like((1 << shift >> 1) + (bias << shift))
    sums = [(add(add(start, 0, w), 1, w), add(add(zero, 2, w), 3, w)) for w in WEIGHTS[size]]
    first = [even + odd >> shift for even, odd in sums]
    return (first + [even - odd >> shift for even, odd in reversed(sums)])[:size]


def _transform(code: Code, inputs: Sequence[Vector], size: int) -> tuple[list[Vector], Vector]:
    """Give vectors that hold two rows of each block, and one that is 0 but for an overflow."""
    halves = [
        _pass(code, inputs[half::2], size, SHIFTS[size][0], 0) * (8 // size) for half in (0, 1)
    ]
    excess = code.repeat_number(0, I16)
    rows: list[Vector] = []
    for top in range(0, size, 4):
        pairs: list[Vector] = []
        for half in halves:
            upper, lower = (half[y].packed(half[y + 1], I16).view(I32) for y in (top, top + 2))
            pairs += (upper.in_lanes(lower, range(k, 8, 2)).view(I16) for k in range(2))
        if size < 8:  # the whole matrix keeps lengths, so there the samples' range bounds these too
            for vector in (*inputs, *pairs):
                excess |= vector + 0x2000 & -0x4000
        columns = _pass(code, pairs, size, SHIFTS[size][1], 512) * (8 // size)
        words = [columns[x].packed(columns[x + 1], I16) for x in range(0, 8, 2)]
        excess |= (words[0] | words[1] | words[2] | words[3]) & -1024
        transposed = [4 * x + y for y in range(4) for x in range(4)]
        left, right = (
            (words[k] - 384).packed(words[k + 1] - 384, U8).in_lanes(None, transposed).view(I32)
            for k in (0, 2)
        )
        rows += (left.in_lanes(right, [k, k + 4, k + 1, k + 5]) for k in (0, 2))
    return rows, excess


@routine
def transform_segment(
    code: RoutineCode,
    coefficients: Span,
    quantizers: Span,
    targets: Span,
    planes: Span,
    pitch: Int,
    size: Int,
) -> Int:
    """Write each block's samples to its target, unless that is 0. Give 0 unless one overflows."""
    at_once = code.width // LANE
    excess = code.variable(code.repeat_number(0, I16))
    for each in code.cases(size, code.variant.block_sizes):
        if isinstance(each, Int):
            continue
        with code.each(r.SEGMENT_BLOCKS, at_once) as block:
            places = [targets.item(block + k) for k in range(at_once)]
            skipped = code.fresh("skipped")
            code.continue_if(code.whole(0) < functools.reduce(Int.__add__, places), skipped)
            start = (block & -GROUP_BLOCKS) * 128 + (block & GROUP_BLOCKS - 1) * LANE
            inputs = []
            for offset in range(0, 2 * GROUP_SIZE, GROUP_BLOCKS * LANE):
                values = code.load(coefficients + start + offset, I16)
                limit = code.load(quantizers + start + (offset + 2 * LIMITS), I16)
                factor = code.load(quantizers + start + offset, I16)
                inputs.append(values.minimum(limit).maximum(0 - limit) * factor)
            rows, flags = _transform(code, inputs, each)
            excess.set(excess.get() | flags)
            dtype = {8: U64, 4: U32, 2: U16, 1: U8}[each]
            for k, place in enumerate(places):
                for y in range(each):
                    samples = rows[y // 2].view(dtype).shuffle(None, [(2 * k + y % 2) * 8 // each])
                    samples.store(planes + place + pitch * y)
            code.place(skipped)
    return (excess.get().view(U32) > 0).bits()
