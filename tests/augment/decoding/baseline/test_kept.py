"""The store of indexes: it is used, bounded, keyed by content, and safe between threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dalliance.augment.decoding.baseline import kept
from tests.augment.decoding.baseline.loops import Decoder, by_pillow, cut
from tests.augment.decoding.files import jpeg_of


def test_a_second_window_is_decoded_from_the_kept_index():
    decode, store, data = Decoder(), kept.Store(1 << 16).words, jpeg_of(160, 160, "4:4:4")
    start = store[kept.USED]
    decode(data, (0, 0, 8, 8), store=store)
    end = store[kept.USED]
    assert 0 <= 8 * (end - start) - 10 * (20 * 20 * 3 // 12) <= 32
    window = (100, 90, 60, 70)
    np.testing.assert_array_equal(decode(data, window, store=store), cut(by_pillow(data), window))
    assert store[kept.USED] == end

    store[start + 3 : end].view(np.uint16)[2::5] += 1  # each segment's luma DC value
    assert (decode(data, window, store=store) != cut(by_pillow(data), window)).any()


def test_a_change_to_any_byte_makes_a_new_entry():
    decode, store = Decoder(), kept.Store(1 << 22).words
    data = jpeg_of(8, 8, "grey") + bytes(9000)
    decode(data, store=store)
    tail = range(len(data) - 9000, len(data))
    changed = [data[:at] + b"\x80" + data[at + 1 :] for at in tail]
    for other in [*changed, data[:-1], data + b"\0", data + bytes(4096)]:
        before = store[kept.USED]
        decode(other, store=store)
        assert store[kept.USED] > before


def test_a_full_store_keeps_what_it_has_and_decoding_goes_on():
    decode, store = Decoder(), kept.Store(8000).words
    files = [jpeg_of(120, 120, "4:4:4", seed) for seed in range(12)]
    for data in files * 2:
        np.testing.assert_array_equal(decode(data, store=store), by_pillow(data))
    assert len(store) - 80 < store[kept.USED] <= len(store) == 1000


def test_threads_share_a_store():
    store = kept.Store(1 << 16).words
    files = [jpeg_of(24, 40, "4:2:0", seed) for seed in range(300)]

    def decode_all(_):
        decode = Decoder()
        return [decode(data, store=store) for data in files]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(decode_all, range(4)))
    used = store[kept.USED]
    for pictures in [*results, decode_all(0)]:
        np.testing.assert_array_equal(pictures, [by_pillow(data) for data in files])
    assert store[kept.USED] == used, "an entry was lost"
