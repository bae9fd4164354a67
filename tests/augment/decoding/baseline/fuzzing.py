"""Damages JPEGs, and checks that whatever the loops decode has Pillow's pixels.

NUMBA_BOUNDSCHECK=1 python -m tests.augment.decoding.baseline.fuzzing CASES [SEED]
"""

import random
import sys
from collections import Counter

import numpy as np

from dalliance.augment.decoding.baseline import kept
from tests.augment.decoding.baseline.loops import Decoder, by_pillow, cut
from tests.augment.decoding.files import SAMPLINGS, jpeg_of, segments


def some_file(rng, largest):
    height, width = (int(largest ** rng.random() ** 0.5) for _ in range(2))
    options = {"quality": rng.choice([1, 30, 75, 90, 100]), "optimize": rng.random() < 0.5}
    options["progressive"] = rng.random() < 0.3
    if rng.random() < 0.3:
        options["restart_marker_blocks"] = rng.choice([1, 2, 5, 17, 60])
    if rng.random() < 0.2:
        options["orientation"] = rng.randint(1, 8)
    return jpeg_of(height, width, rng.choice(SAMPLINGS), rng.randrange(1000), **options)


def _within(rng, data, markers):
    """Return a place in one of the segments that have these markers."""
    _, start, end = rng.choice([each for each in segments(data) if each[0] in markers])
    return start, rng.randrange(start + 4, end), end


def flip_coded_bits(rng, data, other):
    for _ in range(rng.randint(1, 4)):
        data[rng.randrange(segments(data)[-1][2], len(data))] ^= 1 << rng.randrange(8)


def flip_any_bit(rng, data, other):
    data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)


def change_a_header(rng, data, other):
    _, at, _ = _within(rng, data, b"\xc0\xc2\xda\xdd\xe0\xe1")
    data[at - rng.choice([0, 0, 0, 2])] = rng.choice(
        [0, 1, 2, 3, 0x11, 0x12, 0x22, 255, data[at] ^ 1]
    )


def change_a_later_scan(rng, data, other):
    at = data.find(b"\xff\xda", rng.randrange(len(data)))
    data[at + rng.randint(1, 10) if at > 0 else -1] ^= 1 << rng.randrange(8)


def cut_short(rng, data, other):
    data[rng.randrange(len(data)) :] = rng.choice([b"", b"\xff", b"\xff\xd9"])


def splice(rng, data, other):
    at, start = rng.randrange(len(data)), rng.randrange(len(other))
    data[at : at + rng.choice([0, 1, 40])] = other[start : start + rng.choice([0, 2, 300])]


def borrow_a_segment(rng, data, other):
    (_, at, stop), (_, start, end) = rng.choice(segments(data)[1:]), rng.choice(segments(other))
    data[at : rng.choice([at, stop])] = other[start:end]


def insert_a_marker(rng, data, other):
    at = rng.choice([rng.randrange(len(data)), len(data) - 2, data.find(b"\xff\xd0")])
    data[at:at] = rng.choice(
        [b"\xff", b"\xff\0", b"\xff\xff\0", b"\xff\xd0", b"\xff\xd1", b"\xff\xd9"]
    )


def enlarge_quantizers(rng, data, other):
    start, _, end = _within(rng, data, b"\xdb")
    factors = [
        rng.choice([factor] * 30 + [0, 255, 4097, 32767, 65535]) for factor in data[start + 5 : end]
    ]
    wide = bytes([0xFF, 0xDB, 0, 131, data[start + 4] | 16]) + np.array(factors, ">u2").tobytes()
    data[start:end] = wide


def enlarge_coefficients(rng, data, other):
    start, _, end = _within(rng, data, b"\xc4")
    at = rng.randrange(start + 21, min(end, start + 40))
    data[at] = rng.choice([data[at] | 15, data[at] | 8, data[at] | 0xF0, rng.randrange(256)])


def move_codes(rng, data, other):
    """Give some codes another length, which often over-subscribes the table."""
    start, _, _ = _within(rng, data, b"\xc4")
    source, target = (start + 5 + rng.randrange(16) for _ in range(2))
    count = rng.randint(0, data[source])
    data[source] -= count
    data[target] += count


def scramble_coded_data(rng, data, other):
    at = segments(data)[-1][2]
    noise = rng.choice([rng.randbytes(2 * len(data)), rng.randbytes(rng.randint(1, 3)) * len(data)])
    data[at:-2] = noise.replace(b"\xff", b"\xff\0")


def leave_whole(rng, data, other):
    pass


DAMAGES = (
    flip_coded_bits, flip_any_bit, change_a_header, change_a_later_scan, cut_short, splice,
    borrow_a_segment, insert_a_marker, enlarge_quantizers, enlarge_coefficients, move_codes,
    scramble_coded_data, leave_whole,
)  # fmt: skip


def fuzz(cases, seed, variants=(("RGB", 0), ("GRAY", 0))):
    """Return how many cases of each damage the loops decoded."""
    rng, decode, decoded = random.Random(seed), Decoder(1 << 18), Counter()

    def window(height, width):
        rows, columns = (rng.choice([extent, rng.randint(1, extent)]) for extent in (height, width))
        return rng.randint(0, height - rows), rng.randint(0, width - columns), rows, columns

    whole = some_file(rng, 32)
    for case in range(cases):
        if case % 40 == 0:
            other, whole = whole, some_file(rng, rng.choice([40, 40, 160]))
            store = kept.Store(1 << 15).words
        damage, data = rng.choice(DAMAGES), bytearray(whole)
        damage(rng, data, other)
        colors, reduce_to = rng.choice(variants)
        pixels = decode(data, window, colors, reduce_to, rng.choice([store, None]))
        context = (
            f"case {case} of seed {seed}, {damage.__name__}, {colors}, {reduce_to}: {data.hex()}"
        )
        if pixels is None:
            assert damage is not leave_whole, context
            continue
        try:
            expected = cut(by_pillow(data, colors, reduce_to), decode.window)
        except Exception as error:
            raise AssertionError(context) from error
        assert np.array_equal(pixels, expected), f"window {decode.window} in {context}"
        decoded[damage.__name__] += 1
    return decoded


if __name__ == "__main__":
    count, seed = map(int, [*sys.argv[1:], 0][:2])
    every = [("RGB", 0)] * 4 + [("GRAY", 0), ("RGB", 2), ("RGB", 9), ("GRAY", 5)]
    print(fuzz(count, seed, every))
