import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from dalliance import fn, pipeline_def
from dalliance.pipeline.epochs.order import Order
from tests.pipeline.numbered import items, numbered, rows


@pytest.mark.parametrize(("size", "batch_size"), [(1, 4), (8, 4), (26, 6), (5, 1)])
def test_an_epoch_holds_every_sample_once(size, batch_size):
    pipe = numbered(size, batch_size=batch_size, num_threads=2)
    for epoch in range(3):
        batches = list(pipe)
        assert len(batches) == len(pipe) == -(-size // batch_size)
        assert sorted(items(batches)) == list(range(size))
        assert {batch[0].epoch for batch in batches} == {epoch}


def test_each_epoch_has_a_new_order_and_new_draws():
    pipe = numbered()
    first, second = rows(pipe), rows(pipe)
    assert [row[2] for row in first] != [row[2] for row in second]
    assert len({row[3] for row in first + second}) == 52
    assert items(numbered(shuffle=False)) == list(range(26))


def test_run_crosses_epochs_as_loops_do():
    looped, stepped = numbered(), numbered()
    assert rows(stepped.run() for _ in range(14)) == rows(looped) + rows(looped)


def test_a_loop_finishes_what_run_began_but_not_what_a_loop_left():
    pipe = numbered()
    pipe.run()
    assert [row[:2] for row in rows(pipe)] == [(0, position) for position in range(4, 26)]
    assert rows([next(iter(pipe))])[0][:2] == (1, 0)
    assert [row[:2] for row in rows(pipe)] == [(2, position) for position in range(26)]


def test_an_iterator_that_is_never_used_costs_no_epoch():
    pipe = numbered()
    iter(pipe)  # frameworks do this to see whether a loader is iterable
    assert rows(pipe) == rows(numbered())


def test_set_epoch_between_iter_and_the_first_batch_takes_effect():
    whole, pipe = numbered(), numbered()
    epochs = [rows(whole) for _ in range(3)]
    for epoch in 2, 0, 0:
        batches = iter(pipe)
        pipe.set_epoch(epoch)
        assert rows(batches) == epochs[epoch]
        assert rows(batches) == []


def test_set_epoch_repeats_any_epoch():
    pipe = numbered()
    epochs = [rows(pipe) for _ in range(3)]
    for epoch in 1, 1, 0, 2:
        pipe.set_epoch(epoch)
        pipe.run()
        pipe.set_epoch(epoch)
        assert rows(pipe) == epochs[epoch]


@pytest.mark.parametrize("seed", range(6))
def test_samples_do_not_depend_on_batch_size_threads_or_shards(seed):
    batch_size, threads, shards = np.random.default_rng(seed).integers(1, [9, 4, 5]).tolist()
    settings = {"batch_size": batch_size, "num_threads": threads, "last_batch": "partial"}
    pipes = [numbered(shard_id=rank, num_shards=shards, **settings) for rank in range(shards)]
    whole = numbered()
    for _ in range(2):
        assert sorted(row for pipe in pipes for row in rows(pipe)) == rows(whole)


@pytest.mark.parametrize(("last_batch", "steps"), [("drop", 1), ("pad", 2)])
def test_all_ranks_take_the_same_number_of_full_steps(last_batch, steps):
    pipes = [
        numbered(batch_size=6, shard_id=rank, num_shards=4, last_batch=last_batch)
        for rank in range(4)
    ]
    order = items(numbered())
    for rank, pipe in enumerate(pipes):
        batches = list(pipe)
        assert len(pipe) == steps and [len(batch[0]) for batch in batches] == [6] * steps
        positions = range(rank, 24 * steps, 4)
        assert items(batches) == [order[position % 26] for position in positions]
        padded = np.concatenate([batch[0].padded for batch in batches])
        assert padded.tolist() == [position >= 26 for position in positions]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"batch_size": 6, "num_shards": 4}, "hangs distributed training"),
        ({"shard_id": 2, "num_shards": 2}, "shard_id must be below num_shards"),
        ({"batch_size": 27, "last_batch": "drop"}, "would have no batch"),
        ({"last_batch": "keep"}, "last_batch must be one of"),
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"sample_weights": [1, 2]}, "one number for each of the reader's 26"),
        ({"sample_weights": [-1] + [1] * 25}, "at least 0"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        numbered(**settings).run()


def test_two_readers_stay_aligned_or_are_refused():
    @pipeline_def(batch_size=5, seed=1)
    def pair(size, shuffle):
        first = fn.readers.dataset(np.arange(9), random_shuffle=True)
        return first, fn.readers.dataset(np.arange(size), random_shuffle=shuffle)

    assert all(row[2] == row[3] for row in rows(pair(9, True)))
    for arguments, subject in ((8, True), "length"), ((9, False), "random_shuffle"):
        with pytest.raises(ValueError, match=f"one order.*{subject}"):
            pair(*arguments).run()


def test_a_graph_without_a_reader_is_endless():
    pipe = pipeline_def(lambda: fn.random.normal())(batch_size=3, shard_id=1, num_shards=2)
    batches = [batch for (batch,) in itertools.islice(pipe, 2)]
    assert [batch.positions.tolist() for batch in batches] == [[1, 3, 5], [7, 9, 11]]
    with pytest.raises(TypeError, match="no length"):
        len(pipe)


def test_weights_set_how_often_an_item_comes():
    weights = np.tile([0, 1, 3, 0], 1000)
    drawn = np.array(items(numbered(4000, batch_size=1000, sample_weights=weights)))
    counts = np.bincount(drawn % 4, minlength=4)
    assert counts[0] == counts[3] == 0
    assert stats.binomtest(counts[1], 4000, 0.25).pvalue > 1e-3


def test_all_orders_are_equally_likely():
    order = Order(4, 4, seed=0)
    seen = [tuple(order.at(epoch, np.arange(4)).indices) for epoch in range(2400)]
    counts = [seen.count(each) for each in itertools.permutations(range(4))]
    assert sum(counts) == 2400 and stats.chisquare(counts).pvalue > 1e-3


def test_a_hundred_million_samples_need_no_stored_order():
    class Huge:
        def __len__(self):
            return 10**8

        def __getitem__(self, index):
            return index

    numbered().run()
    tracemalloc.start()
    drawn = items([numbered(Huge(), batch_size=500).run()])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
    assert len(set(drawn)) == 500 and stats.kstest(drawn, "uniform", (0, 10**8)).pvalue > 1e-3


def test_shuffled_shards_without_a_seed_still_divide_the_epoch():
    with pytest.warns(UserWarning, match="same order in every run"):
        parts = [items(numbered(24, seed=None, shard_id=at, num_shards=3)) for at in range(3)]
    assert sorted(np.concatenate(parts)) == list(range(24)) and parts[0] != sorted(parts[0])
