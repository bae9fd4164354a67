"""Passes over a baseline JPEG's coded blocks (ITU-T T.81, annex F) without decoding them.

Only the lengths of AC symbols matter for that, so one look-up takes several at once.
"""

from dalliance.kernels.cpu.pointers import View, load_word, shift_down

_QUICK_BITS, _LEAP_BITS = 9, 12

# A table's parts, in uint16.
_QUICK = 0
"""By the next bits, `symbol << 8 | length` of a code that fits in them, or 0."""
LIMITS = _QUICK + (1 << _QUICK_BITS)
"""By length, the first code that is not of that length or less, filled up to 16 bits."""
_RANKS = LIMITS + 17
"""By length, how many codes are of that length or less."""
_SYMBOLS = _RANKS + 17
"""By rank, `symbol << 8 | length`."""
_LEAPS = _SYMBOLS + 256
"""At `1 << n | bits`, `coefficients << 8 | length` of all the symbols that begin in n bits."""
TABLE_SIZE = _LEAPS + (2 << _LEAP_BITS)

# In place of a leap's coefficients: added to those before an end of block, and a long code.
_ENDS, _TOO_LONG = 128, 192
_LAST_LEAPS = _LEAPS + (1 << _LEAP_BITS)


def build_table(data: View, at: int, tables: View, base: int) -> bool:
    """Prepare the table that a DHT segment defines at `at`. Return whether it is a usual one."""
    is_ac = data[at] > 15
    for index in range(1 << _QUICK_BITS):
        tables[base + _QUICK + index] = 0
    code = count = 0
    for length in range(1, 17):
        step = 1 << 16 - length
        if code + step * data[at + length] > 0xFFFF or count + data[at + length] > 256:
            return False
        for _ in range(data[at + length]):
            symbol = data[at + 17 + count]
            if (symbol & 15 > 10) if is_ac else (symbol > 11):
                return False
            tables[base + _SYMBOLS + count] = symbol << 8 | length
            for index in range(step >> 16 - _QUICK_BITS):
                tables[base + _QUICK + (code >> 16 - _QUICK_BITS) + index] = symbol << 8 | length
            code += step
            count += 1
        tables[base + LIMITS + length], tables[base + _RANKS + length] = code, count

    # A leap over n bits is a first symbol, and then the leap over the bits that are left.
    tables[base + _LEAPS + 1] = 0
    for bits in range(1, _LEAP_BITS + 1 if is_ac else 1):
        place = base + _LEAPS + (1 << bits)
        for rank in range(tables[base + _RANKS + bits]):
            entry = tables[base + _SYMBOLS + rank]
            length, size, run = entry & 0xFF, entry >> 8 & 15, entry >> 12
            ends = size == 0 and run != 15
            first = (_ENDS if ends else run + 1) << 8 | length + size
            left = 0 if ends else max(bits - length - size, 0)
            for index in range(1 << bits - length):
                both = first + tables[base + _LEAPS + (1 << left | index & (1 << left) - 1)]
                tables[place + index] = first if both & 64 << 8 else both
            place += 1 << bits - length
        for index in range(place, base + _LEAPS + (2 << bits)):
            tables[index] = _TOO_LONG << 8 if bits == _LEAP_BITS else 0
    return True


def next_symbol(tables: View, base: int, bits: int) -> int:
    """Return `symbol << 8 | length` of the code at the top of `bits`, or 0 if there is none."""
    entry: int = tables[base + _QUICK + shift_down(bits, 64 - _QUICK_BITS)]
    if entry:
        return entry
    code = shift_down(bits, 48)
    length = _QUICK_BITS + 1
    while code >= tables[base + LIMITS + length]:
        length += 1
        if length > 16:
            return 0
    later = tables[base + LIMITS + length] - 1 - code >> 16 - length
    symbol: int = tables[base + _SYMBOLS + tables[base + _RANKS + length] - 1 - later]
    return symbol


def skip_blocks(
    stream: View, position: int, end: int, tables: View, mcu: View, block: int, count: int
) -> int:
    """Return the bit position `count` blocks on, or -1 if they are damaged or pass `end`.

    `mcu` has four places for each block of an MCU: the bases of its DC and AC tables, where in
    `mcu` its component's DC value is summed, and where the next block's places begin.
    """
    at = (position >> 3) + 7
    bits, held = load_word(stream, at - 7) << (position & 7), 56 - (position & 7)
    for _ in range(count):
        entry = next_symbol(tables, mcu[block], bits)
        if not entry:
            return -1
        bits <<= entry & 63
        size = entry >> 8
        value = shift_down(shift_down(bits, 1), 63 - size)
        mcu[mcu[block + 2]] += value - (~bits >> 63 & (1 << size) - 1)
        bits <<= size
        held -= (entry & 63) + size
        base, block = mcu[block + 1], mcu[block + 3]
        coefficient = 1
        while coefficient < 64:
            # A step takes at most 27 of 56 bits, so the next look-up need not wait for a refill.
            leap = tables[base + _LAST_LEAPS + shift_down(bits, 64 - _LEAP_BITS)]
            bits |= shift_down(load_word(stream, at), held)
            at += 63 - held >> 3
            held |= 56
            reached = coefficient + (leap >> 8)
            if reached > 64 and not _ENDS < reached < _ENDS + 64:
                # The block may end among the leap's symbols, so take only the first.
                entry = next_symbol(tables, base, bits)
                if not entry:
                    return -1
                size, run = entry >> 8 & 15, entry >> 12
                leap = (entry & 63) + size
                reached = 64 if size == 0 and run != 15 else coefficient + run + 1
            bits <<= leap & 63
            held -= leap & 0xFF  # with a mask of its own, the shift needs none: a cycle less
            coefficient = reached
        bits |= shift_down(load_word(stream, at), held)
        at += 63 - held >> 3
        held |= 56
        if 8 * at - held > end:
            return -1
    return 8 * at - held
