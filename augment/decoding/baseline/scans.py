"""Lists and checks a progressive JPEG's scans (ITU-T T.81, annex G), with their bits and tables."""

from dalliance.augment.decoding.baseline import header, huffman, stream
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import fill, part
from dalliance.kernels.cpu.pointers import View

FIRST, LAST, SHIFT, REFINES = range(4)
"""A scan's coefficients, the bits that it leaves out, and whether it adds a bit to earlier ones."""
FIRST_BLOCK, END_BLOCK, COLUMNS, ROWS, ACROSS, DOWN = range(4, 10)
"""It goes through units, which are an MCU's range of blocks. If it holds luma alone they are single
blocks, and the last two fields are 1 for each axis along which an MCU has two."""
STREAM, BOUND, INTERVAL, TABLE, OFFSET = range(10, 15)
"""Where its bits begin, the place of its interval in `bounds`, and its first component's table."""
POSITION, UNTIL_RESTART, EMPTY_BLOCKS, DC = range(15, 19)
"""Its state between bands. There are three DC values."""
assert DC + 3 == w.SCAN_FIELDS

_UNSEEN = 0xFF


def _read_components(data: View, at: int, record: View, scan: View) -> int:
    """Fill in the units. Return the first component, or -1 unless all follow the frame's order."""
    frame, count, first = record[r.FRAME], data[at + 4], 0
    while first < record[r.COMPONENTS] and data[frame + 10 + 3 * first] != data[at + 5]:
        first += 1
    if first + count > record[r.COMPONENTS]:
        return -1
    for each in range(count):
        if data[frame + 10 + 3 * (first + each)] != data[at + 5 + 2 * each]:
            return -1
    luma = record[r.ACROSS] * record[r.DOWN]
    scan[FIRST_BLOCK], scan[END_BLOCK] = first and luma + first - 1, luma + first + count - 1
    scan[ROWS], scan[COLUMNS] = record[r.MCU_ROWS], record[r.MCU_COLUMNS]
    scan[ACROSS], scan[DOWN] = 0, 0
    if first == 0 and count == 1:
        scan[END_BLOCK], scan[ACROSS], scan[DOWN] = 1, record[r.ACROSS] - 1, record[r.DOWN] - 1
        scan[ROWS] = header.short(data, frame + 5) + 7 >> 3
        scan[COLUMNS] = header.short(data, frame + 7) + 7 >> 3
    return first


def _read_progression(
    data: View, at: int, first: int, count: int, scan: View, missing: View
) -> bool:
    """Return whether a scan follows from those before. `missing` counts the bits to come."""
    low, high, before, shift = data[at], data[at + 1], data[at + 2] >> 4, data[at + 2] & 15
    scan[FIRST], scan[LAST], scan[SHIFT], scan[REFINES] = low, high, shift, before > 0
    if not (low <= high < 64 and count == 1 if low else high == 0):
        return False
    if shift > 13 or (before and shift != before - 1):
        return False
    for start in range(64 * first, 64 * (first + count), 64):
        for place in range(start + low, start + high + 1):
            if missing[place] != (before or _UNSEEN):
                return False
            missing[place] = shift
    return True


def _build_tables(data: View, at: int, codes: View, scan: View, tables: View) -> bool:
    threshold = 0x10000
    for builds in range(2):
        scan[OFFSET] = huffman.offset_for(threshold, huffman.SYMBOL_BITS)
        for each in range(data[at + 4]):
            choice = data[at + 6 + 2 * each]
            number = choice & 15 if scan[FIRST] else choice >> 4
            place = codes[number + 4 * (scan[FIRST] > 0)] if number < 4 else 0
            threshold = min(threshold, place and huffman.find_threshold(data, place))
            start = scan[TABLE] + each * huffman.TABLE_SIZE
            if not threshold or (
                builds and not huffman.build(data, place, tables, start, scan[OFFSET], True)
            ):
                return False
    return True


def list_scans(data: View, size: int, record: View, work: View) -> int:
    """Return the number of scans, or 0 unless they are regular and give the whole picture."""
    missing, codes = work.missing, work.codes
    for place in range(0, 3 * 64, 64):
        fill(missing, place, 64, _UNSEEN)
    for table in range(8):
        codes[table] = record[r.CODES + table]
    at, interval, count, tables, length, bound = record[r.SCAN], record[r.RESTART], 0, 0, 0, 0
    while at + 4 <= size and data[at] == 0xFF and data[at + 1] != header.EOI:
        marker, end = data[at + 1], at + 2 + header.short(data, at + 2)
        if end > size:
            return 0
        if marker == header.DRI and end == at + 6:
            interval = header.short(data, at + 4)
        elif marker == header.SOS and end >= at + 10 and end == at + 8 + 2 * data[at + 4]:
            members = data[at + 4]
            if count == w.MOST_SCANS or tables + members > w.MOST_SCANS:
                return 0
            scan = part(work.scans, count * w.SCAN_FIELDS, w.SCAN_FIELDS)
            first = _read_components(data, at, record, scan)
            if first < 0 or not _read_progression(data, end - 3, first, members, scan, missing):
                return 0
            scan[TABLE] = tables * huffman.TABLE_SIZE
            if scan[FIRST] or not scan[REFINES]:
                if not _build_tables(data, at, codes, scan, work.tables):
                    return 0
                tables += members
            units = scan[ROWS] * scan[COLUMNS]
            scan[INTERVAL] = interval or units
            intervals = -(-units // scan[INTERVAL])
            if 2 * intervals > size - end:
                return 0
            bits = part(work.stream, length, size - end + stream.PADDING)
            bounds = part(work.bounds, bound, intervals + 1)
            end = stream.unstuff(data, end, size, bits, bounds, intervals)
            if not end:
                return 0
            scan[STREAM], scan[BOUND], scan[UNTIL_RESTART] = 8 * length, bound - 1, 0
            count, length = count + 1, length + (bounds[intervals] >> 3)
            bound = bound + intervals + 1
        elif marker != header.DHT or not header.note_codes(data, at + 4, end, codes):
            return 0
        at = end
    for place in range(64 * record[r.COMPONENTS]):
        if missing[place]:
            return 0  # libjpeg would smooth such a picture
    return count if at + 2 <= size and header.short(data, at) == 0xFF00 | header.EOI else 0
