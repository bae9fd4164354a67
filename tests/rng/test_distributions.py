"""Goodness of fit against SciPy, and proof that the same checks catch a biased sampler."""

import numpy as np
import pytest
from scipy import stats

from dalliance import fn
from tests.rng import fit
from tests.running import run

SETTINGS = {"shape": 2**17, "batch_size": 4, "seed": 3}


def truncated(low, high, mean=0, stddev=1):
    law = stats.truncnorm((low - mean) / stddev, (high - mean) / stddev, mean, stddev)
    return "truncated_normal", {"mean": mean, "stddev": stddev, "range": (low, high)}, law


def gamma(alpha, scale=1, **more):
    return "gamma", {"alpha": alpha, "scale": scale, **more}, stats.gamma(alpha, scale=scale)


def beta(a, b, **more):
    return "beta", {"alpha": a, "beta": b, **more}, stats.beta(a, b)


LAWS = [
    ("uniform", {}, stats.uniform(-1, 2)),
    ("uniform", {"range": (3, 1e12), "dtype": "f8"}, stats.uniform(3, 1e12 - 3)),
    ("uniform", {"range": (0, 3), "dtype": "i4"}, stats.randint(0, 3)),
    ("uniform", {"range": (-100, 101), "dtype": "i1"}, stats.randint(-100, 101)),
    ("uniform", {"values": (4, 5, 6, 7, 8)}, stats.randint(4, 9)),
    ("normal", {}, stats.norm()),
    ("normal", {"mean": -5, "stddev": 1e-3, "dtype": "f8"}, stats.norm(-5, 1e-3)),
    *[("coin_flip", {"probability": p}, stats.binom(1, p)) for p in (1e-4, 0.3, 0.999)],
    *[gamma(alpha) for alpha in (0.02, 0.1, 0.999, 1, 2.5, 60, 1e4, 1e7)],
    gamma(3, 1e-20),
    gamma(0.1, 7, dtype="f8"),
    gamma(1e15, dtype="f8"),
    *[beta(a, b) for a, b in [(1, 1), (0.2, 0.2), (0.01, 0.03), (2, 5), (0.5, 1e4), (1e5, 1e5)]],
    beta(0.3, 4, dtype="f8"),
    ("truncated_normal", {"mean": 3, "stddev": 2}, stats.truncnorm(-2, 2, 3, 2)),
    *[truncated(*ends) for ends in [(5, 6), (-6, -5), (0, 40), (-0.5, 9), (-0.6, 2), (-1, 1.4)]],
    truncated(-0.01, 0.02),
    truncated(20, 21),
    truncated(0, 255, mean=300, stddev=30),
    *[("poisson", {"lam": lam}, stats.poisson(lam)) for lam in (1e-3, 0.7, 12, 63.9, 64, 500, 1e7)],
]


@pytest.mark.parametrize(("name", "arguments", "law"), LAWS, ids=[f"{n}{a}" for n, a, _ in LAWS])
def test_fit(name, arguments, law):
    fit.assert_fits(getattr(fn.random, name)(**arguments, **SETTINGS), law)


def test_the_normal_far_from_its_centre():
    draws = fn.random.normal(shape=2**22, batch_size=4, seed=3)
    for edge in 3, 4, 4.5, 5:
        for hits in draws > edge, draws < -edge:
            fit.assert_share(hits.sum(), draws.size, stats.norm.sf(edge))


def test_limits_that_scipy_cannot_compute():
    counts = fn.random.poisson(lam=1e15, dtype="i8", **SETTINGS)
    fit.assert_fits((counts - 10**15) / 1e15**0.5, stats.norm())
    fit.assert_counts(np.bincount(counts.ravel() % 16), np.full(16, 1 / 16))
    far = fn.random.truncated_normal(mean=-1e9, range=(0, 1), **SETTINGS)
    fit.assert_fits(far, stats.expon(scale=1e-9))
    flat = fn.random.truncated_normal(stddev=1e30, range=(0, 2), **SETTINGS)
    fit.assert_fits(flat, stats.uniform(0, 2))
    fit.assert_fits(fn.random.beta(alpha=3e-300, beta=1e-300, **SETTINGS), stats.binom(1, 0.75))


