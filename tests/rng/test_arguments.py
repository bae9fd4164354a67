"""Shapes, dtypes, and the errors for bad arguments, whether constant or per sample."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import Pipeline, fn, types
from tests.running import run

random, noise = fn.random, fn.noise
PICTURES = [np.ones((4, 5, 3), np.uint8)] * 2
NOT_NUMBERS = [np.nan, np.inf, -np.inf]
CHANCE, SIZE, POSITIVE = [-0.01, 1.01], [-1e-9], [0, -1]


def alone(function, *inputs, **fixed):
    return lambda x, **arguments: function(*inputs, **fixed | arguments)


LIMITS = [  # the operator, an argument, a good value, bad ones
    (alone(random.coin_flip), "probability", 0.5, CHANCE),
    (alone(random.normal), "mean", 0, [1e39]),
    (alone(random.normal), "stddev", 1, [*SIZE, 1e39]),
    (alone(random.normal), "shape", 1, [-1, 1.5, 2**40]),
    (alone(random.uniform), "range", (0, 1), [(1, 1), (2, 1), (-3e38, 3e38), (1, 1 + 1e-9)]),
    (alone(random.uniform, dtype="u1"), "range", (0, 2), [(1, 1), (0, 2.5), (-1, 5), (0, 257)]),
    (alone(random.uniform), "values", (0, 1), [(0, 1e39)]),
    (alone(random.uniform, dtype="u1"), "values", (0, 255), [(0, 256), (-1, 0)]),
    (alone(random.gamma), "alpha", 1, [*POSITIVE, 1e39]),
    (alone(random.gamma), "scale", 1, POSITIVE),
    (alone(random.beta), "alpha", 1, POSITIVE),
    (alone(random.beta), "beta", 1, POSITIVE),
    (alone(random.truncated_normal), "mean", 0, []),
    (alone(random.truncated_normal), "stddev", 1, SIZE),
    (alone(random.truncated_normal), "range", (0, 1), [(1, 1), (2, 1), (1e39, 1e40)]),
    (alone(random.poisson), "lam", 1, [*SIZE, 3e9]),
    (alone(random.poisson, dtype="i8"), "lam", 1, [2e15]),
    (alone(random.multinomial, p=[1, 1]), "n", 1, [-1, 1.5, 2**31]),
    (alone(random.multinomial), "p", (1, 1), [(0, 0), (2, -1)]),
    (alone(random.choice, 2), "p", (1, 1), [(0, 0), (2, -1)]),
    (noise.gaussian, "mean", 0, []),
    (noise.gaussian, "stddev", 1, SIZE),
    (noise.speckle, "stddev", 1, SIZE),
    (noise.uniform, "range", (0, 1), [(2, 1)]),
    (noise.shot, "factor", 1, SIZE),
    (noise.salt_and_pepper, "prob", 0.5, CHANCE),
    (noise.salt_and_pepper, "salt_vs_pepper", 0.5, CHANCE),
    (noise.salt_and_pepper, "salt_val", 1, []),
    (fn.dropout, "dropout_prob", 0.5, CHANCE),
    (fn.coarse_dropout, "num_holes", (1, 2), [(-1, 2), (1, 2.5), (3, 2), (1, 2000)]),
    (fn.coarse_dropout, "hole_height", (0, 1), [(0.5, 0.4), (0.5, 8)]),
    (fn.permute_batch, "indices", 0, [-1, 0.5]),
]
BAD = [
    pytest.param(operator, name, good, bad, id=f"{index}-{name}={bad}")
    for index, (operator, name, good, wrong) in enumerate(LIMITS)
    for bad in [*wrong, *((0, v) if np.ndim(good) else v for v in NOT_NUMBERS)]
]


@pytest.mark.parametrize(("operator", "name", "good", "bad"), BAD)
def test_a_bad_value_is_named(operator, name, good, bad):
    named = rf"test_arguments\.py:\d+\): {name} must"
    with Pipeline(batch_size=2), pytest.raises(ValueError, match=named):
        operator(fn.external_source(name="x"), **{name: bad})
    with pytest.raises(ValueError, match=named):
        run(lambda x, value: operator(x, **{name: value}), PICTURES, np.float64([good, bad]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: random.normal(dtype=types.FLOAT16, batch_size=1), TypeError, "float16"),
        (lambda: random.beta(dtype=types.INT32, batch_size=1), TypeError, "dtype"),
        (lambda: random.uniform(dtype=types.BOOL, batch_size=1), TypeError, "coin_flip"),
        (lambda: random.uniform(range=(0, 2), values=[1], batch_size=1), ValueError, "not both"),
        (lambda: random.uniform(values=[], batch_size=1), ValueError, "values"),
        (lambda: random.uniform(range=(0, 1, 2), batch_size=1), ValueError, "range"),
        (lambda: random.normal(np.ones((2, 3)), shape=3), ValueError, "not both"),
        (lambda: random.normal(mean=[1, 2], shape=3, batch_size=1), ValueError, "mean"),
        (lambda: random.normal(shape=(2**16, 2**16), batch_size=1), ValueError, "limit"),
        (lambda: random.poisson(3.0, batch_size=1), TypeError, "by name: lam"),
        (lambda: random.uniform((0, 1)), TypeError, "range"),
        (lambda: random.multinomial(n=3, batch_size=1), TypeError, "'p'"),
        (lambda: random.multinomial(p=[[1, 2]], batch_size=1), ValueError, "flat list"),
        (lambda: noise.gaussian(np.ones((2, 3), bool)), TypeError, "booleans"),
        (lambda: noise.gaussian(np.ones((2, 3), "f4"), stddev=1e39), ValueError, "stddev"),
    ],
)
def test_misuse(call, error, message):
    with pytest.raises(error, match=message):
        call()


DEFAULT_TYPES = {
    "beta": "f4",
    "coin_flip": "i4",
    "gamma": "f4",
    "normal": "f4",
    "poisson": "i4",
    "truncated_normal": "f4",
    "uniform": "f4",
}


@pytest.mark.parametrize("name", DEFAULT_TYPES)
def test_shapes_and_default_types(name):
    function = getattr(random, name)
    shapes = [(2, 3), (0, 4), (5, 1)]

    def graph(like, shape):
        return function(), function(shape=1), function(like, seed=1), function(shape=shape, seed=1)

    single, one, like, given = run(graph, [np.zeros(s, np.uint8) for s in shapes], np.array(shapes))
    assert (single[0].shape, one[0].shape) == ((), (1,))
    assert [each.shape for each in like] == shapes
    assert like[0].dtype == DEFAULT_TYPES[name]
    np.testing.assert_equal(like, given)


def test_without_a_shape_the_arguments_give_it():
    draws = random.normal(mean=[[1], [2]], stddev=[0, 0, 0], batch_size=1)
    assert_array_equal(draws, [[[1, 1, 1], [2, 2, 2]]])


def test_a_node_draws_as_the_same_constant_does():
    def graph(value):
        return [random.gamma(alpha=alpha, shape=99, seed=1) for alpha in (value, 0.3)]

    assert_array_equal(*run(graph, np.float64([0.3, 0.3])))


def test_degenerate_parameters_give_exact_values():
    settings = {"shape": 70, "batch_size": 1}
    assert (random.normal(mean=3, stddev=0, **settings) == 3).all()
    assert (random.truncated_normal(mean=3, stddev=0, **settings) == 3).all()
    for mean, expected in (0.5, 0.5), (0, 0), (-4, 0), (7, 1):
        for stddev in 0, 1e-320:
            draws = random.truncated_normal(mean=mean, stddev=stddev, range=(0, 1), **settings)
            assert (draws == expected).all()
    assert not random.multinomial(n=0, p=[1, 2], **settings).any()
    assert (random.multinomial(n=9, p=[5], **settings) == 9).all()
    assert (random.uniform(values=2**60 + 1, dtype="i8", **settings) == 2**60 + 1).all()


def test_no_valid_parameter_gives_nan_or_leaves_the_range():
    sizes = np.array([5e-324, 1e-300, 1e-45, 1e-38, 1e-9, 1, 1e9, 1e20, 3e38])
    grid = [each.ravel() for each in np.meshgrid(sizes, sizes)]

    def drawn(function, *names, **fixed):
        def graph(*nodes):
            return function(**dict(zip(names, nodes, strict=True)), **fixed, shape=50)

        return np.array(run(graph, *grid))

    gammas = drawn(random.gamma, "alpha", "scale")
    assert (np.isfinite(gammas) & (gammas > 0)).all()
    assert (abs(drawn(random.beta, "alpha", "beta") - 0.5) <= 0.5).all()
    for low, high in (0, 1e-30), (-3e38, 3e38), (1e30, 2e30):
        draws = drawn(random.truncated_normal, "mean", "stddev", range=(low, high))
        assert ((low <= draws) & (draws <= high)).all()


def test_a_range_from_nodes_keeps_every_bit_of_a_uint64():
    low = 2**63 + 5
    pair = np.array([low, low + 2], np.uint64)

    def graph(both, first, second):
        ranges = both, (first, second), pair
        return [fn.random.uniform(range=each, shape=64, dtype=np.uint64) for each in ranges]

    for (draws,) in run(graph, [pair], [pair[0]], [pair[1]]):
        assert set(draws.tolist()) == {low, low + 1}


@pytest.mark.parametrize(
    ("graph", "remedy"),
    [
        (lambda x: fn.flip(x, p=0.5), "fn.random_apply"),
        (lambda x: fn.random_erasing(x, p=0.5), "did you mean probability"),
        (lambda x: fn.rotate(x, angle=(-10, 10)), r"fn.random.uniform\(range="),
    ],
)
def test_the_habits_of_other_libraries_get_their_remedy(graph, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        run(graph, PICTURES)
