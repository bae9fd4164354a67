"""Decodes a window of a progressive JPEG, all scans in step, a band of MCU rows at a time.

A refining scan can be read only by one who knows which coefficients are not zero yet. So every
block down to the window's last row has a mask of those, and only the window's have coefficients.
"""

import functools

import numpy as np

from dalliance.augment.decoding.baseline import blocks, huffman, idct, window
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import scans as s
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import (
    Linked,
    count_ones,
    drop_lowest,
    fill,
    hot,
    lowest_bit,
    part,
)
from dalliance.kernels.cpu.pointers import View, shift_down

_DAMAGED = 1 << 40
"""A position past the end of every stream."""
_OUTSIDE = 0
"""The place in `coefficients` that takes what is written for blocks outside the window."""
_LARGEST_DC = 1 << 20


def _bits(stream: View, position: int, count: int) -> int:
    """Read up to 32 bits."""
    return huffman.word_at(stream, position) >> 32 - count


def _next_symbol(work: View, table: int, offset: int, position: int) -> tuple[int, int, int]:
    """Return a symbol's entry and value, and the position after it."""
    word = huffman.word_at(work.stream, position)
    entry = huffman.entry_for(work.tables, table, offset, word)
    length = huffman.length_of(entry)
    return entry, huffman.value_of(entry, word, length), position + length


def _decode_dc(work: View, record: View, scan: View, position: int, number: int) -> int:
    """Decode a unit's DC values. `number` is that of its first block in the band, or negative."""
    first = blocks.component_of(record, scan[s.FIRST_BLOCK])
    for block in range(scan[s.FIRST_BLOCK], scan[s.END_BLOCK]):
        at = blocks.block_start(number + block - scan[s.FIRST_BLOCK]) if number >= 0 else _OUTSIDE
        if scan[s.REFINES]:
            work.coefficients[at] |= _bits(work.stream, position, 1) << scan[s.SHIFT]
            position += 1
            continue
        member = blocks.component_of(record, block) - first
        table = scan[s.TABLE] + member * huffman.TABLE_SIZE
        _, difference, position = _next_symbol(work, table, scan[s.OFFSET], position)
        value = scan[s.DC + member] = scan[s.DC + member] + difference
        work.coefficients[at] = value << scan[s.SHIFT]
        if not -_LARGEST_DC < value < _LARGEST_DC:
            return _DAMAGED
    return position


def _decode_ac(work: View, scan: View, position: int, block: int, at: int) -> tuple[int, int]:
    """Decode a block's first bits. Return the position, and how many empty blocks follow."""
    table, offset, shift, last = scan[s.TABLE], scan[s.OFFSET], scan[s.SHIFT], scan[s.LAST]
    rank, mask, empty, places = scan[s.FIRST], work.masks[block], 0, blocks.coefficient_places()
    while rank <= last:
        entry, value, position = _next_symbol(work, table, offset, position)
        run = huffman.run_of(entry)
        if not value and run < 15:
            empty, position = (1 << run) - 1 + _bits(work.stream, position, run), position + run
            break
        rank += run
        if rank > last or huffman.size_of(entry) + shift > 14:
            return _DAMAGED, 0
        work.coefficients[at + places[rank]] = value << shift
        mask |= (value != 0) << rank
        rank += 1
    work.masks[block] = mask
    return position, empty


def _take_corrections(stream: View, position: int, corrections: int, count: int) -> int:
    """Append the next bits to those that a block has had."""
    if count > 32:
        corrections = corrections << count - 32 | _bits(stream, position, count - 32)
        position, count = position + count - 32, 32
    return corrections << count | _bits(stream, position, count)


def _refine_ac(
    work: View, scan: View, position: int, block: int, at: int, empty: int
) -> tuple[int, int]:
    """Add a bit to a block. Return the position, and how many blocks follow with nothing new."""
    table, offset, step = scan[s.TABLE], scan[s.OFFSET], 1 << scan[s.SHIFT]
    ahead, mask = (2 << scan[s.LAST]) - (1 << scan[s.FIRST]), work.masks[block]
    known, zeros, corrections = ahead & mask, ahead & ~mask, 0
    waiting, values, places = known, work.coefficients, blocks.coefficient_places()
    while not empty and zeros | waiting:
        entry, value, position = _next_symbol(work, table, offset, position)
        run = huffman.run_of(entry)
        if not value and run < 15:
            empty, position = (1 << run) + _bits(work.stream, position, run), position + run
            break
        zeros = drop_lowest(zeros, run)
        if not zeros or huffman.size_of(entry) > 1:
            return _DAMAGED, 0
        rank, passed = lowest_bit(zeros), waiting & (zeros & -zeros) - 1
        corrections = _take_corrections(work.stream, position, corrections, count_ones(passed))
        position, waiting = position + count_ones(passed), waiting - passed
        zeros = zeros & zeros - 1
        values[at + places[rank]] = value * step
        mask |= (value & 1) << rank
    corrections = _take_corrections(work.stream, position, corrections, count_ones(waiting))
    work.masks[block] = mask
    if at != _OUTSIDE and corrections:
        corrections <<= 64 - count_ones(known)
        while known:
            place = at + places[lowest_bit(known)]
            values[place] += (values[place] >> 63 | 1) * step * shift_down(corrections, 63)
            known, corrections = known & known - 1, corrections << 1
    return position + count_ones(waiting), max(empty - 1, 0)


