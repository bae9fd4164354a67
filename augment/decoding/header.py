"""Reads a JPEG's header (ITU-T T.81, annex B) into the record that the other loops work from."""

import numpy as np

from dalliance.kernels.cpu.pointers import View, load_word, span, view
from dalliance.kernels.cpu.translate import Translated

# A record's fields, all int64.
GIVEN_HEIGHT, GIVEN_WIDTH, CHANNELS = 1, 2, 3
"""The shape that the decoder gives."""
DATA, SIZE, HEIGHT, WIDTH, COMPONENTS, ORIENTATION, FACTOR = range(4, 11)
"""The file, its picture as it is stored, and by how much to reduce that."""
FRAME, SCAN, INTERVAL = 11, 12, 13
"""The offsets of the frame's and the first scan's marker, and the MCUs between restarts."""
TABLES = 14
"""The offsets of the eight Huffman tables, DC then AC, or 0."""
TOP, LEFT, ROWS, COLUMNS = range(22, 26)
"""The window that is wanted, after reducing and before turning."""
TARGET, STRIDE = 26, 27
"""The offset of the upright window's first pixel, and the bytes from each row to the next."""
IS_CUT, FAILURE, MESSAGE, MESSAGE_SIZE = 28, 29, 30, 200
FIELDS = MESSAGE + MESSAGE_SIZE // 8

SOF0, SOF2, DHT, RST0, SOI, EOI, SOS, DRI, APP1 = b"\xc0\xc2\xc4\xd0\xd8\xd9\xda\xdd\xe1"
_EXIF = int.from_bytes(b"Exif\0\0")
_LITTLE_ENDIAN, _ORIENTATION_TAG, _SHORT, _ENTRY_SIZE = ord("I"), 0x0112, 3, 12


def _short(tiff: View, at: int) -> int:
    little = tiff[0] == _LITTLE_ENDIAN
    value: int = tiff[at + little] << 8 | tiff[at + 1 - little]
    return value


def _long(tiff: View, at: int) -> int:
    little = tiff[0] == _LITTLE_ENDIAN
    return _short(tiff, at + 2 * little) << 16 | _short(tiff, at + 2 - 2 * little)


def _orientation(tiff: View, size: int) -> int:
    """Return the orientation that EXIF data gives, or 0 if the data is unusual."""
    at = _long(tiff, 4)
    if tiff[0] != tiff[1] or _short(tiff, 2) != 42 or at + 2 > size:
        return 0
    end = at + 2 + _ENTRY_SIZE * _short(tiff, at)
    if end > size:
        return 0
    for entry in range(at + 2, end, _ENTRY_SIZE):
        if _short(tiff, entry) == _ORIENTATION_TAG:
            if _short(tiff, entry + 2) != _SHORT or _long(tiff, entry + 4) != 1:
                return 0
            value = _short(tiff, entry + 8)
            return value if 1 <= value <= 8 else 1
    return 1


@Translated
def read_header(row: View) -> None:
    """Fill a record. Its GIVEN_HEIGHT is 0 unless the file is a usual grey or colour JPEG."""
    size, upright, reduce_to, max_pixels, channels = row[1], row[3], row[4], row[5], row[6]
    data, record = view(row[0], size, np.uint8), view(row[2], FIELDS, np.int64)
    for field in range(FIELDS):
        record[field] = 0
    record[DATA], record[SIZE], record[ORIENTATION] = row[0], size, 1
    if size < 4 or data[0] != 0xFF or data[1] != SOI or data[2] != 0xFF:
        return
    at, has_exif = 2, not upright
    while at + 4 <= size:
        marker = data[at + 1]
        if data[at] != 0xFF or marker == 0xFF or marker == 0:
            at += 1  # stray bytes, which libjpeg passes over too
            continue
        end = at + 2 + (data[at + 2] << 8 | data[at + 3])
        if marker < SOF0 or RST0 <= marker <= EOI or not at + 4 <= end <= size:
            return
        if marker == SOS:
            record[SCAN] = at
            break
        if marker == DHT:
            at += 4
            while at + 17 <= end and data[at] & 0xEC == 0:
                record[TABLES + (data[at] >> 2 | data[at] & 3)] = at
                symbols = 0
                for length in range(1, 17):
                    symbols += data[at + length]
                at += 17 + symbols
            if at != end:
                return
        elif marker < RST0:
            if marker > SOF2 or record[FRAME] or end < at + 10 or data[at + 4] != 8:
                return
            record[FRAME], record[COMPONENTS] = at, data[at + 9]
            record[HEIGHT] = data[at + 5] << 8 | data[at + 6]
            record[WIDTH] = data[at + 7] << 8 | data[at + 8]
            if data[at + 9] | 2 != 3 or end != at + 10 + 3 * data[at + 9]:
                return
        elif marker == DRI and end == at + 6:
            record[INTERVAL] = data[at + 4] << 8 | data[at + 5]
        elif marker == APP1 and end >= at + 18 and not has_exif:
            has_exif = load_word(data, at + 4) >> 16 == _EXIF
            if has_exif:
                length = end - at - 10
                tiff = view(span(data, at + 10, length), length, np.uint8)
                record[ORIENTATION] = _orientation(tiff, length)
                if not record[ORIENTATION]:
                    return
        at = end
    height, width, factor = record[HEIGHT], record[WIDTH], 1
    if record[SCAN] and 0 < height * width <= max_pixels:
        while factor < 8 and 0 < 2 * factor * reduce_to <= min(height, width):
            factor *= 2
        if record[ORIENTATION] > 4:
            height, width = width, height
        record[GIVEN_HEIGHT], record[GIVEN_WIDTH] = -(-height // factor), -(-width // factor)
        record[FACTOR], record[CHANNELS] = factor, channels if channels else record[COMPONENTS]
