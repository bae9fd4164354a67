"""Passes over coded blocks and notes where they begin, several symbols at a step.

A leap table is laid out as a Huffman table is. An entry is `limit << 24 | single << 12 | leap`.
The last two are `coefficients << 5 | bits`: for the first symbol, and for all whose codes lie
within the bits that chose the entry. The leap is safe while the next coefficient is below `limit`.
From there on the block might end before the leap's last symbol.
"""

from dalliance.augment.decoding.baseline import huffman, lanes
from dalliance.augment.decoding.baseline.linking import routine
from dalliance.augment.decoding.baseline.vectors import AVX512, Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.expr import I32, I64, U32
import os

_LEAP_BITS = int(os.environ.get("LB",11))
_STEPS = int(os.environ.get("LS",4))
_MOST_SYMBOLS = 4


@routine
def build_leaps(code: Code, leaps: Span, tables: Span, count: Int, threshold: Int) -> None:
    step = code.width // 4
    threshold_ = code.repeat_number(threshold, U32)
    narrow, wide = (huffman.offset_for(threshold_, n) for n in (huffman.SYMBOL_BITS, _LEAP_BITS))
    size = threshold // (1 << 16 - _LEAP_BITS) - threshold + 0x10000
    with code.each(count) as table, code.each(size, step) as first:
        index = (code.constant(range(step), U32) + first).minimum(size - 1)
        is_short = index + wide < threshold_
        word = is_short.pick(index << 32 - _LEAP_BITS, index + wide << 16)
        known = is_short.pick(word.like(_LEAP_BITS), 16)

        def look_up(table: Int, word: Vector) -> Vector:
            place = huffman.table_index(word, narrow, huffman.SYMBOL_BITS)
            return code.gather(tables + table * (4 * huffman.TABLE_SIZE), place, U32)

        entry = look_up(table, word)
        bits, passed, before = huffman.length_of(entry), huffman.run_of(entry) + 1, word.like(0)
        single = passed << 5 | bits
        for _ in range(_MOST_SYMBOLS - 1):
            entry = look_up((table & -2) + 1, word << bits)
            further = bits + huffman.length_of(entry)
            joins = (further - huffman.size_of(entry) <= known) & (passed < 64) & (further < 32)
            before, bits = joins.pick(passed, before), joins.pick(further, bits)
            passed += (huffman.run_of(entry) + 1) * joins
        entry = 64 - before << 24 | single << 12 | passed << 5 | bits
        entry.store(leaps + (table * huffman.TABLE_SIZE + first) * 4)


@routine
def leap(
    code: Code, state: Span, busy: Int, stream: Span, leaps: Span, threshold: Int, schedule: Int, starts: Span
) -> Int:
    """Run the lanes until some of the busy ones have passed their stops, and give those as bits.

    Each lane appends the ends of its blocks to its own list in `starts`, whose end is its TARGET.
    """
    offset = threshold - threshold // (1 << 16 - _LEAP_BITS)
    room = 4 * (_STEPS * lanes.MOST + 16)
    log = code.stack_span(2 * room)
    with code.forever() as end:
        readers = lanes.begin_round(code, state, stream)
        live = [each.position.get().view(I32) < each.read(lanes.STOP).view(I32) for each in readers]
        logged = code.cell(code.whole(0).value)
        with code.each(_STEPS):
            at = Int(code, code.get(logged))
            for each, is_live in zip(readers, live, strict=True):
                ended, place = _step(each, is_live, leaps, offset, schedule)
                pair = [place, each.position.get()]
                if code.width == AVX512:
                    pair = [code.compress(ended, vector) for vector in pair]
                pair[0].store(log + at)
                pair[1].store(log + at + room)
                at += code.count_ones(ended.bits()) * 4 if code.width == AVX512 else code.width
            code.set(logged, at.value)
        past = [each.position.get().view(I32) + 1 > each.read(lanes.STOP).view(I32) for each in readers]
        finished = lanes.end_round(code, readers, past) & busy
        size = Int(code, code.get(logged))
        code.repeat_number(0, U32, 4).store(log + size)
        with code.each(size, 16) as at:
            for k in range(0, 16, 4):
                place = Int(code, code.load(log + at + k, U32, 1).astype(I64).value)
                (starts + place * 4).store((log + at + (k + room)).load(U32))
        code.continue_if(finished.equals(0), end)
    return finished


def _step(
    readers: lanes.Readers, live: Vector, leaps: Span, offset: Int, schedule: Int
) -> tuple[Vector, Vector]:
    """Take one leap. Give the lanes whose blocks have ended, and where their positions belong."""
    _, entry = readers.look_up(leaps, offset, _LEAP_BITS)
    coefficient, position = readers.coefficient.get(), readers.position.get()
    entry = (coefficient.view(I32) < (entry >> 24).view(I32)).pick(entry, entry >> 12)
    moves = readers.consume(entry & 31) & live
    readers.position.set(position + (entry & 31) * moves)
    coefficient += (entry >> 5 & 127) * moves
    ended = coefficient.view(I32) > 63
    readers.coefficient.set(ended.pick(coefficient.like(0), coefficient))
    rest = ended.pick(readers.schedule.get() >> 2, readers.schedule.get())
    readers.schedule.set(rest.equals(huffman.LAST).pick(rest.like(schedule), rest))
    place = readers.target.get()
    readers.target.set(place + place.like(1) * ended)
    return ended, place


@routine
def read_differences(
    code: Code, differences: Span, starts: Span, first: Int, end: Int, stream: Span, tables: Span, offset: Int, schedule: Int
) -> None:
    """Decode the DC differences of a list's blocks, the first of which begins an MCU."""
    step = code.width // 4
    places = code.constant(range(step), U32)
    phase = code.variable(code.constant([2 * (k % 12) for k in range(step)], U32))
    with code.each(end, step, first) as at:
        position = code.load(starts + at * 4, U32) * ((places + at).view(I32) < end)
        word, _ = code.read_bits(stream, position)
        start = huffman.table_start(word.like(schedule) >> phase.get())
        entry = code.gather(tables, start + huffman.table_index(word, offset, huffman.SYMBOL_BITS), U32)
        huffman.value_of(entry, word, huffman.length_of(entry)).store(differences + at * 4)
        further = phase.get() + 2 * (step % 12)
        phase.set(further.minimum(further - 24))
