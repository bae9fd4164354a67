import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from dalliance import fn
from tests.rng import fit
from tests.running import pictures, run

noise = fn.noise
SHAPE = (2, 256, 256, 3)
STRONG = {
    "gaussian": {"stddev": 30},
    "salt_and_pepper": {"prob": 0.4},
    "shot": {"factor": 2.3},
    "speckle": {"stddev": 0.3},
    "uniform": {"range": (-9, 40)},
}


def flat(value, dtype=np.uint8):
    return np.full(SHAPE, value, dtype)


def rounded(values, dtype):
    limits = np.iinfo(dtype)
    return np.clip(np.trunc(np.float64(values) + np.copysign(0.5, values)), limits.min, limits.max)


def test_integers_round_to_nearest_and_saturate():
    # Truncation would give a deviation of 1.65 or a mean of 127.5, and wrapping a far lower mean.
    gentle = noise.gaussian(flat(128), stddev=2, seed=0)
    assert (gentle.mean(), gentle.std()) == pytest.approx((128, 2.02), abs=0.01)
    assert noise.gaussian(flat(250), stddev=20, seed=0).mean() == pytest.approx(244.3, abs=0.1)
    halves = noise.gaussian(np.int16([[-2, -1, 0, 1, 2, 32767]]), mean=0.5, stddev=0)
    assert halves.tolist() == [[-2, -1, 1, 2, 3, 32767]]


def test_each_channel_has_its_own_parameters():
    x = flat(10, np.float32)
    gaussian = noise.gaussian(x, mean=(0, -5, 9), stddev=(1, 2, 3), seed=0)
    speckle = noise.speckle(x, mean=0.1, stddev=(0.1, 0.2, 0.3), seed=0)
    uniform = noise.uniform(x, range=[(0, 1), (-4, 4), (-30, -20)], seed=0)
    shot = noise.shot(x, factor=(0.125, 1, 16), seed=0)
    for c in range(3):
        fit.assert_fits(gaussian[..., c], stats.norm((10, 5, 19)[c], c + 1))
        fit.assert_fits(speckle[..., c], stats.norm(11, c + 1))
        fit.assert_fits(uniform[..., c], stats.uniform((10, 6, -20)[c], (1, 8, 10)[c]))
        factor = (0.125, 1, 16)[c]
        fit.assert_fits(shot[..., c] / factor, stats.poisson(10 / factor))


def test_channels_first():
    x = np.zeros((1, 3, 9, 3), np.float32)
    y = noise.gaussian(x, mean=(0, 10, 20), per_channel=False, layout="NCHW", seed=0)
    last = noise.gaussian(x[:, 0, ..., None], per_channel=False, seed=0)
    assert_allclose(y[0], last[0, ..., 0] + np.reshape((0, 10, 20), (3, 1, 1)), atol=1e-5)


@pytest.mark.parametrize("name", STRONG)
def test_a_draw_for_each_pixel_or_element(name):
    def graph(x):
        return [getattr(noise, name)(x, per_channel=each, **STRONG[name]) for each in (False, True)]

    (pixels,), (elements,) = run(graph, [np.full((20, 30, 3), 100, np.uint8)])
    assert pixels.std() > 5
    assert (pixels == pixels[..., :1]).all()
    assert (elements != elements[..., :1]).mean() > 0.2


def test_pixels_without_a_channel_axis():
    grey = np.zeros((1, 8, 50), np.uint8)
    expected = noise.salt_and_pepper(grey[..., None], prob=0.5, seed=1)[..., 0]
    assert_array_equal(noise.salt_and_pepper(grey, prob=0.5, seed=1, layout="NHW"), expected)
    signal = noise.salt_and_pepper(grey.reshape(1, -1), prob=0.5, seed=1)
    assert_array_equal(signal.ravel(), expected.ravel())
    for unnamed in grey, grey[None]:  # sharing along the last axis would replace whole rows
        with pytest.raises(ValueError, match="layout"):
            noise.salt_and_pepper(unnamed)


def test_the_noise_of_a_mask_in_a_list_is_empty():
    def graph(x, mask):
        results, drawn = noise.gaussian([x, fn.as_mask(mask)], stddev=(1, 2, 3), return_noise=True)
        return *results, *drawn

    (x,) = pictures()[:1]
    (y,), (mask,), (drawn,), (empty,) = run(graph, [x], [x[..., 0]])
    assert_array_equal(y, rounded(x + drawn, np.uint8))
    assert_array_equal(mask, x[..., 0])
    assert empty.shape == (0,)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("name", STRONG)
