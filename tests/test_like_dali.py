"""DALLIANCE_LIKE_DALI=1 runs the mistakes that DALI lets pass. Without it they name the switch."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import fn
from tests.running import pictures, run

ZEROS = [np.zeros((4, 5, 3), np.float32)] * 2


@pytest.mark.parametrize("operator", [fn.random.normal, fn.noise.gaussian])
def test_a_negative_stddev_mirrors_the_draws(monkeypatch, operator):
    def constant(stddev):
        return run(lambda x: operator(x, stddev=stddev), ZEROS)

    def varying(*stddevs):
        return run(lambda x, stddev: operator(x, stddev=stddev), ZEROS, np.float32(stddevs))

    first, second = constant(3)
    for mistake in lambda: constant(-3), lambda: varying(3, -3):
        with pytest.raises(ValueError, match=r"at least 0, not -3.*DALLIANCE_LIKE_DALI=1"):
            mistake()
    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert_array_equal(constant(-3), [-first, -second])
    assert_array_equal(varying(3, -3), [first, -second])
    with pytest.raises(ValueError, match="finite"):
        varying(3, np.nan)


def test_a_probability_beyond_its_range_is_certain(monkeypatch):
    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    chances = np.float32([-1e30, -0.5, 1.5, 1e30])
    flips = run(lambda p: fn.random.coin_flip(probability=p, shape=100), chances)
    assert np.sum(flips, axis=1).tolist() == [0, 0, 100, 100]
    with pytest.raises(ValueError, match="at most 1"):
        run(lambda x: fn.dropout(x, dropout_prob=1.5), ZEROS)


def test_a_number_as_a_generators_input_gives_only_its_shape(monkeypatch):
    with pytest.raises(TypeError, match=r"by name: probability.*DALLIANCE_LIKE_DALI=1"):
        run(lambda: fn.random.coin_flip(0.0))
    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    with pytest.warns(UserWarning, match="only a shape from the input 0.0"):
        flips = run(lambda: fn.random.coin_flip(0.0), batch_size=64)
    assert_array_equal(flips, run(lambda: fn.random.coin_flip(), batch_size=64), strict=True)


@pytest.mark.parametrize(
    "operator",
    [
        lambda x: fn.warp_affine(x, matrix=[1, 0, 2, 0, 1, -1], fill_value=0),
        lambda x: fn.rotate(x, angle=90),
        lambda x: fn.resize(x, size=(6, 4)),
        lambda x: fn.crop(x, crop=(3, 4)),
        lambda x: fn.crop_mirror_normalize(x, mirror=1),
        fn.flip,
    ],
)
def test_three_axes_without_a_layout_are_hwc(monkeypatch, operator):
    masks = pictures(channels=29, sizes=[(8, 9)])
    expected = run(operator, masks, layout="HWC")
    with pytest.raises(ValueError, match="DALLIANCE_LIKE_DALI=1"):
        run(operator, masks, layout="")
    monkeypatch.setenv("DALLIANCE_LIKE_DALI", "1")
    assert_array_equal(run(operator, masks, layout=""), expected, strict=True)
