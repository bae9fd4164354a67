"""Cuts a window's coded blocks out of a baseline JPEG, as a smaller JPEG with the same pixels.

libjpeg must decode every block before the ones that are wanted, which takes most of its time.
Here they are only passed over, and the window's bits are copied. Each block codes its DC value as
a difference from the block before it, so the first blocks after a gap get new differences.

At anything irregular the record stays as it is, and libjpeg takes the whole file.
"""

import numpy as np

from dalliance.augment.decoding import header as s
from dalliance.augment.decoding import huffman
from dalliance.kernels.cpu.pointers import (
    View,
    load_word,
    memccpy,
    memmove,
    shift_down,
    span,
    store_word,
    view,
)
from dalliance.kernels.cpu.translate import Translated

_MOST_WORTHWHILE = 80
"""The percentage of a picture's blocks above which cutting costs more than it saves."""
_MAX_BLOCKS = 10  # in an MCU
_CATEGORIES = 12  # of a DC difference: its number of bits
_MARGIN = 8192
"""Bytes for the new headers, and after the end: libjpeg is faster while many are left.

At least 512 must follow a stream's end, for a block and the reading ahead.
"""

# After the blocks' places in `mcu`: each component's DC value in the old and the new stream.
_OLD, _NEW, _MCU_SIZE = 4 * _MAX_BLOCKS, 4 * _MAX_BLOCKS + 3, 4 * _MAX_BLOCKS + 6
_TABLES_SIZE = 8 * huffman.TABLE_SIZE
_FIXED = 8 * _MCU_SIZE + 2 * _TABLES_SIZE


def workspace_size(file_size: int) -> int:
    """Return the bytes that `cut` needs for files up to a size."""
    return _FIXED + 3 * (file_size + 2 * _MARGIN)


def _lay_out(data: View, record: View, tables: View, mcu: View) -> tuple[int, int, int]:
    """Fill the tables and `mcu`. Return an MCU's blocks, height and width; or no blocks."""
    frame, scan, components = record[s.FRAME], record[s.SCAN], record[s.COMPONENTS]
    header = data[scan + 2] << 8 | data[scan + 3]
    if data[frame + 1] == s.SOF2 or header != 6 + 2 * components or data[scan + 4] != components:
        return 0, 0, 0
    blocks = tallest = widest = built = 0
    for component in range(components):
        sampling = data[frame + 11 + 3 * component] if components > 1 else 0x11
        count, choice = (sampling >> 4) * (sampling & 15), data[scan + 6 + 2 * component]
        in_order = data[frame + 10 + 3 * component] == data[scan + 5 + 2 * component]
        if not in_order or choice & 0xCC or not 0 < count <= _MAX_BLOCKS - blocks:
            return 0, 0, 0
        dc, ac = choice >> 4, 4 + (choice & 3)
        for is_ac in range(2):
            table = ac if is_ac else dc
            at, base = record[s.TABLES + table], table * huffman.TABLE_SIZE
            if not built >> table & 1 and not (at and huffman.build_table(data, at, tables, base)):
                return 0, 0, 0
            built |= 1 << table
        for block in range(4 * blocks, 4 * (blocks + count), 4):
            mcu[block], mcu[block + 1] = dc * huffman.TABLE_SIZE, ac * huffman.TABLE_SIZE
            mcu[block + 2], mcu[block + 3] = _OLD + component, block + 4
        mcu[_NEW + component] = 0
        blocks += count
        tallest, widest = max(tallest, sampling & 15), max(widest, sampling >> 4)
    mcu[4 * blocks - 1] = 0
    return blocks, 8 * tallest, 8 * widest


def _unstuff(data: View, at: int, size: int, stream: View) -> tuple[int, int]:
    """Copy coded bytes, with FF for FF 00. Return their number, and the next marker's offset."""
    length = 0
    while at < size - 1:
        left = size - 1 - at
        start = span(stream, length, left)
        end = memccpy(start, span(data, at, left), 0xFF, left)
        if not end:
            break
        length += end - start
        at += end - start + 1
        if data[at - 1]:
            return length - 1, at - 2
    return 0, -1


