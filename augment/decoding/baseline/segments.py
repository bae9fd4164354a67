"""Decodes the segments that a band of the window needs, one in each lane."""

import numpy as np

from dalliance.augment.decoding.baseline import blocks, huffman, idct, lanes
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import fill, hot, lowest_bit, part, routine
from dalliance.augment.decoding.baseline.vectors import Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.cpu.pointers import View
from dalliance.kernels.expr import I32, U16

_STEPS = 6
SEGMENT, ROW, COLUMN, COUNT, _NEXT = range(w.TASK_FIELDS)
"""A task: its segment, its first MCU's row in the band and column, and the MCUs to decode."""
_PLACES = np.array(
    [
        blocks.block_start(block) + place
        for block in range(r.SEGMENT_BLOCKS)
        for place in idct.PLACES
    ]
    + [64 * r.SEGMENT_BLOCKS],
    np.uint16,
)
"""Where each of a segment's coefficients goes, in the order of the file."""


def _step(readers: lanes.Readers, stop: Vector, tables: Span, offset: Int, schedule: Int) -> Vector:
    """Decode one symbol, and give `coefficient << 16 | number`, counting through the segment."""
    number = readers[lanes.COEFFICIENT]
    ahead = number.like(schedule) >> (number >> 6)
    word, entry = readers.look_up(tables, offset, huffman.SYMBOL_BITS, ahead, number & 63)
    length = huffman.length_of(entry)
    moves = readers.consume(length, number.view(I32) < stop.view(I32))
    entry *= moves  # a lane that stands still writes 0 where its next coefficient may go
    number = (number + huffman.run_of(entry)).minimum(number | 63)  # as libjpeg cuts a long run
    readers[lanes.COEFFICIENT] = number + number.like(1) * moves
    item: Vector = huffman.value_of(entry, word, length) << 16 | number
    return item


