import numpy as np
import pytest
from scipy import stats

from dalliance import Pipeline, fn
from dalliance.rng import Expr, RNGBase, Stream, as_function
from tests.rng import fit
from tests.running import run

SIZE = 2**15


@pytest.mark.parametrize("name", ["uniform", "normal", "gamma", "truncated_normal"])
def test_elements_and_samples(name):
    draws = getattr(fn.random, name)(shape=SIZE, batch_size=4, seed=0)
    flat = draws.ravel()
    # Neighbours within a block and a normal's pair, and across blocks, vectors and tiles.
    for first, second in (0, 1), (1, 2), (0, 2), (3, 4), (0, 4):
        fit.assert_independent(flat[first::8], flat[second::8])
    for lag in 32, 256:
        fit.assert_independent(*flat.reshape(-1, 2, lag).swapaxes(0, 1))
    fit.assert_independent(draws[0], draws[1])
    fit.assert_independent(draws[0, 4:], draws[1, :-4])


def test_one_draw_for_each_sample():
    draws = fn.random.uniform(batch_size=SIZE, seed=0)
    fit.assert_fits(draws, stats.uniform(-1, 2))
    fit.assert_independent(draws[::2], draws[1::2])


def test_channels():
    noise = fn.noise.gaussian(np.zeros((1, 128, 256, 3), np.float32), stddev=(1, 2, 3), seed=0)
    for channel in range(3):
        fit.assert_independent(noise[..., channel], noise[..., channel - 1])


def test_operators():
    def graph():
        named = [fn.random.uniform(shape=SIZE, name=name) for name in ("a", "b")]
        return [
            *named,
            *(fn.random.uniform(shape=SIZE) for _ in range(2)),
            fn.random.normal(shape=SIZE),
        ]

    outputs = run(graph, batch_size=1)
    for first, second in zip(outputs, outputs[1:] + outputs[:1], strict=True):
        fit.assert_independent(first, second)


def test_epochs_and_neighbouring_seeds():
    def epochs(seed):
        with Pipeline(batch_size=1, seed=seed, num_threads=1) as pipe:
            pipe.set_outputs(fn.random.uniform(shape=SIZE), fn.readers.dataset([0]))
        return [draws.at(0) for _ in range(2) for draws, _ in pipe]

    (a, b), (c, _) = epochs(0), epochs(1)
    # The last pair would be equal if the key came from seed + epoch.
    for pair in (a, b), (a, c), (b, c):
        fit.assert_independent(*pair)


def test_the_first_draw_of_many_seeds():
    draws = np.concatenate([fn.random.uniform(batch_size=1, seed=seed) for seed in range(1500)])
    fit.assert_fits(draws, stats.uniform(-1, 2))
    fit.assert_independent(draws[:-1], draws[1:])


class Repeating(RNGBase):
    def generate(self, rng: Stream) -> Expr:
        return rng.normal() + 0.25 * rng.at(self.site.index >> 1).normal()


def test_correlated_draws_fail():
    draws = as_function(Repeating)(shape=SIZE, batch_size=1, seed=0)[0]
    with pytest.raises(AssertionError):
        fit.assert_independent(draws[::2], draws[1::2])
