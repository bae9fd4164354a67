import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from dalliance import fn
from tests.rng import fit
from tests.running import pictures, run

X = np.random.default_rng(0).uniform(1, 2, (3, 40, 50, 3)).astype(np.float32)
GRADIENT = np.random.default_rng(1).normal(size=X.shape).astype(np.float32)
PIXELS = np.uint8(X * 100)
DOWN = {"mode": "downscale_in_infer"}


@pytest.mark.parametrize("p", [0.001, 0.1, 0.5, 0.99])
def test_what_is_kept_is_scaled_up(p):
    y = fn.dropout(X, p, seed=0)
    fit.assert_share((y == 0).sum(), y.size, p)
    assert_array_equal(y[y != 0], (X * np.float32(1 / (1 - p)))[y != 0])


def test_by_default_half_is_dropped_and_each_call_is_fresh():
    fit.assert_share((fn.dropout(X, seed=0) == 0).sum(), X.size, 0.5)
    assert not np.array_equal(fn.dropout(X), fn.dropout(X))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64, np.bool_])
def test_0_is_the_identity_and_1_gives_zeros(dtype):
    special = (
        [np.nan, np.inf, -np.inf, -0.0, 1e-7] if np.dtype(dtype).kind == "f" else [2**62 + 1, 0]
    )
    x = np.tile(np.array(special, dtype), (2, 20))
    assert fn.dropout(x, 0).tobytes() == x.tobytes()
    assert fn.dropout(x, 1).tobytes() == bytes(x.nbytes)


def test_integers_are_scaled_only_on_request():
    kept = fn.dropout(X, seed=2) != 0
    assert_array_equal(fn.dropout(PIXELS, seed=2), PIXELS * kept, strict=True)
    assert_array_equal(
        fn.dropout(PIXELS, rescale=True, seed=2), np.minimum(PIXELS * 2.0, 255) * kept
    )
    assert_array_equal(fn.dropout(X, rescale=False, seed=2), X * kept)


def test_scaling_down_at_inference():
    kept = fn.dropout(X, 0.25, seed=2) != 0
    assert_array_equal(fn.dropout(X, 0.25, **DOWN, seed=2), X * kept)
    assert_array_equal(fn.dropout(X, 0.25, False, **DOWN), X * 0.75)
    assert_array_equal(fn.dropout(PIXELS, 0.25, False, **DOWN), PIXELS)


def test_is_training():
    for off in False, 0, 0.0, np.False_:
        assert_array_equal(fn.dropout(X, 1, is_training=off), X)
    for on in True, 2, -1:
        assert not fn.dropout(X, 1, is_training=on).any()
    for function in fn.dropout, fn.coarse_dropout:
        with pytest.raises(TypeError, match="is_training must be True or False"):
            function(X, is_training="False")
        with pytest.raises(ValueError, match="no mask"):
            function(X, is_training=False, return_mask=True)
    assert_array_equal(fn.coarse_dropout(X, is_training=False), X)


@pytest.mark.parametrize(("x", "scale"), [(X, 4), (PIXELS, 1)], ids=["float", "uint8"])
def test_the_mask_holds_0_or_the_scale_and_can_be_applied(x, scale):
    y, mask = fn.dropout(x, 0.75, return_mask=True, seed=1)
    assert (mask.dtype, set(np.unique(mask))) == (np.float32, {0, scale})
    assert_array_equal(y, x * mask)
    assert_array_equal(fn.dropout(x, 0.75, seed=1), y, strict=True)
    assert_array_equal(fn.dropout(x, mask=mask), y, strict=True)