@routine
def _decode_symbols(
    code: Code,
    state: Span,
    busy: Int,
    stream: Span,
    tables: Span,
    offset: Int,
    schedule: Int,
    coefficients: Span,
) -> Int:
    """Run the lanes until some of the busy ones finish, and give those as bits."""
    log, places = code.stack_span(4 * _STEPS * lanes.MOST), code.stored(_PLACES.tobytes())
    with code.forever() as end:
        readers = lanes.begin_round(code, state, stream, lanes.COEFFICIENT)
        size = code.width * len(readers)
        with code.each(_STEPS * size, size) as at:
            for each in readers:
                _step(each, each.read(lanes.STOP), tables, offset, schedule).store(
                    log + at + 4 * each.first
                )
        done = [each[lanes.COEFFICIENT].equals(each.read(lanes.STOP)) for each in readers]
        finished = lanes.end_round(code, readers, done) & busy
        with code.each(size // 4) as lane:
            target = coefficients + lane * (2 * w.LANE_COEFFICIENTS)
            for step in range(_STEPS):
                item = log + lane * 4 + step * size
                place = code.load_number(places + code.load_number(item, U16) * 2, U16)
                (target + place * 2).store((item + 2).load(U16))
        code.continue_if(finished.equals(0), end)
    return finished


def list_tasks(tasks: View, record: View, job: View, top: int, bottom: int) -> int:
    """List the segments that hold a job's MCUs in some rows, once each. Give the fields filled."""
    interval, each, columns = record[r.INTERVAL], record[r.SEGMENT_MCUS], record[r.MCU_COLUMNS]
    at, previous = 0, -1
    for row in range(top, bottom):
        mcu, end = row * columns + job[w.FIRST_COLUMN], row * columns + job[w.END_COLUMN]
        number = mcu // interval
        within, restart = (mcu - number * interval) // each, (number + 1) * interval
        segment = number * record[r.INTERVAL_SEGMENTS] + within
        mcu = restart - interval + within * each
        while mcu < end:
            following = min(mcu + each, restart)
            if segment != previous:
                line, column = row - top, mcu - row * columns
                while column < 0:
                    line, column = line - 1, column + columns
                tasks[at + SEGMENT], tasks[at + ROW], tasks[at + COLUMN] = segment, line, column
                at, previous = at + w.TASK_FIELDS, segment
            tasks[at - w.TASK_FIELDS + COUNT] = min(following, end) - mcu
            segment, mcu = segment + 1, following
            restart += interval * (mcu == restart)
    return at


def first_bit(index: View, entry: int) -> int:
    position: int = index[entry] | index[entry + 1] << 16
    return position


def _longest_first(work: View, index: View, end: int) -> int:
    """Chain the tasks roughly by size, so that the lanes finish together. Return the first."""
    tasks, heads, first = work.tasks, work.heads, end
    fill(heads, 0, w.TASK_SIZES, end)
    for task in range(0, end, w.TASK_FIELDS):
        entry = tasks[task + SEGMENT] * w.ENTRY_SIZE
        bits = index[entry + w.ENTRY_SIZE] - index[entry] & 0xFFFF  # a guess at the index's end
        length = min(bits >> 8, w.TASK_SIZES - 1)
        if heads[length] == end:
            heads[w.TASK_SIZES + length] = task
        tasks[task + _NEXT], heads[length] = heads[length], task
    for length in range(w.TASK_SIZES):
        if heads[length] != end:
            tasks[heads[w.TASK_SIZES + length] + _NEXT], first = first, heads[length]
    return first


def _start(work: View, record: View, index: View, lane: int, task: int) -> None:
    state, entry = work.lanes, work.tasks[task + SEGMENT] * w.ENTRY_SIZE
    state[lanes.POSITION + lane] = min(first_bit(index, entry), work.bounds[record[r.INTERVALS]])
    state[lanes.STOP + lane] = 64 * work.tasks[task + COUNT] * record[r.BLOCKS]
    state[lanes.COEFFICIENT + lane], state[lanes.TASK + lane] = 0, task
    first = lane * w.LANE_COEFFICIENTS
    for at in range(first, first + 64 * r.SEGMENT_BLOCKS, 128):
        fill(work.coefficients, at, 128, 0)


def _finish(work: View, record: View, index: View, lane: int, rows: int) -> bool:
    """Turn a lane's DC differences into values, and transform its blocks."""
    task = part(work.tasks, work.lanes[lanes.TASK + lane], w.TASK_FIELDS)
    values = part(work.coefficients, lane * w.LANE_COEFFICIENTS, w.LANE_COEFFICIENTS)
    entry, step = task[SEGMENT] * w.ENTRY_SIZE, record[r.BLOCKS]
    luma, blue, red = index[entry + 2], index[entry + 3], index[entry + 4]
    luma_blocks = record[r.ACROSS] * record[r.DOWN]
    for first in range(0, task[COUNT] * step, step):
        for block in range(first, first + luma_blocks):
            luma = values[blocks.block_start(block)] = luma + values[blocks.block_start(block)]
        if step > 1:
            at = blocks.block_start(first + step - 2)
            following = blocks.block_start(first + step - 1)
            blue = values[at] = blue + values[at]
            red = values[following] = red + values[following]
    return blocks.transform(work, record, values, task[ROW], task[COLUMN], task[COUNT], rows)


@hot
def decode_band(work: View, record: View, index: View, top: int, bottom: int, offset: int) -> bool:
    """Fill the planes with some rows of MCUs. Return whether the samples are libjpeg's."""
    state, job = work.lanes, work.job
    end = list_tasks(work.tasks, record, job, top, bottom)
    for lane in range(lanes.count()):
        state[lanes.POSITION + lane] = state[lanes.COEFFICIENT + lane] = 0
        state[lanes.STOP + lane] = 0
    free, busy, task = (1 << lanes.count()) - 1, 0, _longest_first(work, index, end)
    schedule = huffman.schedule_for(record)
    while True:
        while free and task < end:
            lane = lowest_bit(free)
            _start(work, record, index, lane, task)
            free, busy, task = free & free - 1, busy | 1 << lane, work.tasks[task + _NEXT]
        if not busy:
            return True
        finished = _decode_symbols(
            state, busy, work.stream, work.tables, offset, schedule, work.coefficients
        )
        free, busy = free | finished, busy & ~finished
        while finished:
            if not _finish(work, record, index, lowest_bit(finished), bottom - top):
                return False
            finished &= finished - 1
