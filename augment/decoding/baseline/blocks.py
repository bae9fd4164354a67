"""Takes a segment's coefficients to samples in the planes.

The planes hold a band of the window's MCU rows, with the components side by side. Their first row
is the last of the band before.
"""

import numpy as np

from dalliance.augment.decoding.baseline import idct
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import constant_view, fill, hot, move, part
from dalliance.kernels.cpu.pointers import View

coefficient_places = constant_view(np.array(idct.PLACES, np.uint8))


def block_start(block: int) -> int:
    """Return where a block's coefficients begin in its segment."""
    return (block & -idct.GROUP_BLOCKS) * 64 + (block & idct.GROUP_BLOCKS - 1) * 8


def component_of(record: View, block: int) -> int:
    component: int = max(block - record[r.ACROSS] * record[r.DOWN] + 1, 0)
    return component


def quantizer(data: View, record: View, component: int, rank: int) -> int:
    at = record[r.QUANTIZERS + data[record[r.FRAME] + 12 + 3 * component]]
    factor: int = (
        data[at + 1 + 2 * rank] << 8 | data[at + 2 + 2 * rank]
        if data[at] >> 4
        else data[at + 1 + rank]
    )
    return factor


@hot
def spread_quantizers(data: View, record: View, quantizers: View) -> bool:
    """Lay out the factors as a segment's coefficients are. Return whether they fit in int16."""
    places, blocks = coefficient_places(), record[r.BLOCKS]
    for block in range(blocks):
        start = block_start(block)
        for rank in range(64):
            factor = quantizer(data, record, component_of(record, block), rank)
            if factor > 0x7FFF:
                return False
            quantizers[start + places[rank]] = factor
            quantizers[idct.LIMITS + start + places[rank]] = 0x7FFF // max(factor, 1)
    for block in range(blocks, r.SEGMENT_BLOCKS):
        start, before = block_start(block), block_start(block - blocks)
        for offset in range(0, idct.GROUP_SIZE, 32):
            move(quantizers, start + offset, quantizers, before + offset, 8)
            move(
                quantizers,
                idct.LIMITS + start + offset,
                quantizers,
                idct.LIMITS + before + offset,
                8,
            )
    return True


def transform(
    work: View, record: View, coefficients: View, row: int, column: int, count: int, rows: int
) -> bool:
    """Transform the MCUs that lie in the band, of `count` from a row of the band and a column on.

    Return whether their samples are certain to be libjpeg's.
    """
    job, targets, blocks = work.job, work.targets, record[r.BLOCKS]
    first, end, pitch = job[w.FIRST_COLUMN], job[w.END_COLUMN], job[w.PITCH]
    luma_size, chroma_size = record[r.LUMA_SIZE], record[r.CHROMA_SIZE]
    luma_blocks, is_mixed = record[r.ACROSS] * record[r.DOWN], luma_size != chroma_size
    fill(targets, 0, w.TARGETS, 0)
    for at in range(0, count * blocks, blocks):
        if 0 <= row < rows and first <= column < end:
            corner = luma_size * (
                row * record[r.DOWN] * pitch + (column - first) * record[r.ACROSS]
            )
            for block in range(luma_blocks):
                targets[at + block] = corner + job[w.BLOCK_PLACES + block]
            if job[w.BLUE]:
                corner = chroma_size * (row * pitch + column - first) + pitch
                chroma = at + luma_blocks + is_mixed * r.SEGMENT_BLOCKS
                targets[chroma], targets[chroma + 1] = corner + job[w.BLUE], corner + job[w.RED]
        column += 1
        if column == record[r.MCU_COLUMNS]:
            row, column = row + 1, 0
    for half in range(1 + is_mixed):
        chosen, size = part(targets, half * r.SEGMENT_BLOCKS, r.SEGMENT_BLOCKS), luma_size << half
        if idct.transform_segment(coefficients, work.quantizers, chosen, work.planes, pitch, size):
            return False
    return True
