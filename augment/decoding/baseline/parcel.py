"""Packs what a GPU needs to decode a window of a sequential JPEG into one array of int32.

The host finds or looks up the segments, and takes only the window's bits along.
"""

from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline import (
    arguments,
    blocks,
    huffman,
    segments,
    sequential,
    window,
)
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import Linked, hot, part
from dalliance.kernels.cpu.pointers import View, memmove, span, view

LENGTH, SEGMENTS, OFFSET, TABLE_SIZE, FIRST_SEGMENT, PLANES_SIZE = range(6)
"""The words in use, the number of segments, the layout of the rest, and the planes' bytes."""
HEIGHT, WIDTH = 6, 7
"""Of the result."""
RECORD = 8
JOB = RECORD + r.FIELDS
QUANTIZERS = JOB + w.JOB_FIELDS
"""64 factors for each component, in the order of the file."""
TABLES = QUANTIZERS + 3 * 64

POSITION, ROW, COLUMN, COUNT, DC = range(5)
"""A segment: the place of its first bit in the parcel, and the fields of its task and entry."""
SEGMENT_FIELDS = DC + 3

MAX_LENGTH = 1 << 26
"""A position in the bits of a parcel must fit in an int32."""


def capacity(file_size: Any, segments: Any) -> Any:
    """Return the int32 that a parcel may need. A task for each segment has to fit there too."""
    fixed = TABLES + huffman.TABLES_SIZE + 4
    return fixed + file_size // 4 + (SEGMENT_FIELDS + w.TASK_FIELDS + 2) * segments


def _copy_tables(data: View, record: View, work: View, offset: int, parcel: View) -> int:
    for component in range(record[r.COMPONENTS]):
        for rank in range(64):
            factor = blocks.quantizer(data, record, component, rank)
            parcel[QUANTIZERS + 64 * component + rank] = factor
    size = parcel[TABLE_SIZE] = 0x10000 - offset
    for table in range(huffman.table_count(record)):
        source = span(work.tables, table * huffman.TABLE_SIZE, size)
        memmove(span(parcel, TABLES + table * size, size), source, 4 * size)
    return TABLES + huffman.table_count(record) * size


@hot
def _copy_segments(
    record: View, work: View, index: View, tasks: View, count: int, parcel: View
) -> int:
    at: int = parcel[FIRST_SEGMENT] + count * SEGMENT_FIELDS
    for number in range(count):
        task = part(tasks, number * w.TASK_FIELDS, w.TASK_FIELDS)
        fields = part(parcel, parcel[FIRST_SEGMENT] + number * SEGMENT_FIELDS, SEGMENT_FIELDS)
        entry = task[segments.SEGMENT] * w.ENTRY_SIZE
        start, end = segments.first_bit(index, entry), work.bounds[record[r.INTERVALS]]
        if task[segments.SEGMENT] + 1 < record[r.SEGMENTS]:
            end = segments.first_bit(index, entry + w.ENTRY_SIZE)
        fields[POSITION], fields[COUNT] = 32 * at + (start & 31), task[segments.COUNT]
        fields[ROW], fields[COLUMN] = task[segments.ROW], task[segments.COLUMN]
        for component in range(3):
            fields[DC + component] = index[entry + 2 + component]
        words = (end + 31 >> 5) - (start >> 5)
        memmove(span(parcel, at, words), span(work.stream, start >> 5 << 2, 4 * words), 4 * words)
        at += words
    parcel[at] = parcel[at + 1] = 0  # a reader looks ahead
    return at + 2


@Linked
def pack(row: View) -> None:
    """The target is the parcel."""
    given, work, is_planned = window.begin(row, np.int32)
    if not is_planned:
        return
    data, record, job = given.file, given.record, work.job
    address, offset = sequential.prepare(given, work, 0, record[r.MCU_ROWS])
    if not address:
        return
    parcel, index = given.target, view(address, w.index_length(record), np.uint16)
    room = w.TASK_FIELDS * record[r.SEGMENTS]
    tasks = part(parcel, parcel.count - room, room)
    filled = segments.list_tasks(tasks, record, job, job[w.FIRST_ROW], job[w.END_ROW])
    parcel[SEGMENTS] = filled // w.TASK_FIELDS
    lines = 8 * record[r.DOWN] * (job[w.END_ROW] - job[w.FIRST_ROW]) + 1
    parcel[OFFSET], parcel[PLANES_SIZE] = offset, lines * job[w.PITCH]
    parcel[FIRST_SEGMENT] = _copy_tables(data, record, work, offset, parcel)
    parcel[LENGTH] = _copy_segments(record, work, index, tasks, parcel[SEGMENTS], parcel)
    parcel[HEIGHT] = given.numbers[arguments.RESULT_ROWS]
    parcel[WIDTH] = given.numbers[arguments.STRIDE] // record[r.CHANNELS]
    for field in range(r.FIELDS):
        parcel[RECORD + field] = record[field]
    for field in range(w.JOB_FIELDS):
        parcel[JOB + field] = job[field]
    record[r.DECODED] = 1
