"""The operators give what docs/streams.md says they do."""

import multiprocessing
import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import dalliance
from dalliance import Pipeline, fn
from dalliance.pipeline.operators.operator import Operator
from tests.rng.reference import Draws, binomial_hat, key, permutation, poisson_hat, splitmix
from tests.rng.windows import crop_windows
from tests.running import make, run

SEED, COUNT, SIZE = 11, 2, 203
IMAGE = np.random.default_rng(0).integers(0, 256, (COUNT, 9, 13, 3), np.uint8)


def documented(kind, draw, elements=range(SIZE), count=COUNT):
    return np.array([draw(Draws(key(SEED, 0, kind), p, elements)) for p in range(count)])


def uniforms(seed, epoch, name, positions):
    return [Draws(key(seed, epoch, name), int(p), range(5)).uniform() for p in positions]


def unit(**settings):
    return fn.random.uniform(range=(0, 1), shape=5, **settings)


EXACT = [
    ("coin_flip", {"probability": 0.3}, lambda d: d.true(0.3)),
    ("uniform", {"range": (0, 1)}, lambda d: d.uniform()),
    ("uniform", {"range": (3, 7), "dtype": "f8"}, lambda d: 3 + 4 * d.uniform(True)),
    ("uniform", {"range": (-9, 100), "dtype": "i1"}, lambda d: d.integer(109, 1) - 9),
    ("uniform", {"range": (-5, 10**9), "dtype": "i4"}, lambda d: d.integer(10**9 + 5) - 5),
    ("uniform", {"range": (-7, 10**18), "dtype": "i8"}, lambda d: d.integer(10**18 + 7, 4) - 7),
    ("uniform", {"values": (10, 20, 30)}, lambda d: 10 + 10 * d.integer(3)),
    ("poisson", {"lam": 63.9}, lambda d: d.poisson(63.9)),
    ("poisson", {"lam": 64}, lambda d: d.poisson(64)),
    ("poisson", {"lam": 1e5}, lambda d: d.poisson(1e5)),
]
ROUNDED = [
    ("normal", {"mean": 1, "stddev": 2}, lambda d: 1 + 2 * d.normal()),
    ("normal", {"dtype": "f8"}, lambda d: d.normal(True)),
    ("gamma", {"alpha": 0.4, "scale": 3}, lambda d: 3 * d.gammas(0.4)[0]),
    ("gamma", {"alpha": 50}, lambda d: d.gammas(50)[0]),
    ("gamma", {"alpha": 0.7, "dtype": "f8"}, lambda d: d.gammas(0.7, wide=True)[0]),
    ("beta", {"alpha": 0.5, "beta": 2}, lambda d: (g := d.gammas(0.5, 2))[0] / sum(g)),
    ("truncated_normal", {"range": (-1, 3)}, lambda d: d.truncated_normal(0, 1, -1, 3)),
    ("truncated_normal", {"range": (-1, 1)}, lambda d: d.truncated_normal(0, 1, -1, 1)),
    ("truncated_normal", {"range": (-4, -2)}, lambda d: d.truncated_normal(0, 1, -4, -2)),
]


@pytest.mark.parametrize(("name", "arguments", "draw"), EXACT + ROUNDED)
def test_generators(name, arguments, draw):
    actual = getattr(fn.random, name)(shape=SIZE, batch_size=COUNT, seed=SEED, **arguments)
    expected = documented(f"random.{name}", draw)
    if (name, arguments, draw) in EXACT:
        assert actual.tolist() == expected.tolist()
    else:
        tolerance = 1e-13 if actual.dtype == np.float64 else 1e-5
        assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("n", [20, 700, 10**6])
def test_multinomial(n):
    p = [1.01, 5.3, 2.07, 1.13, 3.001]  # no mean is within rounding of 64
    actual = fn.random.multinomial(n=n, p=p, shape=40, batch_size=COUNT, seed=SEED)
    expected = documented("random.multinomial", lambda d: d.multinomial(n, p), range(0, 200, 5))
    assert_array_equal(actual, expected.swapaxes(1, 2))


def test_the_hats_cover_their_distributions():
    """Rejection is exact only if no chance of acceptance passes 1, which draws could not show."""
    means = np.concatenate([np.linspace(64, 70, 40), np.geomspace(70, 1e6, 20)])
    cases = [(stats.poisson(mean), poisson_hat(mean)) for mean in means]
    trials = [(np.ceil(mean / p), p) for mean in means[::4] for p in (0.5, 0.1, 1e-5)]
    cases += [(stats.binom(*each), binomial_hat(*each)) for each in trials]
    for law, (a, b, centre, log_height) in cases:
        counts = np.arange(*law.interval(1 - 1e-12))
        # The transformation is steepest at the end of a count's interval farther from the centre.
        distance = abs(counts + 0.5 - centre) + 0.5
        linear = 2 * a + b / 2 + distance
        us = 0.5 - (linear - np.sqrt(linear**2 - 2 * b * distance)) / (2 * b)
        assert (law.logpmf(counts) + np.log(a / us**2 + b)).max() < log_height


