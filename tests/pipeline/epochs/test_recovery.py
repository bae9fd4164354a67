import pytest

from dalliance import BadFileError, fn, pipeline_def
from samples.pictures import draw_pictures


@pytest.fixture
def files(tmp_path):
    draw_pictures(tmp_path, per_class=4)
    return sorted(tmp_path.rglob("*.*"))[:12]


@pipeline_def(batch_size=3, num_threads=2, seed=1)
def noisy(files):
    data, labels = fn.readers.file(files=files)
    return fn.noise.gaussian(fn.decoders.image(data), stddev=9), labels


def by_position(batches):
    return {
        position: (int(labels.at(at)[0]), images.at(at).tobytes())
        for images, labels in batches
        for at, position in enumerate(images.positions.tolist())
    }


def spoil(files, *places):
    for place in places:
        start = files[place].read_bytes()[: place * 20]
        files[place] = files[place].with_suffix(".cut")
        files[place].write_bytes(start)


def test_a_bad_file_raises_in_its_turn_and_the_next_run_goes_on(files):
    spoil(files, 4)
    pipe = noisy(files)
    assert pipe.run()[0].positions.tolist() == [0, 1, 2]
    with pytest.raises(BadFileError, match="on_error") as caught:
        pipe.run()
    assert str(files[4]) in str(caught.value) and __file__ in str(caught.value)
    assert pipe.run()[0].positions.tolist() == [6, 7, 8]
    assert [error.path for error in pipe.errors] == [str(files[4])]


@pytest.mark.parametrize("on_error", ["raise", "skip", "replace"])
def test_a_bad_file_in_a_batch_that_nobody_asked_for_is_not_told(files, on_error, caplog):
    spoil(files, 4)
    pipe = noisy(files, on_error=on_error)
    pipe.run()
    assert pipe._state.runtime.schedule._entries[0].job.done.wait(60)
    pipe.close()
    assert not pipe.errors and not caplog.text


def test_skipping_shortens_batches_and_changes_no_other_sample(files, caplog):
    clean = by_position(noisy(files))
    spoil(files, 0, 3, 4)
    files[5] = files[5].with_suffix(".missing")
    pipe = noisy(files, on_error="skip")
    batches = list(pipe)
    assert [len(images) for images, _ in batches] == [2, 3, 3]
    assert by_position(batches) == {at: clean[at] for at in (1, 2, *range(6, 12))}
    list(pipe)
    bad = [str(files[place]) for place in (0, 3, 4, 5)]
    assert sorted(error.path for error in pipe.errors) == bad
    assert [caplog.text.count(path) for path in bad] == [1] * 4


def test_replacing_keeps_batches_full_whatever_the_ranks(files):
    clean = by_position(noisy(files))
    spoil(files, 1, 7)
    found = by_position(noisy(files, on_error="replace"))
    assert [at for at in range(12) if found[at] != clean[at]] == [1, 7]
    assert not {1, 7} & {label for label, _ in found.values()}
    ranks = [noisy(files, on_error="replace", shard_id=rank, num_shards=2) for rank in range(2)]
    assert by_position(ranks[0]) | by_position(ranks[1]) == found


@pytest.mark.parametrize("on_error", ["skip", "replace"])
@pytest.mark.parametrize("count", [8, 12])
def test_a_mostly_broken_data_set_stops(files, on_error, count):
    spoil(files, *range(count))
    with pytest.raises(RuntimeError, match="mostly broken"):
        list(noisy(files, on_error=on_error))


def test_skipping_is_for_one_rank(files):
    with pytest.raises(ValueError, match="out of step"):
        noisy(files, on_error="skip", num_shards=2).run()
