"""`last_batch="wrap"`: batches run over an epoch's end, as DALI's do."""

import numpy as np
import pytest

from dalliance import Pipeline, fn
from tests.pipeline.numbered import items, numbered, rows
from tests.running import make


def epochs(pipe, count):
    return [list(pipe) for _ in range(count)]


def test_the_next_epoch_starts_after_the_samples_that_filled_this_one():
    loops = epochs(numbered(10, shuffle=False, last_batch="wrap"), 3)
    assert list(map(items, loops)) == [[*range(10), 0, 1], [*range(2, 10)], [*range(10), 0, 1]]
    assert loops[0][-1][0].padded.tolist() == [False, False, True, True]


@pytest.mark.parametrize("settings", [{}, {"repeats": 3}, {"samples_per_epoch": 17}])
@pytest.mark.parametrize("shards", [1, 3])
def test_the_batches_are_the_whole_epochs_cut_anew(shards, settings):
    expected = [item for loop in epochs(numbered(**settings), 5) for item in items(loop)]
    for shard in range(shards):
        pipe = numbered(last_batch="wrap", shard_id=shard, num_shards=shards, **settings)
        batches = [pipe.run() for _ in range(7)]
        assert items(batches) == expected[shard::shards][:28]


def test_a_data_set_below_one_step_gives_a_batch_in_every_epoch():
    loops = epochs(numbered(3, shuffle=False, last_batch="wrap", batch_size=8), 3)
    assert list(map(items, loops)) == [[0, 1, 2, 0, 1, 2, 0, 1]] * 3


def test_every_way_into_an_epoch_starts_at_its_place():
    whole = list(map(rows, epochs(numbered(25, last_batch="wrap"), 4)))
    pipe = numbered(25, last_batch="wrap")
    pipe.set_epoch(2)
    assert rows(pipe) == whole[2]
    assert rows(numbered(25, last_batch="wrap", checkpoint=pipe.checkpoint())) == whole[3]
    pipe.set_epoch(0)
    next(iter(pipe))
    assert rows(pipe) == whole[1]


def test_another_batch_size_resumes_with_the_same_items():
    pipe = numbered(25, last_batch="wrap")
    list(pipe)
    resumed = numbered(25, last_batch="wrap", batch_size=6, checkpoint=pipe.checkpoint())
    assert items(resumed.run() for _ in range(10)) == items(pipe.run() for _ in range(15))


def test_replay_finds_each_sample_in_the_batch_that_mixed_it():
    def mixed():
        x = fn.readers.dataset(np.arange(10, dtype=np.float32), random_shuffle=True)
        return fn.permute_batch(x, indices=fn.batch_permutation())

    pipe = make(mixed, last_batch="wrap")
    for _ in range(6):
        (batch,) = pipe.run()
        again = [pipe.replay(batch.epoch, position).outputs[0] for position in batch.positions]
        assert again == batch.as_array().tolist()
    with pytest.raises(ValueError, match="epoch 1 starts at position 2"):
        pipe.replay(1, 0)


def test_the_switch_changes_only_the_default(monkeypatch):
    def lengths(pipe):
        return [[len(batch[0]) for batch in loop] for loop in epochs(pipe, 2)]

    def singles():
        return make(lambda: fn.external_source(list(np.zeros(6)), batch=False, cycle="raise"))

    assert lengths(numbered(6)) == lengths(singles()) == [[4, 2]] * 2
    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert lengths(numbered(6)) == [[4, 4], [4]]
    assert lengths(singles()) == [[4]] * 2
    assert lengths(numbered(6, last_batch="partial")) == [[4, 2]] * 2
    assert lengths(numbered(6, pad_last_batch=True)) == [[4, 4]] * 2
    with Pipeline(4) as fed:
        fed.set_outputs(fn.external_source([np.zeros(4), np.zeros(2)], cycle="raise"))
    assert lengths(fed) == [[4, 2]] * 2