def test_whole_pixels_and_whole_channels():
    pixels = fn.dropout(PIXELS, 0.3, shared_axes="C", layout="NHWC", seed=0) == 0
    assert (pixels == pixels[..., :1]).all()
    fit.assert_share(pixels[..., 0].sum(), pixels.size // 3, 0.3)
    planes = fn.dropout(
        np.ones((20, 100, 3, 4), "u1"), 0.3, shared_axes="HW", layout="NCHW", seed=0
    )
    assert (planes == planes[..., :1, :1]).all()
    fit.assert_share(planes[..., 0, 0].sum(), 2000, 0.7)
    assert_array_equal(fn.dropout(PIXELS, 0.3, shared_axes=-1, seed=0) == 0, pixels)
    for axes in "D", (0, 3):
        with pytest.raises(ValueError, match="shared_axes"):
            fn.dropout(PIXELS, shared_axes=axes, layout="NHWC")


def test_fill_values_and_probabilities_for_each_channel():
    y = fn.dropout(PIXELS, (0, 1, 1), fill_value=(1, 2.5, 999))
    assert_array_equal(y[..., 0], PIXELS[..., 0])
    assert (y[..., 1:] == (3, 255)).all()
    assert np.isnan(fn.dropout(X, 1, fill_value=np.nan)).all()


@pytest.mark.parametrize(
    "settings", [{}, DOWN, {"shared_axes": (0, 1)}, {"is_training": False, **DOWN}]
)
def test_the_gradient_is_that_of_the_forward_step(settings):
    settings = settings | {"dropout_prob": 0.3, "seed": 8}
    # Dropout is linear and elementwise, so a difference quotient gives its whole Jacobian.
    slope = (fn.dropout(2 * X, **settings) - fn.dropout(X, **settings)) / X
    assert_allclose(fn.dropout_backward(GRADIENT, **settings), GRADIENT * slope, rtol=1e-6)


def test_the_gradient_from_a_mask_equals_that_from_the_seed():
    _, mask = fn.dropout(X, 0.3, return_mask=True, seed=8)
    assert_array_equal(fn.dropout_backward(GRADIENT, mask=mask), GRADIENT * mask)
    assert_array_equal(fn.dropout_backward(GRADIENT, 0.3, seed=8), GRADIENT * mask)
    with pytest.raises(ValueError, match=r"mask .* seed"):
        fn.dropout_backward(GRADIENT)


def test_the_gradient_in_a_pipeline():
    def graph(x):
        p = fn.random.uniform(range=(0, 1))
        return fn.dropout(x, p, seed=3), fn.dropout_backward(x, p, seed=3)

    np.testing.assert_equal(*run(graph, pictures(np.float32), shard_id=1, num_shards=2))


def test_one_hole_takes_every_size_and_place():
    sizes = {"hole_height": (0.2, 0.6), "hole_width": 0.5, "num_holes": 1}
    y = fn.coarse_dropout(np.ones((3000, 5, 4), np.uint8), layout="NHW", seed=0, **sizes)
    counts = np.zeros((4, 5, 4), int)
    for picture in y:
        ((rows, columns),) = ndimage.find_objects(1 - picture)
        assert (picture == 0).sum() == (rows.stop - rows.start) * 2
        counts[rows.stop - rows.start, rows.start, columns.start] += 1
    expected = np.zeros(counts.shape)
    for height in 1, 2, 3:
        expected[height, : 6 - height, :3] = 1 / (3 * (6 - height) * 3)
    fit.assert_counts(counts, expected)


def test_the_number_of_holes():
    sizes = {"hole_height": 1, "hole_width": 1, "normalized": False, "seed": 0}
    x = np.ones((200, 150, 150, 1), np.uint8)
    holes = (fn.coarse_dropout(x, num_holes=(0, 3), **sizes) == 0).sum(axis=(1, 2, 3))
    fit.assert_counts(np.bincount(holes), np.full(4, 0.25))
    assert fn.coarse_dropout(x[:1], num_holes=0).all()
    assert not fn.coarse_dropout(x[:1], hole_height=999, hole_width=999, normalized=False).any()


def test_holes_are_the_same_in_every_layout_and_in_the_mask():
    y, mask = fn.coarse_dropout(PIXELS, num_holes=5, fill_value=(1, 2, 3), return_mask=True, seed=0)
    assert 0.02 < (mask == 0).mean() < 0.2
    assert_array_equal(y, np.where(mask, PIXELS, (1, 2, 3)))
    assert_array_equal(fn.coarse_dropout(PIXELS, mask=mask, fill_value=(1, 2, 3)), y)
    planar = fn.coarse_dropout(X.transpose(0, 3, 1, 2), num_holes=5, layout="NCHW", seed=0)
    assert_array_equal(planar.transpose(0, 2, 3, 1), X * mask)


def test_coarse_dropout_refuses_to_guess():
    with pytest.raises(ValueError, match="layout"):
        fn.coarse_dropout(PIXELS[0])
    with pytest.raises(ValueError, match="normalized=False"):
        fn.coarse_dropout(PIXELS, hole_width=8)
    with pytest.raises(ValueError, match="hole_height is in pixels"):
        fn.coarse_dropout(PIXELS, hole_width=8, normalized=False)
