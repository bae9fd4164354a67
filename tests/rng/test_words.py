"""Philox's published answers, and what the samplers make of the most extreme words."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from dalliance import fn
from dalliance.kernels.batch import Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.expr import U32, cast, const, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool
from dalliance.rng import Stream, as_function
from dalliance.rng.normal import box_muller
from dalliance.rng.normal64 import box_muller64
from dalliance.rng.philox import philox
from dalliance.rng.stream import Blocks
from tests.rng import reference

KNOWN_ANSWERS = [  # counter, key, output; from Random123
    "0 0 0 0 0 0 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff " * 6 + "408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]
EXTREMES = [0, 2**32 - 1, 1, 2**32 - 2, 2**31, 2**31 - 1]


def mapped(function, rows):
    """Call a traced function on each row of words."""
    rows = np.array(rows, np.uint32)
    kernel = Kernel("mapped")
    results = function(*kernel.buffer("x", U32).load(kernel.column * len(rows.T), len(rows.T)))
    kernel.buffer("y", results[0].dtype).store(kernel.column * len(results), results)
    output = np.empty((len(rows), len(results)), results[0].dtype)
    queue = HostQueue(Pool())
    batches = {"x": Batch.from_array(rows[None]), "y": Batch.from_array(output[None])}
    queue.launch(kernel, 1, 1, len(rows), batches)
    return output


@pytest.mark.parametrize("repeats", [1, 40], ids=["scalar", "vector"])
def test_philox_known_answers(repeats):
    table = np.array([[int(word, 16) for word in row.split()] for row in KNOWN_ANSWERS] * repeats)
    assert_array_equal(mapped(lambda *x: philox(x[:4], x[4:]), table[:, :6]), table[:, 6:])
    for row in table[:3].tolist():
        assert reference.philox(row[:4], row[4:6]).tolist() == row[6:]


@pytest.mark.parametrize(
    ("method", "count", "reach", "tolerance"),
    [(box_muller, 2, 6.66, 3e-6), (box_muller64, 4, 8.57, 1e-14)],
)
def test_normals_reach_far_and_stay_finite(method, count, reach, tolerance):
    edges = np.stack(np.meshgrid(*[[*EXTREMES, 2**30, 3 * 2**30]] * count), -1).reshape(-1, count)
    generator = np.random.default_rng(0)
    spread = generator.integers(0, 2**32, (20_000, count))
    spread[:, 0] >>= generator.integers(1, 32, len(spread))  # every size of radius
    words = np.concatenate([edges, spread])
    normals = mapped(method, words)
    assert np.isfinite(normals).all()
    assert_allclose([normals.min(0), normals.max(0)], [[-reach] * 2, [reach] * 2], atol=0.01)
    expected = np.transpose(reference.normal_pair(*spread.T))
    assert_allclose(normals[len(edges) :], expected, rtol=0, atol=tolerance)


class ExtremeBlocks(Blocks):
    """Every word of the sample at position p is `EXTREMES[p]`."""

    def block(self, index, draw):
        word = const(0, U32)
        for position, extreme in enumerate(EXTREMES):
            word = where(self.position == position, cast(extreme, U32), word)
        return [word] * 4


def rigged(function):
    class Rigged(function.operator):
        def stream(self):
            return Stream(ExtremeBlocks(self._key, self._position), self.site.index, self.site)

    return as_function(Rigged)


NAMES = "beta", "coin_flip", "gamma", "multinomial", "poisson", "truncated_normal", "uniform"
RIGGED = {name: rigged(getattr(fn.random, name)) for name in NAMES}


def extreme(name, **arguments):
    return RIGGED[name](batch_size=len(EXTREMES), **arguments)


def test_probabilities_0_and_1_are_exact():
    assert not extreme("coin_flip", probability=0).any()
    assert extreme("coin_flip", probability=1).all()
    assert extreme("coin_flip", probability=1e-300).tolist() == [1, 0, 0, 0, 0, 0]
    assert extreme("coin_flip", probability=1 - 2**-32).tolist() == [1, 0, 1, 1, 1, 1]
    assert extreme("coin_flip", probability=0.5).tolist() == [1, 0, 1, 0, 0, 1]
    assert (extreme("multinomial", n=500, p=[0, 0, 1, 0]) == [0, 0, 500, 0]).all()
    assert not extreme("poisson", lam=0).any()
    x = np.full((len(EXTREMES), 1), 0.25, np.float32)
    dropout, salt = rigged(fn.dropout), rigged(fn.noise.salt_and_pepper)
    assert (dropout(x, 0) == x).all()
    assert not dropout(x, 1).any()
    assert (salt(x, prob=0) == x).all()
    assert (salt(x, prob=1, salt_vs_pepper=1) == 1).all()
    assert (salt(x, prob=1, salt_vs_pepper=0) == -1).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_uniform_never_gives_its_upper_bound(dtype):
    tight = (1, float(np.nextafter(dtype(1), 2)))
    for low, high in [(0, 1), (-1, 0), (100, 101), (0.1, 0.3), (-1e38, 1e38), (0, 1e-40), tight]:
        draws = extreme("uniform", range=(low, high), dtype=dtype)
        assert draws[0] == draws.min() == dtype(low)
        assert draws[1] == draws.max() < dtype(high)
        assert float(draws[1]) < high


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32, np.int64])
def test_integers_reach_both_ends_of_their_type(dtype):
    limits = np.iinfo(dtype)
    draws = extreme("uniform", range=(limits.min, float(limits.max + 1)), dtype=dtype)
    assert draws[:2].tolist() == [limits.min, limits.max]


def test_the_search_for_a_count_reaches_the_last_word():
    for lam in 1e-3, 1, 63.999:
        expected = stats.poisson(lam).ppf((np.array(EXTREMES) + 0.5) / 2**32)
        assert_array_equal(extreme("poisson", lam=lam), expected)


def test_loops_end_in_range_when_every_attempt_is_alike():
    for alpha in 1e-30, 0.1, 1, 1e30:
        draws = extreme("gamma", alpha=alpha)
        assert (np.isfinite(draws) & (draws > 0)).all()
        assert (abs(extreme("beta", alpha=alpha, beta=alpha) - 0.5) <= 0.5).all()
    for low, high in (-1, 3), (5, 6), (-1e9, -1e8):
        draws = extreme("truncated_normal", range=(low, high))
        assert ((low <= draws) & (draws <= high)).all()
    assert (abs(extreme("poisson", lam=1e6) - 1e6) < 1e4).all()
    counts = extreme("multinomial", n=10**6, p=[1, 2, 3, 4])
    assert (counts >= 0).all()
    assert (counts.sum(axis=1) == 10**6).all()
