"""Passes over coded blocks and notes where they begin, several symbols at a step.

A leap table is laid out as a Huffman table is. An entry is `limit << 24 | single << 12 | leap`.
The last two are `coefficients << 5 | bits`: for the first symbol, and for all whose codes lie
within the bits that chose the entry. The leap is safe while the next coefficient is below `limit`.
From there on the block might end before the leap's last symbol.
"""

from dalliance.augment.decoding.baseline import huffman, lanes
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.linking import routine
from dalliance.augment.decoding.baseline.vectors import AVX512, Code, Vector
from dalliance.augment.resampling.simd import Int, Span
from dalliance.kernels.expr import I32, U32

_LEAP_BITS = 11
_STEPS = 5
_MOST_SYMBOLS = 4


def _single(entry: Vector) -> Vector:
    """Give a symbol as a leap. Its run and length lie where a leap's fields do."""
    return (entry & 0x7FF) + (1 << 5)


@routine
def build_leaps(code: Code, leaps: Span, tables: Span, count: Int, threshold: Int) -> None:
    """Fill `count` leap tables. Only the short codes of AC tables get more than one symbol."""
    step, short = code.width // 4, threshold // (1 << 16 - _LEAP_BITS)
    offset = threshold - threshold // (1 << 16 - huffman.SYMBOL_BITS)
    size, places = short - threshold + 0x10000, code.constant(range(step), U32)
    with code.each(count * huffman.TABLE_SIZE, huffman.TABLE_SIZE) as start:
        table, target = tables + (start - offset) * 4, leaps + start * 4

        def look_up(word: Vector) -> Vector:
            return code.gather(table, huffman.table_index(word, offset, huffman.SYMBOL_BITS), U32)

        with code.each(short, step) as first:
            word = (places + first).minimum(short) << 32 - _LEAP_BITS
            single = _single(look_up(word))
            leap, before = code.variable(single), code.variable(single.like(0))
            with code.each((start // huffman.TABLE_SIZE & 1) * (_MOST_SYMBOLS - 1)):
                bits, passed = leap.get() & 31, leap.get() >> 5
                entry = look_up(word << bits)
                code_end = bits + huffman.length_of(entry) - huffman.size_of(entry)
                joins = (code_end <= _LEAP_BITS) & (passed < 64)
                before.set(joins.pick(passed, before.get()))
                leap.set(leap.get() + _single(entry) * joins)
            (64 - before.get() << 24 | single << 12 | leap.get()).store(target + first * 4)
        with code.each(size, step, short) as first:
            single = _single(code.load(table + (first - short + threshold) * 4, U32))
            (single | 64 << 24).store(target + first * 4)


@routine
def leap(
    code: Code, state: Span, busy: Int, stream: Span, leaps: Span, threshold: Int, starts: Span
) -> Int:
    """Run the lanes until some of the busy ones have passed their stops, and give those as bits.

    Each lane appends the ends of its blocks to its own list in `starts`, whose end is its TARGET.
    """
    offset = threshold - threshold // (1 << 16 - _LEAP_BITS)
    room = 4 * (_STEPS * lanes.MOST + 16)
    log = code.stack_span(2 * room)
    with code.forever() as end:
        readers = lanes.begin_round(
            code, state, stream, lanes.COEFFICIENT, lanes.SCHEDULE, lanes.TARGET
        )
        live = [
            each[lanes.POSITION].view(I32) < each.read(lanes.STOP).view(I32) for each in readers
        ]
        logged = code.cell(code.whole(0).value)
        with code.each(_STEPS):
            at = Int(code, code.get(logged))
            for each, is_live in zip(readers, live, strict=True):
                ended, place = _step(each, is_live, leaps, offset)
                pair = [place, each[lanes.POSITION]]
                if code.width == AVX512:
                    pair = [code.compress(ended, vector) for vector in pair]
                pair[0].store(log + at)
                pair[1].store(log + at + room)
                at += code.count_ones(ended.bits()) * 4 if code.width == AVX512 else code.width
            code.set(logged, at.value)
        for each in readers:  # the schedule repeats, which restores the bits that have moved out
            each[lanes.SCHEDULE] |= each[lanes.SCHEDULE] << r.SEGMENT_BLOCKS
        past = [
            each[lanes.POSITION].view(I32) + 1 > each.read(lanes.STOP).view(I32) for each in readers
        ]
        finished = lanes.end_round(code, readers, past) & busy
        size = Int(code, code.get(logged))
        code.repeat_number(0, U32, 4).store(log + size)
        with code.each(size, 16) as at:
            for k in range(0, 16, 4):
                target = starts + code.load_number(log + at + k, U32) * 4
                target.store((log + at + (k + room)).load(U32))
        code.continue_if(finished.equals(0), end)
    return finished


def _step(readers: lanes.Readers, live: Vector, leaps: Span, offset: Int) -> tuple[Vector, Vector]:
    """Take one leap. Give the lanes whose blocks have ended, and where their positions belong."""
    rank, schedule = readers[lanes.COEFFICIENT], readers[lanes.SCHEDULE]
    place = readers[lanes.TARGET]
    _, entry = readers.look_up(leaps, offset, _LEAP_BITS, schedule, rank)
    entry = (rank.view(I32) < (entry >> 24).view(I32)).pick(entry, entry >> 12)
    rank += (entry >> 5 & 127) * readers.consume(entry & 31, live)
    ended = rank.view(I32) > 63
    readers[lanes.COEFFICIENT] = ended.pick(rank.like(0), rank)
    readers[lanes.SCHEDULE] = ended.pick(schedule >> 1, schedule)
    readers[lanes.TARGET] = place + place.like(1) * ended
    return ended, place


@routine
def read_differences(
    code: Code,
    differences: Span,
    starts: Span,
    first: Int,
    end: Int,
    stream: Span,
    tables: Span,
    offset: Int,
    schedule: Int,
) -> None:
    """Decode the DC differences of a list's blocks, the first of which begins an MCU."""
    step = code.width // 4
    places = code.constant(range(step), U32)
    phase = code.variable(code.constant([k % r.SEGMENT_BLOCKS for k in range(step)], U32))
    with code.each(end, step, first) as at:
        position = code.load(starts + at * 4, U32) * ((places + at).view(I32) < end)
        word, _ = code.read_bits(stream, position)
        start = huffman.table_start(word.like(schedule) >> phase.get())
        entry = code.gather(
            tables + offset * -4,
            start + huffman.table_index(word, offset, huffman.SYMBOL_BITS),
            U32,
        )
        huffman.value_of(entry, word, huffman.length_of(entry)).store(differences + at * 4)
        further = phase.get() + step % r.SEGMENT_BLOCKS
        phase.set(further.minimum(further - r.SEGMENT_BLOCKS))
