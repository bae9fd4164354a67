import numpy as np
import pytest

from dalliance import fn, types
from tests.running import pictures, run

MEAN, STD = np.array([120, 110, 100.5]), np.array([58, 57, 56.5])
FLAGS = list(np.int32([1, 0, 1, 0, 5]))


def assert_equal(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, 3), (np.uint16, 4), (np.float16, 1), (np.int64, 7)]
)
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_flip_and_crop_move_values_exactly(dtype, channels, layout):
    data = pictures(dtype, channels)

    def laid_out(samples):
        return [each if layout == "HWC" else each.transpose(2, 0, 1) for each in samples]

    def graph(x, flag):
        corner = fn.crop(x, crop=(10, 17), crop_pos_x=1, crop_pos_y=0)
        return corner, fn.flip(x, horizontal=flag, vertical=flag == 0)

    cropped, flipped = run(graph, laid_out(data), FLAGS, layout=[layout, None])
    assert_equal(cropped, laid_out(each[:10, -17:] for each in data))
    pairs = zip(data, FLAGS, strict=True)
    assert_equal(flipped, laid_out(np.flip(each, 1 if flag else 0) for each, flag in pairs))


def test_vertical_alone_flips_both_ways():
    data = pictures(sizes=[(3, 40), (1, 1), (0, 4)])
    assert_equal(run(lambda x: fn.flip(x, vertical=1), data), [each[::-1, ::-1] for each in data])


@pytest.mark.parametrize(
    ("rounding", "starts"),
    [("round", [1, 2, 3]), ("half_even", [0, 2, 2]), ("truncate", [0, 1, 2])],
)
def test_rounding_of_the_corner(rounding, starts):
    data = [np.arange(width, dtype=np.uint8).reshape(1, -1, 1) for width in (3, 5, 7)]
    results = run(lambda x: fn.crop(x, crop_w=2, rounding=rounding), data)
    assert [each.ravel().tolist() for each in results] == [[at, at + 1] for at in starts]


@pytest.mark.parametrize("channels", [3, 5])
def test_out_of_bounds_policies(channels):
    data = pictures(channels=channels, sizes=[(3, 50), (8, 37)])
    fill = np.array([300, -4, 6.5, 7, 8])[:channels]
    padded, trimmed = run(
        lambda x: [
            fn.crop(x, crop=(6, 40), out_of_bounds_policy=policy, fill_values=fill)
            for policy in ("pad", "trim_to_shape")
        ],
        data,
    )
    expected = np.tile(np.uint8([255, 0, 7, 7, 8])[:channels], (2, 6, 40, 1))
    expected[0, 2:5], expected[1, :, 2:39] = data[0][:, 5:45], data[1][1:7]
    assert_equal(padded, expected)
    assert_equal(trimmed, [data[0][:, 5:45], data[1][1:7]])


def test_sizes_and_places_for_each_sample():
    data, sizes = pictures(), [np.float32([k + 1, 2 * k + 3]) for k in range(5)]
    places = list(np.float32([0, 1, 1, 0, 1]))
    results = run(
        lambda x, size, at: fn.crop(x, crop=size, crop_pos_y=at, crop_pos_x=0, dtype=types.FLOAT),
        data,
        sizes,
        places,
    )
    expected = [
        (each[-k - 1 :] if places[k] else each[: k + 1])[:, : 2 * k + 3].astype(np.float32)
        for k, each in enumerate(data)
    ]
    assert_equal(results, expected)


@pytest.mark.parametrize(
    ("layouts", "dtype", "tolerance"),
    [
        (("HWC", "CHW"), np.float32, 1e-6),
        (("HWC", "HWC"), np.float16, 2e-3),
        (("CHW", "HWC"), np.float32, 1e-6),
        (("CHW", ""), np.int8, 0.5001),
    ],
)
def test_crop_mirror_normalize(layouts, dtype, tolerance):
    def laid_out(picture, layout):
        return picture.transpose(2, 0, 1) if layout == "CHW" else picture

    data = pictures(sizes=[(20, 40), (22, 36), (18, 38), (30, 50), (18, 36)])
    options = {"mean": MEAN, "std": STD, "scale": 1.5, "shift": -0.25, "dtype": dtype}
    results = run(
        lambda x, flag: fn.crop_mirror_normalize(
            x, crop=(18, 36), mirror=flag, output_layout=layouts[1], **options
        ),
        [laid_out(each, layouts[0]) for each in data],
        FLAGS,
        layout=[layouts[0], None],
    )
    for result, each, flag in zip(results, data, FLAGS, strict=True):
        top, left = (len(each) - 18) // 2, (each.shape[1] - 36) // 2
        window = each[top : top + 18, left : left + 36][:, :: -1 if flag else 1]
        expected = laid_out(1.5 * (window - MEAN) / STD - 0.25, layouts[1] or layouts[0])
        assert result.dtype == dtype
        np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("channels", "padded"), [(3, 4), (5, 8)])
def test_padding_is_mirrored_and_not_normalised(channels, padded):
    data = pictures(channels=channels, sizes=[(4, 33), (4, 33)])
    options = {"crop_w": 36, "out_of_bounds_policy": "pad", "fill_values": 9, "pad_output": True}
    means = [np.full(channels, value, np.float32) for value in (1, 2)]
    results = run(
        lambda x, m: fn.crop_mirror_normalize(x, mean=m, mirror=1, **options), data, means
    )
    expected = np.full((2, padded, 4, 36), 9, np.float32)
    for k, each in enumerate(data):
        expected[k, :channels, :, 1:34] = each.transpose(2, 0, 1)[..., ::-1] - means[k][0]
    assert_equal(results, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crop": (30, 20)}, "a crop of 30x20 does not fit in a picture of 19x19"),
        ({"crop": (3, 3), "crop_h": 3}, "not both"),
        ({"crop": (3, 3, 3)}, "crop must be one number or two"),
        ({"crop": 0.875}, "in pixels, so it cannot be 0.875"),
        ({"crop": -1}, "crop must be at least 0"),
        ({"crop": 3, "crop_pos_x": 1.5}, "crop_pos_x must be"),
        ({"std": (1, 0, 1)}, "std must not be 0"),
        ({"mean": (1, 2)}, "mean must be one number, or one for each of the 3 channels"),
        ({"output_layout": "WHC"}, "output_layout must be one of"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        run(lambda x: fn.crop_mirror_normalize(x, **options), pictures())
