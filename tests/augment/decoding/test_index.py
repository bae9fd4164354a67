"""`index_size`: later epochs use the kept index, with the same results."""

import copy
import os
import pickle

import numpy as np
import pytest

from dalliance import fn, pipeline_def
from dalliance.augment.decoding import image
from dalliance.augment.decoding.baseline import kept
from tests.augment.decoding.baseline.loops import Decoder
from tests.augment.decoding.files import by_pillow, jpeg_of

FILES = [jpeg_of(120, 90 + seed, "4:2:0", seed) for seed in range(4)]


@pytest.fixture
def stores(monkeypatch):
    made = []
    monkeypatch.setattr(image, "Store", lambda size: made.append(kept.Store(size)) or made[-1])
    return made


@pytest.fixture
def folder(tmp_path):
    for number, data in enumerate(FILES):
        (tmp_path / f"{number}.jpg").write_bytes(data)
    return tmp_path


@pipeline_def(batch_size=4, seed=1, num_threads=1, prefetch_queue_depth=1)
def decoding(root, decoder=fn.decoders.image_random_crop, **arguments):
    return decoder(fn.readers.file(file_root=root)[0], **arguments)


def epoch(pipe):
    (batch,) = pipe.run()
    return [batch.at(index) for index in range(len(batch))]


def test_it_is_on_by_default_and_changes_no_result(folder, stores):
    plain = decoding(folder, index_size=0)
    plain.build()
    assert not stores
    indexed, used = decoding(folder), []
    for _ in range(3):
        for first, second in zip(epoch(plain), epoch(indexed), strict=True):
            np.testing.assert_array_equal(first, second, strict=True)
        used.append(stores[0].words[kept.USED])
    assert stores[0].words.nbytes == 512 << 20
    assert kept.Store(512 << 20).words[kept.USED] < used[0] == used[2]


def test_a_file_that_changes_is_indexed_again(folder):
    pipe = decoding(folder, fn.decoders.image, on_error="replace")  # it may be read half written
    epoch(pipe)
    other = jpeg_of(120, 90, "4:2:0", 9, quality=60)
    (folder / "0.jpg").write_bytes(other.ljust(len(FILES[0]), b"\0"))
    assert (folder / "0.jpg").stat().st_size == len(FILES[0])
    later = [epoch(pipe)[0] for _ in range(3)]  # the first may have been read ahead
    np.testing.assert_array_equal(later[-1], by_pillow(other))


def test_a_checkpoint_opens_with_another_size(folder):
    first = decoding(folder)
    epoch(first)
    second = decoding(folder, index_size=0, checkpoint=first.checkpoint())
    np.testing.assert_array_equal(epoch(first)[0], epoch(second)[0])


@pytest.mark.parametrize("size", [-1, float("nan"), 1e9])
def test_a_bad_size_is_named(size):
    with pytest.raises(ValueError, match="index_size"):
        fn.decoders.image(FILES[0], index_size=size)


def test_a_tiny_size_keeps_nothing():
    np.testing.assert_array_equal(fn.decoders.image(FILES[0], index_size=1e-9), by_pillow(FILES[0]))


def test_a_copy_starts_empty():
    store = kept.Store(1 << 20)
    empty = store.words[kept.USED]
    Decoder()(FILES[0], store=store.words)
    assert len(pickle.dumps(store)) < 200
    assert copy.deepcopy(store).words[kept.USED] == empty < store.words[kept.USED]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_what_a_forked_worker_keeps_outlasts_it():
    decode, store = Decoder(), kept.Store(1 << 20).words
    decode(FILES[0], store=store)
    before = store[kept.USED]
    if not (child := os.fork()):
        try:
            decode(FILES[1], store=store)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    after = store[kept.USED]
    np.testing.assert_array_equal(decode(FILES[1], store=store), by_pillow(FILES[1]))
    assert before < after == store[kept.USED]
