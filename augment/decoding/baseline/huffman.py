"""Huffman tables (ITU-T T.81, annexes C and F) in which one look-up finds any symbol.

Long codes lie at the top of the code space, from a `threshold` on. So a table has an entry for each
value of the first few bits below the threshold, and one for each value of 16 bits above it.

The functions of one line serve translated loops, vector routines and GPU kernels alike. There a
`word` is the stream's next 32 bits.
"""

from typing import Any

from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.linking import fill, hot, larger
from dalliance.kernels.cpu.pointers import View, load_word, shift_down

SYMBOL_BITS = 10
"""The bits that choose an entry below the threshold."""
TABLE_BITS = 14
TABLE_SIZE = 1 << TABLE_BITS
"""The room for a table. They come in the order DC and AC of luma, DC and AC of colour."""
TABLES_SIZE = 4 * TABLE_SIZE
_LOWEST_THRESHOLD = 0xE000
_FILL = 16

# An entry is `mask << 16 | size << 11 | run << 5 | length`. The length counts the code and the
# `size` bits of the value, which `mask` picks. The end of a block is a run of 63 zeros.
END_OF_BLOCK = 63
_INVALID_LENGTH = 17
"""libjpeg takes this many bits for a code that is not in the table, and reads them as symbol 0."""

CHROMA_BIT = TABLE_BITS + 1
"""A schedule has a bit for each block of a segment, from this one up, which is set for colour."""


def table_index(word: Any, offset: Any, bits: Any) -> Any:
    """Give the place of a word's entry plus `offset`, which is the table's `offset_for`."""
    return larger((word >> 32 - bits) + offset, word >> 16)


def offset_for(threshold: Any, bits: Any) -> Any:
    return threshold - (threshold >> 16 - bits)


def table_start(schedule: Any) -> Any:
    """Give the place of the DC table of a schedule's next block."""
    return schedule & 1 << CHROMA_BIT


def length_of(entry: Any) -> Any:
    return entry & 31


def run_of(entry: Any) -> Any:
    return entry >> 5 & 63


def size_of(entry: Any) -> Any:
    return entry >> 11 & 15


def value_of(entry: Any, word: Any, length: Any) -> Any:
    """Give the coefficient that a word begins with. Its lower half of values are the negative."""
    mask = entry >> 16
    bits = word >> 32 - length & mask
    return bits - mask * (bits + bits <= mask)


def word_at(stream: View, position: int) -> int:
    word: int = shift_down(load_word(stream, position >> 3) << (position & 7), 32)
    return word


def entry_for(tables: View, start: int, offset: int, word: int) -> int:
    entry: int = tables[start - offset + table_index(word, offset, SYMBOL_BITS)]
    return entry


def find_threshold(data: View, at: int) -> int:
    """Return where the long codes of the DHT table at `at` begin, or 0 if that is unusually low."""
    code, threshold = 0, 0x10000
    for length in range(1, 17):
        if length > SYMBOL_BITS and data[at + length]:
            threshold = min(threshold, code)
        code += data[at + length] << 16 - length
    # libjpeg refuses a table that is over-subscribed, or has a code of all ones.
    return threshold if code < 0x10000 and threshold >= _LOWEST_THRESHOLD else 0


def fill_codes(tables: View, start: int, offset: int, code: int, end: int, entry: int) -> None:
    """Set the entries for a range of 16-bit codes, and perhaps a few after them."""
    start -= offset
    first = start + table_index(code << 16, offset, SYMBOL_BITS)
    for at in range(first, start + table_index(end << 16, offset, SYMBOL_BITS), _FILL):
        fill(tables, at, _FILL, entry)


@hot
def build(data: View, at: int, tables: View, start: int, offset: int, is_progressive: bool) -> bool:
    """Fill a table, and return whether libjpeg would. Progressive scans end blocks in runs."""
    is_ac, code, rank = data[at] >> 4, 0, at + 17
    ending = END_OF_BLOCK * (is_ac and not is_progressive)
    for length in range(1, 17):
        for _ in range(data[at + length]):
            symbol, end = data[rank], code + (1 << 16 - length)
            size, run = symbol & 15, symbol >> 4
            if run and not is_ac:
                return False
            if ending and not size and run != 15:
                run = ending
            entry = (1 << size) - 1 << 16 | size << 11 | run << 5 | length + size
            fill_codes(tables, start, offset, code, end, entry)
            code, rank = end, rank + 1
    fill_codes(tables, start, offset, code, 0x10000, ending << 5 | _INVALID_LENGTH)
    return True


def _table_place(data: View, record: View, table: int) -> int:
    choice = data[record[r.SCAN] + 6 + (table & 2)]
    place: int = record[r.CODES + (4 + (choice & 3) if table & 1 else choice >> 4)]
    return place


def table_count(record: View) -> int:
    count: int = record[r.COMPONENTS] + 1
    return count


def build_tables(data: View, record: View, tables: View) -> int:
    """Build a sequential scan's tables, and return their threshold, or 0 if they are irregular."""
    threshold = 0x10000
    for table in range(table_count(record)):
        threshold = min(threshold, find_threshold(data, _table_place(data, record, table)))
    offset = offset_for(threshold, SYMBOL_BITS)
    for table in range(table_count(record) if threshold else 0):
        if not build(
            data, _table_place(data, record, table), tables, table * TABLE_SIZE, offset, False
        ):
            return 0
    return threshold


def schedule_for(record: View) -> int:
    """Return the schedule, repeated over 32 bits."""
    blocks, schedule = record[r.BLOCKS], 0
    for end in range(blocks, 3 * r.SEGMENT_BLOCKS + 1 if blocks > 1 else 0, blocks):
        schedule |= 3 << end - 2
    return (
        schedule | schedule << 3 * r.SEGMENT_BLOCKS
    ) >> 2 * r.SEGMENT_BLOCKS - CHROMA_BIT & 0xFFFFFFFF