def test_choice_and_shuffle():
    settings = {"shape": SIZE, "batch_size": COUNT, "seed": SEED}
    plain = documented("random.choice", lambda d: d.integer(1000))
    assert_array_equal(fn.random.choice(1000, **settings), plain)
    wide = documented("random.choice", lambda d: d.integer(10**17, 4))
    assert_array_equal(fn.random.choice(10**17, **settings), wide)
    u = documented("random.choice", lambda d: d.uniform(True))
    weighted = (np.array([1, 1, 4, 8]) / 8 <= u[..., None]).sum(axis=-1)
    assert_array_equal(fn.random.choice(4, p=[1, 0, 3, 4], **settings), weighted)
    orders = documented("random.shuffle", lambda d: permutation(50, d.joined(2)[0]), [0])
    assert_array_equal(fn.random.shuffle(np.tile(np.arange(50), (COUNT, 1)), seed=SEED), orders)


def test_batch_permutation():
    tickets = documented("batch_permutation", lambda d: d.joined(2), [0], 9).ravel().tolist()
    order = sorted(range(9), key=tickets.__getitem__)

    def drawn(**flags):
        return fn.batch_permutation(batch_size=9, seed=SEED, **flags).tolist()

    assert drawn() == order
    assert drawn(no_fixed_points=True) == [order[(order.index(i) + 1) % 9] for i in range(9)]
    assert drawn(allow_repetitions=True) == [ticket % 9 for ticket in tickets]
    others = [np.delete(range(9), i)[ticket % 8] for i, ticket in enumerate(tickets)]
    assert drawn(allow_repetitions=True, no_fixed_points=True) == others


def signs(d):
    u = d.word() / 2**32
    return np.select([u < 0.6 * 0.25, u < 0.6], [1, -1])


@pytest.mark.parametrize(
    ("name", "arguments", "draw"),
    [
        ("gaussian", {"stddev": 3}, lambda d: 3 * d.normal()),
        ("gaussian", {"per_channel": False}, lambda d: d.normal()),
        ("speckle", {}, lambda d: 0.1 * d.normal()),
        ("uniform", {"range": (-2, 6)}, lambda d: 8 * d.uniform() - 2),
        ("salt_and_pepper", {"prob": 0.6, "salt_vs_pepper": 0.25, "per_channel": False}, signs),
        (
            "shot",
            {"factor": 2},
            lambda d: 2 * d.poisson(IMAGE[d.position].ravel() / 2) - IMAGE[d.position].ravel(),
        ),
    ],
)
def test_noise(name, arguments, draw):
    _, noise = getattr(fn.noise, name)(IMAGE, seed=SEED, return_noise=True, **arguments)
    elements = np.arange(IMAGE[0].size) // (1 if arguments.get("per_channel", True) else 3)
    expected = documented(f"noise.{name}", draw, elements)
    assert_allclose(noise.reshape(COUNT, -1), expected, atol=2e-5)


@pytest.mark.parametrize("axes", [(), (2,), (0, 1), (1,)])
def test_dropout(axes):
    shape = [1 if axis in axes else extent for axis, extent in enumerate(IMAGE.shape[1:])]
    kept = documented("dropout", lambda d: d.true(1 - 0.4), range(np.prod(shape)))
    actual = fn.dropout(IMAGE, 0.4, shared_axes=axes, seed=SEED)
    assert_array_equal(actual, IMAGE * kept.reshape(COUNT, *shape))


def test_coarse_dropout():
    expected = IMAGE.copy()
    for position, picture in enumerate(expected):
        d = Draws(key(SEED, 0, "coarse_dropout"), position, range(6))
        count = 2 + d.integer(5)[0]
        heights = 1 + d.integer(4)
        tops = d.integer(9 - heights + 1)
        widths = 2 + d.integer(2)
        lefts = d.integer(13 - widths + 1)
        for top, height, left, width in np.stack([tops, heights, lefts, widths], 1)[:count]:
            picture[top : top + height, left : left + width] = 0
    sizes = {"num_holes": (2, 6), "hole_height": (1, 4), "hole_width": (2, 3)}
    assert_array_equal(fn.coarse_dropout(IMAGE, **sizes, normalized=False, seed=SEED), expected)


@pytest.mark.parametrize("kind", ["random_resized_crop", "decoders.image_random_crop"])
def test_crop_windows(kind):
    def window(d):
        def attempt(words):
            area = 40 * 130 * (0.3 + 0.2 * words.uniform())
            aspect = 0.5 * 4 ** ((words.word() >> 16) / 2**16)
            rows, columns = np.floor(np.sqrt([area / aspect, area * aspect]) + 0.5)
            return (rows <= 40) & (columns <= 130), rows * 1000 + columns

        (drawn,) = d.rejection(attempt, limit=3)
        fallback = np.floor(np.array([40, 80]) * np.sqrt(0.5 * 130 / 80)).astype(int).tolist()
        rows, columns = fallback if np.isnan(drawn) else divmod(int(drawn), 1000)
        return [d.integer(41 - rows)[0], d.integer(131 - columns)[0], rows, columns]

    ranges = {"random_area": (0.3, 0.5), "random_aspect_ratio": (0.5, 2)}
    actual = crop_windows(kind, (40, 130), **ranges, num_attempts=3, seed=SEED)
    assert_array_equal(actual, documented(kind, window, [0], len(actual)))
    assert 0 < (actual[:, 3] == 72).sum() < len(actual)  # some took the fallback