def _append(bits: View, position: int, value: int) -> None:
    """Write a value's top bits, at least 57 of them, from a bit position on."""
    used = position & 7
    kept = (bits[position >> 3] & 0xFF00 >> used) << 56
    store_word(bits, position >> 3, kept | shift_down(value, used))


def _append_range(bits: View, position: int, stream: View, begin: int, end: int) -> int:
    """Copy the stream's bits from `begin` to `end`, and return the next position."""
    _append(bits, position, load_word(stream, begin >> 3) << (begin & 7))
    at, source = (position >> 3) + 7, begin + 56 - (position & 7)
    while source < end:
        store_word(bits, at, load_word(stream, source >> 3) << (source & 7))
        at, source = at + 7, source + 56
    return position + end - begin


def _append_dc(bits: View, position: int, tables: View, mcu: View, block: int) -> int:
    """Code a block's DC value for the new stream. Return the next position, or -1 if it cannot."""
    old = mcu[block + 2]
    difference = mcu[old] - mcu[old + _NEW - _OLD]
    mcu[old + _NEW - _OLD] = mcu[old]
    category = 0
    while (difference if difference > 0 else -difference) >> category:
        category += 1
    code = tables[mcu[block] + huffman.LIMITS + 16]  # the first of those that `_write_file` adds
    if category >= _CATEGORIES or code + _CATEGORIES > 0xFFFF:
        return -1
    digits = difference - (difference < 0) & (1 << category) - 1
    _append(bits, position, code + category << 48 | digits << 48 - category)
    return position + 16 + category


def _write_file(data: View, record: View, bits: View, count: int, file: View, room: int) -> bool:
    """Write the headers and `count` coded bytes. Return whether there was room."""
    scan = record[s.SCAN]
    memmove(span(file, 0, scan), span(data, 0, scan), scan)
    store_word(file, scan, (0xFF00 | s.DRI) << 48 | 4 << 32)  # no restarts
    at, written = scan + 6, 0
    for component in range(record[s.COMPONENTS]):
        table = data[scan + 6 + 2 * component] >> 4
        if written >> table & 1:
            continue
        written |= 1 << table
        # Every category gets a further code of 16 bits, which leaves the old codes as they are.
        old, size = record[s.TABLES + table], 17
        for length in range(1, 17):
            size += data[old + length]
        store_word(file, at, (0xFF00 | s.DHT) << 48 | 2 + size + _CATEGORIES << 32)
        memmove(span(file, at + 4, size), span(data, old, size), size)
        if size > 17 + 255 - _CATEGORIES:
            return False
        file[at + 4 + 16] += _CATEGORIES
        for category in range(_CATEGORIES):
            file[at + 4 + size + category] = category
        at += 4 + size + _CATEGORIES
    size = 8 + 2 * record[s.COMPONENTS]
    memmove(span(file, at, size), span(data, scan, size), size)
    at, done = at + size, 0
    while done < count:
        left = count - done
        if at + left + 9 > room:
            return False
        start = span(file, at, left)
        end = memccpy(start, span(bits, done, left), 0xFF, left)
        size = end - start if end else left
        file[at + size] = 0
        done, at = done + size, at + size + (end != 0)
    store_word(file, at, (0xFF00 | s.EOI) << 48)
    return True


