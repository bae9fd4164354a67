"""Reads a JPEG's header (ITU-T T.81, annex B) into a record.

A file is left to Pillow unless it is plain that libjpeg and Pillow read it as this does.
"""

import numpy as np

from dalliance.augment.decoding.baseline import exif, workspace
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.linking import Linked, part
from dalliance.kernels.cpu.pointers import View, load_word, view

SOF0, SOF2, DHT, RST0, SOI, EOI, SOS, DQT, DRI = b"\xc0\xc2\xc4\xd0\xd8\xd9\xda\xdb\xdd"
APP0, APP1, APP2, APP14, APP15, COM = b"\xe0\xe1\xe2\xee\xef\xfe"
_JFIF, _EXIF, _ICC, _ADOBE = map(int.from_bytes, (b"JFIF", b"Exif\0\0", b"ICC_PROF", b"Adobe"))
_RGB = int.from_bytes(b"RGB")

_MAX_SIDE = 65500  # libjpeg's limit
_MAX_FILE_SIZE = 255 << 20  # a position in the coded bits must fit in an int32


def short(data: View, at: int) -> int:
    value: int = data[at] << 8 | data[at + 1]
    return value


def note_codes(data: View, at: int, end: int, places: View) -> bool:
    """Note where a DHT segment's tables are. Return whether they fill it."""
    while at + 17 <= end and data[at] & 0xEC == 0:
        places[data[at] >> 2 | data[at] & 3] = at
        symbols = 0
        for length in range(1, 17):
            symbols += data[at + length]
        if symbols > 256:
            return False
        at += 17 + symbols
    return at == end


def _note_quantizers(data: View, at: int, end: int, record: View) -> bool:
    while at < end and data[at] & 0xEC == 0:
        record[r.QUANTIZERS + (data[at] & 3)] = at
        at += 129 if data[at] >> 4 else 65
    return at == end


def _read_segments(data: View, size: int, record: View, upright: int) -> bool:
    """Read up to the first scan. Return whether all is usual, and any colour is YCbCr."""
    at, has_exif, has_jfif, transform = 2, not upright, 0, -1
    while at + 12 <= size:
        marker = data[at + 1]
        if data[at] != 0xFF or marker == 0xFF or marker == 0:
            at += 1  # stray bytes, which libjpeg passes over too
            continue
        length, name = short(data, at + 2) - 2, load_word(data, at + 4)
        end = at + 4 + length
        if length < 0 or end > size:
            return False
        usual = APP0 <= marker <= APP15 or marker == COM
        if marker == SOS:
            record[r.SCAN], frame = at, record[r.FRAME]
            if not frame or data[frame + 9] == 1 or has_jfif:
                return frame > 0  # type: ignore[no-any-return]
            names = data[frame + 10] << 16 | data[frame + 13] << 8 | data[frame + 16]
            return transform != 0 if transform >= 0 else names != _RGB
        if marker == DHT:
            usual = note_codes(data, at + 4, end, part(record, r.CODES, 8))
        elif marker == DQT:
            usual = _note_quantizers(data, at + 4, end, record)
        elif SOF0 <= marker <= SOF2:
            usual = not record[r.FRAME] and data[at + 4] == 8 and data[at + 9] | 2 == 3
            usual &= length == 6 + 3 * data[at + 9]
            record[r.FRAME] = at
        elif marker == DRI:
            usual, record[r.RESTART] = length == 2, short(data, at + 4)
        elif marker == APP0 and name >> 32 == _JFIF:
            usual, has_jfif = length >= 14 and data[at + 8] == 0, 1
        elif marker == APP2 and name == _ICC:
            usual = length >= 14
        elif marker == APP14 and name >> 24 == _ADOBE:
            usual = length >= 12
            transform = data[at + 15] if usual else 0
        elif marker == APP1 and name >> 16 == _EXIF and not has_exif:
            has_exif = True
            turn = (
                exif.orientation(part(data, at + 10, length - 6), length - 6) if length >= 14 else 0
            )
            usual, record[r.ORIENTATION] = turn > 0, turn
        if not usual:
            return False
        at = end
    return False


