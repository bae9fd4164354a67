"""Builds a file's index: for each segment, its first bit and the DC values that it starts from.

The bits are cut into spans, and a lane starts on each as if an MCU began there. That is true after
a restart marker. Elsewhere it is false, but Huffman codes synchronise themselves: after a few
blocks the lane falls in step with the true ones. So each lane runs a
little into the next span, and the two lists of block starts are joined at an MCU that both hold.
Where they hold none, one reader walks on until it meets a list. The result never rests on a guess.
"""

from dalliance.augment.decoding.baseline import huffman, lanes, leaps
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import hot, lowest_bit
from dalliance.kernels.cpu.pointers import View

_FEW_BITS = 12_000
"""One reader walks through this many in the time that the leap tables take to build."""
_SHORTEST_SPAN = 1024
_OVERLAP_MCUS = 6

_START, _STOP, _FIRST, _END, _INTERVAL = range(w.SPAN_FIELDS)
"""A span: its bits, its list's places in `starts`, and the interval that it lies in."""
_POSITION, _MCU, _ENTRY, _DUE, _LUMA, _BLUE, _RED = range(w.PROGRESS_FIELDS)
"""What joining keeps between calls. `_DUE` counts the MCUs until the next entry."""
_WALKED = 0
"""The place in `starts` and `differences` of the MCU that the one reader has just passed."""


def _plan(
    work: View, interval: int, last: int, start: int, length: int, overlap: int
) -> tuple[int, int, int]:
    """Cut the next spans. Return their number, and the interval and position to go on from."""
    spans, count, first, bits = work.spans, 0, w.LIST_MARGIN, 0
    while interval <= last and count < w.MOST_SPANS and bits < lanes.count() * length:
        end, at = work.bounds[interval + 1], count * w.SPAN_FIELDS
        stop = min(start + length + overlap, end)
        spans[at + _START], spans[at + _STOP], spans[at + _INTERVAL] = start, stop, interval
        spans[at + _FIRST] = spans[at + _END] = first
        first += (stop - start >> 1) + w.LIST_MARGIN  # a block has at least two bits
        stop = end if stop == end else start + length
        count, bits = count + 1, bits + stop - start
        start, interval = stop, interval + (stop == end)
    return count, interval, start


def _run_lanes(work: View, count: int, threshold: int, schedule: int) -> None:
    """Make each span's list of block starts, with the blocks' DC differences."""
    spans, state = work.spans, work.lanes
    offset = huffman.offset_for(threshold, huffman.SYMBOL_BITS)
    for lane in range(lanes.count()):
        state[lanes.POSITION + lane] = state[lanes.STOP + lane] = state[lanes.TARGET + lane] = 0
        state[lanes.COEFFICIENT + lane], state[lanes.SCHEDULE + lane] = 0, schedule
    free, busy, at = (1 << lanes.count()) - 1, 0, 0
    while True:
        while free and at < count * w.SPAN_FIELDS:
            lane = lowest_bit(free)
            work.starts[spans[at + _FIRST]] = state[lanes.POSITION + lane] = spans[at + _START]
            state[lanes.STOP + lane] = spans[at + _STOP]
            state[lanes.TARGET + lane] = spans[at + _FIRST] + 1
            state[lanes.COEFFICIENT + lane], state[lanes.SCHEDULE + lane] = 0, schedule
            state[lanes.TASK + lane] = at
            free, busy, at = free & free - 1, busy | 1 << lane, at + w.SPAN_FIELDS
        if not busy:
            break
        finished = leaps.leap(state, busy, work.stream, work.leaps, threshold, work.starts)
        free, busy = free | finished, busy & ~finished
        while finished:
            lane, finished = lowest_bit(finished), finished & finished - 1
            spans[state[lanes.TASK + lane] + _END] = state[lanes.TARGET + lane]
    for at in range(0, count * w.SPAN_FIELDS, w.SPAN_FIELDS):
        first, end = spans[at + _FIRST], spans[at + _END]
        leaps.read_differences(
            work.differences, work.starts, first, end, work.stream, work.tables, offset, schedule
        )