def _covering(start: int, extent: int, whole: int, unit: int, factor: int) -> tuple[int, int]:
    """Return the first MCU on an axis that some reduced pixels need, and the one after the last."""
    # Subsampled colour is interpolated between neighbours, unless the picture is very narrow.
    margin = factor if unit > 8 else 0
    least = 5 * margin
    first = max(min(start * factor - margin, whole - least), 0) // unit
    end = max((start + extent) * factor + margin, first * unit + least)
    return first, -(-min(end, whole) // unit)


@Translated
def cut(row: View) -> None:
    """Point a record at a smaller file, in the workspace, that holds its window."""
    record, work = view(row[0], s.FIELDS, np.int64), row[1]
    size, factor = record[s.SIZE], record[s.FACTOR]
    height, width = record[s.HEIGHT], record[s.WIDTH]
    area = record[s.ROWS] * record[s.COLUMNS] * factor * factor
    if 100 * area > _MOST_WORTHWHILE * height * width:
        return
    room = size + _MARGIN
    part = room + _MARGIN
    data, mcu = view(record[s.DATA], size, np.uint8), view(work, _MCU_SIZE, np.int64)
    tables = view(work + 8 * _MCU_SIZE, _TABLES_SIZE, np.uint16)
    stream, bits = view(work + _FIXED, part, np.uint8), view(work + _FIXED + part, part, np.uint8)
    file = view(work + _FIXED + 2 * part, part, np.uint8)
    blocks, tall, wide = _lay_out(data, record, tables, mcu)
    if not blocks:
        return
    top, bottom = _covering(record[s.TOP], record[s.ROWS], height, tall, factor)
    left, right = _covering(record[s.LEFT], record[s.COLUMNS], width, wide, factor)
    per_row = -(-width // wide)
    total = per_row * -(-height // tall)
    interval = record[s.INTERVAL] if record[s.INTERVAL] else total

    at, written = record[s.SCAN] + 8 + 2 * record[s.COMPONENTS], 0
    for first in range(0, total, interval):
        last = min(first + interval, total)
        length, at = _unstuff(data, at, size, stream)
        if at < 0 or data[at + 1] != (s.RST0 + (first // interval & 7) if last < total else s.EOI):
            return
        at += 2
        mcu[_OLD] = mcu[_OLD + 1] = mcu[_OLD + 2] = 0
        position, passed = 0, first
        for line in range(max(first // per_row, top), min((last - 1) // per_row + 1, bottom)):
            start, stop = max(line * per_row + left, first), min(line * per_row + right, last)
            if start >= stop:
                continue
            gap = start - passed
            # The gap; then one by one the first MCU's blocks; then the rest.
            for step in range(-1, blocks + 1):
                is_single = 0 <= step < blocks
                block = 4 * step if is_single else 0
                count = 1 if is_single else blocks * (gap if step < 0 else stop - start - 1)
                begin = position
                position = huffman.skip_blocks(stream, begin, 8 * length, tables, mcu, block, count)
                if position < 0 or written + position - begin > 8 * room:
                    return
                if step < 0:
                    continue
                if is_single:
                    word = load_word(stream, begin >> 3) << (begin & 7)
                    entry = huffman.next_symbol(tables, mcu[block], word)
                    begin += (entry & 0xFF) + (entry >> 8)
                    written = _append_dc(bits, written, tables, mcu, block)
                    if written < 0:
                        return
                written = _append_range(bits, written, stream, begin, position)
            mcu[_NEW], mcu[_NEW + 1], mcu[_NEW + 2] = mcu[_OLD], mcu[_OLD + 1], mcu[_OLD + 2]
            passed = stop

    _append(bits, written, -1)  # the last byte is filled with ones
    if not _write_file(data, record, bits, written + 7 >> 3, file, room):
        return
    height, width = min(bottom * tall, height) - top * tall, min(right * wide, width) - left * wide
    frame = record[s.FRAME]
    file[frame + 5], file[frame + 6] = height >> 8, height & 0xFF
    file[frame + 7], file[frame + 8] = width >> 8, width & 0xFF
    record[s.DATA], record[s.SIZE], record[s.IS_CUT] = span(file, 0, part), part, 1
    record[s.HEIGHT], record[s.WIDTH] = height, width
    record[s.TOP] -= top * tall // factor
    record[s.LEFT] -= left * wide // factor