def _read_sampling(data: View, record: View) -> bool:
    """Read how an MCU is made up. Return whether it is grey, 4:4:4, 4:2:2, 4:2:0 or 4:4:0."""
    first = record[r.FRAME] + 10
    components, across, down = data[first - 1], data[first + 1] >> 4, data[first + 1] & 15
    usual: bool = 1 <= across <= 4 and 1 <= down <= 4
    if components == 1:
        across = down = 1
    else:
        usual &= across <= 2 and down <= 2 and data[first + 4] == data[first + 7] == 0x11
        usual &= data[first] != data[first + 3] != data[first + 6] != data[first]
    for at in range(first + 2, first + 3 * components, 3):
        usual &= data[at] < 4 and record[r.QUANTIZERS + data[at]] > 0
    record[r.COMPONENTS], record[r.ACROSS], record[r.DOWN] = components, across, down
    record[r.BLOCKS] = across * down + components - 1
    return usual


def _is_one_scan(data: View, record: View) -> bool:
    """Return whether the first scan holds all components in order, and the colours share tables."""
    frame, scan, components = record[r.FRAME], record[r.SCAN], record[r.COMPONENTS]
    if short(data, scan + 2) != 6 + 2 * components or data[scan + 4] != components:
        return False
    for component in range(components):
        choice = data[scan + 6 + 2 * component]
        if data[frame + 10 + 3 * component] != data[scan + 5 + 2 * component] or choice & 0xCC:
            return False
        if not (record[r.CODES + (choice >> 4)] and record[r.CODES + 4 + (choice & 3)]):
            return False
    return components == 1 or data[scan + 8] == data[scan + 10]  # type: ignore[no-any-return]


def _lay_out(record: View, height: int, width: int, reduce_to: int) -> None:
    across, down, factor = record[r.ACROSS], record[r.DOWN], 1
    while factor < 8 and 0 < 2 * factor * reduce_to <= min(height, width):
        factor *= 2
    record[r.LUMA_SIZE] = 8 // factor
    # Where it can, libjpeg reduces colour less instead of upsampling it.
    record[r.CHROMA_SIZE] = 16 // factor if factor > 1 and across == down == 2 else 8 // factor
    record[r.MCU_ROWS], record[r.MCU_COLUMNS] = -(-height // (8 * down)), -(-width // (8 * across))
    height, width = -(-height // factor), -(-width // factor)
    record[r.STORED_HEIGHT], record[r.STORED_WIDTH] = height, width
    if record[r.ORIENTATION] > 4:
        height, width = width, height
    record[r.HEIGHT], record[r.WIDTH] = height, width

    total, each = record[r.MCU_ROWS] * record[r.MCU_COLUMNS], r.SEGMENT_BLOCKS // record[r.BLOCKS]
    interval = record[r.INTERVAL] = min(record[r.RESTART] or total, total)
    record[r.INTERVALS] = -(-total // interval)
    record[r.SEGMENT_MCUS], record[r.INTERVAL_SEGMENTS] = each, -(-interval // each)
    rest = total - (record[r.INTERVALS] - 1) * interval
    record[r.SEGMENTS] = (record[r.INTERVALS] - 1) * record[r.INTERVAL_SEGMENTS] - -rest // each


@Linked
def read_header(row: View) -> None:
    """Fill a record. The row: file, record, upright, reduce_to, max_pixels, channels or 0."""
    size, record = row[1], view(row[2], r.FIELDS, np.int64)
    data, upright, reduce_to, max_pixels = view(row[0], size, np.uint8), row[4], row[5], row[6]
    for field in range(r.FIELDS):
        record[field] = field == r.ORIENTATION
    if not 4 <= size <= _MAX_FILE_SIZE or short(data, 0) != 0xFF00 | SOI or data[2] != 0xFF:
        return
    if not (_read_segments(data, size, record, upright) and _read_sampling(data, record)):
        return
    height, width = short(data, record[r.FRAME] + 5), short(data, record[r.FRAME] + 7)
    if not 0 < height * width <= max_pixels or max(height, width) > _MAX_SIDE:
        return
    _lay_out(record, height, width, reduce_to)
    record[r.CHANNELS] = row[7] or record[r.COMPONENTS]
    if data[record[r.FRAME] + 1] == SOF2:
        record[r.KIND] = r.PROGRESSIVE
    elif _is_one_scan(data, record):
        record[r.KIND] = r.SEQUENTIAL
    record[r.WORKSPACE] = workspace.measure(workspace.lengths(record, size))
