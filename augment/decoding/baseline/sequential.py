"""Decodes a window of a sequential JPEG: unstuffs it, finds or builds its index, and runs bands."""

import functools

import numpy as np

from dalliance.augment.decoding.baseline import (
    blocks,
    huffman,
    kept,
    search,
    segments,
    stream,
    window,
)
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.header import EOI
from dalliance.augment.decoding.baseline.linking import Linked
from dalliance.kernels.cpu.pointers import View, span, view


def prepare(given: View, work: View, first_row: int, end_row: int) -> tuple[int, int]:
    """Make the stream, the tables, and the index of at least some MCU rows.

    Return the index's address, or 0 for a file that is irregular, and the tables' offset.
    """
    data, record, store = given.file, given.record, given.indexes
    start = record[r.SCAN] + 8 + 2 * record[r.COMPONENTS]
    end = stream.unstuff(data, start, data.count, work.stream, work.bounds, record[r.INTERVALS])
    threshold = huffman.build_tables(data, record, work.tables)
    if not end or data[end + 1] != EOI or not threshold:
        return 0, 0
    offset, count = huffman.offset_for(threshold, huffman.SYMBOL_BITS), w.index_length(record)
    keeps, first, second = False, 0, 0
    if store.count:
        first, second = kept.hash_file(store, data, work.tail)
        address = kept.find(store, first, second, count)
        if address:
            return address, offset
        keeps = kept.has_room(store, count)
    if keeps:
        first_row, end_row = 0, record[r.MCU_ROWS]
    columns = record[r.MCU_COLUMNS]
    if not search.build_index(work, record, first_row * columns, end_row * columns, threshold):
        return 0, 0
    if keeps:
        kept.keep(store, first, second, work.index, count)
    return span(work.index, 0, count), offset


def _decode_sequential(row: View) -> None:
    given, work, is_planned = window.begin(row, np.uint8)
    if not is_planned:
        return
    data, record, job = given.file, given.record, work.job
    address, offset = prepare(given, work, job[w.FIRST_ROW], job[w.END_ROW])
    if not (address and blocks.spread_quantizers(data, record, work.quantizers)):
        return
    index = view(address, w.index_length(record), np.uint16)
    for top in range(job[w.FIRST_ROW], job[w.END_ROW], job[w.BAND_ROWS]):
        bottom = min(top + job[w.BAND_ROWS], job[w.END_ROW])
        if not segments.decode_band(work, record, index, top, bottom, offset):
            return
        window.write_band(work, record, top, bottom, given.target)
    record[r.DECODED] = 1


@functools.cache
def decoder(variant: window.Variant) -> Linked:
    return Linked(_decode_sequential, variant)
