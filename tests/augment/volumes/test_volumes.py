"""Volumes, against NumPy and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from dalliance import fn, types
from tests.augment.volumes.arrays import cut, volumes
from tests.running import make, run


@pytest.mark.parametrize("layout", ["DHWC", "CDHW", "FHWC", "FCHW", "FDHWC", "CFDHW", "DHW"])
def test_crop_and_flip_pick_the_right_elements(layout):
    def graph(x):
        window = fn.crop(x, crop=(2, 5, 7), crop_pos_z=1.0, crop_pos_y=0.0, crop_pos_x=1.0)
        return window, fn.flip(x, depthwise=1), fn.flip(x, horizontal=0, vertical=1)

    data, layer = volumes(layout), "D" if "D" in layout else "F"
    for x, window, mirrored, upended in zip(data, *run(graph, data, layout=layout), strict=True):
        slices = {layer: slice(-2, None), "H": slice(5), "W": slice(-7, None)}
        assert_array_equal(window, cut(x, layout, **slices))
        backwards = slice(None, None, -1)
        assert_array_equal(mirrored, cut(x, layout, D=backwards, W=backwards))
        assert_array_equal(upended, cut(x, layout, H=backwards))


@pytest.mark.parametrize(("policy", "mode"), [("pad", "constant"), ("reflect_101", "reflect")])
def test_a_crop_deeper_than_the_volume_is_padded(policy, mode):
    (x, _) = volumes("CDHW")
    (found,) = run(lambda x: fn.crop(x, crop_d=13, out_of_bounds_policy=policy), [x], layout="CDHW")
    assert_array_equal(found, np.pad(x, [(0, 0), (2, 2), (0, 0), (0, 0)], mode))


@pytest.mark.parametrize("start", [(-2, 3), (7, -40), (9, 0), (-5, -1), (20, 50)])
def test_a_slice_is_padded_wherever_it_lies(start):
    def graph(x, start):
        options = {"out_of_bounds_policy": "pad", "fill_values": -1}
        return fn.slice(x, start=start, shape=(4, 45), axis_names="DW", **options)

    (x, _), (z, left) = volumes("CDHW"), np.add(start, 60)
    padded = np.pad(x, [(0, 0), (60, 60), (0, 0), (60, 120)], constant_values=-1)
    (found,) = run(graph, [x], [np.int32(start)], layout=["CDHW", None])
    assert_array_equal(found, padded[:, z : z + 4, :, left : left + 45])


def test_each_channel_of_a_volume_has_its_own_padding():
    options = {"crop_d": 11, "out_of_bounds_policy": "pad", "fill_values": (1, 2, 3)}
    (x, _) = volumes("CDHW")
    (found,) = run(lambda x: fn.crop(x, **options), [x], layout="CDHW")
    border = [(1, 1), (0, 0), (0, 0)]
    assert_array_equal(found, [np.pad(x[k], border, constant_values=k + 1) for k in range(3)])


@pytest.mark.parametrize(
    ("layout", "asked", "given", "channels"),
    [("DHWC", "CDHW", "CDHW", 3), ("FHWC", "CHW", "FCHW", 5), ("FCDHW", "HWC", "FDHWC", 3)],
)
def test_crop_mirror_normalize_moves_the_channels(layout, asked, given, channels):
    data, mean = volumes(layout, np.uint8, channels), 10.0 + np.arange(channels)
    options = {"mean": mean, "std": 2, "mirror": 1, "output_layout": asked}
    (batch,) = make(lambda x: fn.crop_mirror_normalize(x, **options), data, layout=layout).run()
    assert batch.layout() == given
    last = layout.replace("C", "") + "C"
    expected = (np.einsum(f"{layout}->{last}", data[0])[..., ::-1, :] - mean) / 2
    assert_array_equal(batch.at(0), np.einsum(f"{last}->{given}", expected))


@pytest.mark.parametrize("batch", [False, True])
def test_normalize_measures_each_channel_of_a_volume(batch):
    def graph(x):
        return fn.normalize(x + 1, axis_names="DHW", batch=batch, epsilon=900, scale=2, shift=3) * 2

    data = volumes("CDHW")
    for x, found in zip(data, run(graph, data, layout="CDHW"), strict=True):
        rows = np.hstack([each.reshape(3, -1) for each in (data if batch else [x])])
        expected = 2 * (x.T - rows.mean(axis=1)) / np.sqrt(rows.var(axis=1) + 900) + 3
        assert_allclose(found, 2 * expected.T, atol=1e-4)


def enlarged(x, axis, size):
    """Linear interpolation between the centres of the elements."""
    places = (np.arange(size) + 0.5) * x.shape[axis] / size - 0.5
    return np.apply_along_axis(lambda v: np.interp(places, np.arange(len(v)), v), axis, x)


@pytest.mark.parametrize(
    ("layout", "dtype", "error"),
    [("CDHW", np.float32, 1e-3), ("DHWC", np.uint8, 1.5), ("FDHWC", np.float32, 1e-3)],
)
def test_resize_interpolates_along_three_axes(layout, dtype, error):
    data = volumes(layout, dtype)
    results = run(lambda x: fn.resize(x, size=(13, 20, 41)), data, layout=layout)
    for x, found in zip(data, results, strict=True):
        for name, size in zip("DHW", (13, 20, 41), strict=True):
            x = enlarged(x.astype(float), layout.index(name), size)
        assert_allclose(found, x, atol=error, rtol=0)


def test_tensor_resize_takes_any_axes():
    (x, _) = volumes("CDHW")
    found = run(lambda x: fn.tensor_resize(x, scales=(2, 3), axes=(0, -2)), [x])[0]
    assert_allclose(found, enlarged(enlarged(x, 0, 6), 2, 36), atol=1e-3)
    # Three extents are given, and double on average, so the fourth doubles.
    assert run(lambda x: fn.tensor_resize(x, sizes=(3, 18, 48, 0)), [x])[0].shape == (3, 18, 48, 70)


@pytest.mark.parametrize(("layout", "dtype", "error"), [("CDHW", "f4", 1e-3), ("DHWC", "u1", 1.5)])
def test_blur_spreads_along_the_depth(layout, dtype, error):
    data, sigmas = volumes(layout, dtype), {"D": 2.0, "H": 1.0, "W": 1 / 3}
    results = run(lambda x: fn.gaussian_blur(x, sigma=list(sigmas.values())), data, layout=layout)
    for x, found in zip(data, results, strict=True):
        sigma = [sigmas.get(name, 0) for name in layout]
        expected = ndimage.gaussian_filter(x.astype(float), sigma, mode="mirror", truncate=3)
        assert_allclose(found, expected, atol=error, rtol=0)


@pytest.mark.parametrize(
    ("layout", "options", "mode"),
    [
        ("DHWC", {"fill_value": 9}, "grid-constant"),
        ("CDHW", {}, "nearest"),
        ("DHWC", {"fill_value": 9, "interp_type": types.INTERP_NN}, "grid-constant"),
    ],
)
def test_warp_affine_is_scipys(layout, options, mode):
    matrix = np.array([[0.9, 0.2, 0.1, -1.013], [-0.1, 1.1, 0.3, 0.517], [0.1, -0.2, 0.8, 1.231]])
    forward = np.linalg.inv(np.vstack([matrix, [0, 0, 0, 1]]))[:3]
    options = options | {"inverse_map": False, "pixel_origin": "center", "size": (7, 10, 33)}
    data, axis = volumes(layout, channels=2), layout.index("C")
    results = run(lambda x: fn.warp_affine(x, forward, **options), data, layout=layout)
    order = int("interp_type" not in options)
    for x, found in zip(data, results, strict=True):
        arguments = matrix[::-1, 2::-1], matrix[::-1, 3], (7, 10, 33), None, order, mode, 9
        expected = [ndimage.affine_transform(each, *arguments) for each in np.moveaxis(x, axis, 0)]
        assert_allclose(found, np.stack(expected, axis), atol=0.01)


@pytest.mark.parametrize(("axis", "plane"), [((0, 0, 2), (2, 1)), ((1, 0, 0), (1, 0))])
def test_a_right_angle_about_an_axis_only_reorders(axis, plane):
    data = volumes("DHWC", channels=2)
    results = run(lambda x: fn.rotate(x, angle=90, axis=axis, fill_value=0), data, layout="DHWC")
    for x, found in zip(data, results, strict=True):
        assert_array_equal(found, np.rot90(x, axes=plane))


@pytest.mark.parametrize("layout", ["CDHW", "DHWC", "FDHWC"])
def test_a_mask_follows_its_volume(layout):
    def graph(x, mask):
        both, draw = [x, fn.as_mask(mask, fill_value=255)], fn.random.uniform(range=(0, 1))
        both = fn.pad(both, axis_names="DW", shape=(11, 36), fill_value=255)
        both = fn.slice(both, start=(1, 2), end=(12, 11), axis_names="DH", **padded)
        both = fn.crop(both, crop=(9, 8, 30), crop_pos_z=draw)
        both = fn.flip(both, depthwise=fn.random.coin_flip())
        both = fn.resize(both, size=(12, 12, 20), **nearest)
        return fn.rotate(both, angle=draw * 40, axis=(1, 2, 3), fill_value=255, **nearest)

    nearest = {"interp_type": types.INTERP_NN}
    padded = {"out_of_bounds_policy": "pad", "fill_values": 255}
    own, axis = layout.replace("C", ""), layout.index("C")
    masks = volumes(own, np.uint8)
    images = [np.stack([each, each], axis).astype(np.float32) for each in masks]
    for image, mask in zip(*run(graph, images, masks, layout=[layout, own]), strict=True):
        assert mask.dtype == np.uint8 and len(np.unique(mask)) > 100
        assert_array_equal(image.take(1, axis), mask)


def test_a_volumes_mask_is_never_blended():
    def graph(x, mask):
        both = fn.rotate(fn.resize([x, fn.as_mask(mask)], resize_z=13), angle=20, axis=(1, 1, 0))
        return fn.gaussian_blur(both, sigma=1)[1]

    masks = [each // 128 * 100 for each in volumes("DHW", np.uint8)]
    results = run(graph, volumes("CDHW"), masks, layout=["CDHW", "DHW"])
    assert [set(np.unique(each)) for each in results] == [{0, 100}] * 2


def test_axes_may_be_nodes():
    def graph(x, axes):
        padded = fn.pad(x, axes=axes, shape=4)
        return padded, fn.squeeze(x, axes=axes), fn.slice(padded, start=1, axes=axes)

    data, axes = [np.ones((1, 3)), np.ones((2, 1))], [np.int32([0]), np.int32([-1])]
    shapes = [[each.shape for each in output] for output in run(graph, data, axes)]
    assert shapes == [[(4, 3), (2, 4)], [(3,), (2,)], [(3, 3), (2, 3)]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.crop(x, crop_d=10), "depth 10 does not fit in 9"),
        (lambda x: fn.resize(x, size=(4, 4)), "each of the 3 axes"),
        (lambda x: fn.gaussian_blur(x, sigma=(1, 2)), "each of the 3 axes"),
        (lambda x: fn.rotate(x, angle=3), "give axis"),
        (lambda x: fn.rotate(x, angle=3, axis=(0, 0, 0)), "must not be zero"),
        (lambda x: fn.warp_affine(x, np.eye(2, 3)), "3 rows of 4"),
        (lambda x: fn.warp_affine(x, np.zeros(12), inverse_map=False), "no inverse"),
        (lambda x: fn.crop_mirror_normalize(x, output_layout="FCHW"), "axes of the input"),
        (lambda x: fn.flip([x, fn.as_mask(x[1:])]), "same frames and depth"),
        (lambda x: fn.flip([x, fn.as_keypoints(x[0, 0], relative=False)]), "only masks can follow"),
        (lambda x: fn.element_extract(x, element_map=0), "must begin with F"),
        (lambda x: fn.tensor_resize(x, sizes=1, scales=1), "either sizes or scales"),
    ],
)
def test_mistakes_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, volumes("DHWC")[:1], layout="DHWC")