def _run_scan(
    work: View, record: View, scan: View, start: int, top: int, bottom: int, pitch: int
) -> bool:
    """Take a scan from one MCU row to a band's bottom. Return whether its bits were regular."""
    job, across, down, size = work.job, scan[s.ACROSS], scan[s.DOWN], record[r.BLOCKS]
    position, due, empty = scan[s.POSITION], scan[s.UNTIL_RESTART], scan[s.EMPTY_BLOCKS]
    left, right = job[w.FIRST_COLUMN] << across, job[w.END_COLUMN] << across
    limit = scan[s.STREAM] + work.bounds[scan[s.BOUND] + 1]
    for y in range(start << down, min(bottom << down, scan[s.ROWS])):
        row, first = y >> down, scan[s.FIRST_BLOCK] + ((y & down) << across)
        in_picture = row * record[r.MCU_COLUMNS] * size
        in_band = ((row - top) * pitch - job[w.FIRST_COLUMN]) * size + idct.GROUP_BLOCKS
        for x in range(scan[s.COLUMNS]):
            if not due:
                scan[s.BOUND] += 1
                position = scan[s.STREAM] + work.bounds[scan[s.BOUND]]
                limit, due = scan[s.STREAM] + work.bounds[scan[s.BOUND] + 1], scan[s.INTERVAL]
                empty = scan[s.DC] = scan[s.DC + 1] = scan[s.DC + 2] = 0
            due, block = due - 1, (x >> across) * size + first + (x & across)
            inside = row >= top and left <= x < right
            at = blocks.block_start(in_band + block) if inside else _OUTSIDE
            if not scan[s.FIRST]:
                position = _decode_dc(
                    work, record, scan, position, in_band + block if inside else -1
                )
            elif scan[s.REFINES]:
                position, empty = _refine_ac(work, scan, position, in_picture + block, at, empty)
            elif empty:
                empty -= 1
            else:
                position, empty = _decode_ac(work, scan, position, in_picture + block, at)
            if position > limit:
                return False
    scan[s.POSITION], scan[s.UNTIL_RESTART], scan[s.EMPTY_BLOCKS] = position, due, empty
    return True


@hot
def _decode_band(work: View, record: View, count: int, start: int, top: int, bottom: int) -> bool:
    job, each, size = work.job, record[r.SEGMENT_MCUS], 64 * r.SEGMENT_BLOCKS
    left, right = job[w.FIRST_COLUMN], job[w.END_COLUMN]
    per_row = record[r.MCU_COLUMNS] * record[r.BLOCKS]
    segments = -((left - right) // each)
    for block in range(start * per_row, bottom * per_row):
        work.masks[block] = 0
    for at in range(0, idct.GROUP_SIZE + (bottom - top) * segments * size, 128):
        fill(work.coefficients, at, 128, 0)
    for at in range(0, count * w.SCAN_FIELDS, w.SCAN_FIELDS):
        scan = part(work.scans, at, w.SCAN_FIELDS)
        is_needed = job[w.BLUE] or not scan[s.FIRST_BLOCK]
        if is_needed and not _run_scan(work, record, scan, start, top, bottom, segments * each):
            return False
    at = idct.GROUP_SIZE
    for row in range(bottom - top):
        for column in range(left, right, each):
            values, mcus = part(work.coefficients, at, size), min(each, right - column)
            if not blocks.transform(work, record, values, row, column, mcus, bottom - top):
                return False
            at += size
    return True


def _decode_progressive(row: View) -> None:
    given, work, is_planned = window.begin(row, np.uint8)
    if not is_planned:
        return
    data, record, job = given.file, given.record, work.job
    count, start = s.list_scans(data, data.count, record, work), 0
    if not (count and blocks.spread_quantizers(data, record, work.quantizers)):
        return
    for top in range(job[w.FIRST_ROW], job[w.END_ROW], job[w.BAND_ROWS]):
        bottom = min(top + job[w.BAND_ROWS], job[w.END_ROW])
        if not _decode_band(work, record, count, start, top, bottom):
            return
        window.write_band(work, record, top, bottom, given.target)
        start = bottom
    record[r.DECODED] = 1


@functools.cache
def decoder(variant: window.Variant) -> Linked:
    return Linked(_decode_progressive, variant)
