"""Choice, shuffle, and the reordering of a batch."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from dalliance import fn, types
from tests.rng import fit
from tests.running import make, pictures, run

choice, shuffle = fn.random.choice, fn.random.shuffle
MANY = {"shape": 2**16, "batch_size": 2, "seed": 0}


def assert_all_equally_likely(rows, possible):
    found, counts = np.unique(rows, axis=0, return_counts=True)
    assert found.tolist() == sorted(map(list, possible))
    fit.assert_counts(counts, np.full(len(counts), 1 / len(counts)))


def test_choice_from_a_range_keeps_its_type():
    fit.assert_fits(choice(7, **MANY), stats.randint(0, 7))
    assert choice(7, batch_size=1).dtype == np.int32
    assert choice(np.uint8(7), batch_size=1).dtype == np.uint8


@pytest.mark.parametrize(
    "p", [[0.2, 0.8], [0, 3, 0, 0, 1, 0], [1e308, 1e308, 1e305], [1e-320], 1 / np.arange(1, 1000)]
)
def test_weighted_choice(p):
    picks = choice(np.arange(len(p)) * 0.5, p=p, **MANY).ravel()
    shares = np.divide(p, max(p))
    fit.assert_counts(np.bincount(np.int64(picks * 2), minlength=len(p)), shares / shares.sum())


def test_each_sample_has_its_own_items_and_weights():
    items = [np.int16([5, 6]), np.int16([7]), np.int16([1, 2, 3])]
    weights = [np.float32([0, 1]), np.float32([4]), np.float32([1, 0, 1])]

    def graph(a, p):
        return choice(a, p=p, shape=99), choice(a, shape=99), fn.random.multinomial(n=99, p=p)

    weighted, plain, counts = run(graph, items, weights)
    assert [set(each) for each in weighted] == [{6}, {7}, {1, 3}]
    assert [set(each) for each in plain] == [set(each) for each in items]
    assert [(each > 0).tolist() for each in counts] == [(p > 0).tolist() for p in weights]


@pytest.mark.parametrize("row", [(3,), (2, 19), (0,)])
def test_choice_picks_whole_rows(row):
    table = np.arange(6 * np.prod(row), dtype=np.int32).reshape(6, *row)
    indices = choice(6, shape=(4, 9), batch_size=2, seed=1)
    assert_array_equal(choice(table, shape=(4, 9), batch_size=2, seed=1), table[indices])
    assert_array_equal(choice(table, np.zeros((2, 4, 9)), batch_size=2, seed=1), table[indices])


def test_choice_in_a_graph_takes_constants_and_a_shape_like_input():
    kinds = [types.INTERP_NN, types.INTERP_CUBIC]
    like, filters = run(lambda x: (choice(3, x), choice(kinds, shape=40)), pictures())
    assert [each.shape for each in like] == [each.shape for each in pictures()]
    assert set(filters[0]) == {0, 2}


def test_outside_a_pipeline_an_array_alone_is_a_batch():
    assert choice(np.array([[1, 1], [2, 2], [3, 3]])).tolist() == [1, 2, 3]
    assert set(choice([4, 5], batch_size=50)) == {4, 5}
    for items in [4, 5], np.array([4, 5]), range(4, 6):  # not a batch of two ranges
        early = choice(items, shape=20)  # a node, for a later pipeline
        assert_array_equal(run(lambda node=early: node), run(lambda: choice([4, 5], shape=20)))


@pytest.mark.parametrize(
    ("a", "p", "error", "message"),
    [
        (0, None, ValueError, "at least one"),
        (-3, None, ValueError, "at least one"),
        ([], None, ValueError, "at least one"),
        (2.0, None, TypeError, "integer"),
        (["cat", "dog"], None, TypeError, "numbers"),
        (3, [0.5, 0.5], ValueError, "each of 3 items, not 2"),
        ([1, 2], [1, 1, 1], ValueError, "each of 2 items, not 3"),
    ],
)
def test_bad_choices(a, p, error, message):
    with pytest.raises(error, match=message):
        choice(a, p=p, batch_size=2)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_every_order_is_equally_likely(size):
    orders = shuffle(np.tile(np.arange(size), (12_000, 1)), seed=0)
    assert_all_equally_likely(orders, itertools.permutations(range(size)))


def test_a_long_shuffle_leaves_no_trace_of_the_order():
    items = np.arange(100_003)
    (order,) = shuffle(items[None], seed=0)
    assert_array_equal(np.sort(order), items)
    fit.assert_independent(order, items)
    fit.assert_independent(order[1::2], order[2::2])


def test_shuffle_moves_whole_rows_and_keeps_lists_aligned():
    images = [*pictures(), np.zeros((0, 5, 3), np.uint8)]
    rows = [np.arange(len(image)) for image in images]
    shuffled, orders = make(lambda x, i: shuffle([x, i]), images, rows).run()
    assert shuffled.layout() == "HWC"
    assert not np.array_equal(orders.at(0), rows[0])
    for at, image in enumerate(images):
        assert_array_equal(shuffled.at(at), image[orders.at(at)])
    with pytest.raises(ValueError, match="permute_batch"):
        shuffle(np.arange(5))


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("moves", [False, True])
def test_batch_permutation(repeats, moves):
    flags = {"allow_repetitions": repeats, "no_fixed_points": moves}
    pipe = make(lambda: fn.batch_permutation(**flags), batch_size=3)
    rows = np.array([pipe.run()[0].as_array() for _ in range(400)])
    possible = (
        itertools.product(range(3), repeat=3) if repeats else itertools.permutations(range(3))
    )
    assert rows.dtype == np.int32
    assert_all_equally_likely(rows, [p for p in possible if not moves or all(p != np.arange(3))])
    assert fn.batch_permutation(batch_size=1, **flags).tolist() == [0]


def test_permute_batch_sees_finished_samples_of_the_whole_batch():
    def graph(x):
        noisy, indices = fn.noise.gaussian(x, stddev=9), fn.batch_permutation()
        return noisy, indices, fn.dropout(fn.permute_batch(noisy, indices=indices), 0)

    noisy, indices, permuted = run(graph, pictures() * 3, num_threads=3)
    np.testing.assert_equal(permuted, [noisy[index] for index in indices])


def test_permute_batch_with_a_list():
    x = np.arange(6).reshape(3, 2)
    result = fn.permute_batch(x, indices=[2, 0, 0])
    assert_array_equal(result, x[[2, 0, 0]])
    assert not np.shares_memory(fn.permute_batch(x, indices=[0, 1, 2]), x)
    for indices, message in ([0, 1], "3 samples"), ([0, 1, 3], "below the batch's size, 3"):
        with pytest.raises(ValueError, match=message):
            fn.permute_batch(x, indices=indices)


def test_replay_reports_picks_and_holes():
    def graph():
        angle = choice([0, 90, 180], name="angle")
        canvas = fn.random.uniform(range=(1, 2), shape=(20, 30, 1))
        return angle, fn.coarse_dropout(canvas, num_holes=1, name="cut")

    pipe = make(graph)
    angles, images = pipe.run()
    for at in range(4):
        drawn = pipe.replay(0, at).parameters
        ((top, left, height, width),) = drawn["cut.holes"]
        assert drawn["angle"] == angles.at(at)
        assert not images.at(at)[top : top + height, left : left + width].any()
        assert (images.at(at) == 0).sum() == height * width > 0


def test_the_weight_of_a_single_item_may_be_a_number():
    assert fn.random.choice([7], p=1.0, batch_size=2).tolist() == [7, 7]
    with pytest.raises(ValueError, match="a weight for each of 2 items, not 1"):
        fn.random.choice([7, 8], p=0.5, batch_size=2)