def test_names():
    def graph():
        fn.random.normal()
        unit()  # unused, but it has an ordinal
        return unit(), unit(name="größe"), unit(seed=0), unit()

    names = [(5, "random.uniform#1"), (5, "größe"), (0, "random.uniform"), (5, "random.uniform#4")]
    for actual, (seed, name) in zip(run(graph, seed=5), names, strict=True):
        assert_array_equal(actual, uniforms(seed, 0, name, range(4)))


def test_parts_are_named_under_their_composite():
    class Pair(Operator):
        seed: int | None = None

        def run(self, ctx):
            raise AssertionError("a composite records no step of its own")

        def connect(self, identity):
            return unit(), unit()

    outputs = run(lambda: [*Pair()(), *Pair(seed=9)()], seed=5)
    names = [(5, "Pair#0/random.uniform#"), (9, "Pair/random.uniform#")]
    expected = [uniforms(seed, 0, f"{name}{k}", range(4)) for seed, name in names for k in (0, 1)]
    assert_array_equal(outputs, expected)


def test_positions_beyond_32_bits():
    (actual,) = make(unit, shard_id=2**32 - 1, num_shards=2**33).run()
    positions = 2**32 - 1 + 2**33 * np.arange(4)
    assert_array_equal(actual.as_array(), uniforms(1, 0, "random.uniform#0", positions))


def test_order_and_epochs():
    with Pipeline(batch_size=6, seed=3, shard_id=1, num_shards=2, last_batch="pad") as pipe:
        pipe.set_outputs(fn.readers.dataset(np.arange(11), random_shuffle=True), unit())
    positions = np.arange(1, 12, 2)
    for epoch in range(2):
        ((items, draws),) = pipe
        order = np.array(permutation(11, key(3, epoch, "")))
        assert_array_equal(items.as_array(), order[positions % 11])
        assert_array_equal(draws.as_array(), uniforms(3, epoch, "random.uniform#0", positions))


def test_weighted_order():
    weights = np.arange(11) % 4
    pipe = make(lambda: fn.readers.dataset(np.arange(11)), batch_size=11, sample_weights=weights)
    draws = np.array([splitmix(key(1, 0, ""), p) >> 11 for p in range(11)]) / 2**53
    expected = (weights.cumsum() > draws[:, None] * weights.sum()).argmax(axis=1)
    assert_array_equal(pipe.run()[0].as_array(), expected)


def test_replacements():
    class Items(list):
        def __getitem__(self, index):
            if index % 4 == 3:
                raise OSError("unreadable")
            return index

    def graph():
        return fn.readers.dataset(Items(range(20)), random_shuffle=True), unit()

    order = permutation(20, key(1, 0, ""))
    tries = [[p, *(key(p, 0, f"replacement {t}") % 20 for t in range(1, 9))] for p in range(20)]
    items, draws = run(graph, batch_size=20, on_error="replace")
    assert items == [next(order[p] for p in each if order[p] % 4 != 3) for each in tries]
    assert_array_equal(draws, uniforms(1, 0, "random.uniform#0", range(20)))


@pytest.fixture
def manual():
    dalliance.manual_seed(4)
    yield
    dalliance.manual_seed(None)


def after_manual_seed(k, name="manual_seed"):
    return uniforms(key(4, k, name) >> 11, 0, "random.uniform#0", [0])


def test_manual_seed_serves_pipelines_and_the_calls_that_draw(manual):
    seeds = [Pipeline(batch_size=1).seed for _ in range(3)]
    assert seeds == [key(4, k, "manual_seed") >> 11 for k in range(3)]
    x = np.ones(2, np.float32)
    fn.dropout(x, is_training=False)
    fn.dropout_backward(x, mask=x)
    fn.python_function(x, function=abs)
    unit(batch_size=1, seed=0)
    assert_array_equal(unit(batch_size=1), after_manual_seed(3))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_draw_apart_but_agree_on_a_pipelines_seed(manual):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    unit(batch_size=1)
    for number in range(2):
        worker = context.Process(
            target=lambda: results.put((unit(batch_size=1), Pipeline(batch_size=1).seed))
        )
        worker.start()
        draws, seed = results.get(timeout=60)
        worker.join()
        assert_array_equal(draws, after_manual_seed(1, f"manual_seed/{number}"))
        assert seed == key(4, 2, "manual_seed") >> 11