def _walk(work: View, position: int, blocks: int, offset: int, schedule: int) -> None:
    """Pass over one MCU, a symbol at a time."""
    for block in range(blocks):
        start, word = huffman.table_start(schedule >> block), huffman.word_at(work.stream, position)
        entry = huffman.entry_for(work.tables, start, offset, word)
        work.differences[_WALKED + block] = huffman.value_of(entry, word, huffman.length_of(entry))
        position, coefficient = position + huffman.length_of(entry), 1
        while coefficient < 64:
            word = huffman.word_at(work.stream, position)
            entry = huffman.entry_for(work.tables, start + huffman.TABLE_SIZE, offset, word)
            position += huffman.length_of(entry)
            coefficient += huffman.run_of(entry) + 1
    work.starts[_WALKED + blocks] = position


@hot
def _join(work: View, record: View, count: int, end_mcu: int, offset: int, schedule: int) -> bool:
    """Follow the true blocks through some spans, and write their entries of the index."""
    spans, starts, differences, index = work.spans, work.starts, work.differences, work.index
    blocks, luma_blocks = record[r.BLOCKS], record[r.ACROSS] * record[r.DOWN]
    each, state = record[r.INTERVAL], work.progress
    position, mcu, entry, due = state[_POSITION], state[_MCU], state[_ENTRY], state[_DUE]
    luma, blue, red = state[_LUMA], state[_BLUE], state[_RED]
    for span in range(0, count * w.SPAN_FIELDS, w.SPAN_FIELDS):
        interval = spans[span + _INTERVAL]
        if spans[span + _START] == work.bounds[interval]:
            position, mcu = spans[span + _START], interval * each
            entry = interval * record[r.INTERVAL_SEGMENTS] * w.ENTRY_SIZE
            due = luma = blue = red = 0
        at, end = spans[span + _FIRST], spans[span + _END] - blocks
        limit = work.bounds[interval + 1]
        stop, is_last = min((interval + 1) * each, end_mcu), spans[span + _STOP] == limit
        while mcu < stop:
            while at < end and starts[at] < position:
                at += blocks
            source = at
            if at >= end or starts[at] != position:
                if at >= end and not is_last:
                    break
                _walk(work, position, blocks, offset, schedule)
                source = _WALKED
            if not due:
                index[entry], index[entry + 1] = position, position >> 16
                index[entry + 2], index[entry + 3], index[entry + 4] = luma, blue, red
                entry, due = entry + w.ENTRY_SIZE, record[r.SEGMENT_MCUS]
            for block in range(luma_blocks):
                luma += differences[source + block]
            if blocks > 1:
                blue += differences[source + luma_blocks]
                red += differences[source + luma_blocks + 1]
            position, mcu, due = starts[source + blocks], mcu + 1, due - 1
            at += blocks * (source == at)
            if position > limit:
                return False
    state[_POSITION], state[_MCU], state[_ENTRY], state[_DUE] = position, mcu, entry, due
    state[_LUMA], state[_BLUE], state[_RED] = luma, blue, red
    return True


def build_index(work: View, record: View, first_mcu: int, end_mcu: int, threshold: int) -> bool:
    """Index at least a range of MCUs. Return whether the file has all their bits."""
    interval, last = first_mcu // record[r.INTERVAL], (end_mcu - 1) // record[r.INTERVAL]
    start, offset = work.bounds[interval], huffman.offset_for(threshold, huffman.SYMBOL_BITS)
    bits, schedule = work.bounds[last + 1] - start, huffman.schedule_for(record)
    length = min(max(bits // lanes.count() + 1, _SHORTEST_SPAN), w.LONGEST_SPAN)
    mcu_bits = work.bounds[record[r.INTERVALS]] // (record[r.MCU_ROWS] * record[r.MCU_COLUMNS])
    overlap = min(_OVERLAP_MCUS * mcu_bits, length >> 1)
    if bits > _FEW_BITS:
        leaps.build_leaps(work.leaps, work.tables, huffman.table_count(record), threshold)
    work.progress[_MCU] = 0
    while interval <= last and work.progress[_MCU] < end_mcu:
        count, interval, start = _plan(work, interval, last, start, length, overlap)
        if bits > _FEW_BITS:
            _run_lanes(work, count, threshold, schedule)
        if not _join(work, record, count, end_mcu, offset, schedule):
            return False
    return True
