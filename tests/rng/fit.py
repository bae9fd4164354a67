"""Checks of draws against SciPy's distributions. A right sampler fails one about once in 1e5."""

import numpy as np
from scipy import stats

LEVEL = 1e-5
Z = stats.norm.isf(LEVEL / 2)


def is_discrete(law):
    return hasattr(law, "pmf") and not hasattr(law.dist, "pdf")


def assert_counts(observed, probabilities):
    """Pearson's test, over the cells where enough is expected. Impossible ones must be empty."""
    observed, probabilities = np.ravel(observed), np.ravel(probabilities)
    assert not observed[probabilities == 0].any(), "an impossible value came up"
    expected = probabilities * observed.sum()
    full = expected >= 10
    terms = (observed[full] - expected[full]) ** 2 / expected[full]
    assert stats.chi2.sf(terms.sum(), max(full.sum() - 1, 1)) > LEVEL, "the histogram is off"


def assert_share(hits, total, probability):
    low, high = stats.binom.interval(1 - LEVEL, total, probability)
    assert low <= hits <= high, f"{hits} of {total}, expected {total * probability:.1f}"


def assert_histogram(draws, law):
    edges = np.unique(law.ppf(np.linspace(0, 1, 65)[1:-1]).astype(draws.dtype))
    if not is_discrete(law):  # where floats are dense enough to stand for the reals
        edges = edges[(abs(edges) > 1e-30) & (abs(edges - 1) > 1e-5)]
    cells = np.diff(np.concatenate([[0], law.cdf(edges.astype(np.float64)), [1]]))
    assert_counts(np.bincount(np.searchsorted(edges, draws), minlength=len(cells)), cells)


def assert_moments(draws, law):
    mean, variance, kurtosis = law.stats("mvk")
    offsets = draws.astype(np.float64) - mean
    assert abs(offsets.mean()) < Z * np.sqrt(variance / draws.size), "the mean is off"
    spread = variance * np.sqrt((kurtosis + 2) / draws.size)
    assert abs(np.mean(offsets**2) - variance) < Z * spread + 1e-6 * variance, "the variance is off"


def assert_tails(draws, law):
    for share in (1e-2, 1e-3, 1e-4):
        low, high = np.array([law.ppf(share), law.isf(share)]).astype(draws.dtype)
        for edge, hits, chance in ((low, draws <= low, law.cdf), (high, draws > high, law.sf)):
            if is_discrete(law) or (abs(edge) > 1e-30 and abs(edge - 1) > 1e-5):
                assert_share(hits.sum(), draws.size, chance(float(edge)))


def assert_fits(draws, law):
    draws = np.ravel(draws)
    low, high = np.array(law.support()).astype(draws.dtype if draws.dtype.kind == "f" else float)
    assert low <= draws.min() <= draws.max() <= high, "a draw is outside the support"
    for check in (assert_histogram, assert_moments, assert_tails):
        check(draws, law)


def assert_independent(first, second):
    """Ranks are uncorrelated, as are their distances from the middle, and fill a grid evenly."""
    a, b = (stats.rankdata(each, "ordinal", axis=None) / np.size(each) for each in (first, second))
    for x, y in ((a, b), (abs(a - 0.5), abs(b - 0.5))):
        assert abs(np.corrcoef(x, y)[0, 1]) < Z / np.sqrt(a.size), "the draws are correlated"
    assert_counts(np.histogram2d(a, b, 12)[0], np.full(144, 1 / 144))
