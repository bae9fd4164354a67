"""Decodes the segments that a band of the window needs, one in each lane."""

from dalliance.augment.decoding.baseline import blocks, huffman, idct, lanes
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import fill, lowest_bit, part, routine
from dalliance.augment.decoding.baseline.vectors import Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.cpu.pointers import View
from dalliance.kernels.expr import I32, I64, U16, U32
import os
_STEPS = int(os.environ.get("DS",7))
_SEGMENT, _ROW, _COLUMN, _COUNT, _TASK_FIELDS = range(5)
"""A task: its segment, its first MCU's row in the band and column, and the MCUs to decode."""


def _step(readers: lanes.Readers, tables: Span, offset: Int) -> Vector:
    """Decode one symbol, and give `place << 16 | coefficient`."""
    word, entry = readers.look_up(tables, offset, huffman.SYMBOL_BITS)
    rank, schedule, block = readers.coefficient.get(), readers.schedule.get(), readers.target.get()
    length = huffman.length_of(entry)
    moves = readers.consume(length) & (schedule.view(I32) > huffman.LAST)
    entry *= moves  # a lane that stands still writes 0 where its next coefficient may go
    readers.position.set(readers.position.get() + length * moves)
    rank = (rank + huffman.run_of(entry)).minimum(63)  # as libjpeg does with a run too long
    lanes_ = range(readers.first, readers.first + block.lanes)
    place = readers.code.constant([lane * w.LANE_COEFFICIENTS for lane in lanes_], U32) + block
    place += readers.code.look_up(idct.PLACES, rank)
    rank += rank.like(1) * moves
    ended = rank.equals(64)
    readers.coefficient.set(rank & 63)
    readers.schedule.set(ended.pick(schedule >> 2, schedule))
    readers.target.set((block | idct.PLACE_BITS) + block.like(1) * ended & ~idct.PLACE_BITS)
    return place << 16 | huffman.value_of(entry, word, length) & 0xFFFF


@routine
def _decode_symbols(
    code: Code, state: Span, busy: Int, stream: Span, tables: Span, offset: Int, coefficients: Span
) -> Int:
    """Run the lanes until some of the busy ones finish, and give those as bits."""
    log = code.stack_span(4 * _STEPS * lanes.MOST)
    with code.forever() as end:
        readers = lanes.begin_round(code, state, stream)
        size = code.width * len(readers)
        with code.each(_STEPS * size, size) as at:
            for each in readers:
                _step(each, tables, offset).store(log + at + 4 * each.first)
        done = [each.schedule.get().equals(huffman.LAST) for each in readers]
        finished = lanes.end_round(code, readers, done) & busy
        with code.each(_STEPS * size, size) as at:
            for k in range(0, size, 4):
                item = code.load(log + at + k, U32, 1).astype(I64)
                item.astype(U16).store(coefficients + Int(code, (item >> 16).value) * 2)
        code.continue_if(finished.equals(0), end)
    return finished


def list_tasks(tasks: View, record: View, top: int, bottom: int, left: int, right: int) -> int:
    """List the segments that hold a rectangle of MCUs, each once. Return the fields filled."""
    interval, each, columns = record[r.INTERVAL], record[r.SEGMENT_MCUS], record[r.MCU_COLUMNS]
    at, previous = 0, -1
    for row in range(top, bottom):
        mcu, end = row * columns + left, row * columns + right
        number = mcu // interval
        within, restart = (mcu - number * interval) // each, (number + 1) * interval
        segment, mcu = number * record[r.INTERVAL_SEGMENTS] + within, restart - interval + within * each
        while mcu < end:
            following = min(mcu + each, restart)
            if segment != previous:
                line, column = row - top, mcu - row * columns
                while column < 0:
                    line, column = line - 1, column + columns
                tasks[at + _SEGMENT], tasks[at + _ROW], tasks[at + _COLUMN] = segment, line, column
                at, previous = at + _TASK_FIELDS, segment
            tasks[at - _TASK_FIELDS + _COUNT] = min(following, end) - mcu
            segment, mcu = segment + 1, following
            restart += interval * (mcu == restart)
    return at


def _start(work: View, record: View, index: View, lane: int, task: int, schedule: int) -> None:
    state, entry = work.lanes, work.tasks[task + _SEGMENT] * w.ENTRY_SIZE
    bits, first = 2 * work.tasks[task + _COUNT] * record[r.BLOCKS], lane * w.LANE_COEFFICIENTS
    state[lanes.POSITION + lane] = index[entry] | index[entry + 1] << 16
    state[lanes.SCHEDULE + lane] = schedule & (1 << bits) - 1 | huffman.LAST << bits
    state[lanes.TARGET + lane], state[lanes.TASK + lane] = 0, task
    for at in range(first, first + 64 * r.SEGMENT_BLOCKS, 128):
        fill(work.coefficients, at, 128, 0)


def _finish(work: View, record: View, index: View, lane: int, rows: int) -> bool:
    """Turn a lane's DC differences into values, and transform its blocks."""
    task = part(work.tasks, work.lanes[lanes.TASK + lane], _TASK_FIELDS)
    values = part(work.coefficients, lane * w.LANE_COEFFICIENTS, w.LANE_COEFFICIENTS)
    entry, step = task[_SEGMENT] * w.ENTRY_SIZE, record[r.BLOCKS]
    luma, blue, red = index[entry + 2], index[entry + 3], index[entry + 4]
    luma_blocks = record[r.ACROSS] * record[r.DOWN]
    for first in range(0, task[_COUNT] * step, step):
        for block in range(first, first + luma_blocks):
            luma = values[blocks.block_start(block)] = luma + values[blocks.block_start(block)]
        if step > 1:
            at, following = blocks.block_start(first + step - 2), blocks.block_start(first + step - 1)
            blue = values[at] = blue + values[at]
            red = values[following] = red + values[following]
    return blocks.transform(work, record, values, task[_ROW], task[_COLUMN], task[_COUNT], rows)


def decode_band(
    work: View, record: View, index: View, top: int, bottom: int, offset: int, schedule: int
) -> bool:
    """Fill the planes with some rows of MCUs. Return whether the samples are libjpeg's."""
    state, job = work.lanes, work.job
    end = list_tasks(work.tasks, record, top, bottom, job[w.FIRST_COLUMN], job[w.END_COLUMN])
    for lane in range(lanes.count()):
        state[lanes.POSITION + lane] = state[lanes.COEFFICIENT + lane] = 0
        state[lanes.SCHEDULE + lane] = huffman.LAST
        state[lanes.TARGET + lane] = 0
    free, busy, task = (1 << lanes.count()) - 1, 0, 0
    while True:
        while free and task < end:
            lane = lowest_bit(free)
            _start(work, record, index, lane, task, schedule)
            free, busy, task = free & free - 1, busy | 1 << lane, task + _TASK_FIELDS
        if not busy:
            return True
        finished = _decode_symbols(state, busy, work.stream, work.tables, offset, work.coefficients)
        free, busy = free | finished, busy & ~finished
        while finished:
            if not _finish(work, record, index, lowest_bit(finished), bottom - top):
                return False
            finished &= finished - 1