def test_generate_then_apply_equals_fused(name, dtype):
    function, arguments = getattr(noise, name), STRONG[name] | {"seed": 4}

    def graph(x):
        y, drawn = function(x, return_noise=True, **arguments)
        return function(x, **arguments), y, function(x, noise=drawn), drawn

    images = pictures(dtype)[:2]
    fused, returned, applied, drawn = run(graph, images)
    for x, *results, n in zip(images, fused, returned, applied, drawn, strict=True):
        assert {(each.dtype, each.tobytes()) for each in results} == {
            (x.dtype, results[0].tobytes())
        }
        if name == "salt_and_pepper":
            expected = np.choose(n + 1, [0, x, 255] if dtype == np.uint8 else [-1, x, 1])
        else:
            expected = x * (1 + n) if name == "speckle" else x + n
        assert_array_equal(results[0], rounded(expected, dtype) if dtype == np.uint8 else expected)


def test_given_noise_broadcasts_but_never_changes_the_shape():
    x = np.zeros((2, 4, 5, 3), np.uint8)
    given = np.float32([[1, 2, 300], [4, -5, 6]])
    assert_array_equal(noise.gaussian(x, noise=given)[:, 1, 2], [[1, 2, 255], [4, 0, 6]])
    with pytest.raises(ValueError, match="noise must have the input's shape"):
        noise.gaussian(x[..., :1], noise=given)
    with pytest.raises(ValueError, match="range has the shape"):
        noise.uniform(x, range=[(0, 1), (0, 2)])


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.float16, np.float64])
def test_the_type_is_kept_and_no_strength_changes_nothing(dtype):
    def graph(x):
        x = noise.uniform(noise.speckle(noise.gaussian(x, stddev=0), stddev=0), range=(0, 0))
        return noise.salt_and_pepper(x, prob=0, per_channel=True)

    # Each value is a sample: four fused operators in vectors would take seconds to compile.
    x = pictures(dtype)[0].ravel()[:200]
    assert_array_equal(np.array(run(graph, x)), x, strict=True)


def test_salt_and_pepper_shares():
    y = noise.salt_and_pepper(flat(9), prob=0.3, salt_vs_pepper=0.2, seed=0)[..., 0]
    fit.assert_counts([(y == level).sum() for level in (255, 0, 9)], np.array([0.06, 0.24, 0.7]))
    default = noise.salt_and_pepper(flat(9), seed=0)[..., 0]
    fit.assert_share((default != 9).sum(), default.size, 0.05)


def test_salt_and_pepper_values():
    def levels(dtype, **arguments):
        y = noise.salt_and_pepper(np.zeros((1, 9, 9, 3), dtype), prob=1, seed=0, **arguments)
        return np.unique(y.reshape(-1, 3), axis=0).tolist()

    assert levels(np.int64) == [[-(2**63)] * 3, [2**63 - 1] * 3]
    assert levels(np.float16) == [[-1] * 3, [1] * 3]
    assert levels(np.uint8, salt_val=(300, 7.5, 9), pepper_val=2) == [[2] * 3, [255, 8, 9]]


@pytest.mark.parametrize("factor", [None, 1])
def test_shot_noise_on_every_level(factor):
    x = np.broadcast_to(np.arange(256, dtype=np.uint8), (1, 2000, 256))
    (y,) = noise.shot(x, seed=0, **({"factor": factor} if factor else {}))
    factor = factor or 12
    assert not y[:, 0].any()
    assert ((y % factor == 0) | (y == 255)).all()
    counts = np.arange(1000)
    law = stats.poisson.pmf(counts[:, None], np.arange(1, 256) / factor)
    outputs = np.minimum(counts * factor, 255)
    mean = outputs @ law
    deviations = (y[:, 1:].mean(axis=0) - mean) / np.sqrt((outputs**2 @ law - mean**2) / len(y))
    assert stats.chi2.sf(np.sum(deviations**2), 255) > fit.LEVEL


def test_shot_noise_on_what_cannot_be_counted():
    x = np.float32([[-3, -0.0, np.nan, np.inf, -np.inf, 1e30]])
    assert_array_equal(noise.shot(x), np.float32([[0, 0, np.nan, np.inf, -np.inf, 1e30]]))
    x = np.float32([[-3, 0, 0.7, np.nan]])
    assert_array_equal(noise.shot(x, factor=0), x)
