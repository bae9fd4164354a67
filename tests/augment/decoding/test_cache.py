import itertools
import tracemalloc

import numpy as np
import pytest

from dalliance import fn, types
from tests.augment.decoding.files import by_pillow, saved, scene
from tests.running import make

PICTURE_MB = 120 * 150 * 3 / 2**20


@pytest.fixture
def folder(tmp_path):
    for at in range(12):
        data = saved(scene(120, 150, seed=at), "JPEG" if at % 3 else "PNG", orientation=at % 9)
        (tmp_path / f"{at:02}.jpg").write_bytes(data)
    return tmp_path


def pipeline(folder, operator=fn.decoders.image, settings=(), **arguments):
    def graph():
        return operator(fn.readers.file(file_root=folder, random_shuffle=True)[0], **arguments)

    return make(graph, **{"batch_size": 5} | dict(settings))


def epoch(pipe):
    return [images.at(at) for (images,) in pipe for at in range(len(images))]


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize("operator", [fn.decoders.image, fn.decoders.image_random_crop])
@pytest.mark.parametrize("size", [0.001, 5 * PICTURE_MB, 100])
@pytest.mark.parametrize("dtype", [types.UINT8, types.FLOAT])
def test_results_are_identical(folder, operator, size, dtype):
    plain = pipeline(folder, operator, dtype=dtype)
    cached = pipeline(folder, operator, {"num_threads": 3}, dtype=dtype, cache_size=size)
    for _ in range(3):
        assert_same(epoch(plain), epoch(cached))


def test_cached_files_are_not_read_again(folder):
    plain, cached = pipeline(folder), pipeline(folder, cache_size=100)
    expected = [epoch(plain) for _ in range(3)]
    plain.close()
    assert_same(epoch(cached), expected[0])
    for path in folder.iterdir():
        path.unlink()
    assert_same(epoch(cached), expected[1])
    assert_same(epoch(cached), expected[2])


@pytest.mark.parametrize("use", [fn.copy, lambda files: files])
def test_files_that_something_else_takes_are_still_read(folder, use):
    def graph():
        files, _ = fn.readers.file(file_root=folder)
        return fn.decoders.image(files, cache_size=100), use(files)

    pipe = make(graph, batch_size=12)
    for _ in range(5):
        images, files = pipe.run()
        np.testing.assert_array_equal(images.at(4), by_pillow(files.at(4).tobytes()))


def test_writing_to_a_batch_leaves_the_cache_alone(folder):
    plain, cached = pipeline(folder), pipeline(folder, cache_size=100)
    for _ in range(3):
        pictures = epoch(cached)
        assert_same(epoch(plain), pictures)
        for picture in pictures:
            picture[:] = 0


def test_memory_stays_within_the_budget(folder):
    epoch(pipeline(folder, cache_size=1))
    tracemalloc.start()
    try:
        pipe = pipeline(folder, cache_size=5.5 * PICTURE_MB)
        for _ in range(3):
            epoch(pipe)
        pipe.close()  # so that no worker holds a picture that it is still decoding
        # The interpreter allocates the pictures, so they are known by their size.
        sizes = [trace.size for trace in tracemalloc.take_snapshot().traces]
        held = sum(size for size in sizes if size == PICTURE_MB * 2**20)
    finally:
        tracemalloc.stop()
    assert 5 <= held / 2**20 / PICTURE_MB <= 5.5


def test_users_sources_are_known_by_their_content():
    files = [saved(scene(20, 20, seed=at)) for at in range(3)]
    turns = itertools.cycle(files)

    class Changing:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return next(turns)

    def graph():
        data = fn.readers.dataset(dataset=Changing())
        return fn.decoders.image(data, cache_size=1), data

    pipe = make(graph, batch_size=2)
    for _ in range(6):
        images, data = pipe.run()
        np.testing.assert_array_equal(images.at(0), by_pillow(data.at(0).tobytes()))


def test_one_decoder_for_two_readers(folder):
    paths = sorted(folder.iterdir())

    def graph():
        files = [fn.readers.file(files=part)[0] for part in (paths[:6], paths[6:])]
        return fn.decoders.image(files, cache_size=100)

    pipe = make(graph, batch_size=6)
    for _ in range(5):
        pictures = [images.at(at) for images in pipe.run() for at in range(6)]
        assert_same(pictures, [by_pillow(path.read_bytes()) for path in paths])


def test_a_damaged_file_is_never_cached(folder):
    path = folder / "01.jpg"
    path.write_bytes(path.read_bytes()[:-500])
    skip = {"on_error": "skip"}
    plain, cached = (pipeline(folder, settings=skip, cache_size=size) for size in (0, 100))
    for _ in range(3):
        pictures = epoch(cached)
        assert len(pictures) == 11
        assert_same(epoch(plain), pictures)