def test_wide_types_have_all_their_digits_random():
    for name in "uniform", "normal", "gamma":
        bits = getattr(fn.random, name)(dtype="f8", **SETTINGS).view(np.int64).ravel()
        fit.assert_counts(np.bincount(bits >> 16 & 255), np.full(256, 1 / 256))
    integers = fn.random.uniform(range=(0, 3 * 2**61), dtype="i8", **SETTINGS)
    fit.assert_fits(integers / 2**61, stats.uniform(0, 3))
    fit.assert_counts(np.bincount(integers.ravel() % 96), np.full(96, 1 / 96))


def test_an_integer_normal_rounds_and_saturates():
    draws = fn.random.normal(mean=250, stddev=4, dtype="u1", **SETTINGS)
    cells = np.diff(stats.norm(250, 4).cdf([-np.inf, *np.arange(0.5, 255), np.inf]))
    fit.assert_counts(np.bincount(draws.ravel(), minlength=256), cells)


def test_each_sample_and_element_has_its_own_parameters():
    alphas = [np.float32([0.3, 40]), np.float32([5, 1])]
    draws = run(lambda a: fn.random.gamma(alpha=a, shape=(50_000, 2)), alphas)
    means = [np.tile(np.float32([2, 900]), 50_000), np.tile(np.float32([70, 0.1]), 30_000)]
    counts = run(lambda lam: fn.random.poisson(lam=lam), means)
    for at in range(2):
        for column in range(2):
            fit.assert_fits(draws[at][:, column], stats.gamma(float(alphas[at][column])))
            fit.assert_fits(counts[at][column::2], stats.poisson(float(means[at][column])))


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, [0.2, 0.8]),
        (30, [3, 0, 1, 1, 5]),
        (129, [1, 1]),
        (1000, [1e-4, 0.07, 0.93]),
        (10**9, [1, 2, 4]),
    ],
)
def test_multinomial_counts_are_binomial(n, p):
    counts = fn.random.multinomial(n=n, p=p, shape=2**15, batch_size=4, seed=3).reshape(-1, len(p))
    assert (counts.sum(axis=1) == n).all()
    for column, share in zip(counts.T, np.divide(p, sum(p)), strict=True):
        if share:
            fit.assert_fits(column, stats.binom(n, share))
        else:
            assert not column.any()


def test_multinomial_counts_are_jointly_right():
    p = [0.1, 0.4, 0.3, 0.2]
    counts = fn.random.multinomial(n=5, p=p, shape=2**15, batch_size=4, seed=3).reshape(-1, 4)
    cells = np.indices([6] * 4).reshape(4, -1).T
    observed = np.bincount(np.ravel_multi_index(counts.T, [6] * 4), minlength=len(cells))
    fit.assert_counts(observed, stats.multinomial(5, p).pmf(cells))


def normals():
    return fn.random.normal(**SETTINGS)


BIASED = {  # a sampler, the law that it misses, and the check that must notice
    "shifted": (lambda: normals() + 0.01, stats.norm(), fit.assert_moments),
    "wide": (lambda: normals() * 1.01, stats.norm(), fit.assert_moments),
    "clipped": (lambda: normals().clip(-3.6, 3.6), stats.norm(), fit.assert_tails),
    "notched": (lambda: (z := normals()) + z * (abs(z) < 0.05), stats.norm(), fit.assert_histogram),
    "rounded": (
        lambda: fn.random.uniform(range=(0, 2), **SETTINGS).round(),
        stats.randint(0, 3),
        fit.assert_histogram,
    ),
    "binomial": (
        lambda: fn.random.multinomial(n=600, p=(0.02, 0.98), **SETTINGS)[..., 0],
        stats.poisson(12),
        fit.assert_moments,
    ),
}


@pytest.mark.parametrize("flaw", BIASED)
def test_a_biased_sampler_fails(flaw):
    sampler, law, check = BIASED[flaw]
    draws = sampler().ravel()
    for each in check, fit.assert_fits:
        with pytest.raises(AssertionError):
            each(draws, law)
